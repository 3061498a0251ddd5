"""Which steps a revert takes back, and its preview."""

import asyncio
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from anna_tui.display import first_few, plural, printable
from anna_tui.errors import AnnaError
from anna_tui.memory.text.phrases import what_failed
from anna_tui.model.breakages import Breakage
from anna_tui.model.reverts import RevertPlan
from anna_tui.model.snapshots import FIRST_DEADLINE, Omission, Snapshot, SnapshotGone
from anna_tui.model.steps import Actor, Step
from anna_tui.redact import encodable
from anna_tui.service.memory.queries import find_breakage, find_edit, open_memory
from anna_tui.service.reverts.files import obstacles
from anna_tui.service.reverts.merge import Reversal
from anna_tui.service.sessions import main_session_of
from anna_tui.service.snapshots import object_store, snapshots_are_on
from anna_tui.service.steps.files import step_files
from anna_tui.service.steps.queries import find_step, present_worktree, steps_of
from anna_tui.service.workspace import Workspace
from anna_tui.snapshots.store import ObjectStore


async def plan_revert(workspace: Workspace, name: str) -> RevertPlan:
    """The plan to take back a step, the step that made an edit, or the one that caused a breakage."""
    if name.startswith("s-"):
        return await _plan(workspace, [await find_step(workspace, name)])
    if not name.startswith(("e-", "b-")):
        raise AnnaError(f"{printable(name)} is not the id of a step (s-), an edit (e-) or a breakage (b-).")
    await open_memory(workspace)
    if name.startswith("e-"):
        return await _plan(workspace, [await _step_behind(workspace, name)])
    return await _plan_for_breakage(workspace, await find_breakage(workspace, name))


async def plan_rollback(workspace: Workspace, name: str, *, keeps_step: bool = True) -> RevertPlan:
    """The plan to put a session back to one of its steps, or to just before it. Others' work stays."""
    step = await find_step(workspace, name)
    later = [
        each
        for each in await steps_of(workspace, await main_session_of(workspace, step.session_id))
        if each.worktree == step.worktree and each.at > step.at
    ]
    own = [each for each in later if each.by is not Actor.OUTSIDE and not each.is_from_git]
    if not (chosen := own if keeps_step else [step, *own]):
        raise AnnaError(f"The session has made no step after {step.id}.")
    plan = await _plan(workspace, chosen)
    if kept := [each.id for each in later if each not in own]:
        stays = f"What was done outside the agent or by git stays: {first_few(kept)}."
        return replace(plan, warnings=(*plan.warnings, stays))
    return plan


async def _plan_for_breakage(workspace: Workspace, breakage: Breakage) -> RevertPlan:
    if breakage.culprit:
        step = await _step_behind(workspace, breakage.culprit.edit_id)
    elif breakage.is_proved and breakage.proof:  # a step need not have an edit
        step = await find_step(workspace, breakage.proof.steps[0].id)
    else:
        hint = "" if breakage.proof else f" `anna prove {breakage.id}` looks for the step."
        raise AnnaError(f"No edit is blamed for {breakage.id}.{hint}")
    return replace(await _plan(workspace, [step]), broke=what_failed(breakage))


async def _step_behind(workspace: Workspace, edit_id: str) -> Step:
    if not (step_id := (await find_edit(workspace, edit_id)).step_id):
        raise AnnaError(
            f"There is no snapshot of edit {edit_id}. Anna takes them under `anna run`, in a git repository,"
            " and leaves out ignored, secret and large files."
        )
    return await find_step(workspace, step_id)


async def _plan(workspace: Workspace, steps: Sequence[Step]) -> RevertPlan:
    if all(step.is_from_git for step in steps):
        raise AnnaError(f"Step {steps[0].id} is a git {steps[0].git_action}. Take it back with git.")
    if not (folder := await present_worktree(workspace, steps[0].project, steps[0].worktree)):
        raise AnnaError(f"The worktree of step {steps[0].id} is no longer at {steps[0].worktree}.")
    await check_snapshots_are_on(workspace, folder)
    return await asyncio.to_thread(_merged, object_store(workspace, steps[0].project), Path(folder), steps)


async def check_snapshots_are_on(workspace: Workspace, folder: str) -> None:
    if not await snapshots_are_on(workspace, folder):
        raise AnnaError(f"Snapshots are off for {folder}, and a revert needs one to be safe.")


def _merged(store: ObjectStore, top: Path, steps: Sequence[Step]) -> RevertPlan:
    now = store.take(top, FIRST_DEADLINE)
    reversal = Reversal(store, top, now)
    for step in reversed(steps):
        try:
            reversal.take_out(step)
        except SnapshotGone:
            raise AnnaError(
                f"The snapshots of step {step.id} are no longer kept, so it cannot be taken back."
                " The setting snapshot_megabytes says how much is kept."
            ) from None
    changes = tuple(reversal.changes)
    conflicts = {each.path: each for each in obstacles(top, changes)} | reversal.conflicts
    warnings = (
        *_about_authors(steps),
        *_about_git(steps, now),
        *_about_omissions(steps),
        *_about_older_files(steps),
    )
    files = step_files(store, changes, from_git=())
    return RevertPlan(tuple(steps), str(top), changes, files, tuple(conflicts.values()), warnings)


def _about_authors(steps: Sequence[Step]) -> Iterator[str]:
    for step in steps:
        if step.is_uncertain:
            yield f"Step {step.id} may include changes that the agent did not make."
        elif len(step.calls) > 1:
            yield f"Step {step.id} is the work of {len(step.calls)} calls that overlapped."


def _about_git(steps: Sequence[Step], now: Snapshot) -> Iterator[str]:
    if brought := sum(file.is_from_git for step in steps for file in step.files):
        yield f"What git brought stays: {plural(brought, 'file')}."
    then = steps[-1].after.branch
    if then and now.branch and then != now.branch:
        yield encodable(f"The work was done on the branch {then}, and {now.branch} is checked out now.")


def _about_omissions(steps: Sequence[Step]) -> Iterator[str]:
    """Names what the steps did to files out of view. A new ignored folder is nearly always a cache."""
    paths = {
        encodable(each.path)
        for step in steps
        for each in set(step.before.left_out) ^ set(step.after.left_out)
        if each in step.before.left_out or not (each.reason is Omission.IGNORED and each.path.endswith("/"))
    }
    if paths:
        yield f"Snapshots leave out {first_few(sorted(paths))}, so what happened there is not taken back."


def _about_older_files(steps: Sequence[Step]) -> Iterator[str]:
    older = [file for step in steps for file in step.files if file.is_from_elsewhere]
    if kept := [file.path for file in older if file.status == "added"]:
        yield f"What was moved or copied here stays, since it may be the only copy: {first_few(kept)}."
    if replaced := [file.path for file in older if file.status == "modified"]:
        yield f"What was moved or copied over {first_few(replaced)} will be left only in a snapshot."
