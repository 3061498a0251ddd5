"""Keeps agents from believing in work that was taken back: a note, and the dead end to drop."""

from anna_tui.display import first_few, one_line
from anna_tui.memory.briefs.frame import defused
from anna_tui.model.entries import BlockState
from anna_tui.model.parts import Kind
from anna_tui.model.reverts import DeadEnd, RevertPlan
from anna_tui.model.sessions import Session
from anna_tui.model.steps import Actor
from anna_tui.redact import redact
from anna_tui.service.context.view import view_context
from anna_tui.service.sessions import main_session_of
from anna_tui.service.workspace import Workspace
from anna_tui.steering.refusals import is_steerable
from anna_tui.store import sessions


async def sessions_to_tell(workspace: Workspace, plan: RevertPlan) -> tuple[str, ...]:
    """The steps' sessions and all that are at work in the worktree, if a note can reach them."""
    concerned = await _concerned(workspace, plan)
    return tuple([each.id for each in concerned if is_steerable(await view_context(workspace, each.id))])


async def dead_end_in(workspace: Workspace, plan: RevertPlan, session_id: str) -> DeadEnd | None:
    """The blocks of a session's context that made the plan's steps, as far as they can be dropped."""
    calls = {call.id for step in plan.steps for call in step.calls if not call.is_background}
    entries = [
        entry
        for entry in (await view_context(workspace, session_id)).entries
        if entry.block.kind in (Kind.TOOL_CALL, Kind.TOOL_RESULT) and entry.block.call_id in calls
        if entry.state is not BlockState.DROPPED and not entry.pin
    ]
    if not entries:
        return None
    change = f"A change to {first_few([file.path for file in plan.files], 3)}"
    lesson = (
        f"{change} broke {plan.broke}, and was taken back." if plan.broke else f"{change} was taken back."
    )
    ids = tuple(entry.block.id for entry in entries)
    return DeadEnd(ids, sum(entry.tokens for entry in entries), defused(redact(lesson)))


async def _concerned(workspace: Workspace, plan: RevertPlan) -> list[Session]:
    database, now = workspace.database, workspace.clock()
    authors = {step.session_id for step in plan.steps}
    authors |= {call.session_id for step in plan.steps for call in step.calls}
    authors = {await main_session_of(workspace, each) for each in authors}
    return [
        session
        for session in await sessions.newest_first(database, now)
        if session.id in authors or (session.live and not session.parent_id and session.root == plan.worktree)
    ]


def in_words(plan: RevertPlan) -> str:
    """What the plan takes back, for the agent."""
    step, *more = plan.steps
    if more:
        what = f"the changes of {len(plan.steps)} steps"
    elif step.by is Actor.ANNA:
        what = f"its earlier revert {step.id}"
    else:
        what = (
            f"the changes of tool call {step.call_id}" if step.call_id else "changes made outside the agent"
        )
    return f"{what}, which anna blames for breaking {one_line(plan.broke)}" if plan.broke else what
