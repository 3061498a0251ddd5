"""What the user asked for. Directives are only ever added: an undo is one more."""

from enum import StrEnum

from msgspec import Struct

from anna_tui.model.blocks import Size, Zone


class Position(StrEnum):
    PRIMACY_TOP = "primacy-top"
    PRIMACY_BOTTOM = "primacy-bottom"
    RECENCY_TOP = "recency-top"
    RECENCY_BOTTOM = "recency-bottom"

    @property
    def zone(self) -> Zone:
        return Zone(self.partition("-")[0])


class Verb(StrEnum):
    PIN = "pin"
    UNPIN = "unpin"
    MOVE = "move"
    DROP = "drop"
    COMPRESS = "compress"
    EDIT = "edit"
    KEEP = "keep"  # back to the agent's own text
    NOTE = "note"
    UNDO = "undo"
    REDO = "redo"
    SUSPEND = "suspend"  # the provider would not take it


CHANGES = (Verb.DROP, Verb.COMPRESS, Verb.EDIT)


class Author(StrEnum):
    USER = "user"
    ANNA = "anna"


class Directive(Struct, frozen=True):
    verb: Verb
    block_id: str | None = None
    version: int | None = None
    position: Position | None = None
    rank: int | None = None
    """For a move, the new place among the pins of `position`."""
    text: str | None = None
    """What takes the block's place, or a note's words."""
    size: Size | None = None
    waits: bool = False
    """Whether it waits for a moment at which it costs no cache."""
    target: int | None = None
    """The directive that is suspended."""
    author: Author = Author.USER
    batch: int = 0
    """A number that the directives of one command share. They are undone together."""
    at: float = 0.0
    id: int = 0


class Pin(Struct, frozen=True):
    block_id: str
    version: int
    position: Position
    directive_id: int
    """The directive that put the pin in its zone."""


class Controls(Struct, frozen=True):
    """A session's switches."""

    hold: bool = False
    passes: int = 0
    """The number of held requests that the user has sent."""
    held_at: float | None = None
    held_until: float | None = None
    autopilot: bool | None = None
    """Whether autopilot is on. None leaves it to the settings."""

    def has_autopilot(self, configured: bool) -> bool:
        return configured if self.autopilot is None else self.autopilot

    def is_holding(self, now: float) -> bool:
        """Whether a request is waiting. A killed proxy leaves a deadline that has passed."""
        return self.hold and now < (self.held_until or 0)
