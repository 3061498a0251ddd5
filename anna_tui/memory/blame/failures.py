"""Follows failures from run to run: which are new, which are still red, and which are gone."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from anna_tui.memory.blame.environment import is_surely_environment, is_wrong_command
from anna_tui.memory.blame.other_checks import is_same_check, is_same_fault, shows_clean
from anna_tui.memory.blame.suspects import author_of, writers_of
from anna_tui.memory.blame.timeline import CheckoutTimeline, run_ref
from anna_tui.memory.text.diffs import is_same_file
from anna_tui.memory.text.ids import short_id
from anna_tui.model.breakages import FailureSpan
from anna_tui.model.changes import ChangeKind
from anna_tui.model.checks import CheckKind, Failure, Report, RunStatus
from anna_tui.model.memory import SuiteRun
from anna_tui.regexes import Regex
from anna_tui.tools.checks.scope import passes_all_of, same_test, shows_passing, shows_skipped, without_reruns
from anna_tui.tools.checks.selection import is_selected

MOST_OPEN = 50
"""How many open failures are followed. Older ones are dropped."""
_MOST_RERUNS = 20
_LAPSE_SECONDS = 86_400
_DIGITS = Regex(r"\d+")


def rewound(span: FailureSpan, at: float) -> FailureSpan:
    """The span as it was just before a time."""
    cleared = {index: when for index, when in span.cleared.items() if when < at}
    still_red = tuple(each for each in span.still_red if each.origin.at < at)
    return replace(span, cleared=cleared, still_red=still_red, green=None, lapsed_at=None)


def follow(open_spans: Iterable[FailureSpan], timeline: CheckoutTimeline, since: float) -> list[FailureSpan]:
    """The spans that were open at that time, and those that began after it."""
    spans = {span.id: span for span in open_spans}
    open_ids = list(spans)
    for run in (run for run in timeline.runs if run.origin.at >= since):
        fresh = _failures_of(run.report)
        for span in [spans[id] for id in open_ids]:
            if _bears_on(run, span):
                own = [failure for failure in fresh if _continues(span, failure, run, timeline)]
                fresh = [failure for failure in fresh if failure not in own]
                span = _after(span, run, own, timeline)
            if not span.green and _lapses(span, run, timeline):
                span = replace(span, lapsed_at=run.origin.at)
            spans[span.id] = span
        begun = [] if run.stashed else list(_begin(run, fresh, timeline))
        spans |= {span.id: span for span in begun}
        open_ids = [id for id in open_ids if not spans[id].is_over] + [span.id for span in begun]
        del open_ids[:-MOST_OPEN]
    return list(spans.values())


def _bears_on(run: SuiteRun, span: FailureSpan) -> bool:
    if span.scope.kind is CheckKind.TEST:
        return run.report.kind is CheckKind.TEST
    return is_same_check(run, span.scope, span.latest.origin)


def _lapses(span: FailureSpan, run: SuiteRun, timeline: CheckoutTimeline) -> bool:
    """Whether work has moved on without the check being run again. A failing test never lapses."""
    seen, now = span.latest.origin, run.origin
    if span.scope.kind is CheckKind.TEST and (
        span.tests or not all(map(is_surely_environment, span.failures))
    ):
        return False
    if now.at - seen.at > _LAPSE_SECONDS:
        return True
    if run.report.kind is span.scope.kind and all(map(is_wrong_command, span.failures)):
        return run.report.status is not RunStatus.ERROR and now > seen  # the agent found the right one
    if span.scope.kind is CheckKind.CI and seen.session_id != now.session_id:
        # It spoke of a commit that has been replaced, and the work has gone on in another session.
        own = (each for each in timeline.runs_before(now) if each.origin.session_id == seen.session_id)
        return any(each.backdrop.committed_at > seen.at for each in own)
    is_commit_hook = span.scope.kind is CheckKind.HOOK and span.scope.task == "pre-commit"
    if is_commit_hook and run.backdrop.committed_at > seen.at:  # a hook that passes may print nothing
        return True
    if span.scope.kind is CheckKind.CI or run.report.status is not RunStatus.PASSED:
        return False
    # The agent has changed every file that was named, and gone on to other checks.
    edited = [edit.file for edit in timeline.edits_between(seen, now)]
    is_mended = all(any(is_same_file(file, each.file) for file in edited) for each in span.remaining)
    is_compiled = span.scope.kind is CheckKind.BUILD and run.report.kind is CheckKind.TEST
    return is_mended and (is_compiled or seen.session_id != now.session_id)


def _failures_of(report: Report) -> list[Failure]:
    """The run's failures. A red run whose output was cut before any name has one, without a name."""
    return [Failure()] if report.is_red and not report.failures else list(report.failures)


