"""Sorts a context into zones: by role, then by content, then by budget. Pins override all three."""

from collections.abc import Sequence
from operator import attrgetter

from msgspec import Struct

from anna_tui.model.blocks import Zone
from anna_tui.model.directives import Position
from anna_tui.model.entries import BlockFlag, Entry

NEAR_LIMIT = 0.8
_COMFORTABLE = 0.7
ERROR_RECENCY_FACTOR = 6
"""An unresolved error stays in recency this many times as long as other blocks."""

_SINKING = frozenset({BlockFlag.SUPERSEDED, BlockFlag.OUTDATED})


class ZoneLayout(Struct, frozen=True):
    zones: dict[Zone, list[Entry]]
    crowding: list[Entry]
    """The stalest blocks, worst first, if the budget is nearly spent."""


def classify(
    entries: Sequence[Entry], pinned: Sequence[Entry], *, now: int, recent_turns: int, used: int, budget: int
) -> ZoneLayout:
    """Sort the entries into zones. `pinned` is in the pins' order."""
    primacy: list[Entry] = []
    middle: list[Entry] = []
    recency: list[Entry] = []
    for entry in entries:
        if entry.pin:
            continue
        span = recent_turns * ERROR_RECENCY_FACTOR if BlockFlag.ERROR in entry.flags else recent_turns
        if BlockFlag.INSTRUCTIONS in entry.flags:
            primacy.append(entry)
        elif entry.turn > now - span and entry.flags.isdisjoint(_SINKING):
            recency.append(entry)
        else:
            middle.append(entry)
    crowding = _stalest(middle, round(used - _COMFORTABLE * budget)) if used >= NEAR_LIMIT * budget else []
    at = {position: [entry for entry in pinned if entry.pin is position] for position in Position}
    zones = {
        Zone.PRIMACY: at[Position.PRIMACY_TOP] + primacy + at[Position.PRIMACY_BOTTOM],
        Zone.MIDDLE: middle,
        Zone.RECENCY: at[Position.RECENCY_TOP] + recency + at[Position.RECENCY_BOTTOM],
    }
    return ZoneLayout(zones, crowding)


def _stalest(middle: list[Entry], excess: int) -> list[Entry]:
    ranked = sorted((entry for entry in middle if entry.staleness), key=attrgetter("staleness"), reverse=True)
    for count, entry in enumerate(ranked, 1):
        if (excess := excess - entry.tokens) <= 0:
            return ranked[:count]
    return ranked
