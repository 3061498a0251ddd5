"""Decides what turned something red. Without evidence, the answer is "unknown"."""

from collections.abc import Sequence

from anna_tui.display import plural
from anna_tui.memory.blame.evidence import files_in
from anna_tui.memory.blame.other_causes import other_cause
from anna_tui.memory.blame.suspects import MOST_FAILURES, Suspect, author_of, rank, writers_of
from anna_tui.memory.blame.timeline import CheckoutTimeline, run_ref
from anna_tui.memory.text.diffs import is_same_file, is_test_file
from anna_tui.model.breakages import Blame, EditRef, FailureSpan, Verdict
from anna_tui.model.changes import ChangeKind
from anna_tui.model.checks import Failure
from anna_tui.model.memory import Edit, Origin, SuiteRun
from anna_tui.tools.checks.scope import shows_passing

_MOST_SUSPECTS = 5
_ENOUGH = 0.6  # the score of an edit in the same folder
_FAR_BEHIND = 0.3
_STALE_SECONDS = 7 * 86_400


def blame_for(span: FailureSpan, fixes: Sequence[EditRef], timeline: CheckoutTimeline) -> Blame:
    red, seen_again = span.red.origin, _seen_again(span, timeline)
    # A rerun may give the names that the first run's output had lost.
    named_later = [each for each in seen_again if each.name] if span.failures == (Failure(),) else []
    failures = (named_later or list(span.failures))[:MOST_FAILURES]
    greens = [timeline.last_green(failure, span.scope, red) for failure in failures]
    green = max(filter(None, greens), key=lambda run: run.origin, default=None)
    candidates = _candidates(span, green, timeline)
    fix_ids = {each.edit_id for each in fixes}
    fix_edits = [edit for edit in timeline.edits if edit.id in fix_ids]
    ranked = rank([*span.failures[:MOST_FAILURES], *seen_again], candidates, fix_edits, timeline)
    last_green = run_ref(green) if green else None
    if cause := other_cause(span, green, ranked, timeline):
        return Blame(*cause, last_green=last_green)
    if author := _author(span, failures, ranked, timeline):
        is_named = any(each.name for each in failures)
        evidence = "It added the test." if is_named else "It added tests where the failure is."
        in_code = [each for each in ranked if each.is_direct and not is_test_file(each.edit.file)]
        others = _refs([each for each in in_code if each.edit is not author])
        because = "The test is new, and has yet to pass." if not span.green else "The test was new."
        return Blame(Verdict.NEW_TEST, because, (EditRef.of(author, (evidence,)), *others)[:_MOST_SUSPECTS])
    stash_cleared = _passed_stashed(span, timeline)
    if suspects := _implicated(red, green or stash_cleared, ranked, timeline):
        victim = next(map(EditRef.of, writers_of(failures[0], suspects[0].origin, timeline)), None)
        if green:
            because = (
                f"It had passed, and {plural(len(candidates), 'edit')} came between then and the red run."
            )
        elif stash_cleared:
            because = "It passed with the agent's changes stashed."
        else:
            because = "No earlier run covered it, but the evidence points to an edit."
        return Blame(Verdict.BROKE, because, suspects, last_green, victim)
    earlier = [edit.origin for edit in timeline.changes_between(None, red)]
    if green:
        earlier.append(green.origin)
    if not any(timeline.same_activity_window(each, red) for each in earlier) and failures != [Failure()]:
        because = "It failed before the session had changed any code."
        return Blame(Verdict.ALREADY_FAILING, because, (), last_green)
    return Blame(Verdict.UNKNOWN, "Nothing on record ties it to an edit.", (), last_green)


def _seen_again(span: FailureSpan, timeline: CheckoutTimeline) -> list[Failure]:
    """The same failures in reruns with no edit in between, as when an agent had cut the output short."""
    return [
        failure
        for run in timeline.reruns_of(span)
        if not timeline.edits_between(span.red.origin, run.origin)
        for failure in run.report.failures
        if failure.name in span.tests or not span.tests
    ]


