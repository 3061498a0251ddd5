"""What was done about a breakage: the attempts that failed, the fix, and whether it was an honest one."""

from anna_tui.memory.diffs import is_same_file, is_test_file
from anna_tui.memory.environment import is_surely_environment
from anna_tui.memory.history import History
from anna_tui.memory.suspects import rank
from anna_tui.model.breakages import Attempt, Cited, Ending, Episode, Repair
from anna_tui.model.changes import Way
from anna_tui.model.memory import Edit, Origin

_MOST_EDITS = 10


def repair_of(episode: Episode, history: History) -> Repair:
    attempts: list[Attempt] = []
    mended: list[Edit] = []
    start = episode.red.origin
    for run in (each for each in episode.still_red if not each.stashed):
        edits = _aimed_at(episode, start, run.origin, history)
        if run.origin.at in episode.cleared.values():  # some of its tests passed from here on
            mended += edits
        elif edits:
            attempts.append(Attempt(tuple(map(Cited.of, edits)), run))
        start = run.origin
    if episode.green:
        mended += _aimed_at(episode, start, episode.green.origin, history)
    ending = _ending(episode, mended, history) if episode.green else None
    return Repair(tuple(attempts), tuple(map(Cited.of, mended)), ending)


def _aimed_at(episode: Episode, start: Origin, end: Origin, history: History) -> list[Edit]:
    """Of many edits between two runs, only those with some bearing on the failure."""
    if all(map(is_surely_environment, episode.failures)):
        return []
    edits = [
        edit
        for edit in history.edits_between(start, end)
        if edit.change.way not in (Way.STASH, Way.UNSTASH) and not history.diff(edit).is_cosmetic
    ]
    if len(edits) <= 2:
        return edits
    ranked = rank(episode.failures, edits, (), history)
    bearing = [suspect for suspect in ranked if suspect.clues] or ranked
    chosen = {suspect.edit.id for suspect in bearing[:_MOST_EDITS]}
    return [edit for edit in edits if edit.id in chosen]


def _ending(episode: Episode, fixes: list[Edit], history: History) -> Ending:
    if not fixes:
        return Ending.UNCHANGED
    homes = [failure.file for failure in episode.failures]
    in_tests = [e for e in fixes if is_test_file(e.file) or any(is_same_file(e.file, home) for home in homes)]
    diffs = list(map(history.diff, in_tests))
    for failure in episode.failures:
        is_deleted = any(
            diff.takes_out(failure.title)
            or (diff.change.way is Way.DELETE and is_same_file(diff.change.file, failure.file))
            for diff in diffs
        )
        if is_deleted and not any(diff.introduces(failure.title) for diff in diffs):
            return Ending.TEST_REWRITTEN if any(diff.writes_a_test for diff in diffs) else Ending.TEST_DELETED
    if episode.tests and any(diff.skips_a_test for diff in diffs):
        return Ending.TEST_SKIPPED
    undoers = {
        revert.by_edit_id for revert in history.reverts if revert.at - revert.delay <= episode.red.origin.at
    }
    if any(fix.id in undoers for fix in fixes):
        return Ending.REVERTED
    only_tests = episode.tests and all(is_test_file(fix.file) for fix in fixes)
    return Ending.TEST_REWRITTEN if only_tests else Ending.FIXED
