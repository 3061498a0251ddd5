"""Pinning, unpinning and reordering."""

import re
from collections.abc import Sequence

from msgspec import Struct

from anna_tui import display
from anna_tui.errors import AnnaError
from anna_tui.model.blocks import Block, Zone
from anna_tui.model.directives import Directive, Pin, Position, Verb
from anna_tui.model.parts import KeyedPart, Kind, Role
from anna_tui.model.privacy import NO_TEXT, is_withheld
from anna_tui.model.sessions import Session
from anna_tui.redact.placeholders import has_placeholder
from anna_tui.service.directives import NOT_LIVE, active_directives, issue, typed_block
from anna_tui.service.sessions import get_session
from anna_tui.service.workspace import Workspace
from anna_tui.steering.directives import ActiveDirectives, move
from anna_tui.steering.insertions import PinnedText
from anna_tui.steering.placeholders import before_placeholder, check_sendable
from anna_tui.store import blocks, turns
from anna_tui.wire.parts import digest, note_part

MOST_OF_WINDOW = 0.1
_TYPED = "typed:"
_REFUSALS = {
    Kind.THINKING: "Thinking cannot be pinned: it is signed for its place in the conversation.",
    Kind.UNSEEN: "This block cannot be pinned: it stands for text that anna has not seen.",
}


class Pinned(Struct, frozen=True):
    blocks: list[Block]
    warnings: list[str]


async def pin(workspace: Workspace, chosen: Sequence[Block], position: Position) -> Pinned:
    """Pins all of the blocks, or none if one is refused."""
    async with workspace.database.transaction():
        return await _pin(workspace, chosen, position)


async def pin_text(workspace: Workspace, session: Session, text: str, position: Position) -> Pinned:
    """Pins a rule that is not in the conversation. It goes out with the next request."""
    if not text.strip():
        raise AnnaError("There is no text to pin.")
    check_sendable(text, "pin")
    part = note_part(text)
    async with workspace.database.transaction():
        block = await typed_block(workspace, session, KeyedPart(_TYPED + part.digest, part))
        return await _pin(workspace, [block], position)


async def pin_rule(workspace: Workspace, session: Session, rule_id: str, text: str) -> None:
    """Pins one of the project's rules, within the caller's transaction."""
    part = note_part(text)
    block = await typed_block(workspace, session, KeyedPart(rule_key(rule_id), part))
    await _pin(workspace, [block], Position.PRIMACY_BOTTOM)


def rule_key(rule_id: str) -> str:
    """The key of the block that holds a rule in each session. A fork's copy keeps it."""
    return f"{_TYPED}rule:{rule_id}"


async def unpin(workspace: Workspace, chosen: Sequence[Block]) -> None:
    """Unpins the blocks. What was restated stays until the next compaction, to keep the cache."""
    async with workspace.database.transaction():
        for session_id in dict.fromkeys(block.session_id for block in chosen):
            pins = [await _pin_on(workspace, block) for block in chosen if block.session_id == session_id]
            await issue(workspace, session_id, [Directive(Verb.UNPIN, each.block_id) for each in pins])


async def move_pin(workspace: Workspace, block: Block, step: int) -> bool:
    """Moves a pin one place later (1) or earlier (-1). False if it is already at that end of its zone."""
    async with workspace.database.transaction():
        directive = move(await pins_in(workspace, block.session_id), await _pin_on(workspace, block), step)
        if directive:
            await issue(workspace, block.session_id, [directive])
    return directive is not None


async def pins_in(workspace: Workspace, session_id: str) -> list[Pin]:
    return (await active_directives(workspace, session_id)).pins


async def pinned_texts(workspace: Workspace, active: ActiveDirectives) -> list[PinnedText]:
    """Each pin's text as it was pinned or last edited, whatever the agent has done to the block since.

    One from which a secret is missing is left out.
    """
    database, found = workspace.database, []
    for each in active.pins:
        block = (await blocks.versions(database, each.block_id))[each.version - 1]
        call = await blocks.call_for(database, block) if block.kind is Kind.TOOL_RESULT else None
        if restated := await _text_to_restate(workspace, block, active):
            origin = "parent agent" if await _is_delegation(workspace, block) else _origin(block, call)
            found.append(PinnedText(each, *restated, origin, block.key.startswith(_TYPED)))
    return found


