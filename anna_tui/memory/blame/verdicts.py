"""Decides what turned something red. Without evidence, the answer is "unknown"."""

from collections.abc import Sequence

from anna_tui.display import plural
from anna_tui.memory.blame.evidence import files_in
from anna_tui.memory.blame.other_causes import excuse_for
from anna_tui.memory.blame.suspects import MOST_FAILURES, Suspect, author_of, rank, writers_of
from anna_tui.memory.blame.timeline import CheckoutTimeline, sighting_of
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


def blame_for(episode: FailureSpan, fixes: Sequence[EditRef], history: CheckoutTimeline) -> Blame:
    red, failures = episode.red.origin, _named(episode, history)[:MOST_FAILURES]
    greens = [history.last_green(failure, episode.scope, red) for failure in failures]
    green = max(filter(None, greens), key=lambda run: run.origin, default=None)
    candidates = _candidates(episode, green, history)
    mending = {each.edit_id for each in fixes}
    ranked = rank(
        [*episode.failures[:MOST_FAILURES], *_seen_again(episode, history)],
        candidates,
        [edit for edit in history.edits if edit.id in mending],
        history,
    )
    last_green = sighting_of(green) if green else None
    if excuse := excuse_for(episode, green, ranked, history):
        return Blame(*excuse, last_green=last_green)
    if author := _author(episode, ranked, history):
        evidence = (
            "It added the test."
            if any(each.name for each in failures)
            else "It added tests where the failure is."
        )
        others = _cited(
            [
                each
                for each in ranked
                if each.is_direct and not is_test_file(each.edit.file) and each.edit is not author
            ]
        )
        because = "The test is new, and has yet to pass." if not episode.green else "The test was new."
        return Blame(Verdict.NEW_TEST, because, (EditRef.of(author, (evidence,)), *others)[:_MOST_SUSPECTS])
    stash_cleared = _passed_stashed(episode, history)
    if suspects := _implicated(red, green or stash_cleared, ranked, history):
        victim = next(map(EditRef.of, writers_of(failures[0], suspects[0].origin, history)), None)
        if green:
            because = (
                f"It had passed, and {plural(len(candidates), 'edit')} came between then and the red run."
            )
        elif stash_cleared:
            because = "It passed with the agent's changes stashed."
        else:
            because = "No earlier run covered it, but the evidence points to an edit."
        return Blame(Verdict.BROKE, because, suspects, last_green, victim)
    earlier = [edit.origin for edit in history.changes_between(None, red)] + ([green.origin] if green else [])
    if not any(history.is_one_sitting(each, red) for each in earlier) and failures != [Failure()]:
        return Blame(
            Verdict.ALREADY_FAILING, "It failed before the session had changed any code.", (), last_green
        )
    return Blame(Verdict.UNKNOWN, "Nothing on record ties it to an edit.", (), last_green)


def _seen_again(episode: FailureSpan, history: CheckoutTimeline) -> list[Failure]:
    """An agent that cut the output short often runs the tests again at once, to read the rest."""
    return [
        failure
        for run in history.reruns_of(episode)
        if not history.edits_between(episode.red.origin, run.origin)
        for failure in run.report.failures
        if failure.name in episode.tests or not episode.tests
    ]


def _named(episode: FailureSpan, history: CheckoutTimeline) -> list[Failure]:
    """Its failures, which a rerun may have had to name."""
    is_cut = episode.failures == (Failure(),)
    later = [each for each in _seen_again(episode, history) if each.name] if is_cut else []
    return later or list(episode.failures)


def _passed_stashed(episode: FailureSpan, history: CheckoutTimeline) -> SuiteRun | None:
    runs = history.stashed_runs(episode) if episode.tests else []
    return next((run for run in runs if shows_passing(run.report, episode.failures[0], episode.scope)), None)


def _candidates(episode: FailureSpan, green: SuiteRun | None, history: CheckoutTimeline) -> list[Edit]:
    red = episode.red.origin
    edits = history.edits_between(green.origin if green else None, red)
    by_id = {edit.id: edit for edit in edits}
    cancelled = set()
    for revert in history.reverts:
        if (undone := by_id.get(revert.edit_id)) and (undoer := by_id.get(revert.by_edit_id)):
            cancelled.add(undone.id)
            # A patch can take back one edit and make another.
            if undoer.change.way is not ChangeKind.MODIFY or history.diff(undoer).only_undoes(
                history.diff(undone)
            ):
                cancelled.add(undoer.id)
    return [
        edit
        for edit in edits
        if edit.id not in cancelled
        and edit.change.way not in (ChangeKind.STASH, ChangeKind.UNSTASH)
        and (green or edit.origin.session_id == red.session_id or red.at - edit.origin.at < _STALE_SECONDS)
    ]


def _author(episode: FailureSpan, ranked: list[Suspect], history: CheckoutTimeline) -> Edit | None:
    failures = _named(episode, history)[:MOST_FAILURES]
    for failure in failures:
        if author := author_of(failure, episode.scope, episode.red.origin, history):
            return author
    if not ranked or any(failure.name for failure in failures):
        return None
    # Without a name there is only the place: the best suspect is in the very file that fails, with new tests.
    best, files = ranked[0].edit, files_in([*failures, *_seen_again(episode, history)])
    if not history.diff(best).is_of_tests or (files and not any(is_same_file(best.file, f) for f in files)):
        return None
    beside = [
        each.edit for each in ranked if each.edit is best or (each.edit.file == best.file and each.is_direct)
    ]
    return next((edit for edit in beside if history.diff(edit).adds_a_test), None)


def _implicated(
    red: Origin, green: SuiteRun | None, ranked: list[Suspect], history: CheckoutTimeline
) -> tuple[EditRef, ...]:
    """Once a test is known to have passed, being the change since is evidence too."""
    real = [suspect for suspect in ranked if not history.diff(suspect.edit).is_cosmetic or suspect.is_direct]
    if not green:
        return _cited([each for each in real if _stands_alone(each, red, history)])
    with_clues = [suspect for suspect in real if suspect.clues]
    # Between two sittings the user may have changed anything, so there it takes a clue.
    suspects = with_clues or (real if history.is_one_sitting(green.origin, red) else [])
    timing = (
        "It is the only change to code" if len(real) == 1 else f"It is one of {len(real)} changes to code"
    )
    return _cited(suspects, f"{timing} since the last green run.")


def _stands_alone(suspect: Suspect, red: Origin, history: CheckoutTimeline) -> bool:
    """Whether the case against it holds although the test is not known to have passed."""
    has_clue = any(not clue.vague for clue in suspect.clues)
    is_near = has_clue and suspect.score >= _ENOUGH and history.is_one_sitting(suspect.edit.origin, red)
    return not suspect.is_aside and (suspect.is_direct or is_near)


def _cited(suspects: list[Suspect], *more: str) -> tuple[EditRef, ...]:
    return tuple(
        EditRef.of(suspect.edit, (*(clue.evidence for clue in suspect.clues[:3]), *more))
        for suspect in suspects[:_MOST_SUSPECTS]
        if suspect.score >= _FAR_BEHIND * suspects[0].score
    )