def _passed_stashed(span: FailureSpan, timeline: CheckoutTimeline) -> SuiteRun | None:
    runs = timeline.stashed_runs(span) if span.tests else []
    return next((run for run in runs if shows_passing(run.report, span.failures[0], span.scope)), None)


def _candidates(span: FailureSpan, green: SuiteRun | None, timeline: CheckoutTimeline) -> list[Edit]:
    red = span.red.origin
    edits = timeline.edits_between(green.origin if green else None, red)
    by_id = {edit.id: edit for edit in edits}
    cancelled = set()
    for revert in timeline.reverts:
        if (undone := by_id.get(revert.edit_id)) and (undoer := by_id.get(revert.by_edit_id)):
            cancelled.add(undone.id)
            # A patch can take back one edit and make another.
            if undoer.change.way is not ChangeKind.MODIFY or timeline.diff(undoer).only_undoes(
                timeline.diff(undone)
            ):
                cancelled.add(undoer.id)
    return [
        edit
        for edit in edits
        if edit.id not in cancelled
        and edit.change.way not in (ChangeKind.STASH, ChangeKind.UNSTASH)
        and (green or edit.origin.session_id == red.session_id or red.at - edit.origin.at < _STALE_SECONDS)
    ]


def _author(
    span: FailureSpan, failures: list[Failure], ranked: list[Suspect], timeline: CheckoutTimeline
) -> Edit | None:
    for failure in failures:
        if author := author_of(failure, span.scope, span.red.origin, timeline):
            return author
    if not ranked or any(failure.name for failure in failures):
        return None
    # Without a name there is only the place: the best suspect is in the very file that fails, with new tests.
    best, files = ranked[0].edit, files_in([*failures, *_seen_again(span, timeline)])
    if not timeline.diff(best).is_of_tests or (files and not any(is_same_file(best.file, f) for f in files)):
        return None
    beside = [
        each.edit for each in ranked if each.edit is best or (each.edit.file == best.file and each.is_direct)
    ]
    return next((edit for edit in beside if timeline.diff(edit).adds_a_test), None)


def _implicated(
    red: Origin, green: SuiteRun | None, ranked: list[Suspect], timeline: CheckoutTimeline
) -> tuple[EditRef, ...]:
    """The suspects worth naming. Once a test is known to have passed, being a change since is evidence."""
    real = [suspect for suspect in ranked if not timeline.diff(suspect.edit).is_cosmetic or suspect.is_direct]
    if not green:
        return _refs([each for each in real if _is_enough_without_green(each, red, timeline)])
    with_evidence = [suspect for suspect in real if suspect.evidence]
    # During a pause the user may have changed anything, so across one it takes evidence.
    suspects = with_evidence or (real if timeline.same_activity_window(green.origin, red) else [])
    which = "the only change" if len(real) == 1 else f"one of {len(real)} changes"
    return _refs(suspects, f"It is {which} to code since the last green run.")


def _is_enough_without_green(suspect: Suspect, red: Origin, timeline: CheckoutTimeline) -> bool:
    """Whether the evidence against an edit holds although the test is not known to have passed."""
    has_evidence = any(not each.vague for each in suspect.evidence)
    is_near = (
        has_evidence and suspect.score >= _ENOUGH and timeline.same_activity_window(suspect.edit.origin, red)
    )
    return not suspect.is_about_other_tests and (suspect.is_direct or is_near)


def _refs(suspects: list[Suspect], *more: str) -> tuple[EditRef, ...]:
    return tuple(
        EditRef.of(suspect.edit, (*(each.text for each in suspect.evidence[:3]), *more))
        for suspect in suspects[:_MOST_SUSPECTS]
        if suspect.score >= _FAR_BEHIND * suspects[0].score
    )
