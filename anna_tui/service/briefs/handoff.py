"""Gathers what another agent needs to go on with a session's work."""

from anna_tui.errors import AnnaError
from anna_tui.jsonio import as_text
from anna_tui.memory.briefs import items
from anna_tui.memory.decisions.brief import item_of
from anna_tui.memory.handoff import WorkInHand, handoff_items
from anna_tui.memory.state import plans
from anna_tui.memory.state.dialogue import uses_in
from anna_tui.memory.state.written_plans import steps_in
from anna_tui.model.blocks import StoredBlock
from anna_tui.model.briefs import Handoff, Item
from anna_tui.model.decisions import Decider, DecisionType
from anna_tui.model.parts import Role
from anna_tui.model.sessions import Session
from anna_tui.model.states import PlanStep, WorkingState
from anna_tui.service.briefs.recall import messages_taken_out
from anna_tui.service.directives import active_directives
from anna_tui.service.memory.queries import latest_edits
from anna_tui.service.projects.checkouts import checkout_of, memory_of
from anna_tui.service.recording.privacy import is_withheld, keeps_text
from anna_tui.service.reviews.queries import review_of
from anna_tui.service.sessions import find_session, project_at
from anna_tui.service.state.queries import state_of
from anna_tui.service.steering.pins import pinned_texts
from anna_tui.service.workspace import Workspace
from anna_tui.store import states
from anna_tui.store.decisions import records

_REPLIES_SEARCHED, _PLAN_CALLS, _EDITS_SEARCHED = 200, 20, 300


async def handoff_of(workspace: Workspace, session: Session) -> Handoff:
    """A session's hand-over, from memory brought up to date. It needs no model."""
    if not keeps_text(workspace):
        raise AnnaError('With privacy = "metadata", anna keeps no text to hand over.')
    if await is_withheld(workspace, session.folder):
        raise AnnaError("This session's project is excluded, so anna tells no agent of it.")
    work = await _work_in(workspace, session)
    removed = list(map(items.quotable, await messages_taken_out(workspace, session.id)))
    told = handoff_items(work, lambda item: not items.quotes_from(item, removed))
    return Handoff(session.id, workspace.clock(), tuple(told), items.text_of(told))


async def handoff_for_run(workspace: Workspace, name: str, folder: str) -> Handoff:
    """The named session's hand-over for an agent that starts in the folder."""
    session = await find_session(workspace, name)
    if session.project and session.project != await project_at(workspace, folder):
        raise AnnaError(f"That session belongs to {session.project_folder}. Start the agent there.")
    return await handoff_of(workspace, session)


async def _work_in(workspace: Workspace, session: Session) -> WorkInHand:
    review, state = await review_of(workspace, session), (await state_of(workspace, session.id)).state
    active = await active_directives(workspace, session.id)
    pins = await pinned_texts(workspace, active)
    replies = await states.latest_messages(workspace.database, session.id, Role.ASSISTANT, _REPLIES_SEARCHED)
    last = await states.latest_blocks(workspace.database, session.id, 1)
    return WorkInHand(
        review,
        state,
        worktree=checkout_of(session).root,
        branch=session.branch,
        task=state.request.text if state.request else "",
        last_reply="".join(each.content.text for each in replies[-1:] if each in last),
        pins=[(each.origin, each.text) for each in pins],
        notes=[note.text for note in reversed(active.notes) if note.text],
        decisions=await _decisions(workspace, session, {each.text for each in pins}),
        written_plan=await _written_plan(workspace, session, state, replies),
        red=[each for each in reversed(review.breakages) if not each.ending and items.is_worth_a_brief(each)],
        edits=await latest_edits(workspace, memory_of(session), _EDITS_SEARCHED, session_id=session.id),
    )


async def _decisions(workspace: Workspace, session: Session, pinned: set[str]) -> list[Item]:
    """The rules, and what the user or the agent put on record in this session."""
    found = await records.in_force(workspace.database, memory_of(session), session.id, workspace.clock())
    return [
        item_of(each)
        for each in found
        if each.text not in pinned
        and (
            each.type is DecisionType.RULE
            or (each.session_id == session.id and each.author is not Decider.ANNA)
        )
    ]


async def _written_plan(
    workspace: Workspace, session: Session, state: WorkingState, replies: list[StoredBlock]
) -> list[PlanStep]:
    """The plan that the user approved, or else the latest in a reply since the task was set."""
    since = state.request.at if state.request else 0
    texts = [each.content.text for each in replies if each.at >= since]
    calls = await states.latest_tool_uses(workspace.database, session.id, plans.TOOLS, _PLAN_CALLS)
    for use in uses_in(calls):
        if state.plan and use.call.id == state.plan.block_id and isinstance(use.arguments, dict):
            texts.append("# Plan\n" + as_text(use.arguments.get("plan")))
    return next(filter(None, map(steps_in, reversed(texts))), [])
