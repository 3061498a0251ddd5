"""Model calls: as a source reports them (`ContextDelta`), and as they are stored (`Turn`)."""

from enum import StrEnum

from msgspec import Struct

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


class Usage(Struct, frozen=True):
    prompt_tokens: int
    """The whole context, cache reads and writes included."""
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int | None = None
    """The share of the output that was thinking, if the provider says."""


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


class SideCall(Struct, frozen=True):
    at: float
    purpose: Purpose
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

    @property
    def after(self) -> BlockRanges:
        """The context once the reply has joined it."""
        return self.context.plus(self.reply)
