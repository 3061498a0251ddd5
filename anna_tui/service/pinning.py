"""Pinning, unpinning and reordering."""

import re
from collections.abc import Sequence

from msgspec import Struct

from anna_tui import display
from anna_tui.errors import AnnaError
from anna_tui.model.blocks import Block
from anna_tui.model.parts import Kind, Occurrence
from anna_tui.model.pins import Directive, Pin, Position, Verb
from anna_tui.model.sessions import Session
from anna_tui.service.intake import new_block, prepare, unused_ids
from anna_tui.service.sessions import get_session
from anna_tui.service.workspace import Workspace
from anna_tui.steering.pins import move, pins_of
from anna_tui.steering.restating import PinnedText
from anna_tui.store import blocks, directives, sessions, turns
from anna_tui.wire.parts import note_part

MOST_OF_WINDOW = 0.1
_TYPED = "typed:"
_NOT_LIVE = "This session is not running through anna. The pin takes effect once it is resumed through anna."
_REFUSALS = {
    Kind.THINKING: "Thinking cannot be pinned: it is signed for its place in the conversation.",
    Kind.UNSEEN: "This block cannot be pinned: it stands for text that anna has not seen.",
}


class Pinned(Struct, frozen=True):
    blocks: list[Block]
    warnings: list[str]


async def pin(workspace: Workspace, chosen: Sequence[Block], position: Position) -> Pinned:
    """All of them, or none if one is refused."""
    async with workspace.database.transaction():
        return await _pin(workspace, chosen, position)


async def pin_text(workspace: Workspace, session: Session, text: str, position: Position) -> Pinned:
    """Pins a rule that is not in the conversation. It goes out with the next request."""
    if not text.strip():
        raise AnnaError("There is no text to pin.")
    database, part = workspace.database, note_part(text)
    occurrence = Occurrence(_TYPED + part.digest, part)
    # Loading the tokenizer would make the user wait. The provider's usage will size the note anyway.
    prepared = prepare(part, session.model or "", None, lambda typed: len(typed.encode()) // 4 + 1)
    async with database.transaction():
        stored = await blocks.of_session(database, session.id)
        block = next((block for block in stored.values() if block.key == occurrence.key), None)
        if not block:
            [block_id] = (await unused_ids(database, session.id, {occurrence.key})).values()
            block = new_block(block_id, session.id, len(stored), occurrence, prepared, workspace.clock())
            await blocks.add(database, [(block, prepared.content)])
        return await _pin(workspace, [block], position)


async def unpin(workspace: Workspace, chosen: Sequence[Block]) -> None:
    """What a request has already restated stays there until the next compaction, to keep the cache."""
    async with workspace.database.transaction():
        for block in chosen:
            await _pin_on(workspace, block)
            await _issue(workspace, block.session_id, [Directive(Verb.UNPIN, block.id, block.version)])


async def move_pin(workspace: Workspace, block: Block, step: int) -> bool:
    """One place later (1) or earlier (-1). False if it is already at that end of its zone."""
    async with workspace.database.transaction():
        directive = move(await pins_in(workspace, block.session_id), await _pin_on(workspace, block), step)
        if directive:
            await _issue(workspace, block.session_id, [directive])
    return directive is not None


async def pins_in(workspace: Workspace, session_id: str) -> list[Pin]:
    return pins_of(await directives.of_session(workspace.database, session_id))


async def pinned_texts(workspace: Workspace, session_id: str) -> list[PinnedText]:
    """Each as it read when it was pinned, whatever the agent has done to the block since."""
    database, found = workspace.database, []
    for each in await pins_in(workspace, session_id):
        block = (await blocks.versions(database, each.block_id))[each.version - 1]
        call = await blocks.call_for(database, block) if block.kind is Kind.TOOL_RESULT else None
        text = (await blocks.content(database, block)).text
        found.append(PinnedText(each, text, block.digest, _origin(block, call), block.key.startswith(_TYPED)))
    return found


async def _pin(workspace: Workspace, chosen: Sequence[Block], position: Position) -> Pinned:
    warnings = []
    for session_id in dict.fromkeys(block.session_id for block in chosen):
        session = await get_session(workspace, session_id)
        its_blocks = [block for block in chosen if block.session_id == session_id]
        for block in its_blocks:
            warnings += _vet(block)
        already = await pins_in(workspace, session_id)
        await _check_room(workspace, session, its_blocks, already)
        unchanged = {each.block_id for each in already if each.position is position}
        wanted = [Directive(Verb.PIN, b.id, b.version, position) for b in its_blocks if b.id not in unchanged]
        await _issue(workspace, session_id, wanted)
        if not session.live:
            warnings.append(_NOT_LIVE)
    return Pinned(list(chosen), list(dict.fromkeys(warnings)))


def _vet(block: Block) -> list[str]:
    if block.kind in _REFUSALS:
        raise AnnaError(_REFUSALS[block.kind])
    if not block.size.characters:
        raise AnnaError("Only text can be pinned, and this block has none that anna can read.")
    warnings = []
    if block.traits.redacted:
        warnings.append(
            "The pinned text holds a [REDACTED] placeholder, which is what the model will be sent."
        )
    if block.size.fixed:
        warnings.append("Only the block's text is pinned, not its images.")
    return warnings


async def _check_room(
    workspace: Workspace, session: Session, chosen: list[Block], already: list[Pin]
) -> None:
    pinned = await blocks.by_ids(workspace.database, (each.block_id for each in already))
    calibration = await turns.calibration(workspace.database, session.model or "")
    everything = pinned | {block.id: block for block in chosen}
    total = sum(calibration.estimate(block) - block.size.fixed for block in everything.values())
    if total > (room := MOST_OF_WINDOW * session.window):
        raise AnnaError(
            f"Pins may take {MOST_OF_WINDOW:.0%} of the window ({display.tokens(room)} tokens), and these"
            f" would take {display.tokens(total)}. Unpin something, or pin a shorter text."
        )


async def _pin_on(workspace: Workspace, block: Block) -> Pin:
    for each in await pins_in(workspace, block.session_id):
        if each.block_id == block.id:
            return each
    raise AnnaError(f"Block {block.id} is not pinned. `anna pins` lists those that are.")


async def _issue(workspace: Workspace, session_id: str, issued: list[Directive]) -> None:
    await directives.add(workspace.database, session_id, issued, workspace.clock())
    await sessions.touch(workspace.database, session_id)


def _origin(block: Block, call: Block | None) -> str:
    if block.kind in (Kind.MESSAGE, Kind.NOTE):
        return block.role
    subject = " ".join(filter(None, (call.tool, call.traits.path))) if call else block.tool
    name = block.kind.replace("_", " ") + (f" of {subject}" if subject else "")
    return re.sub(r'["<>\n]', "", name)
