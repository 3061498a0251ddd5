"""A review as lines and as JSON."""

from collections.abc import Iterator

from msgspec.structs import replace

from anna_tui.display import columns, one_line, plural, timestamp
from anna_tui.jsonio import Json
from anna_tui.memory.text.phrases import listed, quoted, what_failed
from anna_tui.model.checks import RunStatus
from anna_tui.model.findings import Line, Tone
from anna_tui.model.memory import SuiteRun
from anna_tui.model.reviews import FileDiff, Finding, FindingKind, NetFile, Review, ReviewStep
from anna_tui.render.steps import author_of
from anna_tui.tools.edits.diffs import lines_of

STATES = {
    RunStatus.PASSED: "green",
    RunStatus.FAILED: "RED",
    RunStatus.ERROR: "RED",
    RunStatus.UNKNOWN: "unclear",
    None: "",
}
DIFF_TONES = {"+": Tone.GOOD, "-": Tone.BAD, "@": Tone.DIM, "$": Tone.DIM}


def summary_of(review: Review) -> str:
    """Such as "3 files  +41 -18  2 findings"."""
    findings = plural(len(review.findings), "finding") if review.findings else "no findings"
    return f"{plural(len(review.files), 'file')}  {size_of(review)}  {findings}"


def size_of(change: Review | ReviewStep | FileDiff) -> str:
    return f"+{change.added} -{change.removed}"


def text_of(finding: Finding) -> str:
    return finding.text + (f" (step {finding.step})" if finding.step else "")


def finding_line(finding: Finding) -> Line:
    is_bad = finding.kind in (FindingKind.RED, FindingKind.RULE_BROKEN, FindingKind.FALSE_CLAIM)
    tone = Tone.BAD if is_bad else Tone.WARNING
    return Line(f"{finding.kind.label}: {text_of(finding)}", tone, finding.origin, finding.id)


def labelled_finding(finding: Finding) -> Line:
    """A finding for a pane, in which each line begins with its label."""
    return replace(finding_line(finding), text=f"{finding.kind.label.upper()}  {text_of(finding)}")


def note_of(step: ReviewStep) -> str:
    """What matters most about a step: what it broke, where it came from, or else its reason."""
    verb = "proved to break" if all(each.is_proved for each in step.broke) else "broke"
    notes = [f"{verb} {listed(map(what_failed, step.broke))}"] if step.broke else []
    if recorded := step.step:
        notes += [f"git {recorded.git_action}"] if recorded.git_action else []
        notes += [f"by {author_of(recorded)}"] if recorded.is_uncertain or recorded.calls[1:] else []
    return "; ".join(notes) or step.reason


def remarks_on(file: NetFile) -> str:
    remarks = {
        "new": file.status == "added",
        "deleted": file.status == "deleted",
        "also changed outside the agent": file.is_shared,
        "too long to show": file.is_cut,
    }
    return ", ".join(remark for remark, applies in remarks.items() if applies)


def caveats_of(review: Review) -> Iterator[str]:
    if any(not step.step for step in review.steps):
        yield "Changes without snapshots are read from the agent's calls, which miss what scripts wrote."
    if review.gaps:
        yield f"{plural(len(review.gaps), 'snapshot')} failed or came late. `anna steps` shows where."


def review_lines(review: Review) -> Iterator[list[Line]]:
    """The paragraphs of the report, without the diffs."""
    yield [
        Line(f"{one_line(review.session.title or review.session.id, 60)}  {summary_of(review)}", Tone.HEADING)
    ]
    if review.findings:
        yield [line for finding in review.findings for line in _finding_lines(finding)]
    if review.files:
        rows = [(file.path, size_of(file), remarks_on(file)) for file in review.files]
        yield list(map(Line, columns(("File", "Lines", ""), rows)))
    if review.steps:
        yield list(_step_lines(review.steps))
    if caveats := [Line(each, Tone.DIM) for each in caveats_of(review)]:
        yield caveats


def diff_lines(file: FileDiff) -> list[Line]:
    body = [Line(line, DIFF_TONES.get(line[:1], Tone.PLAIN)) for line in lines_of(file.diff)]
    return [Line(f"{file.path}  {size_of(file)}", Tone.HEADING), *body]


def _finding_lines(finding: Finding) -> Iterator[Line]:
    yield finding_line(finding)
    if finding.kind is not FindingKind.TEST_REMOVED:
        yield from (
            Line(f"  {each[0]} {one_line(each[1:])}", DIFF_TONES.get(each[0], Tone.DIM))
            for each in finding.lines
        )
    if finding.origin:
        yield Line(f"  anna show {finding.origin.block_id}", Tone.DIM)


def _step_lines(steps: list[ReviewStep]) -> Iterator[Line]:
    rows = [
        (
            *(step.number, step.id, step.author, listed(file.path for file in step.files)),
            *(size_of(step), STATES[step.checks], one_line(note_of(step), 80)),
        )
        for step in steps
    ]
    heading, *lines = columns((">Step", "Id", "By", "Files", "Lines", "Checks", "Why"), rows)
    yield Line(heading)
    request = ""
    for step, line in zip(steps, lines, strict=True):
        if step.request not in ("", request):
            yield Line(f"Asked: {quoted(request := step.request)}", Tone.DIM)
        yield Line(line, Tone.BAD if step.broke else Tone.PLAIN, step.origin, step.id)


def review_record(review: Review) -> Json:
    return {
        "session_id": review.session.id,
        "findings": list(map(finding_record, review.findings)),
        "files": [
            _file_record(file) | {"steps": file.steps, "exact": file.is_exact, "shared": file.is_shared}
            for file in review.files
        ],
        "steps": list(map(_step_record, review.steps)),
        "checks": list(map(_run_record, review.checks)),
        "gaps": len(review.gaps),
    }


def finding_record(finding: Finding) -> Json:
    return {
        "kind": finding.kind,
        "text": finding.text,
        "step": finding.step,
        "file": finding.file,
        "lines": finding.lines,
        "block_id": finding.origin.block_id if finding.origin else None,
        "call_id": finding.origin.call_id if finding.origin else None,
        "breakage_id": finding.breakage_id,
    }


def _file_record(file: FileDiff) -> Json:
    size = {"added": file.added, "removed": file.removed}
    return {"path": file.path, "status": file.status, **size, "diff": file.diff, "cut": file.is_cut}


def _step_record(step: ReviewStep) -> Json:
    call_id = step.step.call_id if step.step else step.origin and step.origin.call_id
    return {
        "number": step.number,
        "id": step.id,
        "by": step.by,
        "call_id": call_id,
        "time": timestamp(step.at),
        "git_action": step.step.git_action if step.step else None,
        "request": step.request,
        "reason": step.reason,
        "checks": step.checks,
        "broke": [breakage.id for breakage in step.broke],
        "files": [_file_record(file) | {"from_git": file.is_from_git} for file in step.files],
    }


def _run_record(run: SuiteRun) -> Json:
    report = run.report
    tool = report.task or report.runner
    return {"kind": report.kind, "tool": tool, "status": report.status, "call_id": run.origin.call_id}
