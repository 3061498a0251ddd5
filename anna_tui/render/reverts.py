"""A revert's preview and its outcome, as lines and as JSON."""

from collections.abc import Iterator

from msgspec import to_builtins

from anna_tui.display import first_few, plural
from anna_tui.model.findings import Line, Tone
from anna_tui.model.reverts import Conflict, RevertOutcome, RevertPlan
from anna_tui.model.steps import StepFile

_VERBS = {"added": "restore", "deleted": "delete", "modified": "change"}
_TONES = {"+": Tone.GOOD, "-": Tone.BAD, "@": Tone.DIM}
_NOT_COVERED = "Ignored files, databases, commits and anything outside the worktree stay as they are."


def preview(plan: RevertPlan, *, warns_first: bool = False) -> list[Line]:
    """What would change, or where it conflicts. `warns_first` is for a reader who may not see its end."""
    ids = [step.id for step in plan.steps]
    what = f"step {ids[0]}" if len(ids) == 1 else f"{len(ids)} steps ({first_few(ids, 3)})"
    warnings = [Line(warning, Tone.WARNING) for warning in plan.warnings]
    if plan.conflicts:
        clashes = (Line(f"  {_place(each)}: {each.reason}") for each in plan.conflicts)
        return [Line(f"Cannot take back {what}:", Tone.BAD), *clashes]
    if not plan.files:
        return [Line(f"Taking back {what} would change no file."), *warnings]
    heading = Line(f"Taking back {what} changes {plural(len(plan.files), 'file')} in {plan.worktree}.")
    diffs = (line for file in plan.files for line in _file_lines(file))
    caveats = [*warnings, Line(_NOT_COVERED, Tone.DIM)]
    return [heading, *caveats, *diffs] if warns_first else [heading, *diffs, Line(), *caveats]


def summary(outcome: RevertOutcome, way_back: str = "") -> str:
    undo = f" {way_back or f'`anna revert {outcome.step.id}`'} undoes this." if outcome.step else ""
    told = "The agent is told with its next request." if outcome.told else "The agent could not be told."
    return f"Taken back.{undo} {told}"


def revert_record(plan: RevertPlan, outcome: RevertOutcome | None) -> dict[str, object]:
    return {
        "steps": [step.id for step in plan.steps],
        "worktree": plan.worktree,
        "files": [file.path for file in plan.files],
        "changes": [
            {"path": file.path, "status": file.status, "diff": file.diff, "is_cut": file.is_cut}
            for file in plan.files
        ],
        "conflicts": to_builtins(plan.conflicts),
        "warnings": plan.warnings,
        "applied": outcome is not None,
        "step": outcome.step.id if outcome and outcome.step else None,
        "told": outcome.told if outcome else [],
        "dead_end": to_builtins(outcome.dead_end) if outcome else None,
    }


def _place(conflict: Conflict) -> str:
    spans = (str(first) if first == last else f"{first}-{last}" for first, last in conflict.lines)
    return f"{conflict.path}:{','.join(spans)}" if conflict.lines else conflict.path


def _file_lines(file: StepFile) -> Iterator[Line]:
    yield Line()
    yield Line(f"{_VERBS[file.status]} {file.path}", Tone.HEADING)
    if file.diff:
        yield from (
            Line(line, _TONES.get(line[:1], Tone.PLAIN)) for line in file.diff.rstrip("\n").split("\n")
        )
    if file.is_cut:
        yield Line("(too long to show in full)", Tone.DIM)
    elif not file.diff:
        yield Line("(binary or empty, or only its mode changes)", Tone.DIM)
