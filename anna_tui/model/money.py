"""What tokens cost, and what a change to a context costs and saves."""

from msgspec import Struct

from anna_tui.model.turns import Usage

LONG_CACHE_SECONDS = 3600


class Rates(Struct, frozen=True):
    """Dollars per million tokens."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float

    def writing(self, cache_seconds: int) -> float:
        return self.cache_write_1h if cache_seconds >= LONG_CACHE_SECONDS else self.cache_write

    def cost(self, usage: Usage, cache_seconds: int) -> float:
        fresh = usage.prompt_tokens - usage.cache_read_tokens - usage.cache_write_tokens
        return (
            max(0, fresh) * self.input
            + usage.cache_read_tokens * self.cache_read
            + usage.cache_write_tokens * self.writing(cache_seconds)
            + usage.output_tokens * self.output
        ) / 1e6


class Price(Struct, frozen=True):
    tokens_removed: int
    tokens_recached: int
    thinking_lost: int
    """The number of thinking blocks that the model loses."""
    cost_once: float | None
    """The one-off cost, in dollars like the saving. None if the model's price is unknown."""
    saving_per_request: float | None
    payback_requests: int | None
    """The requests after which it has paid for itself, or None if it never does."""
