"""Models' windows and prices, from the list that ships inside genai-prices."""

import json
from datetime import UTC, datetime
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from anna_tui import paths
from anna_tui.context.models import presumed_window
from anna_tui.machine import caches
from anna_tui.model.money import Rates

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

# Current models that the list lacks.
_SUPPLEMENT = {
    "claude-opus-5-6": Rates(4, 20, 0.2, 5, 8),
    "claude-fable-5-2": Rates(8, 40, 0.2, 10, 16),
    "claude-mythos-5-2": Rates(8, 40, 0.2, 10, 16),
}


def window_of(model: str) -> int:
    """A model's context window, in tokens. An empty name loads the list, for a caller that warms up."""
    return (_listed_window(model) if model else _look_up_window(model)) or presumed_window(model)


def rates_of(model: str, prompt_tokens: int, at: float, tier: str | None = None) -> Rates | None:
    """A model's prices for a prompt of that size, since some charge more per token for a long one."""
    if not (listed := _listed(model)):
        return _SUPPLEMENT.get(model)
    prices = listed.get_prices(
        datetime.fromtimestamp(at, UTC), {"service_tier": tier, "speed": tier} if tier else None
    )

    def rate(name: str, otherwise: float | None) -> Any:
        price = getattr(prices, f"{name}_mtok")
        if hasattr(price, "tiers"):
            price = [price.base, *(tier.price for tier in price.tiers if prompt_tokens > tier.start)][-1]
        return otherwise if price is None else float(price)

    if (base := rate("input", None)) is None:
        return None
    write = rate("cache_write", base)
    return Rates(base, rate("output", 0), rate("cache_read", base), write, rate("cache_write_1h", write))


@cache
def _listed_window(model: str) -> int | None:
    """A model's window by the list. It is cached on disk, since an import needs nothing else of the list."""
    file, spec = paths.cache_folder() / "windows", find_spec("genai_prices")
    edition = str(Path(spec.origin).stat().st_ctime_ns) if spec and spec.origin else ""
    windows: dict[str, int | None] = json.loads(caches.read(file, edition) or b"{}")
    if model not in windows:
        windows[model] = _look_up_window(model)
        caches.write(file, edition, json.dumps(windows).encode())
    return windows[model]


def _look_up_window(model: str) -> int | None:
    return listed.context_window if (listed := _listed(model)) else None


@cache
def _listed(model: str) -> "ModelInfo | None":
    """A model's entry in the list. The first call takes a quarter of a second."""
    from genai_prices.data_snapshot import get_snapshot

    try:
        return get_snapshot().find_provider_model(model.rpartition("/")[2], None, None, None)[1]
    except LookupError:
        return None
