"""Decides what turned something red. Without evidence, the answer is "unknown"."""

from collections.abc import Sequence

from msgspec.structs import replace

from anna_tui.display import plural
from anna_tui.memory.blame.candidates import candidates_for
from anna_tui.memory.blame.evidence import files_in
from anna_tui.memory.blame.fixes import accepts_new_output
from anna_tui.memory.blame.other_causes import other_cause, outlasting_stash
from anna_tui.memory.blame.suspects import MOST_FAILURES, Suspect, author_of, rank, writers_of
from anna_tui.memory.blame.timeline import CheckoutTimeline, run_ref
from anna_tui.memory.text.diffs import is_same_file, is_test_file
from anna_tui.memory.text.phrases import symptom_of
from anna_tui.memory.text.words import names_in
from anna_tui.model.breakages import Blame, EditRef, FailureSpan, Verdict
from anna_tui.model.changes import ChangeKind
from anna_tui.model.checks import CheckKind, Failure, RunStatus
from anna_tui.model.memory import Edit, SuiteRun
from anna_tui.regexes import Regex
from anna_tui.tools.checks.scope import shows_passing

_MOST_SUSPECTS = 5
_FAR_BEHIND = 0.3
_FEW_CHANGES = 3
_COMPILER_RULE = Regex(r"error|typecheck|E\d{4}|TS\d{4,5}")  # linters pass these on


def blame_for(span: FailureSpan, fixes: Sequence[EditRef], timeline: CheckoutTimeline) -> Blame:
    # Until a much later run, any edit to the same code passes for a fix, and would accuse the code's author.
    is_late = span.green and not timeline.ended_at_once(span)
    fix_ids = {each.edit_id for each in fixes if not is_late}
    fix_edits = [edit for edit in timeline.edits if edit.id in fix_ids]
    judge = _blame_for_tests if span.scope.kind is CheckKind.TEST else _blame_for_other
    blame = judge(span, fix_edits, timeline)
    if any(map(symptom_of, span.failures)):
        return blame
    later = (each for run in timeline.reruns_of(span) for each in run.report.failures)
    said = (symptom_of(each, 400) for each in later if each.name in span.tests or not span.tests)
    return replace(blame, error=next(filter(None, said), "") or _logged_error(span, timeline))


def _logged_error(span: FailureSpan, timeline: CheckoutTimeline) -> str:
    """CI names a failed job without saying why. The log that the agent reads next does."""
    if span.scope.kind is not CheckKind.CI:
        return ""
    red = span.red.origin
    later = (run for run in timeline.runs if run.origin > red and run.origin.session_id == red.session_id)
    meanwhile = (run.report for run in later if not span.green or run.origin < span.green.origin)
    logged = (each for report in meanwhile for part in report.parts for each in part.failures)
    names = {failure.name for failure in span.failures}
    return next((symptom_of(each, 400) for each in logged if each.name in names), "")


def _blame_for_other(span: FailureSpan, fixes: list[Edit], timeline: CheckoutTimeline) -> Blame:
    red, is_ci = span.red.origin, span.scope.kind is CheckKind.CI
    green = timeline.last_green(span.failures[0], span.scope, red)
    last_green = run_ref(green) if green else None
    # CI reports late, so what it has seen is told by the commits and not by its last green report.
    candidates = candidates_for(span, None if is_ci else green, timeline)
    if is_ci:
        committed_at = run.backdrop.committed_at if (run := timeline.run(span.red)) else 0
        candidates = [
            e for e in candidates if e.origin.session_id == red.session_id and e.origin.at <= committed_at
        ]
    candidates = [edit for edit in candidates if edit.change.way is not ChangeKind.FORMAT]
    ranked = rank(span.clues, candidates, fixes, timeline)
    if cause := other_cause(span, green, ranked, timeline):
        return Blame(*cause, last_green=last_green)
    is_watched = (
        green is not None
        and not is_ci
        and timeline.same_activity_window(green.origin, red)
        and not timeline.has_merge_between(green.origin, span.red)
    )
    recent = [each for each in ranked if is_watched or timeline.same_activity_window(each.edit.origin, red)]
    named = _named_by(span, outlasting_stash(span, recent, timeline), timeline, is_watched=is_watched)
    if suspects := _refs(named):
        because = _after_green(candidates) if is_watched else "Its errors point to an edit."
        return Blame(Verdict.BROKE, because, suspects, last_green)
    return _no_suspect(span, green, timeline)


def _named_by(
    span: FailureSpan, ranked: list[Suspect], timeline: CheckoutTimeline, *, is_watched: bool
) -> list[Suspect]:
    """The suspects that a check's diagnostics point to. `is_watched`: it was green just before."""
    files = {failure.file for failure in span.failures} - {""} or files_in(span.failures)
    in_place = [each for each in ranked if any(is_same_file(each.edit.file, file) for file in files)]
    # Errors in files that nobody has touched show that the check may have been red all along.
    is_all_edited = all(any(is_same_file(each.edit.file, file) for each in in_place) for file in files)
    here = [each for each in in_place if is_watched or is_all_edited or each.is_direct]
    is_compiled = span.scope.kind in (CheckKind.BUILD, CheckKind.TYPES)
    if not (is_compiled or any(_COMPILER_RULE.fullmatch(each.name) for each in span.failures)):
        return here
    # An edit to one file can break another. Only the message counts: the source under it names anything.
    named = names_in(" ".join(map(symptom_of, span.failures[:MOST_FAILURES])))
    redefining = [each for each in ranked if named & timeline.diff(each.edit).redefined]
    in_code = [each for each in ranked if is_watched and not is_test_file(each.edit.file)]
    removing = [each for each in in_code if named & timeline.diff(each.edit).removed_names]
    likely = [each for each in ranked if each in redefining or each in removing or each in here]
    return likely or [each for each in in_code if each.is_direct]


