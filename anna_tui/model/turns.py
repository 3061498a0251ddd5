"""Model calls: as a source reports them (`ContextDelta`), and as they are stored (`Turn`)."""

from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.model.allowances import Reading
from anna_tui.model.parts import KeyedPart
from anna_tui.model.ranges import BlockRanges
from anna_tui.model.rewrites import Rewrite
from anna_tui.model.sessions import SessionFacts


class Source(StrEnum):
    WIRE = "wire"
    TRANSCRIPT = "transcript"


class Purpose(StrEnum):
    """Why a request was made. Only a `TURN` advances its session."""

    TURN = "turn"
    COMPACTION = "compaction"
    COUNT = "count"
    SIDE = "side"
    DISCARDED = "discarded"  # the agent sent the same request again, and kept the second answer


class Pass(Struct, frozen=True, omit_defaults=True):
    """One run of a model, in a call that took several."""

    usage: "Usage"
    model: str | None = None
    """None for the model that was called."""


class Extras(Struct, frozen=True, omit_defaults=True):
    """What a call's price depends on, beyond its counts."""

    tier: str | None = None
    """Such as fast, priority, flex or batch. None is the standard one."""
    web_searches: int = 0
    long_write_tokens: int | None = None
    """The share of the cache writes that lasts an hour. None if the call's cache lifetime has to tell."""
    passes: tuple[Pass, ...] = ()
    """If there are any, they are billed in place of the call's counts."""
    answered_by: str | None = None
    """The model that the answer names, if the call was to another name, such as a deployment's."""


NO_EXTRAS = Extras()


class Usage(Struct, frozen=True, omit_defaults=True):
    prompt_tokens: int
    """The whole context, cache reads and writes included."""
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int | None = None
    """The share of the output that was thinking, if the provider says."""
    extras: Extras = NO_EXTRAS

    @property
    def counts(self) -> "Usage":
        """What every source of a call agrees on."""
        return replace(self, extras=NO_EXTRAS)

    def by_pass(self, model: str) -> list[tuple[str, "Usage"]]:
        """The model and the usage of each pass, which add up to the bill of a call to `model`."""
        billed = []
        for number, each in enumerate(self.extras.passes):
            searches = 0 if number else self.extras.web_searches
            extras = replace(each.usage.extras, web_searches=searches)
            if each.model in (None, model):
                extras = replace(extras, tier=self.extras.tier, answered_by=self.extras.answered_by)
            billed.append((each.model or model, replace(each.usage, extras=extras)))
        return billed or [(model, self)]


class ModelCall(Struct, frozen=True):
    message_id: str | None
    """What the wire and a transcript both know the call by."""
    model: str
    usage: Usage | None
    compacted: bool = False
    cache_seconds: int | None = None
    """How long the provider keeps its prompt. None if the source cannot tell."""
    spare_marker: bool = True
    """Whether anna could add a cache marker to a request like it."""
    rewrites: tuple[Rewrite, ...] = ()
    """The rewrites that altered its request."""
    is_abridged: bool = False
    """Its source leaves out text that changes between calls, so its usage cannot calibrate anything."""
    is_copied: bool = False
    """Its transcript shows that it came with another session's history."""


class SideCall(Struct, frozen=True):
    at: float
    purpose: Purpose
    model: str
    cache_seconds: int
    usage: Usage


class BilledCall(Struct, frozen=True):
    """A turn or a side call that somebody paid for."""

    at: float
    day: str
    """The date, in the user's time zone."""
    project: str | None
    session_id: str | None
    model: str
    cache_seconds: int
    usage: Usage


class ContextDelta(Struct, frozen=True):
    """How a source's view of a context moved on.

    The request is the first `keep` blocks of that source's previous view, then `sent`. Adding `reply`
    gives the new view. A delta without a `call` moves the view and makes no turn.
    """

    session: SessionFacts
    at: float
    keep: int
    sent: tuple[KeyedPart, ...]
    reply: tuple[KeyedPart, ...] = ()
    call: ModelCall | None = None
    side_calls: tuple[SideCall, ...] = ()
    """The calls that a transcript bills and that were no turns."""
    readings: tuple[Reading, ...] = ()
    """What the source has learnt of a subscription's allowances since its last delta."""


class Turn(Struct, frozen=True):
    number: int
    message_id: str
    at: float
    source: Source
    model: str
    context: BlockRanges
    reply: BlockRanges
    usage: Usage | None
    predicted_tokens: int | None
    compacted: bool
    cache_seconds: int
    spare_marker: bool
    removed_size: int
    """What anna's rewrites took out of its request, before calibration. It changes only when they do."""
    removed_tokens: int
    """The same in the provider's tokens, as near as its usage shows."""
    is_copied: bool = False
    """As its transcript shows. Which session pays for it is settled later."""

    @property
    def after(self) -> BlockRanges:
        """The context once the reply has joined it."""
        return self.context.plus(self.reply)
