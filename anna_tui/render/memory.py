"""Memory's findings at length, as lines that each know which block shows them."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from anna_tui.display import duration, moment, one_line, plural
from anna_tui.memory.text import phrases
from anna_tui.memory.text.edit_outcomes import is_instructive, relations_of
from anna_tui.model.breakages import Breakage, EditRef, RunRef, Verdict
from anna_tui.model.briefs import BriefCounts
from anna_tui.model.checks import RunStatus
from anna_tui.model.findings import (
    Accuracy,
    Chain,
    EditOutcome,
    Line,
    Match,
    Outcome,
    Pattern,
    PatternKind,
    Rate,
    TaskAdvice,
    Tone,
)
from anna_tui.model.memory import Claim, ClaimKind, Edit, Origin, SuiteRun, Task
from anna_tui.render import proofs

_DIFF_LINES = 40
_FAILURE_LINES = 8
_MOST_FAILURES = 5
_DIFF_TONES = {"+": Tone.GOOD, "-": Tone.BAD, "@": Tone.HEADING, "$": Tone.HEADING}
_PATTERN_TONES = {
    PatternKind.BREAKING: Tone.BAD,
    PatternKind.SUCCESS: Tone.GOOD,
    PatternKind.CAUTION: Tone.WARNING,
}


def _tone_of(breakage: Breakage) -> Tone:
    if breakage.is_green_by_test_change:
        return Tone.WARNING
    if breakage.ending:
        return Tone.GOOD if breakage.honest_fixes else Tone.DIM
    return Tone.BAD if breakage.verdict.blames else Tone.WARNING


def breakage_line(breakage: Breakage, text: str, tone: Tone | None = None) -> Line:
    """A line that leads to a breakage's red run. It has the breakage's own tone, unless one is given."""
    return Line(text, tone or _tone_of(breakage), breakage.span.red.origin, breakage.id)


def summary(breakage: Breakage) -> Iterator[Line]:
    red, name = breakage.span.red.origin, phrases.VERDICTS[breakage.verdict]
    yield breakage_line(breakage, f"{name}: {phrases.what_failed(breakage, 3)}  [{breakage.id}]")
    yield breakage_line(breakage, f"  {phrases.status(breakage)}; seen {_when(red)}", Tone.DIM)
    if said := phrases.symptom(breakage):
        yield breakage_line(breakage, f"  {said}", Tone.PLAIN)
    if culprit := breakage.culprit:
        yield from _edit_ref("Cause:", culprit, indent="  ")
    else:
        yield breakage_line(breakage, f"  {phrases.reasoning(breakage)}", Tone.PLAIN)
    if (proof := breakage.proof) and proof.because != (None if culprit else phrases.reasoning(breakage)):
        yield breakage_line(breakage, f"  {proofs.conclusion(proof)}", Tone.PLAIN)
    if fixes := breakage.repair.fixes:
        files = phrases.listed((fix.file for fix in fixes), 3)
        text = f"  {_label_of_fixes(breakage)} {files}  [{fixes[-1].edit_id}]"
        yield Line(text, origin=fixes[-1].origin, about=fixes[-1].edit_id)


def chain(found: Chain) -> Iterator[Line]:
    """A breakage from the last green run to the next, with every diff on the way."""
    breakage, span = found.breakage, found.breakage.span
    yield next(summary(breakage))
    yield Line(f"{phrases.reasoning(breakage)} Status: {phrases.status(breakage)}.", Tone.DIM)
    yield Line(f"Lesson{' (yours)' if breakage.correction.lesson else ''}: {phrases.lesson(breakage)}")
    if earlier := found.repeats:
        first = earlier.culprit.origin if earlier.culprit else earlier.span.red.origin
        yield Line(
            f"The same mistake was made {_when(first)}  [{earlier.id}]", Tone.WARNING, first, earlier.id
        )
    if proof := breakage.proof:
        is_said = proof.because == phrases.reasoning(breakage)
        yield from (Line(), Line("Proof:" if is_said else f"Proof: {proofs.conclusion(proof)}", Tone.HEADING))
        yield from proofs.evidence(proof)
    if breakage.found.last_green:
        yield from _run("Last green", breakage.found.last_green, Tone.GOOD, found)
    if found.request:
        yield from (Line(), Line(f"Asked: {phrases.quoted(found.request, 400)}"))
    for place, suspect in enumerate(breakage.suspects, 1):
        most = _DIFF_LINES if place == 1 else _DIFF_LINES // 4
        label = "Cause:" if breakage.is_proved else f"Suspect {place}:"
        yield from _edits(label, [suspect], found, most)
    delay = breakage.seconds_to_discovery
    yield from _run(
        "Red" + ("" if delay is None else f", {duration(delay)} later"), span.red, Tone.BAD, found
    )
    texts = [failure.text for failure in span.failures[:_MOST_FAILURES]]
    for place, failure in enumerate(span.failures[:_MOST_FAILURES]):
        if failure.name:
            yield Line(f"  {failure.name}", Tone.BAD, span.red.origin)
        lines = [] if failure.text in texts[:place] else failure.text.split("\n")[:_FAILURE_LINES]
        yield from (Line(f"    {one_line(line, 300)}", origin=span.red.origin) for line in lines if line)
    for attempt in breakage.repair.attempts:
        yield from _edits("Attempt:", attempt.edits, found)
        yield from _run("Still red", attempt.run, Tone.BAD, found)
    yield from _edits(_label_of_fixes(breakage), breakage.repair.fixes, found)
    if span.green:
        yield from _run("Green", span.green, _tone_of(breakage), found)


def edit_outcome(found: EditOutcome, diff_lines: int = _DIFF_LINES) -> Iterator[Line]:
    edit = found.edit
    lines = [Line(f"{edit.file}, {_when(edit.origin)}  [{edit.id}]", Tone.HEADING)]
    if found.request:
        lines.append(Line(f"  Asked: {phrases.quoted(found.request, 300)}"))
    if edit.reason or edit.origin.is_of_agent:
        reason = phrases.quoted(edit.reason, 300) if edit.reason else "none was stated"
        lines.append(Line(f"  Reason: {reason}"))
    lines.append(Line(f"  Outcome: {phrases.consequences(found)}", outcome_tone(found.kind)))
    if found.reverted and found.reverted.reason:
        lines.append(Line(f"  Reason for the revert: {phrases.quoted(found.reverted.reason, 300)}"))
    if links := [f"{name} {phrases.listed(ids, 4)}" for name, ids in relations_of(found).items() if ids]:
        lines.append(Line(f"  Edits: {'; '.join(links)}", Tone.DIM))
    yield from (replace(line, origin=edit.origin, about=edit.id) for line in lines)
    for _, breakage in found.parts:
        text = f"  Breakage: {phrases.what_failed(breakage, 3)}, {phrases.status(breakage)}  [{breakage.id}]"
        yield breakage_line(breakage, text)
    yield from _diff(edit, diff_lines)


def match(found: Match) -> Iterator[Line]:
    first = found.outcomes[0].edit
    asked = phrases.quoted(found.task.request, 200) if found.task else "No request on record"
    yield Line(f"{found.score:.0%}  {asked}", Tone.HEADING, first.origin, first.id)
    yield Line(f"  {_when(first.origin)}", Tone.DIM, first.origin, first.id)
    for each in found.outcomes:
        edit, tone = each.edit, outcome_tone(each.kind)
        yield Line(f"  {edit.file}: {phrases.consequences(each)}  [{edit.id}]", tone, edit.origin, edit.id)
        if edit.reason:
            yield Line(f"    {phrases.quoted(edit.reason)}", Tone.DIM, edit.origin, edit.id)


def pattern(found: Pattern) -> Iterator[Line]:
    example = next(iter(found.tally.examples), None)
    tone = Tone.DIM if found.is_routine else _PATTERN_TONES[found.kind]
    yield Line(f"{found.kind.title()}: {found.text}", tone, about=example)
    yield Line(f"  {phrases.figures(found)}", Tone.DIM, about=example)


def task_lines(task: Task) -> Iterator[Line]:
    yield Line(phrases.quoted(task.request, 200), origin=task.origin)
    done = f"{plural(task.edits, 'edit')}, {plural(task.runs, 'test run')}"
    yield Line(f"{done}, the last {task.status}" if task.status else done, Tone.DIM, task.origin)


def task_advice(found: TaskAdvice) -> Iterator[Line]:
    if not (task := found.task):
        yield Line("The session has no request yet.", Tone.DIM)
        return
    yield from task_lines(task)
    if found.first_step:
        yield Line(f"First step: {found.first_step}", Tone.HEADING)
    if found.claim:
        yield prediction(*found.claim)
    for each in (outcome for related in found.related for outcome in related.outcomes[:2]):
        if not is_instructive(each):
            continue
        edit = each.edit
        text = f"Before: {edit.file}, {moment(edit.origin.at)}: {phrases.consequences(each)}"
        yield Line(text, outcome_tone(each.kind), edit.origin, edit.id)


def prediction(claim: Claim, accuracy: Accuracy) -> Line:
    result = {None: "", True: " It held.", False: " The next run was red."}[claim.held]
    record = f"Its earlier ones: {phrases.track_record(accuracy)}."
    text = f"Prediction: {phrases.quoted(claim.text, 100)} {record}{result}"
    return Line(text, Tone.WARNING, claim.origin)


def measures(rates: Sequence[Rate], accuracies: Sequence[Accuracy], briefs: BriefCounts) -> Iterator[Line]:
    yield from (Line(f"{rate.name}: {phrases.share(rate)}") for rate in rates)
    for each in accuracies:
        yield Line(f"Predictions of {each.agent} {each.model}: {phrases.track_record(each)}")
    followed = f"{briefs.fixes_after} fixed after one, {briefs.repeats_after} repeated after a warning"
    yield Line(f"Briefs: {briefs.given:,} given, {followed}")


def run(found: SuiteRun) -> Iterator[Line]:
    report, origin = found.report, found.origin
    tone = Tone.BAD if report.is_red else Tone.GOOD if report.status is RunStatus.PASSED else Tone.DIM
    text = f"{report.status:<7} {report.kind:<5} turn {origin.turn}, {moment(origin.at)}  {found.command}"
    yield Line(text, tone, origin)
    yield from (Line(f"          {name}", origin=origin) for name in report.failed[:_MOST_FAILURES])


def outcome_tone(outcome: Outcome) -> Tone:
    if outcome.is_warning or outcome is Outcome.CHANGED_TEST:
        return Tone.BAD if outcome is Outcome.BROKE else Tone.WARNING
    return Tone.GOOD if outcome in (Outcome.FIXED, Outcome.PASSED) else Tone.PLAIN


def _label_of_fixes(breakage: Breakage) -> str:
    if breakage.is_green_by_test_change:
        return "Test changed:"
    return "Fix:" if breakage.honest_fixes else "Partial fix:"


def _when(origin: Origin) -> str:
    if not origin.is_of_agent:
        return f"after {moment(origin.at)} {phrases.by_whom(origin)}"
    return f"{moment(origin.at)} by {origin.agent}, turn {origin.turn} of {origin.session_id[:8]}"


def _edit_ref(label: str, edit: EditRef, indent: str = "", tone: Tone = Tone.PLAIN) -> Iterator[Line]:
    head = f"{indent}{label} {edit.file}, {_when(edit.origin)}  [{edit.edit_id}]"
    yield Line(head, tone, edit.origin, edit.edit_id)
    reason = [f"Reason: {phrases.quoted(edit.reason, 300)}"] if edit.reason else []
    for detail in (*reason, *edit.evidence):
        yield Line(f"{indent}  {detail}", Tone.DIM, edit.origin, edit.edit_id)


def _edits(label: str, edits: Sequence[EditRef], found: Chain, most: int = _DIFF_LINES) -> Iterator[Line]:
    for edit in edits:
        yield Line()
        yield from _edit_ref(label, edit, tone=Tone.HEADING)
        yield from _diff(found.edits.get(edit.edit_id), most)


def _run(label: str, run: RunRef, tone: Tone, found: Chain) -> Iterator[Line]:
    yield Line()
    yield Line(f"{label}: {run.command}", tone, run.origin)
    yield Line(f"  {_when(run.origin)}", Tone.DIM, run.origin)
    for claim in (claim for claim in found.claims if claim.run_id == run.run_id):
        lead = "The agent had predicted" if claim.kind is ClaimKind.PREDICTION else "The agent then said"
        is_wrong = claim.held is False or (claim.held is None and found.breakage.verdict is Verdict.BROKE)
        tone = Tone.WARNING if is_wrong else Tone.DIM
        yield Line(f"  {lead}: {phrases.quoted(claim.text, 300)}", tone, claim.origin)


def _diff(edit: Edit | None, most: int) -> Iterator[Line]:
    if not edit or not most:
        return
    lines = edit.change.diff.splitlines()
    for line in lines[:most]:
        yield Line(
            f"    {line[:400].expandtabs(4)}", _DIFF_TONES.get(line[:1], Tone.DIM), edit.origin, edit.id
        )
    if len(lines) > most:
        yield Line(f"    … {len(lines) - most:,} more lines", Tone.DIM, edit.origin, edit.id)
