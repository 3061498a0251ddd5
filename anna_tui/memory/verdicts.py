"""Decides what turned something red. Without evidence, the answer is "unknown"."""

from collections.abc import Sequence

from anna_tui.display import plural
from anna_tui.memory.clues import files_in
from anna_tui.memory.diffs import is_same_file, is_test_file
from anna_tui.memory.environment import sign_in
from anna_tui.memory.history import History, sighting_of
from anna_tui.memory.suspects import MOST_FAILURES, Suspect, author_of, rank, writers_of
from anna_tui.model.breakages import Blame, Cited, Episode, Verdict
from anna_tui.model.changes import Way
from anna_tui.model.memory import Edit, SuiteRun
from anna_tui.model.suites import Failure, Status

_MOST_SUSPECTS = 5
_ENOUGH = 0.6  # the score of an edit in the same folder
_FAR_BEHIND = 0.3
_RERUN_SECONDS = 600  # any later, and the user may have mended it by hand
_STALE_SECONDS = 7 * 86_400


def blame_for(episode: Episode, fixes: Sequence[Cited], history: History) -> Blame:
    red, failures = episode.red.origin, episode.failures[:MOST_FAILURES]
    greens = [history.last_green(failure, episode.scope, red) for failure in failures]
    green = max(filter(None, greens), key=lambda run: run.origin, default=None)
    candidates = _candidates(episode, green, history)
    mending = {each.edit_id for each in fixes}
    ranked = rank(
        [*failures, *_seen_again(episode, history)],
        candidates,
        [edit for edit in history.edits if edit.id in mending],
        history,
    )
    last_green = sighting_of(green) if green else None
    if excuse := _excuse(episode, green, ranked, history):
        return Blame(*excuse, last_green=last_green)
    if author := _author(episode, ranked, history):
        evidence = "It added the test." if episode.tests else "It added tests where the failure is."
        others = _cited(
            [
                each
                for each in ranked
                if each.is_direct and not is_test_file(each.edit.file) and each.edit is not author
            ]
        )
        because = "The test is new, and has yet to pass." if not episode.green else "The test was new."
        return Blame(Verdict.NEW_TEST, because, (Cited.of(author, (evidence,)), *others)[:_MOST_SUSPECTS])
    if suspects := _implicated(episode, green, ranked, history):
        victim = next(map(Cited.of, writers_of(failures[0], suspects[0].origin, history)), None)
        because = (
            f"It had passed, and {plural(len(candidates), 'edit')} came between that run and the red one."
            if green
            else "No earlier run covered it, but the evidence points to an edit."
        )
        return Blame(Verdict.BROKE, because, suspects, last_green, victim)
    if not any(edit.origin.session_id == red.session_id for edit in history.edits_between(None, red)):
        is_first_look = not green or green.origin.session_id != red.session_id
        if is_first_look and any(failure != Failure() for failure in failures):
            return Blame(
                Verdict.ALREADY_FAILING, "It failed before the session had edited anything.", (), last_green
            )
    return Blame(Verdict.UNKNOWN, "Nothing on record ties it to an edit.", (), last_green)


def _seen_again(episode: Episode, history: History) -> list[Failure]:
    """An agent that cut the output short often runs the tests again at once, to read the rest."""
    reruns = {
        run.run_id for run in episode.still_red if not history.edits_between(episode.red.origin, run.origin)
    }
    return [
        failure
        for run in history.runs
        if run.id in reruns
        for failure in run.report.failures
        if failure.name in episode.tests or not episode.tests
    ]


def _candidates(episode: Episode, green: SuiteRun | None, history: History) -> list[Edit]:
    red = episode.red.origin
    edits = history.edits_between(green.origin if green else None, red)
    ids = {edit.id for edit in edits}
    cancelled = {
        id
        for revert in history.reverts
        if {revert.edit_id, revert.by_edit_id} <= ids
        for id in (revert.edit_id, revert.by_edit_id)
    }
    return [
        edit
        for edit in edits
        if edit.id not in cancelled
        and edit.change.way not in (Way.STASH, Way.UNSTASH)
        and (green or edit.origin.session_id == red.session_id or red.at - edit.origin.at < _STALE_SECONDS)
    ]


