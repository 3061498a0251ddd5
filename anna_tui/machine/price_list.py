"""Models' windows and prices, from the list that ships inside genai-prices."""

import json
from contextlib import suppress
from datetime import UTC, date, datetime, time
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from anna_tui import paths
from anna_tui.context.models import claude_version, plain_name, presumed_window
from anna_tui.machine import caches
from anna_tui.model.money import Rates
from anna_tui.regexes import Regex

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice, PriceVariant

_BEDROCK_NAME = Regex(r"(?:[a-z-]+\.)+[a-z]")
_FAST_NAME = Regex(r"((?:claude|gpt)-.{1,60})-fast\Z")  # how OpenCode and gateways name a fast tier
_PRICE_PERIOD = 1800  # seconds; prices change with the date, and some with the time of day


def window_of(model: str) -> int:
    """A model's context window, in tokens."""
    return (_listed_window(model) if model else None) or presumed_window(model)


def rates_of(model: str, prompt_tokens: int, at: float, tier: str | None = None) -> Rates | None:
    """A model's prices at some time, for a prompt of that size, since some charge more for a long one."""
    steps = _steps(model, tier, at // _PRICE_PERIOD)
    return next((rates for least, rates in steps if prompt_tokens >= least), None)


@lru_cache(1024)
def _steps(model: str, tier: str | None, period: float) -> list[tuple[int, Rates]]:
    """The prompt sizes from which other prices hold, largest first, with those prices."""
    if model.endswith(":free"):  # on OpenRouter
        return [(0, Rates(0, 0, 0, 0, 0))]
    if not (entries := _listed(model)):
        return []
    tier = "fast" if _FAST_NAME.search(model) else tier
    at = datetime.fromtimestamp(period * _PRICE_PERIOD, UTC)
    prices = _prices(entries[0], tier, at)
    if prices.input_mtok is None:
        return []
    sizes = {step.start + 1 for price in vars(prices).values() for step in getattr(price, "tiers", ())}
    factor = _fast_factor(entries[0], at) if tier == "fast" else 1
    return [(size, _rates(prices, size, factor)) for size in sorted({0, *sizes}, reverse=True)]


def _prices(listed: "ModelInfo", tier: str | None, at: datetime) -> "ModelPrice":
    if not tier:
        return listed.get_prices(at)
    days = sorted(getattr(each.constraint, "start_date", date.min) for each in _variants(listed, tier))
    starts = [datetime.combine(day, time.min, UTC) for day in days]
    if starts and at < starts[0]:
        # The list dates a tier's prices from the day they were checked. An earlier call paid for the tier
        # too, most likely as on a day when the standard prices were the same.
        at = next((each for each in starts if listed.get_prices(each) == listed.get_prices(at)), starts[0])
    return listed.get_prices(at, dict.fromkeys(("service_tier", "speed", "processing"), tier))


def _variants(listed: "ModelInfo", tier: str) -> "list[PriceVariant]":
    return [each for each in listed.price_variants or () if tier in each.when.values()]


def _fast_factor(listed: "ModelInfo", at: datetime) -> float:
    """How much dearer an earlier Opus is in fast mode, which the list has only as a model of OpenRouter's."""
    version = claude_version(listed.id)
    if _variants(listed, "fast") or not version or "opus" not in listed.id:
        return 1
    fast = _entry("anthropic/claude-opus-{}.{}-fast".format(*version), "openrouter")
    return _rates(fast.get_prices(at), 0).input / _rates(listed.get_prices(at), 0).input if fast else 1


def _rates(prices: "ModelPrice", prompt_tokens: int, factor: float = 1) -> Rates:
    from genai_prices.types import calc_unit_price

    def rate(name: str, otherwise: float = 0) -> float:
        price = getattr(prices, name)
        return otherwise if price is None else float(calc_unit_price(price, 1, prompt_tokens, 1))

    base = rate("input_mtok")
    read, write = rate("cache_read_mtok", base), rate("cache_write_mtok", base)
    long_write = rate("cache_write_1h_mtok", write)
    by_token = (factor * each for each in (base, rate("output_mtok"), read, write, long_write))
    return Rates(*(*by_token, rate("web_searches_kcount")))


@lru_cache(1024)
def _listed_window(model: str) -> int | None:
    """A model's window by the list. It is cached on disk, since an import needs nothing else of the list."""
    file, spec = paths.cache_folder() / "windows", find_spec("genai_prices")
    sources = (__file__, spec.origin) if spec and spec.origin else ()
    edition = str(max((Path(source).stat().st_ctime_ns for source in sources), default=""))
    windows: dict[str, int | None] = json.loads(caches.read(file, edition) or b"{}")
    if model not in windows:
        windows[model] = _look_up_window(model)
        caches.write(file, edition, json.dumps(windows).encode())
    return windows[model]


def _look_up_window(model: str) -> int | None:
    return next(filter(None, (entry.context_window for entry in _listed(model))), None)


@lru_cache(1024)
def _listed(model: str) -> "list[ModelInfo]":
    """A model's entries in the list, the most fitting first. The first call takes a quarter of a second."""
    model = _FAST_NAME.sub(r"\1", unquote(model))  # an ARN is escaped in an address
    last = model.rpartition("/")[2]
    places: list[tuple[str, str | None]] = [(last, None), (plain_name(model), None)]
    if _BEDROCK_NAME.match(last):  # its regions have prices of their own
        places.insert(0, (last, "aws"))
    if "/" in model:
        places.append((model, "openrouter"))
    return [entry for name, provider in places if (entry := _entry(name, provider))]


def _entry(name: str, provider: str | None) -> "ModelInfo | None":
    from genai_prices.data_snapshot import get_snapshot

    with suppress(LookupError):
        return get_snapshot().find_provider_model(name, None, provider, None)[1]
    return None
