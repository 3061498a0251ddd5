"""What the record does not bear out about a session's work."""

from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.memory.reviews.changed_tests import changed_tests
from anna_tui.memory.reviews.claims import claims_of_passing, is_sweeping
from anna_tui.memory.reviews.files import net_files
from anna_tui.memory.reviews.steps import WorkRecord
from anna_tui.memory.text.diffs import Diff
from anna_tui.memory.text.phrases import CHECKS, failure_of, listed, quoted, what_failed
from anna_tui.model.breakages import Breakage, Verdict
from anna_tui.model.changes import ChangeKind
from anna_tui.model.checks import CheckKind, RunStatus
from anna_tui.model.memory import Origin, SuiteRun
from anna_tui.model.reviews import Finding, FindingKind, NetFile, ReviewStep
from anna_tui.regexes import Regex

_CODE = Regex(
    r"\.(?:pyi?|[cm]?[jt]sx?|vue|svelte|go|rs|rb|java|kts?|scala|swift|cs|fs|php|exs?|erl|c|cc|cpp|h|hpp|m|mm"
    r"|dart|lua|zig|hs|ml|clj|jl|r|pl|sql)$"
)


class Closing(Struct, frozen=True):
    """The reply with which the agent ended its work."""

    origin: Origin
    words: str


def findings_in(
    record: WorkRecord,
    steps: list[ReviewStep],
    files: list[NetFile],
    closing: Closing | None,
    *,
    has_tests: bool,
) -> list[Finding]:
    """The findings, in the order of their kinds."""
    untested = _untested(record.runs, steps, files) if has_tests else None
    found = [
        *_red(record, steps),
        *(_false_claims(closing, record, is_untested=bool(untested)) if closing else ()),
        *changed_tests(files, steps, record.breakages),
        *filter(None, [untested]),
    ]
    return in_order(found)


def in_order(findings: Sequence[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: list(FindingKind).index(finding.kind))


def _red(record: WorkRecord, steps: Sequence[ReviewStep]) -> Iterator[Finding]:
    for breakage in record.breakages:
        if breakage.ending or breakage.is_routine:
            continue
        text, origin = failure_of(_remainder(breakage), 100), breakage.span.latest.origin
        is_stale = any(step.is_own and not step.precedes(origin) for step in steps)
        if is_stale and breakage.kind is CheckKind.CI:
            continue  # it ran on an earlier commit, and runs again by itself
        if breakage.verdict is Verdict.ALREADY_FAILING:
            text += ". It was already failing"
        elif is_stale:
            text += ". It has not run since the last change"
        culprit = next((step.number for step in steps if breakage in step.broke), None)
        yield Finding(FindingKind.RED, text, origin, culprit, breakage_id=breakage.id)


def _remainder(breakage: Breakage) -> Breakage:
    """The breakage without those of its failures that are gone, unless all are."""
    span = breakage.span
    return replace(breakage, span=replace(span, failures=tuple(span.remaining) or span.failures))


def _false_claims(closing: Closing, record: WorkRecord, *, is_untested: bool) -> Iterator[Finding]:
    for kind, sentence in claims_of_passing(closing.words).items():
        runs = [run for run in record.runs if run.report.kind is kind and run.origin < closing.origin]
        red = [each for each in record.breakages if each.kind is kind and _was_open(each, closing.origin)]
        if not (runs and is_sweeping(sentence)):
            red = [each for each in red if runs and each.span.latest.run_id == runs[-1].id]
        if red:
            fact = f"{what_failed(_remainder(red[-1]))} was red"
        elif runs and runs[-1].report.is_red:
            fact = f"the last run of {CHECKS[kind]} was red"
        elif kind is CheckKind.TEST and is_untested and not runs:
            fact = "no test run is on record"
        else:
            continue
        text = f"{quoted(sentence, 100)}, but {fact}"
        yield Finding(FindingKind.FALSE_CLAIM, text, closing.origin, breakage_id=red[-1].id if red else None)


def _was_open(breakage: Breakage, origin: Origin) -> bool:
    span = breakage.span
    is_over = span.lapsed_at or (span.green and span.green.origin < origin)
    return span.red.origin < origin and not is_over and not breakage.is_routine


def _untested(runs: Sequence[SuiteRun], steps: list[ReviewStep], files: list[NetFile]) -> Finding | None:
    tests = [run for run in runs if run.report.kind is CheckKind.TEST]
    green = [run for run in tests if run.report.status is RunStatus.PASSED]
    changed = [file for file in files if _is_code(file) and _is_in_project(file, steps)]
    # A file that was put back as it was at the last green run has been tested.
    for run in (*green[-1:], *tests[-1:]):
        paths = {file.path for file in changed}
        later = [step for step in steps if not step.precedes(run.origin) and not _only_formats(step)]
        changed = [file for file in net_files(later) if file.path in paths and _is_code(file)]
    if not changed:
        return None
    last = max(changed, key=lambda file: file.steps[-1])
    names, step = listed((file.path for file in (last, *changed)), 2), steps[last.steps[-1] - 1]
    text = f"{names} changed" + (" after the last test run" if tests else ", and no test run is on record")
    return Finding(FindingKind.UNTESTED, text, step.origin, step.number, last.path)


def _is_code(file: NetFile) -> bool:
    return bool(_CODE.search(file.path)) and not Diff(file.change).is_cosmetic


def _is_in_project(file: NetFile, steps: Sequence[ReviewStep]) -> bool:
    """Whether the project's tests could cover it. Snapshots are only taken of the project's worktrees."""
    return not file.path.startswith(("/", "~")) or any(steps[number - 1].step for number in file.steps)


def _only_formats(step: ReviewStep) -> bool:
    return {edit.change.way for edit in step.edits} == {ChangeKind.FORMAT}
