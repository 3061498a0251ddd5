"""Carries out a revert that the user has seen, and records it as a step."""

import asyncio
from contextlib import suppress
from pathlib import Path

from anna_tui.display import first_few
from anna_tui.errors import AnnaError
from anna_tui.model.reverts import RevertOutcome, RevertPlan
from anna_tui.model.steps import Step
from anna_tui.service.reverts.agents import dead_end_in, in_words, sessions_to_tell
from anna_tui.service.reverts.files import Writer
from anna_tui.service.reverts.plans import check_snapshots_are_on
from anna_tui.service.sessions import main_session_of
from anna_tui.service.snapshots import object_store
from anna_tui.service.steps.journal import open_journal
from anna_tui.service.steps.revert_notes import BegunRevert, mark_of, tell
from anna_tui.service.workspace import Workspace


async def apply_revert(workspace: Workspace, plan: RevertPlan) -> RevertOutcome:
    """Changes the files exactly as the plan shows. If one of them has changed since, it changes none."""
    if plan.conflicts:
        where = first_few([conflict.path for conflict in plan.conflicts])
        raise AnnaError(f"The revert conflicts with later work in {where}. Nothing was changed.")
    if not plan.changes:
        raise AnnaError("There is nothing to take back: no file would change.")
    await check_snapshots_are_on(workspace, plan.worktree)
    revert = asyncio.create_task(_carry_out(workspace, plan))
    try:
        return await asyncio.shield(revert)
    except asyncio.CancelledError:  # the writes would go on in their thread, with no step and no note
        await revert
        raise


async def _carry_out(workspace: Workspace, plan: RevertPlan) -> RevertOutcome:
    session_id = await main_session_of(workspace, plan.steps[-1].session_id)
    ids, told = tuple(step.id for step in plan.steps), await sessions_to_tell(workspace, plan)
    async with open_journal(workspace, plan.worktree) as journal:
        await journal.catch_up(session_id)  # from here on, all that is replaced is in a snapshot
        marks = frozenset(map(mark_of, plan.changes))
        journal.expect(BegunRevert(session_id, workspace.clock(), ids, told, marks))
        try:
            await asyncio.to_thread(_write, workspace, plan)
        except AnnaError:
            with suppress(AnnaError):
                await journal.catch_up(session_id)  # records any file that could not be put back
            raise
        step: Step | None = None
        try:
            step = await journal.record_own(session_id, f"Took back {first_few(ids, 3)}", ids, plan.changes)
        except AnnaError as error:
            raise AnnaError(f"The files were changed, but no step records it yet. {error}") from error
        finally:
            await tell(workspace, told, in_words(plan), plan.files, step)
    dead_end = await dead_end_in(workspace, plan, session_id) if session_id in told else None
    return RevertOutcome(step, told, dead_end)


def _write(workspace: Workspace, plan: RevertPlan) -> None:
    needed = {entry.blob for change in plan.changes for entry in (change.before, change.after) if entry}
    store, top = object_store(workspace, plan.steps[0].project), Path(plan.worktree)
    private = store.private_among(top, (change.path for change in plan.changes))
    Writer(top, store.read_many(needed), private).apply(plan.changes)
