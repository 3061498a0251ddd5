"""Causes that clear every edit: the environment, a flaky test, a trial, a failure that was there before."""

import re

from anna_tui.memory.blame.environment import sign_in
from anna_tui.memory.blame.fixes import accepts_new_output
from anna_tui.memory.blame.suspects import MOST_FAILURES, Suspect, author_of
from anna_tui.memory.blame.timeline import CheckoutTimeline
from anna_tui.model.breakages import FailureSpan, Verdict
from anna_tui.model.changes import ChangeKind
from anna_tui.model.checks import CheckKind, RunStatus
from anna_tui.model.memory import Edit, SuiteRun
from anna_tui.regexes import Regex
from anna_tui.tools.checks.scope import same_test

_RERUN_SECONDS = 600  # any later, and the user may have fixed it by hand
_SEE_IT_FAIL = r"(?:verify|confirm|check|prove|see|show|make sure)\b[^.]{0,80}\b(?:fails?|catch(?:es)?|red)\b"
_TRIAL = Regex(
    rf"\b{_SEE_IT_FAIL}[^.]{{0,40}}\b(?:without|old|previous|original|revert|remov)"
    rf"|\b(?:temporar|deliberat|intentional|revert)[^.]{{0,100}}\bto {_SEE_IT_FAIL}",
    re.IGNORECASE,
)
_RESTORING = Regex(r"\b(?:restor|re-?apply)\w{0,3} (?:the|my) fix\b", re.IGNORECASE)


def other_cause(
    span: FailureSpan, green: SuiteRun | None, ranked: list[Suspect], timeline: CheckoutTimeline
) -> tuple[Verdict, str] | None:
    if found := next(filter(None, map(sign_in, span.failures[:MOST_FAILURES])), None):
        sign, words = found
        is_expected = any(words in suspect.edit.change.diff for suspect in ranked)
        if not is_expected and (sign.certain or not any(each.is_direct for each in ranked)):
            return Verdict.ENVIRONMENT, f"It seems that {sign.cause}: the output says “{words}”."
    if span.scope.kind is not CheckKind.TEST and span.scope.status is RunStatus.ERROR:
        return Verdict.ENVIRONMENT, "The check could not start."
    if span.scope.kind is CheckKind.CI:
        return None  # it does not run on the working tree
    if _is_on_purpose(span, timeline):
        return Verdict.ON_PURPOSE, "The agent changed the code for a moment, to see the check fail."
    is_new = any(author_of(each, span.scope, span.red.origin, timeline) for each in span.failures[:1])
    had_passed = green and timeline.same_activity_window(green.origin, span.red.origin)
    may_be_left_in = had_passed and outlasting_stash(span, ranked, timeline)
    if not is_new and not may_be_left_in and _failing_stashed(span, timeline):
        return Verdict.ALREADY_FAILING, "It also failed with the agent's changes stashed."
    is_untouched = all(timeline.diff(suspect.edit).is_cosmetic for suspect in ranked)
    is_test = span.scope.kind is CheckKind.TEST
    if is_test and green and is_untouched and green.report.folder != span.scope.folder:
        return Verdict.ENVIRONMENT, "The same code had passed when the tests were run from another folder."
    if not _passed_unchanged(span, timeline):
        return None
    if _was_rebuilt(span, timeline):
        return Verdict.ENVIRONMENT, "It passed after a build or an install, with no edit in between."
    if is_test and span.scope.status is not RunStatus.ERROR:
        return Verdict.FLAKY, "It passed again with no edit in between."
    # A compiler is not flaky: if it names an edit, something out of sight, like a generator, fixed that.
    if is_test and (found or not any(each.is_direct for each in ranked)):
        return Verdict.ENVIRONMENT, "The tests then ran, with no edit in between."
    return None


def outlasting_stash(span: FailureSpan, ranked: list[Suspect], timeline: CheckoutTimeline) -> list[Suspect]:
    """The suspects that a run with the changes stashed has not cleared: commits and new files stay in."""
    if not (run := _failing_stashed(span, timeline)):
        return ranked
    return [
        each
        for each in ranked
        if each.edit.origin.at <= run.backdrop.committed_at
        or each.edit.change.way in (ChangeKind.CREATE, ChangeKind.DEPENDENCY)
    ]


def _is_on_purpose(span: FailureSpan, timeline: CheckoutTimeline) -> bool:
    """Whether the last edit was a trial: the agent said so, or it took a fix out and put it straight back."""
    red = span.red.origin
    if not (made := timeline.changes_between(None, red)[-1:]) or made[0].origin.session_id != red.session_id:
        return False
    trial, following = made[0], timeline.changes_between(red, span.green.origin) if span.green else []
    if (
        not trial.origin.is_of_agent
        or timeline.diff(trial).is_of_tests
        or any(
            trial.origin < run.origin
            for run in timeline.runs_before(red)
            if run.report.kind is span.scope.kind
        )
    ):
        return False
    if _TRIAL.search(trial.reason) or (_is_put_back(trial, span, timeline) and not following):
        return True
    if len(following) != 1 or not timeline.diff(following[0]).undoes(timeline.diff(trial)):
        return False
    return any(revert.by_edit_id == trial.id for revert in timeline.reverts) or bool(
        _RESTORING.search(following[0].reason)
    )


def _is_put_back(trial: Edit, span: FailureSpan, timeline: CheckoutTimeline) -> bool:
    """Whether the red call itself wrote a file twice, as in `cp old.go a.go; go test; cp new.go a.go`."""
    own = [edit for edit in timeline.edits_between(None, span.red.origin) if edit.origin == span.red.origin]
    writes = [edit.change.diff for edit in own if edit.file == trial.file]
    commands = [line for diff in writes for line in diff.split("\n") if line.startswith("$ ")]
    return bool(span.green) and max(len(writes), len(commands)) > 1


def _was_rebuilt(span: FailureSpan, timeline: CheckoutTimeline) -> bool:
    """Whether a build came before the green run, and had not come just before the red one."""
    red, green = timeline.run(span.latest), timeline.run(span.green) if span.green else None
    return bool(red and green and red.backdrop.rebuilt_at < red.origin.at < green.backdrop.rebuilt_at)


def _passed_unchanged(span: FailureSpan, timeline: CheckoutTimeline) -> bool:
    if not span.green or accepts_new_output(span):
        return False
    last, green = span.latest.origin, span.green.origin
    if timeline.has_merge_between(last, span.green) or timeline.changes_for(span, span.red.origin, green):
        return False
    return timeline.same_activity_window(last, green) and green.at - last.at < _RERUN_SECONDS


def _failing_stashed(span: FailureSpan, timeline: CheckoutTimeline) -> SuiteRun | None:
    """A run that shows the same failure with the agent's changes stashed."""
    first = span.failures[0]
    shown = (
        run
        for run in timeline.stashed_runs(span)
        if first.name and any(same_test(first, other) for other in run.report.failures)
    )
    return next((run for run in timeline.reruns_of(span) if run.stashed), None) or next(shown, None)
