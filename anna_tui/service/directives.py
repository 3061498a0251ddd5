"""The log of directives: adding to it, reading what is in force, undo and redo."""

from collections.abc import Sequence

from anna_tui.errors import AnnaError
from anna_tui.model.actions import ActionOutcome
from anna_tui.model.blocks import Block
from anna_tui.model.directives import Directive, Verb
from anna_tui.model.parts import KeyedPart, Kind
from anna_tui.model.sessions import Session
from anna_tui.service.workspace import Workspace
from anna_tui.steering.directives import ActiveDirectives, active_in, describe
from anna_tui.store import blocks, delivery, directives, sessions
from anna_tui.store.history import actions

NOT_LIVE = "This session is not running through anna. The {} takes effect once it is resumed through anna."
NEEDS_PROXY = (
    "This session runs without anna's proxy, which a {0} needs."
    " The {0} takes effect once it is resumed without --no-proxy."
)


async def active_directives(workspace: Workspace, session_id: str) -> ActiveDirectives:
    return active_in(await directives.of_session(workspace.database, session_id))


async def issue(
    workspace: Workspace, session_id: str, batch: Sequence[Directive], advice: str | None = None
) -> None:
    """Adds a batch to a session's log, within the caller's transaction. `advice` is what caused it."""
    from anna_tui.service.derive.actions import record_directives  # a view needs none of it

    now = workspace.clock()
    await directives.add_batch(workspace.database, session_id, batch, now)
    await sessions.touch(workspace.database, session_id)
    await record_directives(workspace, session_id, batch, now, advice)


async def proxy_warnings(workspace: Workspace, session: Session, what: str) -> list[str]:
    """Why a "change", a "note" or a "hold", which only a proxy can carry out, will not reach the agent."""
    if not session.live:
        return [NOT_LIVE.format(what)]
    is_unproxied = await delivery.is_unproxied(workspace.database, session.id, workspace.clock())
    return [NEEDS_PROXY.format(what)] if is_unproxied else []


async def undo(workspace: Workspace, session: Session) -> str:
    """Undoes the last batch, and returns what that was, in words."""
    return await _undo_or_redo(workspace, session, Verb.UNDO)


async def redo(workspace: Workspace, session: Session) -> str:
    return await _undo_or_redo(workspace, session, Verb.REDO)


async def _undo_or_redo(workspace: Workspace, session: Session, verb: Verb) -> str:
    async with workspace.database.transaction():
        active = await active_directives(workspace, session.id)
        if not (batch := active.undoable if verb is Verb.UNDO else active.redoable):
            raise AnnaError(f"There is nothing to {verb}.")
        await issue(workspace, session.id, [Directive(verb)])
        outcome = ActionOutcome.CANCELLED if verb is Verb.UNDO else ActionOutcome.SUCCESS
        block_ids = (directive.block_id for directive in batch)
        await actions.set_directives_outcome(workspace.database, session.id, batch[0].at, block_ids, outcome)
    return describe(batch)


async def typed_block(workspace: Workspace, session: Session, keyed: KeyedPart) -> Block:
    """The block for something that the user wrote, made within the caller's transaction if it is new."""
    from anna_tui.service.recording.block_ids import unused_ids
    from anna_tui.service.recording.blocks import new_block, prepare

    database = workspace.database
    if known := await blocks.by_key(database, session.id, keyed.key):
        return known
    # Loading the tokenizer would make the user wait, and the provider's usage will size it anyway.
    prepared = prepare(keyed.part, session.model or "", None, lambda text: len(text.encode()) // 4 + 1)
    [block_id] = (await unused_ids(database, session.id, {keyed.key})).values()
    number = await blocks.next_number(database, session.id)
    block = new_block(block_id, session.id, number, keyed, prepared, workspace.clock())
    await blocks.add(database, [(block, prepared.content)])
    return block


async def omitted_tools(workspace: Workspace, project: str | None, agent: str) -> set[str]:
    """The tools that this agent's new sessions in the project start without."""
    latest: dict[str, Directive] = {}
    for session_id in await directives.sessions_that_drop_tools(workspace.database, project, agent):
        active = await active_directives(workspace, session_id)
        in_force = [directive for directive in active.in_force if directive.verb in (Verb.DROP, Verb.KEEP)]
        found = await blocks.by_ids(workspace.database, (directive.block_id or "" for directive in in_force))
        for directive in in_force:
            block = found[directive.block_id or ""]
            if block.kind is Kind.TOOL_DEFINITION and block.tool:
                latest[block.tool] = max(latest.get(block.tool, directive), directive, key=lambda d: d.id)
    return {tool for tool, directive in latest.items() if directive.verb is Verb.DROP}
