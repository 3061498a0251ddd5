"""What tokens cost, and what a change to a context costs and saves."""

from msgspec import Struct

from anna_tui.model.turns import BilledCall, Usage

SHORT_CACHE_SECONDS = 300
LONG_CACHE_SECONDS = 3600
AUTOMATIC_CACHE_SECONDS = 1800


class Rates(Struct, frozen=True):
    """Dollars per million tokens, and per thousand searches."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float
    web_search: float = 0

    def writing(self, cache_seconds: int) -> float:
        return self.cache_write_1h if cache_seconds >= LONG_CACHE_SECONDS else self.cache_write

    def cost(self, usage: Usage, cache_seconds: int) -> float:
        """The dollars for one pass."""
        written, long = usage.cache_write_tokens, usage.extras.long_write_tokens
        if long is None:
            writing = written * self.writing(cache_seconds)
        else:
            writing = min(long, written) * self.cache_write_1h + max(0, written - long) * self.cache_write
        fresh = max(0, usage.prompt_tokens - usage.cache_read_tokens - written)
        reading = fresh * self.input + usage.cache_read_tokens * self.cache_read
        searching = usage.extras.web_searches * self.web_search / 1e3
        return (reading + writing + usage.output_tokens * self.output) / 1e6 + searching


class Charge(Struct, frozen=True):
    """What one pass of a call cost. Most calls have one."""

    call: BilledCall
    model: str
    usage: Usage
    cost: float | None
    """In dollars. None if the model's price is unknown."""


class Spending(Struct, frozen=True):
    """A sum of charges."""

    requests: int
    prompt_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    cost: float
    """The dollars spent on the models that have a price."""
    unpriced_requests: int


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
