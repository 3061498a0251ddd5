"""Which windows of a subscription are open, and who is likely to have used them."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from statistics import median_low

from msgspec import Struct

from anna_tui.model.allowances import SAME_RESET_SECONDS, Level

_POINT = 0.0101  # providers round to a hundredth
_REFUND = 0.05  # a smaller fall comes from answers that overtook each other
_PAUSE_SECONDS = 300
_SPREAD = 3  # how many times its usual part of an allowance a dollar may take


class Window(Struct):
    """The levels that were read of one allowance between two resets, oldest first."""

    levels: list[Level]
    account: str | None
    counts_from: float
    """When it began, or when the provider last handed some of it back."""
    used: float
    sessions: set[str]

    @property
    def last(self) -> Level:
        return self.levels[-1]

    def fits(self, level: Level) -> bool:
        last = self.last
        is_undated = level.resets_at is None and last.resets_at is None
        is_same_reset = is_undated or abs(level.lapses_at - last.lapses_at) <= SAME_RESET_SECONDS
        return is_same_reset and self._may_share(level.plan, level.window, level.account)

    def add(self, level: Level) -> None:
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


def open_windows(levels: Iterable[Level], now: float) -> list[Window]:
    """The windows that have not reset, from levels in the order that they were read."""
    windows: list[Window] = []
    for level in levels:
        if not (window := next((each for each in reversed(windows) if each.fits(level)), None)):
            began = min(level.at, level.resets_at - level.seconds) if level.resets_at else level.at
            windows.append(window := Window([], None, began, 0, set()))
        window.add(level)
    standing = (w for w in windows if w.last.lapses_at > now and not any(map(w.gives_way_to, windows)))
    return sorted(standing, key=lambda w: (w.last.plan, w.account or "", w.last.seconds, w.last.window))


class Use(Struct, frozen=True, gc=False):
    """A call that may have drawn on an allowance."""

    at: float
    session_id: str
    dollars: float


class _Rise(Struct, frozen=True):
    size: float
    uses: Sequence[Use]
    """The calls since the rise before."""
    is_watched: bool
    """Those calls followed each other without a pause, in which use elsewhere could have built up."""

    @property
    def dollars(self) -> float:
        return sum(use.dollars for use in self.uses)


def shares_of(window: Window, uses: Sequence[Use]) -> dict[str, float]:
    """Each session's estimated part of what is used. `uses` are in order, and the rest went elsewhere.

    Providers do not say how they weigh tokens. So each rise is split among the calls since the last, by
    their list prices. Where it is more than those can account for, they get only what a dollar usually takes.
    """
    rises, shares = list(_rises(window, uses)), defaultdict[str, float](float)
    rate = _usual_rate(rises[1:])
    before = 0.0  # the price of the call before, which a level may be late to count
    for rise in rises:
        if dollars := rise.dollars:
            most = max(dollars, before) * _SPREAD if rise.is_watched else dollars
            own = rise.size if rise.size <= rate * most + _POINT else rate * dollars
            before = rise.uses[-1].dollars
            for use in rise.uses:
                shares[use.session_id] += own * use.dollars / dollars
    return shares


def _rises(window: Window, uses: Sequence[Use]) -> Iterator[_Rise]:
    times, first = [use.at for use in uses], window.levels[0]
    start, end = bisect_right(times, window.counts_from), bisect_right(times, first.at)
    # The first level is what had been used before the call that brought it.
    yield _Rise(first.used, uses[start : max(start, end - 1)], is_watched=False)
    before = first
    for level in window.levels:
        if level.used > before.used:
            start, end = end, bisect_right(times, level.at)
            pauses = (b - a for a, b in pairwise([before.at, *times[start:end], level.at]))
            yield _Rise(level.used - before.used, uses[start:end], max(pauses) < _PAUSE_SECONDS)
            before = level


def _usual_rate(rises: Sequence[_Rise]) -> float:
    """The part of the allowance that a dollar takes, or 0 if there is no telling."""
    known = [rise for rise in rises if rise.dollars]
    telling = [rise for rise in known if rise.is_watched] or (known if len(known) > 1 else [])
    return median_low([rise.size / rise.dollars for rise in telling] or [0])
