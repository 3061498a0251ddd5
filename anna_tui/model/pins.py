"""What the user asked for, and what anna added to requests because of it."""

from enum import StrEnum

from msgspec import Struct

from anna_tui.model.blocks import Zone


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


class Directive(Struct, frozen=True):
    verb: Verb
    block_id: str
    version: int
    position: Position | None = None
    rank: int | None = None
    """For a move, the new place among the pins of `position`."""
    id: int = 0


class Pin(Struct, frozen=True):
    block_id: str
    version: int
    position: Position
    directive_id: int
    """The directive that put the pin in its zone."""


class Insertion(Struct, frozen=True):
    """Text that anna adds to every request whose history passes through `trail`."""

    trail: str
    text: str
    directive_ids: tuple[int, ...]
    """The pins that it restates."""
    retired: bool = False