async def _pin(workspace: Workspace, chosen: Sequence[Block], position: Position) -> Pinned:
    warnings = []
    for session_id in dict.fromkeys(block.session_id for block in chosen):
        session = await get_session(workspace, session_id)
        its_blocks = [block for block in chosen if block.session_id == session_id]
        active = await active_directives(workspace, session_id)
        for block in its_blocks:
            warnings += await _check_pinnable(workspace, block, active)
        already = active.pins
        await _check_room(workspace, session, its_blocks, already)
        unchanged = {each.block_id for each in already if each.position is position}
        wanted = [Directive(Verb.PIN, b.id, b.version, position) for b in its_blocks if b.id not in unchanged]
        await issue(workspace, session_id, wanted)
        repeated = sum(block.size.counted for block in its_blocks) if position.zone is Zone.RECENCY else 0
        if repeated > (interval := workspace.config.repeat_pins_after_tokens) / 10:
            more, every = display.tokens(repeated), display.tokens(interval)
            warnings.append(f"A recency pin is repeated: {more} more tokens for every {every} that pass.")
        if not session.live:
            warnings.append(NOT_LIVE.format("pin"))
    return Pinned(list(chosen), list(dict.fromkeys(warnings)))


async def _check_pinnable(workspace: Workspace, block: Block, active: ActiveDirectives) -> list[str]:
    if block.kind in _REFUSALS:
        raise AnnaError(_REFUSALS[block.kind])
    if is_withheld(block):
        raise AnnaError(f"Block {block.id} cannot be pinned: {NO_TEXT}. Type it with `anna pin --text`.")
    if not block.size.characters:
        raise AnnaError("Only text can be pinned, and this block has none that anna can read.")
    if await _text_to_restate(workspace, block, active) is None:
        raise AnnaError(
            f"Block {block.id} cannot be pinned: it holds a secret, which anna does not store and so"
            " could not restate after a compaction. Edit the secret out first, or type the rest with"
            " `anna pin --text`."
        )
    return ["Only the block's text is pinned, not its images."] if block.size.fixed else []


async def _text_to_restate(
    workspace: Workspace, block: Block, active: ActiveDirectives
) -> tuple[str, str] | None:
    """A pin's text and its digest. None if a secret is missing from it."""
    if (change := active.changes.get(block.id)) and change.verb is Verb.EDIT and change.text:
        return None if has_placeholder(change.text) else (change.text, digest(change.text.strip()))
    text = (await blocks.content(workspace.database, block)).text
    # A file may well speak of placeholders. Then the digest, which is of the real text, is still its own.
    is_whole = not has_placeholder(text) or (
        block.kind is not Kind.NOTE and digest(text.strip()) == block.digest
    )
    return (text, block.digest) if is_whole else None


async def _check_room(
    workspace: Workspace, session: Session, chosen: list[Block], already: list[Pin]
) -> None:
    if {(block.id, block.version) for block in chosen} <= {(pin.block_id, pin.version) for pin in already}:
        return  # a move takes no more room, although the window may have shrunk since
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


async def _is_delegation(workspace: Workspace, block: Block) -> bool:
    """Whether a block is the user's message in a sub-agent's session, which its parent wrote."""
    if block.kind is not Kind.MESSAGE or block.role is not Role.USER:
        return False
    return bool((await get_session(workspace, block.session_id)).parent_id)


def _origin(block: Block, call: Block | None) -> str:
    if block.kind in (Kind.MESSAGE, Kind.NOTE):
        return block.role
    subject = " ".join(filter(None, (call.tool, call.features.path))) if call else block.tool
    name = block.kind.replace("_", " ") + (f" of {subject}" if subject else "")
    return re.sub(r'["<>\n]', "", before_placeholder(name))
