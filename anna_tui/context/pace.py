"""How many more turns a context has room for, if it goes on growing as it has of late."""

from collections.abc import Sequence
from itertools import pairwise

from anna_tui.model.turns import Turn

RECENT_TURNS = 21
_FEWEST_STEPS = 3
_CUT_BACK = 0.8  # a context that falls below this share of its size was rewound or cleared


def pace_of(turns: Sequence[Turn]) -> float | None:
    """The tokens that each recent turn has added. None if too few show it, or the context is not growing."""
    steps = []
    for later, earlier in pairwise(reversed(turns[-RECENT_TURNS:])):
        if later.compacted or later.model != earlier.model or not later.usage or not earlier.usage:
            break
        # What anna took out was a saving made once, and no part of the pace.
        after, before = (
            later.usage.prompt_tokens + later.removed_tokens,
            earlier.usage.prompt_tokens + earlier.removed_tokens,
        )
        if after < _CUT_BACK * before:
            break
        steps.append(after - before)
    return sum(steps) / len(steps) if len(steps) >= _FEWEST_STEPS and sum(steps) > 0 else None


def turns_left(turns: Sequence[Turn], room: int) -> int | None:
    """The turns that fit in so many tokens at the recent pace, or None if there is no pace to go by."""
    if not (pace := pace_of(turns)):
        return None
    left = max(0, int(room / pace))
    return round(left, 2 - len(str(left)))  # a third digit would claim more than a pace can tell
