"""What a transcript adds to blocks that the wire or an earlier release stored first. Their texts stay."""

from collections.abc import Sequence

from msgspec.structs import replace

from anna_tui.context.features import MOST_FILES
from anna_tui.jsonio import encode, object_in
from anna_tui.model.blocks import Block
from anna_tui.model.parts import Part
from anna_tui.model.privacy import WITHHELD
from anna_tui.model.sessions import Session
from anna_tui.model.turns import ContextDelta
from anna_tui.service.recording.blocks import call_and_exposure
from anna_tui.service.recording.calls import EarlierCalls
from anna_tui.service.recording.session_buffer import SessionBuffer
from anna_tui.service.recording.titles import labelled
from anna_tui.store import blocks, cursors
from anna_tui.store.database import Database
from anna_tui.tools.classify import files_in
from anna_tui.tools.outcome import applied_in, with_applied
from anna_tui.wire.stored_json import content_of, raw_json


async def amend(
    database: Database,
    session: Session,
    steps: Sequence[ContextDelta],
    buffer: SessionBuffer,
    calls: EarlierCalls,
) -> Session:
    """Amends blocks within the caller's transaction. The session loses a title that was a mended label."""
    known = {k.key: k for step in steps for k in (*step.sent, *step.reply) if buffer.knows(k.key)}.values()
    has_new_edits = False
    for number, keyed in zip(buffer.numbers(known), known, strict=True):
        block, part = buffer.blocks[number], keyed.part
        if block.features.label == WITHHELD:
            continue
        if applied_in(part.raw):
            if amended := await _with_edits(database, block, part, session.folder or "", calls):
                buffer.blocks[number], has_new_edits = amended, True
        elif amended := await _relabelled(database, block, part):
            buffer.blocks[number] = amended
            if session.title == block.features.label:
                session = replace(session, title=None)
    if has_new_edits:
        await cursors.start_over(database, [session.id])
    return session


async def _relabelled(database: Database, block: Block, part: Part) -> Block | None:
    """A prompt with today's label, or None if it has that."""
    if block.digest != part.digest or labelled(part, block.features) == block.features:
        return None
    features = labelled(replace(part, text=content_of(part).text), block.features)  # once redacted
    if features == block.features:
        return None
    await blocks.amend(database, block := replace(block, features=features))
    return block


async def _with_edits(
    database: Database, block: Block, part: Part, folder: str, calls: EarlierCalls
) -> Block | None:
    """A result with the edits that only the transcript shows, or None if it has them."""
    _, exposure = call_and_exposure(part, folder, calls)
    applied = applied_in(raw_json(content_of(part, exposure)))
    for version in await blocks.versions(database, block.id):
        shape = object_in(await blocks.shape(database, version))
        if applied_in(shape):
            return None
        changed = tuple(dict.fromkeys((*(version.features.changed or ()), *files_in(applied, folder))))
        block = replace(version, features=replace(version.features, changed=changed[:MOST_FILES]))
        await blocks.amend(database, block, encode(with_applied(shape, applied)).decode())
    return block
