"""A block in its place in one context."""

from collections.abc import Collection, Sequence
from enum import StrEnum

from msgspec import Struct

from anna_tui.model.blocks import Block, BlockFeatures
from anna_tui.model.directives import Position


class BlockFlag(StrEnum):
    INSTRUCTIONS = "instructions"  # the system prompt, tools, and what the agent sends along with them
    ERROR = "error"  # still unresolved
    SUPERSEDED = "superseded"  # a file read that a later read repeats
    OUTDATED = "outdated"  # a file read from before the file was edited
    CORRECTED = "corrected"
    REDACTED = "redacted"
    ABSENT = "absent"  # a pin or an unsent note, not itself in the request
    OMITTED = "omitted"  # a tool that the project's new sessions do without
    SUSPENDED = "suspended"  # its last change, pin or note could not be sent
    STALE = "stale"
    CROWDING = "crowding"  # among the stalest, with the budget nearly spent


class BlockState(StrEnum):
    KEPT = "kept"
    QUEUED = "queued"
    DROPPED = "dropped"
    COMPRESSED = "compressed"
    EDITED = "edited"


class Treatment(Struct, frozen=True, gc=False):
    """What anna does to a block, and how large that leaves it."""

    tokens: int
    original_tokens: int
    estimated: bool
    """No figure from the provider covers it yet."""
    state: BlockState = BlockState.KEPT
    text: str | None = None
    """What the model is given in its place."""
    flags: frozenset[BlockFlag] = frozenset()
    pending: bool = False
    """The next request will differ here from the last."""


class FileChanges(Struct, frozen=True):
    """The files of a step."""

    at: float
    files: tuple[str, ...]
    call_id: str | None
    """The call that made it, if that is one of the session's own."""


class TreeHistory(Struct, frozen=True):
    """What snapshots say of a session's files. It is empty for an imported one."""

    changes: Sequence[FileChanges] = ()
    idle_calls: Collection[str] = ()
    """The calls that changed nothing, whatever their text says."""


class Relations(Struct, frozen=True, gc=False):
    """What the rest of the context says about a block. Later blocks are named by their turn."""

    flags: frozenset[BlockFlag] = frozenset()
    overtaken_at: int | None = None
    """When it was read again, edited or corrected."""
    references: int = 0
    referred_as: str | None = None


class Entry(Struct, frozen=True, gc=False):
    block: Block
    turn: int
    """When it entered the context."""
    call_turn: int
    """For a tool result, the turn of its call, by which everything else names the two. Otherwise `turn`."""
    tokens: int
    treatment: Treatment
    subject: BlockFeatures
    """For a tool result, the features of its call. Otherwise its own."""
    tool: str | None
    relations: Relations
    flags: frozenset[BlockFlag]
    boost: float
    staleness: float
    pin: Position | None = None

    @property
    def estimated(self) -> bool:
        return self.treatment.estimated

    @property
    def original_tokens(self) -> int:
        return self.treatment.original_tokens

    @property
    def state(self) -> BlockState:
        return self.treatment.state
