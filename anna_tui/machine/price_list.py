"""Models' windows and prices, from the list that ships inside genai-prices."""

from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, Any

from anna_tui.context.models import presumed_window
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
    listed = _listed(model)
    return (listed.context_window if listed else None) or presumed_window(model)


def rates_of(model: str, prompt_tokens: int) -> Rates | None:
    """Some models cost more per token once a prompt passes a size."""
    if not (listed := _listed(model)):
        return _SUPPLEMENT.get(model)
    prices = listed.get_prices(datetime.now(UTC))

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
def _listed(model: str) -> "ModelInfo | None":
    """The first call takes a quarter of a second."""
    from genai_prices.data_snapshot import get_snapshot

    try:
        return get_snapshot().find_provider_model(model.rpartition("/")[2], None, None, None)[1]
    except LookupError:
        return None
