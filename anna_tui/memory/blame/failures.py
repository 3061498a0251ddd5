"""Follows failures from run to run: which are new, which are still red, and which are gone."""

import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from anna_tui.memory.blame.environment import is_surely_environment
from anna_tui.memory.blame.suspects import author_of, writers_of
from anna_tui.memory.blame.timeline import CheckoutTimeline, run_ref
from anna_tui.memory.text.diffs import is_same_file
from anna_tui.memory.text.ids import short_id
from anna_tui.model.breakages import FailureSpan
from anna_tui.model.checks import Failure, Report, RunStatus
from anna_tui.model.memory import SuiteRun
from anna_tui.tools.checks.scope import passes_all_of, same_test, shows_passing, shows_skipped, without_reruns

MOST_OPEN = 50
"""How many open failures are followed. Older ones are dropped."""
_MOST_RERUNS = 20
_DIGITS = re.compile(r"\d+")


def rewound(span: FailureSpan, at: float) -> FailureSpan:
    """The span as it was just before a time."""
    cleared = {index: when for index, when in span.cleared.items() if when < at}
    still_red = tuple(each for each in span.still_red if each.origin.at < at)
    return replace(span, cleared=cleared, still_red=still_red, green=None)


def follow(open_spans: Iterable[FailureSpan], timeline: CheckoutTimeline, since: float) -> list[FailureSpan]:
    """The spans that were open at that time, and those that began after it."""
    spans = {span.id: span for span in open_spans}
    open_ids = list(spans)
    for run in (run for run in timeline.runs if run.origin.at >= since):
        fresh = _failures_of(run.report)
        for span in [spans[id] for id in open_ids]:
            own = [failure for failure in fresh if _continues(span, failure, run, timeline)]
            fresh = [failure for failure in fresh if failure not in own]
            spans[span.id] = _after(span, run, own, timeline)
        begun = [] if run.stashed else list(_begin(run, fresh, timeline))
        spans |= {span.id: span for span in begun}
        open_ids = [id for id in open_ids if not spans[id].green] + [span.id for span in begun]
        del open_ids[:-MOST_OPEN]
    return list(spans.values())


def _failures_of(report: Report) -> list[Failure]:
    """The run's failures. A red run whose output was cut before any name has one, without a name."""
    return [Failure()] if report.is_red and not report.failures else list(report.failures)


def _continues(span: FailureSpan, failure: Failure, run: SuiteRun, timeline: CheckoutTimeline) -> bool:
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
    if run.stashed or any(not failure.name for failure in own):
        return span
    gone = {
        index: run.origin.at
        for index, failure in enumerate(span.failures)
        if index not in span.cleared and (failure.name or not own) and _is_gone(failure, span, run, timeline)
    }
    if not gone:
        return span
    span = replace(span, cleared=span.cleared | gone)
    return span if span.remaining else replace(span, green=run_ref(run))


def _is_gone(failure: Failure, span: FailureSpan, run: SuiteRun, timeline: CheckoutTimeline) -> bool:
    report = without_reruns(run.report)
    if failure == Failure() and span.scope.status is RunStatus.FAILED:
        if naming := _naming_of(span, timeline):
            return all(shows_passing(report, each, naming) for each in naming.failures)
        return passes_all_of(report, span.scope)
    if shows_passing(report, failure, span.scope):
        return True
    # A test that skips itself, as for want of Docker, has not been fixed.
    edits = timeline.edits_between(span.red.origin, run.origin) if shows_skipped(run.report, failure) else []
    return any(timeline.diff(edit).skips_a_test for edit in edits)


def _begin(run: SuiteRun, failures: list[Failure], timeline: CheckoutTimeline) -> Iterator[FailureSpan]:
    """Starts spans for new failures: one for each group that is likely to have a cause of its own."""
    scope = replace(run.report, failures=(), passed=(), skipped=())
    new = {_family(each) for each in failures if author_of(each, scope, run.origin, timeline)}
    groups: dict[tuple[bool, bool, bool], list[Failure]] = {}
    for failure in failures:
        kind = bool(failure.name), _family(failure) in new, is_surely_environment(failure)
        groups.setdefault(kind, []).append(failure)
    for group in groups.values():
        span_id = short_id("b", run.id, min(failure.name or failure.file for failure in group))
        yield FailureSpan(span_id, run_ref(run), scope, tuple(group))


def _family(failure: Failure) -> str:
    is_subtest = not set(failure.name) & set(" :.")
    return failure.name.partition("/")[0] if is_subtest else failure.name
