"""The deriver of actions: a session's tool calls, directives and briefs, as rows of the history."""

import json
from collections.abc import Sequence

from msgspec.structs import replace

from anna_tui.history.actions import tool_calls, with_red_runs
from anna_tui.history.health import snapshot_of
from anna_tui.machine import probes
from anna_tui.model.actions import Action, ActionOutcome, ActionType
from anna_tui.model.blocks import Block
from anna_tui.model.directives import Author, Directive, Verb
from anna_tui.model.machine import Readings
from anna_tui.model.parts import Kind
from anna_tui.model.sessions import Session
from anna_tui.service.derive.deriver import Save
from anna_tui.service.recording.privacy import keeps_text
from anna_tui.service.workspace import Workspace
from anna_tui.store import blocks, copies, directives, sessions
from anna_tui.store.cursors import Cursor
from anna_tui.store.history import actions, machine, metadata, usage
from anna_tui.tools.names import label_of, name_of

_LIVE_SECONDS = 600.0  # a request that is older was not answered just now
_REFUSED = "The provider refused a request with this change."


async def step(workspace: Workspace, session: Session, cursor: Cursor) -> Save:
    database, session_id, agent, first = workspace.database, session.id, session.agent, cursor.next_block
    found = await actions.block_headers_from(database, session_id, first)
    replies = await actions.live_replies(database, session_id, workspace.clock() - _LIVE_SECONDS)
    readings = await _readings(workspace) if replies else None
    live = {number for reply in replies for number in reply}
    made, was_answered = tool_calls(found, session_id, agent, probes.user_name())
    made = with_red_runs(made, found, await actions.red_runs_from(database, session_id, first))
    if readings:
        made = [replace(a, resources=snapshot_of(readings)) if a.number in live else a for a in made]
    # The last block is read again, to tell whether a prompt that follows it answers a reply.
    pending = (action.number for action in made if action.outcome is ActionOutcome.PENDING)
    next_block = next(pending, found[-1].number if found else first)

    async def save() -> None:
        if copied := await copies.blocks_of(database, session_id):
            await actions.remove_calls(database, session_id, copied)
        await _save(workspace, [action for action in made if action.number not in copied])
        await _add_directives(workspace, session_id, agent)
        await _add_briefs(workspace, session_id)
        await metadata.save(
            database,
            session_id,
            user=probes.user_name(),
            was_answered=was_answered,
            boot_id=readings.boot_id if readings else None,
            next_block=next_block,
            revision=session.revision,
        )

    return save


async def record_directives(
    workspace: Workspace, session_id: str, batch: Sequence[Directive], at: float, advice: str | None
) -> None:
    """Logs directives that were issued just now, within the caller's transaction."""
    if session := await sessions.get(workspace.database, session_id, at):
        await _add_directives(workspace, session_id, session.agent, at, advice)
    if any(_is_the_users(directive) for directive in batch):
        await usage.credit_latest(workspace.database, at)


async def record_briefs(workspace: Workspace, session_id: str) -> None:
    """Logs a brief that was stored just now, within the caller's transaction."""
    added = await _add_briefs(workspace, session_id, is_fresh=True)
    await metadata.count_briefs(workspace.database, session_id, added)


async def call_behind(workspace: Workspace, block: Block) -> Block | None:
    """The tool call that the block is, or answers."""
    if block.kind is Kind.TOOL_RESULT:
        return await blocks.call_for(workspace.database, block)
    return block if block.kind is Kind.TOOL_CALL else None


async def _add_directives(
    workspace: Workspace, session_id: str, agent: str, now: float | None = None, advice: str | None = None
) -> None:
    database = workspace.database
    if not (issued := await directives.of_session(database, session_id)):
        return
    done = await actions.count_in(database, session_id, ActionType.DIRECTIVE)
    targets = await blocks.by_ids(database, (directive.block_id or "" for directive in issued[done:]))
    resources = snapshot_of(await _readings(workspace)) if now else None
    made = []
    for number, directive in enumerate(issued[done:], done):
        block = targets.get(directive.block_id or "")
        call = block and await call_behind(workspace, block)
        about = call.features if call else block.features if block else None
        is_refusal, is_fresh = directive.verb is Verb.SUSPEND, directive.at == now
        made.append(
            Action(
                directive.at, session_id, ActionType.DIRECTIVE, number, agent,
                probes.user_name() if _is_the_users(directive) else "anna",
                directive.verb, label_of(about) if about else "",
                ActionOutcome.FAILURE if is_refusal else ActionOutcome.SUCCESS,
                error=_REFUSED if is_refusal else None,
                items=(about.path,) if about and about.path else (),
                block_id=directive.block_id,
                subject=name_of(call.tool, call.features) if call and call is not block else None,
                advice=advice if is_fresh else None,
                resources=resources if is_fresh else None,
            )
        )  # fmt: skip
    await _save(workspace, made)


async def _add_briefs(workspace: Workspace, session_id: str, is_fresh: bool = False) -> int:
    done = await actions.count_in(workspace.database, session_id, ActionType.BRIEF)
    given = await actions.briefs_from(workspace.database, session_id, done)
    made = [
        Action(
            at, session_id, ActionType.BRIEF, number, agent, "anna", "brief", f"{topic}, by {channel}",
            ActionOutcome.SUCCESS, items=tuple(json.loads(files)),
        )
        for number, (at, agent, topic, channel, files) in enumerate(given, done)
    ]  # fmt: skip
    if is_fresh and made:
        made[-1] = replace(made[-1], resources=snapshot_of(await _readings(workspace)))
    await _save(workspace, made)
    return len(made)


def _is_the_users(directive: Directive) -> bool:
    return directive.author is Author.USER and directive.verb is not Verb.SUSPEND


async def _save(workspace: Workspace, made: list[Action]) -> None:
    if not keeps_text(workspace):
        made = [replace(action, command="", error=None, items=()) for action in made]
    await actions.save(workspace.database, made)


async def _readings(workspace: Workspace) -> Readings:
    return await machine.fresh(workspace.database, workspace.clock()) or probes.measure(
        workspace.database.path.parent, ("memory", "disk", "processor", "boot")
    )
