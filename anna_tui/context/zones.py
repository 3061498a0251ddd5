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
_STALENESS = attrgetter("staleness")


class ZoneLayout(Struct, frozen=True):
    zones: dict[Zone, list[Entry]]
    crowding: list[Entry]
    """The stalest blocks, worst first, if the budget is nearly spent."""


class _Horizons(dict[frozenset[BlockFlag], int | None]):
    """For each set of flags, the turn after which a block is in recency, or None if it is in primacy."""

    def __init__(self, now: int, recent_turns: int) -> None:
        self._now, self._recent_turns = now, recent_turns

    def __missing__(self, flags: frozenset[BlockFlag]) -> int | None:
        factor = ERROR_RECENCY_FACTOR if BlockFlag.ERROR in flags else 1
        horizon = self._now + 1 if flags & _SINKING else self._now - self._recent_turns * factor
        self[flags] = None if BlockFlag.INSTRUCTIONS in flags else horizon
        return self[flags]


def classify(
    entries: Sequence[Entry], pinned: Sequence[Entry], *, now: int, recent_turns: int, used: int, budget: int
) -> ZoneLayout:
    """Sort the entries into zones. `pinned` is in the pins' order."""
    primacy: list[Entry] = []
    middle: list[Entry] = []
    recency: list[Entry] = []
    horizons = _Horizons(now, recent_turns)
    for entry in entries:
        if entry.pin:
            continue
        horizon = horizons[entry.flags]
        if horizon is None:
            primacy.append(entry)
        elif entry.turn > horizon:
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
    ranked = sorted(middle, key=_STALENESS, reverse=True)
    while ranked and not ranked[-1].staleness:
        ranked.pop()
    for count, entry in enumerate(ranked, 1):
        if (excess := excess - entry.tokens) <= 0:
            return ranked[:count]
    return ranked