def _excuse(
    episode: Episode, green: SuiteRun | None, ranked: list[Suspect], history: History
) -> tuple[Verdict, str] | None:
    """A cause that clears every edit."""
    if found := next(filter(None, map(sign_in, episode.failures[:MOST_FAILURES])), None):
        sign, words = found
        is_expected = any(words in suspect.edit.change.diff for suspect in ranked)
        if not is_expected and (sign.certain or not any(each.is_direct for each in ranked)):
            return Verdict.ENVIRONMENT, f"It seems that {sign.cause}: the output says “{words}”."
    is_new = any(author_of(each, episode.scope, episode.red.origin, history) for each in episode.failures[:1])
    if any(run.stashed for run in episode.still_red) and not is_new:
        return Verdict.ALREADY_FAILING, "It also failed with the agent's changes stashed."
    is_untouched = all(history.diff(suspect.edit).is_cosmetic for suspect in ranked)
    if green and is_untouched and green.report.folder != episode.scope.folder:
        return Verdict.ENVIRONMENT, "The same code had passed when the tests were run from another folder."
    if _passed_unchanged(episode, history):
        if episode.scope.status is Status.ERROR:
            return Verdict.ENVIRONMENT, "The tests then ran, with no edit in between."
        return Verdict.FLAKY, "It passed again with no edit in between."
    return None


def _passed_unchanged(episode: Episode, history: History) -> bool:
    if not episode.green or history.changes_between(episode.red.origin, episode.green.origin):
        return False
    last, green = episode.latest.origin, episode.green.origin
    return green.session_id == last.session_id and green.at - last.at < _RERUN_SECONDS


def _author(episode: Episode, ranked: list[Suspect], history: History) -> Edit | None:
    for failure in episode.failures[:MOST_FAILURES]:
        if author := author_of(failure, episode.scope, episode.red.origin, history):
            return author
    if episode.tests:
        return None
    # Without a name there is only the place: the best suspect wrote new tests in the very file that fails.
    files = files_in([*episode.failures, *_seen_again(episode, history)])
    best = ranked[0].edit if ranked else None
    is_there = best and (not files or any(is_same_file(best.file, file) for file in files))
    return best if best and is_there and is_test_file(best.file) and history.diff(best).adds_a_test else None


def _implicated(
    episode: Episode, green: SuiteRun | None, ranked: list[Suspect], history: History
) -> tuple[Cited, ...]:
    """Once a test is known to have passed, being the change since is evidence too."""
    session_id = episode.red.origin.session_id
    real = [suspect for suspect in ranked if not history.diff(suspect.edit).is_cosmetic or suspect.is_direct]
    if not green:
        return _cited(
            [
                suspect
                for suspect in real
                if suspect.is_direct
                or (
                    suspect.edit.origin.session_id == session_id
                    and suspect.clues
                    and suspect.score >= _ENOUGH
                )
            ]
        )
    with_clues = [suspect for suspect in real if suspect.clues]
    # Between two sessions the user may have changed anything, so there it takes a clue.
    suspects = with_clues or (real if green.origin.session_id == session_id else [])
    timing = (
        "It is the only change to code" if len(real) == 1 else f"It is one of {len(real)} changes to code"
    )
    return _cited(suspects, f"{timing} since the last green run.")


def _cited(suspects: list[Suspect], *more: str) -> tuple[Cited, ...]:
    return tuple(
        Cited.of(suspect.edit, (*(clue.evidence for clue in suspect.clues[:3]), *more))
        for suspect in suspects[:_MOST_SUSPECTS]
        if suspect.score >= _FAR_BEHIND * suspects[0].score
    )
