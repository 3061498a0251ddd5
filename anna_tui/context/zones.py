"""Sorts a context into zones: by role, then by content, then by budget. Pins override all three."""

from collections.abc import Sequence
from operator import attrgetter

from msgspec import Struct

from anna_tui.model.blocks import Zone
from anna_tui.model.directives import Position
from anna_tui.model.entries import Entry, Flag

NEAR_LIMIT = 0.8
_COMFORTABLE = 0.7
ERROR_PATIENCE = 6
"""An unresolved error stays in recency this many times as long as other blocks."""

_SINKING = frozenset({Flag.SUPERSEDED, Flag.OUTDATED})
_MOVING = _SINKING | {Flag.INSTRUCTIONS, Flag.ERROR}
_STALENESS = attrgetter("staleness")


class Layout(Struct, frozen=True):
    zones: dict[Zone, list[Entry]]
    crowding: list[Entry]
    """The stalest blocks, worst first, if the budget is nearly spent."""


def classify(
    entries: Sequence[Entry], pinned: Sequence[Entry], *, now: int, recent_turns: int, used: int, budget: int
) -> Layout:
    """`pinned` is in the pins' order."""
    recent_after, errors_after = now - recent_turns, now - recent_turns * ERROR_PATIENCE
    primacy: list[Entry] = []
    middle: list[Entry] = []
    recency: list[Entry] = []
    # Enum lookups are slow enough to show in this loop.
    is_plain, instructions, error = _MOVING.isdisjoint, Flag.INSTRUCTIONS, Flag.ERROR
    for entry in entries:
        if entry.pin:
            continue
        if is_plain(entry.flags):
            (recency if entry.turn > recent_after else middle).append(entry)
        elif instructions in entry.flags:
            primacy.append(entry)
        elif error in entry.flags and entry.turn > errors_after:
            recency.append(entry)
        else:
            middle.append(entry)
    crowding = _stalest(middle, used - _COMFORTABLE * budget) if used >= NEAR_LIMIT * budget else []
    at = {position: [entry for entry in pinned if entry.pin is position] for position in Position}
    zones = {
        Zone.PRIMACY: at[Position.PRIMACY_TOP] + primacy + at[Position.PRIMACY_BOTTOM],
        Zone.MIDDLE: middle,
        Zone.RECENCY: at[Position.RECENCY_TOP] + recency + at[Position.RECENCY_BOTTOM],
    }
    return Layout(zones, crowding)


def _stalest(middle: list[Entry], excess: float) -> list[Entry]:
    chosen = []
    for entry in sorted(middle, key=_STALENESS, reverse=True):
        if excess <= 0 or not entry.staleness:
            break
        chosen.append(entry)
        excess -= entry.tokens
    return chosen
