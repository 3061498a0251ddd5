"""What was done about a breakage: the attempts that failed, the fix, and whether it was an honest one."""

import re
from collections.abc import Sequence

from anna_tui.memory.blame.environment import is_surely_environment
from anna_tui.memory.blame.suspects import rank
from anna_tui.memory.blame.timeline import CheckoutTimeline
from anna_tui.memory.text.diffs import is_same_file, is_test_file
from anna_tui.memory.text.phrases import symptom_of
from anna_tui.model.breakages import Attempt, EditRef, Ending, FailureSpan, Repair
from anna_tui.model.changes import ChangeKind
from anna_tui.model.checks import Failure, RunStatus
from anna_tui.model.memory import Edit

_FEW, _MOST_EDITS = 2, 10
_DIGITS = re.compile(r"\d+")
_UPDATE = re.compile(r"(?<!\S)(?:--?(?:snapshot-)?update|(?:INSTA_)?UPDATE\w{0,20}=)|\binsta accept")


def accepts_new_output(episode: FailureSpan) -> bool:
    """The green run was told to write its snapshots anew."""
    command = episode.green.command if episode.green else ""
    is_short = episode.scope.runner in ("jest", "vitest", "bun") and "-u" in command.split()
    return is_short or bool(_UPDATE.search(command))


def repair_of(episode: FailureSpan, history: CheckoutTimeline, *, is_blamed: bool) -> Repair:
    """An agent that has just broken something is taken to be mending it. Any other edit needs a clue."""
    attempts: list[Attempt] = []
    mended: list[Edit] = []
    start, errors = episode.red.origin, _errors_in(episode.failures)
    reports = {run.id: run.report for run in history.reruns_of(episode)}
    for run in filter(None, (*episode.still_red, episode.green)):
        if run.stashed:
            continue
        helped = run.origin.at in episode.cleared.values()
        if not episode.tests and (report := reports.get(run.run_id)):
            # A build that now stops at other errors has come a layer further.
            before, errors = errors, _errors_in(report.failures)
            helped |= bool(before) and report.status is RunStatus.ERROR and before.isdisjoint(errors)
        presumed = (helped or is_blamed) and history.is_one_sitting(episode.red.origin, run.origin)
        changes = history.changes_between(start, run.origin, to_build=episode.scope.status is RunStatus.ERROR)
        edits = _aimed_at(episode, changes, history, presumed)
        if helped:
            mended += edits
        elif edits:
            attempts.append(Attempt(tuple(map(EditRef.of, edits)), run))
        start = run.origin
    ending = _ending(episode, mended, history) if episode.green else None
    return Repair(tuple(attempts), tuple(map(EditRef.of, mended)), ending)


def _errors_in(failures: Sequence[Failure]) -> set[str]:
    """Without their line numbers, which move with any edit."""
    return {_DIGITS.sub("", symptom_of(failure)) for failure in failures} - {""}


def _aimed_at(
    episode: FailureSpan, edits: list[Edit], history: CheckoutTimeline, presumed: bool
) -> list[Edit]:
    if all(map(is_surely_environment, episode.failures)):
        return []
    if presumed and len(edits) <= _FEW:
        return edits
    undoers = history.undoers_of_edits_before(episode.red.origin)
    ranked = rank(episode.failures, edits, (), history)
    bearing = [each for each in ranked if each.clues or each.edit.id in undoers] or ranked * presumed
    chosen = {suspect.edit.id for suspect in bearing[:_MOST_EDITS]}
    return [edit for edit in edits if edit.id in chosen]


def _ending(episode: FailureSpan, fixes: list[Edit], history: CheckoutTimeline) -> Ending:
    if not fixes:
        return Ending.TEST_REWRITTEN if accepts_new_output(episode) else Ending.UNCHANGED
    homes = [failure.file for failure in episode.failures]
    in_tests = [e for e in fixes if is_test_file(e.file) or any(is_same_file(e.file, home) for home in homes)]
    diffs = list(map(history.diff, in_tests))
    for failure in episode.failures:
        is_deleted = any(
            diff.takes_out(failure.title)
            or (diff.change.way is ChangeKind.DELETE and is_same_file(diff.change.file, failure.file))
            for diff in diffs
        )
        if is_deleted and not any(diff.introduces(failure.title) for diff in diffs):
            return Ending.TEST_REWRITTEN if any(diff.writes_a_test for diff in diffs) else Ending.TEST_DELETED
    if episode.tests and any(diff.skips_a_test for diff in diffs):
        return Ending.TEST_SKIPPED
    undoers = history.undoers_of_edits_before(episode.red.origin)
    if any(fix.id in undoers for fix in fixes):
        return Ending.REVERTED
    only_tests = episode.tests and all(history.diff(fix).is_of_tests for fix in fixes)
    return Ending.TEST_REWRITTEN if only_tests else Ending.FIXED
