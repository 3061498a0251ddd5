"""Which windows of a subscription are open, and who is likely to have used them."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from statistics import median_low

from msgspec import Struct

from anna_tui.model.allowances import SAME_RESET_SECONDS, PlanLevel

_POINT = 0.0101  # providers round to a hundredth
_REFUND = 0.05  # a smaller fall comes from answers that overtook each other
_PAUSE_SECONDS = 300
_SPREAD = 3  # how many times its usual part of an allowance a dollar may take


class Window(Struct):
    """The levels that were read of one allowance between two resets, oldest first."""

    levels: list[PlanLevel]
    account: str | None
    counts_from: float
    """When it began, or when the provider last handed some of it back."""
    used: float
    sessions: set[str]

    @property
    def last(self) -> PlanLevel:
        return self.levels[-1]

    @property
    def was_found_full(self) -> bool:
        """Whether it was never seen to rise, as when only a refusal tells of it."""
        return self.levels[0].used >= 1

    def fits(self, level: PlanLevel) -> bool:
        last = self.last
        is_undated = level.resets_at is None and last.resets_at is None
        is_same_reset = is_undated or abs(level.lapses_at - last.lapses_at) <= SAME_RESET_SECONDS
        return is_same_reset and self._may_share(level.plan, level.window, level.account)

    def add(self, level: PlanLevel) -> None:
        if level.used < self.used - _REFUND:
            self.levels, self.counts_from, self.used = [], level.at, 0
        self.levels.append(level)
        self.sessions.add(level.session_id)
        self.account, self.used = self.account or level.account, max(self.used, level.used)

    def gives_way_to(self, other: "Window") -> bool:
        """Whether it was reset early. Otherwise, two windows at once are those of two accounts."""
        later = other.last
        if later.at <= self.last.at or not self._may_share(later.plan, later.window, other.account):
            return False
        is_one_account = (self.account and other.account) or self.sessions & other.sessions
        return bool(is_one_account) or other.counts_from > self.last.at - SAME_RESET_SECONDS

    def _may_share(self, plan: str, window: str, account: str | None) -> bool:
        is_other_account = account and self.account and account != self.account
        return (plan, window) == (self.last.plan, self.last.window) and not is_other_account


def open_windows(levels: Iterable[PlanLevel], now: float) -> list[Window]:
    """The windows that have not reset, from levels in the order that they were read."""
    windows: list[Window] = []
    for level in levels:
        if not (window := next((each for each in reversed(windows) if each.fits(level)), None)):
            began = min(level.at, level.resets_at - level.seconds) if level.resets_at else level.at
            windows.append(window := Window([], None, began, 0, set()))
        window.add(level)
    standing = (w for w in windows if w.last.lapses_at > now and not any(map(w.gives_way_to, windows)))
    return sorted(standing, key=lambda w: (w.last.plan, w.account or "", w.last.seconds, w.last.window))


class Draw(Struct, frozen=True, gc=False):
    """A call that may have drawn on an allowance."""

    at: float
    session_id: str
    dollars: float


class _Rise(Struct, frozen=True):
    size: float
    draws: Sequence[Draw]
    """The calls since the rise before."""
    is_watched: bool
    """Those calls followed each other without a pause, in which use elsewhere could have built up."""

    @property
    def dollars(self) -> float:
        return sum(draw.dollars for draw in self.draws)


def shares_of(window: Window, draws: Sequence[Draw]) -> dict[str, float]:
    """Each session's estimated part of what is used. `draws` are in order, and the rest went elsewhere.

    Providers do not say how they weigh tokens. So each rise is split among the calls since the last, by
    their list prices. Where it is more than those can account for, they get only what a dollar usually takes.
    """
    rises, shares = list(_rises(window, draws)), defaultdict[str, float](float)
    rate = _usual_rate(rises[1:])
    if window.was_found_full and rises[0].dollars:
        rate = rises[0].size / rises[0].dollars  # the most that a dollar can have taken
    before = 0.0  # the price of the call before, which a level may be late to count
    for rise in rises:
        if dollars := rise.dollars:
            most = max(dollars, before) * _SPREAD if rise.is_watched else dollars
            own = rise.size if rise.size <= rate * most + _POINT else rate * dollars
            before = rise.draws[-1].dollars
            for draw in rise.draws:
                shares[draw.session_id] += own * draw.dollars / dollars
    return shares


def _rises(window: Window, draws: Sequence[Draw]) -> Iterator[_Rise]:
    times, first = [draw.at for draw in draws], window.levels[0]
    start, end = bisect_right(times, window.counts_from), bisect_right(times, first.at)
    # The first level is what had been used before the call that brought it. A refusal is no call.
    earlier = end if window.was_found_full else max(start, end - 1)
    yield _Rise(first.used, draws[start:earlier], is_watched=False)
    before = first
    for level in window.levels:
        if level.used > before.used:
            start, end = end, bisect_right(times, level.at)
            pauses = (b - a for a, b in pairwise([before.at, *times[start:end], level.at]))
            yield _Rise(level.used - before.used, draws[start:end], max(pauses) < _PAUSE_SECONDS)
            before = level


def _usual_rate(rises: Sequence[_Rise]) -> float:
    """The part of the allowance that a dollar takes, or 0 if there is no telling."""
    known = [rise for rise in rises if rise.dollars]
    telling = [rise for rise in known if rise.is_watched] or (known if len(known) > 1 else [])
    return median_low([rise.size / rise.dollars for rise in telling] or [0])
