"""Causes that clear every edit: the environment, a flaky test, a failure that was there before."""

from anna_tui.memory.blame.environment import sign_in
from anna_tui.memory.blame.fixes import accepts_new_output
from anna_tui.memory.blame.suspects import MOST_FAILURES, Suspect, author_of
from anna_tui.memory.blame.timeline import CheckoutTimeline
from anna_tui.model.breakages import FailureSpan, Verdict
from anna_tui.model.checks import RunStatus
from anna_tui.model.memory import SuiteRun
from anna_tui.tools.checks.scope import same_test

_RERUN_SECONDS = 600  # any later, and the user may have fixed it by hand


def other_cause(
    span: FailureSpan, green: SuiteRun | None, ranked: list[Suspect], timeline: CheckoutTimeline
) -> tuple[Verdict, str] | None:
    if found := next(filter(None, map(sign_in, span.failures[:MOST_FAILURES])), None):
        sign, words = found
        is_expected = any(words in suspect.edit.change.diff for suspect in ranked)
        if not is_expected and (sign.certain or not any(each.is_direct for each in ranked)):
            return Verdict.ENVIRONMENT, f"It seems that {sign.cause}: the output says “{words}”."
    is_new = any(author_of(each, span.scope, span.red.origin, timeline) for each in span.failures[:1])
    # A stash leaves in what was committed since the tests passed, and the files that are new.
    had_passed = green and timeline.same_activity_window(green.origin, span.red.origin)
    if not is_new and not had_passed and _failed_stashed(span, timeline):
        return Verdict.ALREADY_FAILING, "It also failed with the agent's changes stashed."
    is_untouched = all(timeline.diff(suspect.edit).is_cosmetic for suspect in ranked)
    if green and is_untouched and green.report.folder != span.scope.folder:
        return Verdict.ENVIRONMENT, "The same code had passed when the tests were run from another folder."
    if _passed_unchanged(span, timeline):
        if span.scope.status is not RunStatus.ERROR:
            return Verdict.FLAKY, "It passed again with no edit in between."
        # A compiler is not flaky: if it names an edit, something out of sight, like a generator, fixed that.
        if found or not any(each.is_direct for each in ranked):
            return Verdict.ENVIRONMENT, "The tests then ran, with no edit in between."
    return None


def _passed_unchanged(span: FailureSpan, timeline: CheckoutTimeline) -> bool:
    if not span.green or accepts_new_output(span):
        return False
    last, green = span.latest.origin, span.green.origin
    if timeline.changes_between(span.red.origin, green, to_build=span.scope.status is RunStatus.ERROR):
        return False
    return timeline.same_activity_window(last, green) and green.at - last.at < _RERUN_SECONDS


def _failed_stashed(span: FailureSpan, timeline: CheckoutTimeline) -> bool:
    seen = [failure for run in timeline.stashed_runs(span) for failure in run.report.failures]
    return any(run.stashed for run in span.still_red) or any(
        failure.name and same_test(failure, other) for failure in span.failures[:1] for other in seen
    )
