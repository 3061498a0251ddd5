"""Narrows down where a row of states turns from green to red."""

from collections.abc import Awaitable, Callable, Iterable

from anna_tui.model.proofs import TrialReading

_MOST_SKIPPED = 12


async def bisect(
    green: int,
    red: int,
    read: Callable[[int, int], Awaitable[TrialReading]],
    hints: Iterable[int] = (),
) -> tuple[int, int]:
    """A green state and a later red one, with only skipped states between them.

    `read` is given a state, and how many steps are still in question. `hints` are tried first.
    """
    skipped: set[int] = set()
    hints = list(hints)
    while untried := [at for at in range(green + 1, red) if at not in skipped]:
        if len(skipped) >= _MOST_SKIPPED:
            break
        hinted = (at for at in hints if at in untried)
        at = next(hinted, untried[len(untried) // 2])
        if len(skipped) > 2 and at not in hints:  # broken states come in runs, so work in from the ends
            at = untried[-(len(skipped) % 2)]
        match await read(at, red - green):
            case TrialReading.GREEN:
                green = at
            case TrialReading.RED:
                red = at
            case TrialReading.SKIPPED:
                skipped.add(at)
        skipped = {each for each in skipped if green < each < red}
    return green, red