def _blame_for_tests(span: FailureSpan, fixes: list[Edit], timeline: CheckoutTimeline) -> Blame:
    red, seen_again = span.red.origin, _seen_again(span, timeline)
    # A rerun may give the names that the first run's output had lost.
    named_later = [each for each in seen_again if each.name] if span.failures == (Failure(),) else []
    failures = (named_later or list(span.failures))[:MOST_FAILURES]
    greens = [timeline.last_green(failure, span.scope, red) for failure in failures]
    green = max(filter(None, greens), key=lambda run: run.origin, default=None)
    candidates = candidates_for(span, green, timeline)
    ranked = rank([*span.failures[:MOST_FAILURES], *seen_again], candidates, fixes, timeline)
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
    ranked = outlasting_stash(span, ranked, timeline)
    if suspects := _implicated(span, green or stash_cleared, ranked, fixes, timeline):
        victim = next(map(EditRef.of, writers_of(failures[0], suspects[0].origin, timeline)), None)
        if green:
            because = _after_green(candidates)
        elif stash_cleared:
            because = "It passed with the agent's changes stashed."
        else:
            because = "No earlier run covered it, but the evidence points to an edit."
        return Blame(Verdict.BROKE, because, suspects, last_green, victim)
    return _no_suspect(span, green, timeline, is_told=failures != [Failure()])


def _after_green(candidates: list[Edit]) -> str:
    return f"It had passed, and {plural(len(candidates), 'edit')} came between then and the red run."


def _no_suspect(
    span: FailureSpan, green: SuiteRun | None, timeline: CheckoutTimeline, *, is_told: bool = True
) -> Blame:
    """The verdict when no edit is implicated. `is_told` means that the output says what failed."""
    red, last_green = span.red.origin, run_ref(green) if green else None
    earlier = [edit.origin for edit in timeline.changes_between(None, red) if edit.origin.is_of_agent]
    if green:
        earlier.append(green.origin)
    if not any(timeline.same_activity_window(each, red) for each in earlier) and is_told:
        because = "It failed before the session had changed any code."
        return Blame(Verdict.ALREADY_FAILING, because, (), last_green)
    if green and timeline.has_merge_between(green.origin, span.red):
        because = "It had passed, but a merge or a change of branch has brought in other code since."
        return Blame(Verdict.UNKNOWN, because, (), last_green)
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
    span: FailureSpan,
    green: SuiteRun | None,
    ranked: list[Suspect],
    fixes: list[Edit],
    timeline: CheckoutTimeline,
) -> tuple[EditRef, ...]:
    """The suspects worth naming. Being a change since a green run is evidence, if none went unseen."""
    real = [suspect for suspect in ranked if not timeline.diff(suspect.edit).is_cosmetic or suspect.is_direct]
    which = "the only change" if len(real) == 1 else f"one of {len(real)} changes"
    is_watched = green is not None and timeline.same_activity_window(green.origin, span.red.origin)
    is_silent = not any(each.name or each.text for each in (*span.failures, *_seen_again(span, timeline)))
    if is_silent and (not is_watched or len(real) > _FEW_CHANGES):
        return ()
    if not green or timeline.has_merge_between(green.origin, span.red):
        return _refs([each for each in real if _stands_alone(each, span, timeline)])
    # Another test's file seldom breaks this one, but its lines share the most names with the failure.
    bearing = [each for each in real if not each.is_about_other_tests]
    if span.scope.status is RunStatus.FAILED and any(each.evidence for each in bearing):
        real = [each for each in real if each in bearing or not timeline.diff(each.edit).adds_a_test]
    if timeline.ended_at_once(span) and not fixes and not accepts_new_output(span):
        suspects = [each for each in real if each.is_direct]  # it went green with all of them in place
    elif is_watched:
        suspects = [each for each in real if each.evidence] or real
    else:  # during a pause the user may have changed anything
        suspects = [each for each in real if each.has_evidence]
    return _refs(suspects, f"It is {which} to code since the last green run.")


def _stands_alone(suspect: Suspect, span: FailureSpan, timeline: CheckoutTimeline) -> bool:
    """Whether the evidence holds without a green run to lean on. Being near the failure is not enough."""
    is_recent = timeline.same_activity_window(suspect.edit.origin, span.red.origin)
    is_telling = is_recent and any(each.telling for each in suspect.evidence)
    return (suspect.is_direct or is_telling) and not suspect.is_about_other_tests


def _refs(suspects: list[Suspect], *more: str) -> tuple[EditRef, ...]:
    return tuple(
        EditRef.of(suspect.edit, (*(each.text for each in suspect.evidence[:3]), *more))
        for suspect in suspects[:_MOST_SUSPECTS]
        if suspect.score >= _FAR_BEHIND * suspects[0].score
    )