def _continues(span: FailureSpan, failure: Failure, run: SuiteRun, timeline: CheckoutTimeline) -> bool:
    if span.scope.kind is not CheckKind.TEST:
        return _continues_other(span, failure, run, timeline)
    if span.scope.runner != run.report.runner:
        return False
    remaining = span.remaining
    if failure.name:
        if span.scope.status is RunStatus.FAILED and remaining == [Failure()]:
            if not (naming := _naming_of(span, timeline)):
                writers = writers_of(failure, run.origin, timeline)
                is_newer = any(edit.origin > span.red.origin for edit in writers)
                return _was_seen_lately(span, run, timeline) and not is_newer
            remaining = list(naming.failures)
        return any(each.name and _same_family(each, failure) for each in remaining)
    if failure == Failure() or (
        run.report.status is RunStatus.FAILED and not (failure.file or failure.group)
    ):
        if not span.still_red and all(_is_listed_passing(each, span, run) for each in remaining):
            return False
        if not any(not each.name or is_selected(run.report, each, span.scope) for each in remaining):
            return False  # it chose other tests
        return span.scope.status is run.report.status and _was_seen_lately(span, run, timeline)
    nameless = [each for each in remaining if not each.name]
    if not nameless or (span.scope.status is RunStatus.FAILED and nameless == [Failure()]):
        return False
    if is_surely_environment(failure) or is_surely_environment(nameless[0]):
        return any(_DIGITS.sub("", each.text) == _DIGITS.sub("", failure.text) for each in nameless)
    if any(is_same_file(each.file, failure.file) for each in nameless):
        return True
    # A compiler stops at the first package that fails, so one mistake can come out in layers.
    return _was_seen_lately(span, run, timeline) and not _is_new_test_file(failure, span, run, timeline)


def _is_listed_passing(failure: Failure, span: FailureSpan, run: SuiteRun) -> bool:
    """Whether a run, which may be red for a reason that it does not name, lists the test or its package."""
    report = replace(run.report, partial=True, parts=())
    return bool(failure.name) and shows_passing(report, failure, span.scope)


def _continues_other(span: FailureSpan, failure: Failure, run: SuiteRun, timeline: CheckoutTimeline) -> bool:
    if span.scope.status is not run.report.status:
        return False
    if any(is_same_fault(each, failure) for each in span.remaining):
        return True
    # A compiler's errors come out in layers, and a cut output may hide which they are.
    is_vague = not (failure.name and any(each.name for each in span.remaining))
    return (is_vague or span.scope.kind is CheckKind.BUILD) and _was_seen_lately(span, run, timeline)


def _same_family(known: Failure, failure: Failure) -> bool:
    """Whether it is the same test, or a subtest of it."""
    return same_test(known, failure) or (failure.name.startswith(f"{known.name}/") and " " not in known.name)


def _naming_of(span: FailureSpan, timeline: CheckoutTimeline) -> Report | None:
    """The rerun that gave the names which the first run's output had lost."""
    return next((run.report for run in timeline.reruns_of(span) if run.report.failed), None)


def _was_seen_lately(span: FailureSpan, run: SuiteRun, timeline: CheckoutTimeline) -> bool:
    return timeline.same_activity_window(span.latest.origin, run.origin)


