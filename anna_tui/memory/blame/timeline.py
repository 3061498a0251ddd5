"""A part of one checkout's edits and checks, by all of its agents, in order."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import pairwise

from msgspec.structs import replace

from anna_tui.memory.blame.other_checks import is_same_check, shows_clean
from anna_tui.memory.text.diffs import Diff
from anna_tui.model.breakages import FailureSpan, RunRef
from anna_tui.model.changes import ChangeKind
from anna_tui.model.checks import CheckKind, Failure, Report, RunStatus
from anna_tui.model.memory import Edit, Origin, Revert, SuiteRun
from anna_tui.tools.checks.scope import passes_all_of, shows_passing
from anna_tui.tools.checks.selection import runs_the_same_suite

REACH = 200
"""How many edits, and how many runs, blame looks back over."""
_PAUSE_SECONDS = 900
_STASH_REACH = 8  # runs


class CheckoutTimeline:
    def __init__(self, edits: Iterable[Edit], runs: Iterable[SuiteRun], reverts: Iterable[Revert]) -> None:
        self.edits = sorted(edits, key=_origin)
        self.runs = sorted(runs, key=_origin)
        self.reverts = list(reverts)
        self._diffs: dict[str, Diff] = {}
        self._runs_by_id = {run.id: run for run in self.runs}
        self._has_stashed_runs = any(run.stashed for run in self.runs)
        times = sorted([edit.origin.at for edit in self.edits] + [run.origin.at for run in self.runs])
        self._resumptions = [later for at, later in pairwise(times) if later - at > _PAUSE_SECONDS]

    def same_activity_window(self, a: Origin, b: Origin) -> bool:
        """Whether two moments are in one session, or in several that worked without a pause between them."""
        windows = {bisect_right(self._resumptions, origin.at) for origin in (a, b)}
        return a.session_id == b.session_id or len(windows) == 1

    def ended_at_once(self, span: FailureSpan) -> bool:
        """Whether it went green with no pause since it was last red, in which the user may have mended it."""
        return span.green is not None and self.same_activity_window(span.latest.origin, span.green.origin)

    def reruns_of(self, span: FailureSpan) -> list[SuiteRun]:
        """The later runs in which the failure was still red."""
        return [self._runs_by_id[each.run_id] for each in span.still_red if each.run_id in self._runs_by_id]

    def run(self, ref: RunRef) -> SuiteRun | None:
        """The run, if it is within reach."""
        return self._runs_by_id.get(ref.run_id)

    def has_merge_between(self, start: Origin, end: RunRef) -> bool:
        """Whether code that is not on record as edits came in after a moment and before a run."""
        runs = filter(None, (self.run(end), *self.runs_before(end.origin)))
        return any(start.at < run.backdrop.merged_at for run in runs)

    def diff(self, edit: Edit) -> Diff:
        if edit.id not in self._diffs:
            self._diffs[edit.id] = Diff(edit.change)
        return self._diffs[edit.id]

    def edits_between(self, start: Origin | None, end: Origin) -> list[Edit]:
        """The edits after `start`, up to `end`. A call that edits and then tests made its edits first."""
        stop = bisect_right(self.edits, end, key=_origin)
        first = bisect_right(self.edits, start, key=_origin) if start else 0
        return self.edits[max(first, stop - REACH) : stop]

    def changes_for(self, span: FailureSpan, start: Origin, end: Origin) -> list[Edit]:
        """The edits in a range that can matter to a failure. A comment can mend a lint error."""
        if span.scope.kind is CheckKind.TEST:
            return self.changes_between(start, end, to_build=span.scope.status is RunStatus.ERROR)
        edits = self.edits_between(start, end)
        return [edit for edit in edits if edit.change.way not in (ChangeKind.STASH, ChangeKind.UNSTASH)]

    def changes_between(self, start: Origin | None, end: Origin, *, to_build: bool = False) -> list[Edit]:
        """The edits in a range that can change what the code does. A formatter can fix a build's imports."""
        return [
            edit
            for edit in self.edits_between(start, end)
            if edit.change.way not in (ChangeKind.STASH, ChangeKind.UNSTASH)
            if not self.diff(edit).is_cosmetic or (to_build and edit.change.way is ChangeKind.FORMAT)
        ]

    def stashed_runs(self, span: FailureSpan) -> list[SuiteRun]:
        """The runs with the agent's changes stashed, just before the failure or soon after it."""
        if not self._has_stashed_runs:
            return []
        red, end = span.red.origin, span.green
        start = next((edit.origin for edit in reversed(self.changes_between(None, red))), red)
        first = bisect_right(self.runs, start, key=_origin)
        nearby = self.runs[first : bisect_right(self.runs, red, key=_origin) + _STASH_REACH]
        nearby = [run for run in nearby if not end or run.origin < end.origin]
        nearby = [run for run in nearby if run.report.kind is span.scope.kind]
        return [run for run in nearby if run.stashed and run.origin.session_id == red.session_id]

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
        """The runs before a moment, newest first."""
        stop = bisect_right(self.runs, end, key=_origin)
        return [run for run in self.runs[max(0, stop - REACH) : stop] if run.origin != end][::-1]

    def last_green(self, failure: Failure, scope: Report, red: Origin) -> SuiteRun | None:
        runs = (run for run in self.runs_before(red) if not run.stashed and run.report.kind is scope.kind)
        if scope.kind is CheckKind.TEST:
            return next((run for run in runs if _surely_passed(run.report, failure, scope)), None)
        same = (run for run in runs if is_same_check(run, scope, red))
        return next((run for run in same if shows_clean(run.report, failure, scope)), None)


def _surely_passed(report: Report, failure: Failure, scope: Report) -> bool:
    """Whether the run shows that the test passed.

    A package can pass without the test, as under other build tags. Blame would then stop too soon.
    """
    is_same_suite = runs_the_same_suite(replace(report, targets=()), scope)
    if scope.status is RunStatus.FAILED and not (failure.name or failure.file or failure.group):
        return passes_all_of(report, scope)
    if not shows_passing(report, failure, scope):
        return False
    return not failure.name or failure.name in report.passed or is_same_suite


def run_ref(run: SuiteRun) -> RunRef:
    return RunRef(run.id, run.origin, run.command, run.stashed)


def _origin(record: Edit | SuiteRun) -> Origin:
    return record.origin
