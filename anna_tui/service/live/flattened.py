"""Keeps what the user has changed out of a request for a summary that has the history as one text."""

from anna_tui.model.entries import BlockFlag
from anna_tui.model.parts import Kind, Role
from anna_tui.model.privacy import is_withheld
from anna_tui.model.rewrites import Effect, Rewrite
from anna_tui.service.context.blocks import read_block
from anna_tui.service.context.view import view_context
from anna_tui.service.workspace import Workspace
from anna_tui.steering.flattened import SourceBlock, is_flattened, with_changes
from anna_tui.steering.rewrites import RequestIndex
from anna_tui.wire.request import Request


async def flattened_rewrites(
    workspace: Workspace, session_id: str, request: Request, last_turn: RequestIndex | None
) -> list[Rewrite]:
    """The rewrites for this request alone. They are never stored, and so may hold its secrets.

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
