"""One finding, step or file of a review in full."""

from collections.abc import Iterator

from anna_tui.display import moment, one_line
from anna_tui.memory.text import phrases
from anna_tui.model.breakages import Breakage
from anna_tui.model.checks import CheckKind, RunStatus
from anna_tui.model.findings import Line, Tone
from anna_tui.model.memory import SuiteRun
from anna_tui.model.reviews import FileDiff, Finding, FindingKind, NetFile, Review, ReviewStep
from anna_tui.regexes import Regex
from anna_tui.render import proofs
from anna_tui.render.reviews import DIFF_TONES, STATES, finding_line, note_of, remarks_on, size_of
from anna_tui.render.steps import author_of
from anna_tui.tools.edits.diffs import lines_of

STATE_TONES: dict[RunStatus | None, Tone] = {
    RunStatus.PASSED: Tone.GOOD,
    RunStatus.FAILED: Tone.BAD,
    RunStatus.ERROR: Tone.BAD,
}
_HUNK = Regex(r"@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})")
_LONGEST_REQUEST = 200
_MOST_FAILURES, _FAILURE_LINES = 5, 8


def finding_details(review: Review, finding: Finding) -> Iterator[Line]:
    """What shows that it is so: the lines that changed, the runs, and the step."""
    yield finding_line(finding)
    yield from (Line(f"  {line}", DIFF_TONES.get(line[:1], Tone.DIM)) for line in finding.lines)
    breakage = next((each for each in review.breakages if each.id == finding.breakage_id), None)
    if breakage and not finding.file:
        yield from _failure(breakage)
    elif finding.kind in (FindingKind.UNTESTED, FindingKind.FALSE_CLAIM):
        is_about_all = finding.kind is FindingKind.FALSE_CLAIM
        runs = (run for run in review.checks if is_about_all or run.report.kind is CheckKind.TEST)
        yield from (_run("Last run", run) for run in runs)
    if step := review.step_behind(finding):
        yield from (Line(), Line(step_title(step), Tone.HEADING))
        yield from step_details(step, finding.file)


def step_title(step: ReviewStep) -> str:
    author = f"by {author_of(step.step) if step.step else 'the agent'}".replace("by outside", "outside")
    return f"Step {step.number}, {moment(step.at)}, {author}  [{step.id}]"


def step_details(step: ReviewStep, first: str | None = None) -> Iterator[Line]:
    """Why it was made, what the checks said next, and its diffs, that of the file `first` first."""
    yield from _asked(step)
    if step.reason:
        yield Line(f"Reason: {phrases.quoted(step.reason, 400)}" if step.origin else step.reason)
    yield from (_run("Then", run) for run in step.runs)
    for breakage in step.broke:
        how = "proved" if breakage.is_proved else "not proved"
        yield Line(f"Broke {phrases.what_failed(breakage)} ({how}): {phrases.status(breakage)}", Tone.BAD)
    for file in sorted(step.files, key=lambda file: (file.path != first, file.is_from_git)):
        source = f"  by git {step.step.git_action}" if file.is_from_git and step.step else ""
        yield Line(f"{file.path}{source or '  ' + size_of(file)}  {file.status}", Tone.HEADING)
        if not source:
            yield from _diff(file)


def file_details(review: Review, file: NetFile) -> Iterator[Line]:
    """The steps that changed it, and their sum."""
    steps = [review.steps[number - 1] for number in file.steps]
    yield from _asked(steps[-1])
    if remarks := remarks_on(file):
        yield Line(f"{remarks.capitalize()}.", Tone.WARNING if file.is_shared else Tone.DIM)
    yield from _diff(file)
    yield Line()
    for step in steps:
        facts = (f"Step {step.number}", STATES[step.checks], one_line(note_of(step), 200))
        yield Line("  ".join(filter(None, facts)), Tone.BAD if step.broke else Tone.DIM)


def _asked(step: ReviewStep) -> Iterator[Line]:
    if step.request:
        yield Line(f"Asked: {phrases.quoted(step.request, _LONGEST_REQUEST)}", Tone.DIM)


def _failure(breakage: Breakage) -> Iterator[Line]:
    """What the check printed, and why anna blames what it does."""
    span = breakage.span
    yield Line(
        f"Turn {span.latest.origin.turn}: {one_line(span.latest.command, 200)}  [{breakage.id}]", Tone.DIM
    )
    for failure in (span.remaining or span.failures)[:_MOST_FAILURES]:
        lines = [failure.name, *failure.text.split("\n")[:_FAILURE_LINES]]
        yield from (Line(f"  {one_line(line, 300)}") for line in lines if line.strip())
    proof, reasoning = breakage.proof, phrases.reasoning(breakage)
    yield Line(reasoning, Tone.HEADING if proof and proof.is_conclusive else Tone.DIM)
    if proof:
        yield from proofs.evidence(proof) if proof.because in reasoning else proofs.report(proof)


def _run(lead: str, run: SuiteRun) -> Line:
    report = run.report
    name = f"{report.kind} ({tool})" if (tool := report.task or report.runner) else report.kind
    failed = f": {phrases.listed(map(phrases.short_name, report.failed), 3)}" if report.failed else ""
    text = f"{lead}: {name} was {STATES[report.status]} at turn {run.origin.turn}{failed}"
    return Line(text, STATE_TONES.get(report.status, Tone.DIM))


def _diff(file: FileDiff) -> Iterator[Line]:
    """Its lines, each with its number if the diff tells. A removed line has the one that it had."""
    old = new = 0
    for index, line in enumerate(lines_of(file.diff)):
        mark, number = line[:1], 0
        if mark == "@":
            old, new = map(int, hunk.groups()) if (hunk := _HUNK.match(line)) else (0, 0)
            if not index and line.endswith("@@"):
                continue  # it parts nothing, and the numbers say where
        elif mark in "+- " and (old or new):
            number = old if mark == "-" else new
            old, new = old + (mark != "+"), new + (mark != "-")
        yield Line(f"{number:>4}  {line}" if number else line, DIFF_TONES.get(mark, Tone.PLAIN))
    if file.is_cut:
        yield Line("(too long to show in full)", Tone.DIM)
    elif not file.diff:
        yield Line("(no lines to show)", Tone.DIM)
