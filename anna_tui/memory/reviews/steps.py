"""Puts a session's steps, and the edits that no step covers, in one order with their causes and results."""

import heapq
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.display import first_few
from anna_tui.model.breakages import Breakage, Verdict
from anna_tui.model.changes import Change, ChangeKind
from anna_tui.model.checks import CheckKind, RunStatus
from anna_tui.model.memory import Edit, Origin, SuiteRun, Task
from anna_tui.model.reviews import FileDiff, ReviewStep
from anna_tui.model.steps import Actor, CallSpan, Step

WAYS = {"added": ChangeKind.CREATE, "deleted": ChangeKind.DELETE, "modified": ChangeKind.MODIFY}

_CallKey = tuple[str, str | None]


class WorkRecord(Struct, frozen=True):
    """What is stored of a session and its sub-agents. Each list has the oldest first."""

    agent: str
    root: str
    steps: list[Step]
    spans: list[CallSpan]
    edits: list[Edit]
    tasks: dict[str, Task]
    runs: list[SuiteRun]
    """Without those that ran with the changes put aside."""
    breakages: list[Breakage]
    """Those that any of the runs showed."""


def review_steps(record: WorkRecord) -> list[ReviewStep]:
    known = [run.origin for run in record.runs] + [edit.origin for edit in record.edits]
    origins = {_key(origin): origin for origin in known}
    by_call: dict[_CallKey, list[Edit]] = {}
    for edit in record.edits:
        by_call.setdefault(_key(edit.origin), []).append(edit)
    recorded = [_recorded(step, record, by_call, origins) for step in record.steps]
    merged = list(heapq.merge(recorded, _inferred(record), key=lambda step: step.at))
    numbers = {step.id: number for number, step in enumerate(merged, 1)}
    broke = _broken_by(merged, record.breakages)
    steps = [_explained(step, numbers, record, broke.get(step.id, [])) for step in merged]
    runs = _runs_after(steps, record.runs)
    return [replace(step, runs=tuple(latest_runs(runs.get(step.number, [])))) for step in steps]


def latest_runs(runs: Iterable[SuiteRun]) -> list[SuiteRun]:
    """The last run of each check that gave a result, or else its last."""
    latest: dict[tuple[CheckKind, str], SuiteRun] = {}
    for run in sorted(runs, key=lambda run: run.report.status is not RunStatus.UNKNOWN):
        latest[run.report.kind, run.report.task or run.report.runner] = run
    return sorted(latest.values(), key=lambda run: run.origin)


def path_in(worktree: str, path: str, root: str) -> str:
    """A step's path from the top of the session's own worktree. One in another is given in full."""
    return path if worktree == root else f"{worktree}/{path}".removeprefix(f"{root}/")


def _key(origin: Origin) -> _CallKey:
    return origin.session_id, origin.call_id


def _recorded(
    step: Step, record: WorkRecord, by_call: Mapping[_CallKey, list[Edit]], origins: Mapping[_CallKey, Origin]
) -> ReviewStep:
    files = tuple(
        FileDiff(
            Change(path_in(step.worktree, file.path, record.root), WAYS[file.status], file.diff),
            file.is_cut,
            file.is_from_git,
        )
        for file in step.files
    )
    calls, paths = [(call.session_id, call.id) for call in step.calls], {*step.paths}
    origin = origins.get(calls[0]) if calls else None
    edits = tuple(edit for call in calls for edit in by_call.get(call, ()) if edit.file in paths)
    is_own = step.by is not Actor.OUTSIDE
    if step.reverts:
        is_own = any(each.id in step.reverts and each.by is not Actor.OUTSIDE for each in record.steps)
    author = record.agent if step.by is Actor.AGENT else step.by.value
    # An outside change is noticed as the next call starts, which is after that call was recorded.
    at = origin.at if origin else step.began if step.by is Actor.OUTSIDE else step.at
    return ReviewStep(0, step.id, step.by, author, at, files, origin, step, edits, is_own=is_own)


def _inferred(record: WorkRecord) -> Iterable[ReviewStep]:
    watched: set[_CallKey] = {(call.session_id, call.id) for step in record.steps for call in step.calls}
    watched |= {(span.call.session_id, span.call.id) for span in record.spans if span.before and span.after}
    unwatched = (edit for edit in record.edits if edit.origin.block_id and _key(edit.origin) not in watched)
    for origin, group in groupby(unwatched, lambda edit: edit.origin):
        edits = tuple(group)
        files = tuple(FileDiff(edit.change) for edit in edits)
        yield ReviewStep(0, edits[0].id, Actor.AGENT, origin.agent, origin.at, files, origin, None, edits)


def _explained(
    step: ReviewStep, numbers: Mapping[str, int], record: WorkRecord, broke: Sequence[Breakage]
) -> ReviewStep:
    task = next((record.tasks[edit.task_id] for edit in step.edits if edit.task_id in record.tasks), None)
    return replace(
        step,
        number=numbers[step.id],
        request=task.request if task else "",
        reason=next((edit.reason for edit in step.edits), _summary(step.step, numbers) if step.step else ""),
        broke=tuple(broke),
    )


def _summary(step: Step, numbers: Mapping[str, int]) -> str:
    """What anna did. A review lists steps by number, so a revert of its own steps names them so."""
    if not step.reverts or not numbers.keys() >= set(step.reverts):
        return step.summary
    taken_back = [str(number) for number in sorted(numbers[id] for id in step.reverts)]
    return f"Took back {'steps' if taken_back[1:] else 'step'} {first_few(taken_back, 3)}"


def _broken_by(steps: Sequence[ReviewStep], breakages: Sequence[Breakage]) -> dict[str, list[Breakage]]:
    """The breakages that each step is blamed for, by its id."""
    makers: dict[str, set[str]] = {}
    for step in steps:
        for edit in step.edits:
            if edit.step_id in (None, step.id):
                makers.setdefault(edit.id, set()).add(step.id)
    found: dict[str, list[Breakage]] = {}
    for each in breakages:
        if each.verdict is Verdict.BROKE and (culprit := each.culprit):
            proved = each.proof.step if each.is_proved and each.proof else None
            for step_id in [proved.id] if proved else makers.get(culprit.edit_id, ()):
                found.setdefault(step_id, []).append(each)
    return found


def _runs_after(steps: Sequence[ReviewStep], runs: Sequence[SuiteRun]) -> dict[int, list[SuiteRun]]:
    """Each run, under the number of the agent's last step before it."""
    found: dict[int, list[SuiteRun]] = {}
    own = [step for step in steps if step.is_own]
    for run in reversed(runs):
        while own and not own[-1].precedes(run.origin):  # nor, then, does it precede an earlier run
            own.pop()
        if own:
            found.setdefault(own[-1].number, []).insert(0, run)
    return found