def _is_new_test_file(failure: Failure, span: FailureSpan, run: SuiteRun, timeline: CheckoutTimeline) -> bool:
    edits = timeline.edits_between(span.red.origin, run.origin) if failure.file else []
    diffs = [timeline.diff(edit) for edit in edits if is_same_file(edit.file, failure.file)]
    return any(diff.is_of_tests and diff.adds_a_test for diff in diffs)


def _after(span: FailureSpan, run: SuiteRun, own: list[Failure], timeline: CheckoutTimeline) -> FailureSpan:
    if own:
        span = replace(span, still_red=(*span.still_red[1 - _MOST_RERUNS :], run_ref(run)))
    if run.stashed or (own and span.scope.kind is not CheckKind.TEST):
        return span
    is_vague = any(not failure.name for failure in own)
    gone = {
        index: run.origin.at
        for index, failure in enumerate(span.failures)
        if index not in span.cleared and (failure.name or not own)
        if (_is_listed_passing(failure, span, run) if is_vague else _is_gone(failure, span, run, timeline))
    }
    if not gone:
        return span
    span = replace(span, cleared=span.cleared | gone)
    if span.remaining:
        return span
    return replace(span, green=run_ref(run), still_red=span.still_red[:-1] if own else span.still_red)


def _is_gone(failure: Failure, span: FailureSpan, run: SuiteRun, timeline: CheckoutTimeline) -> bool:
    if span.scope.kind is not CheckKind.TEST:
        return shows_clean(run.report, failure, span.scope)
    report = without_reruns(run.report)
    if failure == Failure() and span.scope.status is RunStatus.FAILED:
        if naming := _naming_of(span, timeline):
            return all(shows_passing(report, each, naming) for each in naming.failures)
        return passes_all_of(report, span.scope)
    if shows_passing(report, failure, span.scope) or _is_no_more(failure, span, run, timeline):
        return True
    # A test that skips itself, as for want of Docker, has not been fixed.
    edits = timeline.edits_between(span.red.origin, run.origin) if shows_skipped(run.report, failure) else []
    return any(timeline.diff(edit).skips_a_test for edit in edits)


def _is_no_more(failure: Failure, span: FailureSpan, run: SuiteRun, timeline: CheckoutTimeline) -> bool:
    """Whether the test or its file was renamed or deleted, so that no run can show it under that name."""
    if run.report.status is not RunStatus.PASSED or run.report.runner != span.scope.runner:
        return False
    edits = timeline.edits_between(span.latest.origin, run.origin)
    diffs = [timeline.diff(edit) for edit in edits]
    if any(diff.takes_out(failure.title) for diff in diffs if is_same_file(diff.change.file, failure.file)):
        return not any(diff.introduces(failure.title) for diff in diffs)
    ways = [edit.change.way for edit in edits if is_same_file(edit.file, failure.file)]
    return ways[-1:] == [ChangeKind.DELETE] or (ways[-1:] == [ChangeKind.MOVE] and ways.count(ways[-1]) == 1)


def _begin(run: SuiteRun, failures: list[Failure], timeline: CheckoutTimeline) -> Iterator[FailureSpan]:
    """Starts spans for new failures: one for each group that is likely to have a cause of its own."""
    scope = replace(run.report, failures=(), passed=(), skipped=())
    new = {_family(each) for each in failures if author_of(each, scope, run.origin, timeline)}
    groups: dict[tuple[bool, ...], list[Failure]] = {}
    for failure in failures:
        kind = bool(failure.name), _family(failure) in new, is_surely_environment(failure)
        groups.setdefault(kind if scope.kind is CheckKind.TEST else (), []).append(failure)
    for group in groups.values():
        span_id = short_id("b", run.id, min(failure.name or failure.file for failure in group))
        yield FailureSpan(span_id, run_ref(run), scope, tuple(group))


def _family(failure: Failure) -> str:
    is_subtest = not set(failure.name) & set(" :.")
    return failure.name.partition("/")[0] if is_subtest else failure.name
