"""What a session's checks say of its working tree as it is now."""

import asyncio
import math
from contextlib import suppress

from anna_tui.memory.reviews.steps import WAYS
from anna_tui.memory.text.diffs import Diff
from anna_tui.model.board import CheckState
from anna_tui.model.changes import Change, ChangeKind
from anna_tui.model.checks import CheckKind, RunStatus
from anna_tui.model.memory import Edit, Origin
from anna_tui.model.reviews import Review
from anna_tui.model.sessions import Session
from anna_tui.model.snapshots import SnapshotFailure, SnapshotGone
from anna_tui.model.steps import CallSpan, Step
from anna_tui.service.projects.checkouts import checkout_of
from anna_tui.service.snapshots import object_store
from anna_tui.service.steps.queries import span_of, steps_in
from anna_tui.service.workspace import Workspace
from anna_tui.store import sessions
from anna_tui.store.memory import checkouts, edits


async def check_state(workspace: Workspace, review: Review) -> CheckState:
    """Red if a check failed on the present code, and green if the tests passed on it and nothing is open.

    In a session without test runs, its latest check of any kind stands for them.
    """
    runs = [run for run in review.checks if run.report.status is not RunStatus.UNKNOWN]
    # A green run of other tests leaves a breakage open.
    red = [each.span.latest.origin for each in review.breakages if not (each.ending or each.is_routine)]
    tests = [run for run in runs if run.report.kind is CheckKind.TEST]
    if not (leading := next(reversed(tests or runs), None)):
        return CheckState.NONE
    red += [run.origin for run in (leading, runs[-1]) if run.report.is_red]
    if await _has_changed_since(workspace, review.session, max(red, default=leading.origin)):
        return CheckState.STALE
    return CheckState.RED if red else CheckState.GREEN


async def _has_changed_since(workspace: Workspace, main: Session, run: Origin) -> bool:
    """Whether anyone has changed the code since a run. A call that edits and tests is taken to edit first."""
    database = workspace.database
    session = await sessions.get(database, run.session_id, workspace.clock()) or main
    checkout = checkout_of(session)
    checkout_id = await checkouts.checkout_id(database, checkout)
    later = await edits.around(database, checkout_id, run.at, math.inf, 0) if checkout_id else []
    if any(not edit.step_id and edit.origin > run and _matters(edit.change) for edit in later):
        return True
    span = await span_of(workspace, run.session_id, run.call_id or "")
    worktree, since = (span.worktree, span.began) if span else (checkout.root, run.at)
    steps = await steps_in(workspace, checkout.project, worktree, since)
    steps = [step for step in steps if not _is_of(step, run)]
    paths = _changed_by(steps, later)
    if paths and span:
        with suppress(SnapshotGone, SnapshotFailure):
            paths &= await asyncio.to_thread(_still_differing, workspace, span, steps)
    return bool(paths)


def _is_of(step: Step, run: Origin) -> bool:
    """Whether the run's own call made a step. A job that merely ran meanwhile is not taken for its author."""
    own = run.session_id, run.call_id
    authors = {(call.session_id, call.id) for call in step.calls if not call.is_background}
    return authors == {own} or (not authors and own in {(call.session_id, call.id) for call in step.calls})


def _changed_by(steps: list[Step], edited: list[Edit]) -> set[str]:
    formatted = {(edit.step_id, edit.file) for edit in edited if edit.change.way is ChangeKind.FORMAT}
    return {
        file.path
        for step in steps
        for file in step.files
        if (step.id, file.path) not in formatted and _matters(Change(file.path, WAYS[file.status], file.diff))
    }


def _still_differing(workspace: Workspace, span: CallSpan, steps: list[Step]) -> set[str]:
    """The files that are not as the run had them. One that was put back has been checked. It blocks."""
    if not (span.after and span.ended):
        return {path for step in steps for path in step.paths}
    during = {path for step in steps if step.at <= span.ended for path in step.paths}
    changes = object_store(workspace, span.project).compare(span.after.tree, steps[-1].after.tree)
    return during | {change.path for change in changes}


def _matters(change: Change) -> bool:
    """Whether a change can alter what a check says."""
    return not (change.file.startswith(("/", "~")) or Diff(change).is_cosmetic)
