"""A stretch of one checkout's edits and test runs, by all of its agents, in order."""

from bisect import bisect_right
from collections.abc import Iterable

from msgspec.structs import replace

from anna_tui.memory.diffs import Diff
from anna_tui.memory.runners.coverage import shows_passing
from anna_tui.memory.runners.selection import runs_the_same_suite
from anna_tui.model.breakages import Sighting
from anna_tui.model.changes import Way
from anna_tui.model.memory import Edit, Origin, Revert, SuiteRun
from anna_tui.model.suites import Failure, Report, Status

REACH = 200
"""How many edits, and how many runs, blame looks back over."""


class History:
    def __init__(self, edits: Iterable[Edit], runs: Iterable[SuiteRun], reverts: Iterable[Revert]) -> None:
        self.edits = sorted(edits, key=_origin)
        self.runs = sorted(runs, key=_origin)
        self.reverts = list(reverts)
        self._diffs: dict[str, Diff] = {}

    def diff(self, edit: Edit) -> Diff:
        if edit.id not in self._diffs:
            self._diffs[edit.id] = Diff(edit.change)
        return self._diffs[edit.id]

    def edits_between(self, start: Origin | None, end: Origin) -> list[Edit]:
        """A call that edits and then tests has made its edits before its run."""
        stop = bisect_right(self.edits, end, key=_origin)
        first = bisect_right(self.edits, start, key=_origin) if start else 0
        return self.edits[max(first, stop - REACH) : stop]

    def changes_between(self, start: Origin | None, end: Origin) -> list[Edit]:
        """Only the edits that can change what the code does."""
        edits = self.edits_between(start, end)
        return [
            e for e in edits if e.change.way not in (Way.STASH, Way.UNSTASH) and not self.diff(e).is_cosmetic
        ]

    def undoers_of_edits_before(self, end: Origin) -> set[str]:
        edit_ids = {edit.id for edit in self.edits_between(None, end)}
        return {revert.by_edit_id for revert in self.reverts if revert.edit_id in edit_ids}

    def reaches(self, start: Origin, end: Origin) -> bool:
        """Whether two moments are close enough for what led up to the first to be in view at the second."""
        return all(
            bisect_right(records, end, key=_origin) - bisect_right(records, start, key=_origin) < REACH
            for records in (self.edits, self.runs)
        )

    def runs_before(self, end: Origin) -> list[SuiteRun]:
        """Newest first."""
        stop = bisect_right(self.runs, end, key=_origin)
        return [run for run in self.runs[max(0, stop - REACH) : stop] if run.origin != end][::-1]

    def last_green(self, failure: Failure, scope: Report, red: Origin) -> SuiteRun | None:
        runs = (run for run in self.runs_before(red) if not run.stashed)
        return next((run for run in runs if _surely_passed(run.report, failure, scope)), None)


def _surely_passed(report: Report, failure: Failure, scope: Report) -> bool:
    """A package can pass without the test, as under other build tags. Blame would then stop too soon."""
    is_same_suite = runs_the_same_suite(replace(report, targets=()), scope)
    if scope.status is Status.FAILED and not (failure.name or failure.file or failure.group):
        return report.status is Status.PASSED and is_same_suite
    if not shows_passing(report, failure, scope):
        return False
    return not failure.name or failure.name in report.passed or is_same_suite


def sighting_of(run: SuiteRun) -> Sighting:
    return Sighting(run.id, run.origin, run.command, run.stashed)


def _origin(record: Edit | SuiteRun) -> Origin:
    return record.origin
