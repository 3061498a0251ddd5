"""Loads a session's steering state from the store, and writes a request by that state."""

from anna_tui.model.blocks import Block
from anna_tui.model.directives import Directive, Verb
from anna_tui.model.entries import BlockFlag
from anna_tui.model.parts import Kind, Role
from anna_tui.model.privacy import is_withheld
from anna_tui.model.rewrites import Effect, Rewrite, bridge_key, latest, sent_directives
from anna_tui.redact.placeholders import has_placeholder
from anna_tui.service.context.blocks import read_block
from anna_tui.service.context.view import view_context
from anna_tui.service.directives import active_directives
from anna_tui.service.live.exchange import Rewritten
from anna_tui.service.steering.pins import pinned_texts
from anna_tui.service.workspace import Workspace
from anna_tui.steering.flattened import SourceBlock, is_flattened, with_changes
from anna_tui.steering.insertions import replay
from anna_tui.steering.plan import SteeringState
from anna_tui.steering.rewrites import PendingChange, RequestIndex, applicable, first_changed, text_for
from anna_tui.steering.stubs import editable_text
from anna_tui.steering.thinking_blocks import asks_to_bind
from anna_tui.store import blocks, rewrites
from anna_tui.wire.request import Request
from anna_tui.wire.rewrite import BINDING_BETA, Revision, Written, revised


async def load_state(workspace: Workspace, session_id: str) -> SteeringState:
    database = workspace.database
    async with database.transaction(write=False):
        active = await active_directives(workspace, session_id)
        changed, pinned = await blocks.by_ids(database, active.changes), {p.block_id for p in active.pins}
        changes = [
            await _pending_change(workspace, block, active.changes[block.id], block.id in pinned)
            for block in changed.values()
            if block.kind is not Kind.TOOL_DEFINITION  # those are for sessions that have yet to start
        ]
        pins = await pinned_texts(workspace, active)
        insertions = await rewrites.insertions(database, session_id)
        history = await rewrites.of_session(database, session_id)
    sent = sent_directives(insertions)
    notes = [note for note in active.notes if note.id in sent or not has_placeholder(note.text or "")]
    unsendable = [pin.directive_id for pin in active.pins if all(pin != each.pin for each in pins)]
    unsendable += [note.id for note in active.notes if note not in notes]
    return SteeringState(pins, changes, notes, active.withdrawn_notes, insertions, history, unsendable)


async def _pending_change(
    workspace: Workspace, block: Block, directive: Directive | None, is_pinned: bool
) -> PendingChange:
    stored = ""
    if directive and directive.verb is not Verb.DROP and has_placeholder(directive.text or ""):
        version = (await blocks.versions(workspace.database, block.id))[(directive.version or 1) - 1]
        body = await read_block(workspace, version)
        stored = editable_text(block.kind, body.raw, body.text)
    return PendingChange(block.key, block.digest, directive, is_pinned, stored)


def rewritten(
    indexed: RequestIndex,
    state: SteeringState,
    *,
    is_turn: bool,
    changed: int | None = None,
    written: Written | None = None,
) -> Rewritten | None:
    """The request as the state has it, or None if the agent's own bytes will do.

    `changed` is where this request first departs from the last.
    """
    active = latest(state.rewrites)
    applied = applicable(indexed, active)
    additions = tuple((index, insertion.text) for index, insertion in replay(state.insertions, indexed))
    # A side request that has nothing of the session's history is left as it is.
    shares_history = is_turn or bool(additions) or any(key in indexed.keys for key in active)
    binds = shares_history and asks_to_bind(indexed.request, active)
    texts = {
        index: text_for(indexed.request.parts[index], rewrite)
        for index, rewrite in applied.items()
        if rewrite.effect is not Effect.VOID
    }
    if not (texts or additions or binds):
        return None
    pending = first_changed(indexed, (rewrite for rewrite in applied.values() if not rewrite.accepted))
    departures = [index for index in (changed, pending) if index is not None and index < indexed.unsent_from]
    bridges = bridge_key(indexed.request.model) in active
    revision = Revision(texts, additions, binds, min(departures, default=None), bridges)
    body = revised(indexed.request, revision, written)
    return Rewritten(body, BINDING_BETA if binds else None, additions, tuple(applied.values()))


async def flattened_rewrites(
    workspace: Workspace, session_id: str, request: Request, last_turn: RequestIndex | None
) -> list[Rewrite]:
    """Keeps what the user has changed out of a request for a summary that has the history as one text.

    These rewrites are never stored, and so may hold the request's secrets.
    `last_turn` supplies the text of the blocks that the store has none for.
    """
    parts = request.parts
    if not parts or parts[-1].kind is not Kind.MESSAGE or not is_flattened(parts[-1].text):
        return []
    sources = []
    for entry in (await view_context(workspace, session_id)).entries:
        block = entry.block
        is_history = block.role is not Role.SYSTEM and block.kind not in (Kind.THINKING, Kind.NOTE)
        if not is_history or BlockFlag.ABSENT in entry.flags:
            continue
        if is_withheld(block) and last_turn and block.key in last_turn.keys:
            part = last_turn.request.parts[last_turn.keys[block.key]]
            sources.append(SourceBlock(block, part.text, part.raw, entry.treatment.text))
        else:
            body = await read_block(workspace, block)
            sources.append(SourceBlock(block, body.text, body.raw, entry.treatment.text))
    text = with_changes(parts[-1].text, sources)
    key = next(reversed(RequestIndex.of(request).keys))
    return [] if text == parts[-1].text else [Rewrite(key, Effect.REPLACE, text, accepted=False)]
