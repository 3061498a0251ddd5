"""Everything that a screen or a command shows about one context."""

from msgspec import Struct

from anna_tui.model.blocks import Zone
from anna_tui.model.directives import Controls
from anna_tui.model.entries import BlockFlag, Entry
from anna_tui.model.sessions import Session
from anna_tui.model.turns import Turn


class ContextView(Struct, frozen=True):
    session: Session
    turns: list[Turn]
    turn: int | None
    """The earlier turn whose request this is, or None for the context as it stands."""
    entries: list[Entry]
    """In request order, followed by the pins that are not in the request."""
    zones: dict[Zone, list[Entry]]
    zone_of: dict[str, Zone]
    crowding: frozenset[str]
    used: int
    estimated: bool
    budget: int
    turns_left: int | None
    """How many more turns fit in the budget, if the recent ones show a pace."""
    recent_turns: int
    cache_expires: float
    controls: Controls
    autopilot: bool

    @property
    def now(self) -> int:
        return self.turn or len(self.turns)

    def flags_of(self, entry: Entry) -> frozenset[BlockFlag]:
        return entry.flags | {BlockFlag.CROWDING} if entry.block.id in self.crowding else entry.flags
