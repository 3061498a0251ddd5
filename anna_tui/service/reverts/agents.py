"""Keeps agents from believing in work that was taken back: a note, and the dead end to drop."""

from anna_tui.display import first_few, one_line
from anna_tui.memory.briefs.frame import defused
from anna_tui.model.directives import Author
from anna_tui.model.entries import BlockState
from anna_tui.model.parts import Kind
from anna_tui.model.reverts import DeadEnd, RevertPlan
from anna_tui.model.sessions import Session
from anna_tui.model.steps import Actor, Step
from anna_tui.redact import redact
from anna_tui.service.context.view import view_context
from anna_tui.service.steering.changes import issue_note
from anna_tui.service.workspace import Workspace
from anna_tui.steering.refusals import is_steerable
from anna_tui.store import sessions

_MOST_FILES, _LONGEST_PATH = 12, 160  # so that a hook can always carry the note
_WHAT_HAPPENED = {"added": "is back", "deleted": "was deleted", "modified": "was changed"}


async def main_session_of(workspace: Workspace, session_id: str) -> str:
    """The session itself, or the one whose sub-agent it is."""
    session = await sessions.get(workspace.database, session_id, workspace.clock())
    return (
        await main_session_of(workspace, session.parent_id) if session and session.parent_id else session_id
    )


async def tell(workspace: Workspace, plan: RevertPlan, own: Step | None) -> tuple[str, ...]:
    """Leaves a note for the steps' sessions and for all that are at work in the worktree. Returns which."""
    text, told = _note(plan, own), []
    for session in await _concerned(workspace, plan):
        if is_steerable(await view_context(workspace, session.id)):
            await issue_note(workspace, session, text, Author.ANNA)
            told.append(session.id)
    return tuple(told)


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


def _note(plan: RevertPlan, own: Step | None) -> str:
    files = [f"- {one_line(file.path, _LONGEST_PATH)} {_WHAT_HAPPENED[file.status]}" for file in plan.files]
    if len(files) > _MOST_FILES:
        files[_MOST_FILES:] = [f"- and {len(files) - _MOST_FILES:,} more"]
    lines = [
        "Note from anna, the tool that records this session. The user did not write it.",
        f"At the user's request, anna took back {_what(plan)}{f' (revert {own.id})' if own else ''}."
        " Other work was kept. As a result:",
        *files,
        "What you saw of these files earlier is out of date. Read them again before you rely on them.",
    ]
    return "\n".join(defused(redact(line)) for line in lines)


def _what(plan: RevertPlan) -> str:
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
