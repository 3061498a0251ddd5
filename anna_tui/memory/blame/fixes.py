"""What was done about a breakage: the attempts that failed, the fix, and whether it was an honest one."""

from collections.abc import Sequence

from anna_tui.memory.blame.candidates import can_affect
from anna_tui.memory.blame.environment import is_surely_environment
from anna_tui.memory.blame.suspects import MOST_FAILURES, rank
from anna_tui.memory.blame.timeline import CheckoutTimeline
from anna_tui.memory.text.diffs import is_same_file, is_test_file
from anna_tui.memory.text.phrases import symptom_of
from anna_tui.model.breakages import Attempt, Blame, EditRef, Ending, FailureSpan, Repair, Verdict
from anna_tui.model.changes import ChangeKind
from anna_tui.model.checks import CheckKind, Failure, RunStatus
from anna_tui.model.memory import Edit
from anna_tui.regexes import Regex

_FEW, _MOST_EDITS = 2, 10
_DIGITS = Regex(r"\d+")
_UPDATE = Regex(r"(?<!\S)(?:--?(?:snapshot-)?update|(?:INSTA_)?UPDATE\w{0,20}=)|\binsta accept")


def accepts_new_output(span: FailureSpan) -> bool:
    """Whether the green run was told to write its snapshots anew."""
    command = span.green.command if span.green else ""
    is_short = span.scope.runner in ("jest", "vitest", "bun") and "-u" in command.split()
    return is_short or bool(_UPDATE.search(command))


def repair_of(span: FailureSpan, timeline: CheckoutTimeline, blame: Blame | None = None) -> Repair:
    """The failed attempts, the fixes and the ending of a failure.

    A few edits that turn it green are taken to be its fix. Any other edit needs evidence.
    """
    attempts: list[Attempt] = []
    fixes: list[Edit] = []
    start, errors = span.red.origin, _errors_in(span.failures)
    suspected = {each.file for each in blame.suspects} if blame else set()
    reports = {run.id: run.report for run in timeline.reruns_of(span)}
    for run in filter(None, (*span.still_red, span.green)):
        if run.stashed:
            continue
        helped = run.origin.at in span.cleared.values()
        if not span.tests and (report := reports.get(run.run_id)):
            # A build that now stops at other errors has come a layer further.
            before, errors = errors, _errors_in(report.failures)
            is_build = report.status is RunStatus.ERROR or report.kind is not CheckKind.TEST
            helped |= bool(before) and is_build and before.isdisjoint(errors)
        changes = [
            edit for edit in timeline.changes_for(span, start, run.origin) if can_affect(edit, span, timeline)
        ]
        is_at_once = timeline.same_activity_window(span.red.origin, run.origin)
        presumed = helped and is_at_once and span.scope.kind is not CheckKind.CI
        edits = _aimed_at(span, changes, suspected if is_at_once else set(), timeline, presumed=presumed)
        if helped:
            fixes += edits
        elif edits:
            attempts.append(Attempt(tuple(map(EditRef.of, edits)), run))
        start = run.origin
    ending = _ending(span, fixes, timeline) if span.green else Ending.LAPSED if span.lapsed_at else None
    if ending is Ending.TEST_REWRITTEN and blame and blame.verdict is Verdict.NEW_TEST:
        ending = Ending.FIXED  # to debug a test that has never passed takes nothing away
    is_rewording = ending is Ending.TEST_REWRITTEN and _only_reword(fixes, timeline)
    return Repair(tuple(attempts), tuple(map(EditRef.of, fixes)), ending, is_rewording)


def _only_reword(fixes: list[Edit], timeline: CheckoutTimeline) -> bool:
    telling = [diff for diff in map(timeline.diff, fixes) if not diff.only_prepares]
    return bool(telling) and all(diff.only_rewords_errors for diff in telling)


def _errors_in(failures: Sequence[Failure]) -> set[str]:
    """The failures' first lines without their line numbers, which move with any edit."""
    return {_DIGITS.sub("", symptom_of(failure)) for failure in failures} - {""}


def _aimed_at(
    span: FailureSpan, edits: list[Edit], suspected: set[str], timeline: CheckoutTimeline, *, presumed: bool
) -> list[Edit]:
    if all(map(is_surely_environment, span.failures)):
        return []
    formats = [edit for edit in edits if edit.change.way is ChangeKind.FORMAT]
    if formats and all(failure.name == "format" for failure in span.failures):
        return formats[:1]
    if presumed and len(edits) <= _FEW:
        return edits
    undoers = timeline.undoers_of_edits_before(span.red.origin)
    # A rerun may give the names that the first run's output had lost.
    reruns = timeline.reruns_of(span) if span.failures == (Failure(),) else []
    named = [each for run in reruns if run.report.kind is CheckKind.TEST for each in run.report.failures]
    ranked = rank(named[:MOST_FAILURES] or span.clues, edits, (), timeline)
    if span.tests:
        ranked = [each for each in ranked if not each.is_about_other_tests or each.is_direct] or ranked
    relevant = [
        each
        for each in ranked
        if each.has_evidence
        or (presumed and each.evidence)
        or each.edit.id in undoers
        or each.edit.file in suspected
    ]
    if presumed and not relevant:
        relevant = ranked
    chosen = {suspect.edit.id for suspect in relevant[:_MOST_EDITS]}
    return [edit for edit in edits if edit.id in chosen]


def _ending(span: FailureSpan, fixes: list[Edit], timeline: CheckoutTimeline) -> Ending:
    if not fixes:
        return Ending.TEST_REWRITTEN if accepts_new_output(span) else Ending.UNCHANGED
    if span.scope.kind is not CheckKind.TEST:
        return Ending.FIXED
    test_files = [failure.file for failure in span.failures]
    in_tests = [
        e for e in fixes if is_test_file(e.file) or any(is_same_file(e.file, home) for home in test_files)
    ]
    diffs = list(map(timeline.diff, in_tests))
    for failure in span.failures:
        is_deleted = any(
            diff.takes_out(failure.title)
            or (diff.change.way is ChangeKind.DELETE and is_same_file(diff.change.file, failure.file))
            for diff in diffs
        )
        if is_deleted and not any(diff.introduces(failure.title) for diff in diffs):
            return Ending.TEST_REWRITTEN if any(diff.writes_a_test for diff in diffs) else Ending.TEST_DELETED
    if span.tests and any(diff.skips_a_test for diff in diffs):
        return Ending.TEST_SKIPPED
    undoers = timeline.undoers_of_edits_before(span.red.origin)
    if any(fix.id in undoers for fix in fixes):
        return Ending.REVERTED
    diffs = list(map(timeline.diff, fixes))
    only_tests = all(diff.is_of_tests or diff.only_changes_assertions for diff in diffs)
    has_given_way = only_tests and not all(diff.only_prepares for diff in diffs)
    return Ending.TEST_REWRITTEN if has_given_way and _has_run(span, fixes[0], timeline) else Ending.FIXED


def _has_run(span: FailureSpan, fix: Edit, timeline: CheckoutTimeline) -> bool:
    """Whether a test ran and failed, as opposed to not compiling. A pipe may have cut its name off."""
    if span.tests:
        return True
    if span.scope.status is not RunStatus.FAILED or any(failure.file for failure in span.failures):
        return False
    meanwhile = (run.report for run in timeline.runs_before(fix.origin) if run.origin > span.red.origin)
    return not any(each.kind is CheckKind.TEST and each.status is RunStatus.ERROR for each in meanwhile)
