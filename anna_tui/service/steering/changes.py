"""Dropping, compressing and editing: first proposed with their price, then committed."""

from collections.abc import Callable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.context.calibration import Calibration
from anna_tui.context.models import encoding_of
from anna_tui.context.sizes import measure
from anna_tui.display import one_line
from anna_tui.errors import AnnaError
from anna_tui.jsonio import object_in
from anna_tui.machine import tokenizer
from anna_tui.model.blocks import Block
from anna_tui.model.directives import Author, Directive, Verb
from anna_tui.model.entries import BlockFlag, BlockState, Entry
from anna_tui.model.money import Price
from anna_tui.model.parts import KeyedPart, Kind
from anna_tui.model.sessions import Session
from anna_tui.model.turns import NO_EXTRAS, Usage
from anna_tui.model.views import ContextView
from anna_tui.redact import redact
from anna_tui.redact.placeholders import has_placeholder
from anna_tui.service.context.blocks import BlockBody, read_block
from anna_tui.service.context.view import view_context
from anna_tui.service.costs import rates_for
from anna_tui.service.directives import active_directives, issue, proxy_warnings, typed_block
from anna_tui.service.workspace import Workspace
from anna_tui.steering import placeholders, stubs
from anna_tui.steering.insertions import fits_a_hook, framed_note, note_key
from anna_tui.steering.prices import price_of
from anna_tui.steering.refusals import check_steerable, why_not
from anna_tui.store import turns
from anna_tui.wire.parts import note_part

_NEVER_KEPT = (Kind.THINKING, Kind.NOTE, Kind.TOOL_DEFINITION)


class Proposal(Struct, frozen=True):
    session: Session
    directives: list[Directive]
    price: Price
    """What it costs if it is applied now."""
    price_when_free: Price
    warnings: list[str]


async def propose_drop(workspace: Workspace, chosen: Sequence[Block], lesson: str | None = None) -> Proposal:
    """Proposes stubs. With a lesson, the blocks and their calls' other halves become that sentence."""
    view, entries = await _entries_for(workspace, chosen)
    placeholders.check_sendable(lesson or "", "lesson")
    lesson = lesson and one_line(redact(lesson), 2000)
    if lesson:
        ids = {entry.block.id for entry in entries}
        call_ids = {entry.block.call_id for entry in entries} - {None}
        entries = [
            e for e in view.entries if e.block.id in ids or (e.block.call_id in call_ids and not e.pin)
        ]
    teacher = next(
        (entry for entry in reversed(entries) if entry.block.kind is not Kind.TOOL_CALL), entries[-1]
    )
    directives = []
    for entry in entries:
        raw = (await _changeable(workspace, view, entry, Verb.DROP)).raw
        if entry.block.kind is Kind.TOOL_DEFINITION:
            directives.append(Directive(Verb.DROP, entry.block.id, entry.block.version))
        elif lesson:
            stub = stubs.lesson_stub(entry, raw, lesson if entry is teacher else None)
            directives.append(replacing(entry, Verb.DROP, stub))
        else:
            directives.append(replacing(entry, Verb.DROP, stubs.stub(entry, raw)))
    return await proposal_of(workspace, view, directives)


async def propose_compress(workspace: Workspace, chosen: Sequence[Block]) -> Proposal:
    """Proposes shorter texts, passing over the blocks that would get no shorter."""
    view, entries = await _entries_for(workspace, chosen)
    directives = []
    for entry in entries:
        body = await _changeable(workspace, view, entry, Verb.COMPRESS)
        if text := stubs.compressed(entry, body.text, body.raw):
            directives.append(replacing(entry, Verb.COMPRESS, text))
    if not directives:
        raise AnnaError(
            "There is little to gain: it is short, shortened already, or nearly all failures."
            " Drop or edit it."
        )
    return await proposal_of(workspace, view, directives)


async def text_to_edit(workspace: Workspace, block: Block) -> str:
    """A block's text as the model has it, unless that is a stub.

    Arguments come as JSON, and placeholders numbered.
    """
    view, [entry] = await _entries_for(workspace, [block])
    return _editable_text(entry, await _changeable(workspace, view, entry, Verb.EDIT))


async def propose_edit(workspace: Workspace, block: Block, text: str) -> Proposal:
    view, [entry] = await _entries_for(workspace, [block])
    body = await _changeable(workspace, view, entry, Verb.EDIT)
    before = _editable_text(entry, body)
    text = text if before.endswith("\n") else text.removesuffix("\n")  # editors add a last line break
    stored = stubs.editable_text(block.kind, body.raw, body.text)
    placeholders.check_no_new_secret(text, stored, entry.subject.exposure)
    text = placeholders.numbered_after(text, stored)
    if entry.pin and has_placeholder(text):
        raise AnnaError("A pinned block cannot keep a secret, since anna could not restate it. Take it out.")
    if not text.strip():
        raise AnnaError("A block cannot be empty. Drop it instead.")
    if text == before and entry.state is not BlockState.DROPPED:
        raise AnnaError("The text is unchanged.")
    if stubs.has_json_arguments(block.kind, body.raw) and not object_in(text):
        raise AnnaError("A tool call's arguments must be a JSON object.")
    count = tokenizer.counter(encoding_of(view.session.model or ""))
    return await proposal_of(workspace, view, [replacing(entry, Verb.EDIT, text, count)])


async def propose_keep(workspace: Workspace, chosen: Sequence[Block]) -> Proposal:
    """Proposes the agent's own text again, whatever was done to other blocks since."""
    view, entries = await _entries_for(workspace, chosen)
    changed = [
        e
        for e in entries
        if BlockFlag.OMITTED in e.flags
        or (e.state is not BlockState.KEPT and e.block.kind not in _NEVER_KEPT)
    ]
    if not changed:
        raise AnnaError("There is no drop, compression or edit there to take back.")
    if any(e.pin and e.state is BlockState.EDITED and e.block.features.redacted for e in changed):
        raise AnnaError(
            "That would bring a secret back into a pin, which anna could not restate. Unpin it first."
        )
    directives = [Directive(Verb.KEEP, entry.block.id, entry.block.version) for entry in changed]
    return await proposal_of(workspace, view, directives)


async def commit(
    workspace: Workspace,
    proposal: Proposal,
    *,
    waits: bool = False,
    author: Author = Author.USER,
    advice: str | None = None,
) -> None:
    async with workspace.database.transaction():
        pinned = {pin.block_id for pin in (await active_directives(workspace, proposal.session.id)).pins}
        if any(d.block_id in pinned and d.verb in (Verb.DROP, Verb.COMPRESS) for d in proposal.directives):
            raise AnnaError("One of the blocks has been pinned since. Nothing was changed.")
        batch = [replace(directive, waits=waits, author=author) for directive in proposal.directives]
        await issue(workspace, proposal.session.id, batch, advice)


async def add_note(workspace: Workspace, session: Session, text: str) -> list[str]:
    """Adds a note to the next request, which costs no cache, and returns any warnings."""
    if not text.strip():
        raise AnnaError("There is no text for the note.")
    placeholders.check_sendable(text, "note")
    check_steerable(await view_context(workspace, session.id))
    text = f"Note from the user: {redact(text).strip()}"
    await issue_note(workspace, session, text, Author.USER)
    if session.live and fits_a_hook(framed_note(text)):
        return []
    return await proxy_warnings(workspace, session, "long note" if session.live else "note")


async def issue_note(workspace: Workspace, session: Session, text: str, author: Author) -> None:
    """Adds a note whose text is redacted, and says who it is from."""
    async with workspace.database.transaction():
        block = await typed_block(workspace, session, KeyedPart(note_key(text), note_part(text)))
        note = Directive(Verb.NOTE, block.id, block.version, text=text, author=author)
        await issue(workspace, session.id, [note])


def replacing(entry: Entry, verb: Verb, text: str, count: Callable[[str], int] | None = None) -> Directive:
    """A directive that replaces a block's text. Without `count`, the new is taken to be as dense."""
    block = entry.block
    density = block.size.counted / block.size.characters if block.size.characters else 0.3
    size = measure(note_part(text), "", count or (lambda new: round(len(new.encode()) * density)))
    return Directive(verb, block.id, block.version, text=text, size=size)


async def proposal_of(workspace: Workspace, view: ContextView, directives: list[Directive]) -> Proposal:
    session, by_id = view.session, {entry.block.id: entry for entry in view.entries}
    calibration = await turns.calibration(workspace.database, session.model or "")
    changed = [(by_id[d.block_id], d) for d in directives if d.block_id in by_id]
    tools = [entry for entry, _ in changed if entry.block.kind is Kind.TOOL_DEFINITION]
    new_tokens = {e.block.id: tokens_after(e, d, calibration) for e, d in changed if e not in tools}
    new_tokens = {
        id: tokens
        for id, tokens in new_tokens.items()
        if by_id[id].state is not BlockState.QUEUED or tokens != by_id[id].tokens
    }
    last = view.turns[-1].usage if view.turns else None
    usage = Usage(view.used, extras=last.extras if last else NO_EXTRAS)
    rates = rates_for(workspace, session.model or "", usage, workspace.clock())
    warnings = []
    if any(d.verb is Verb.EDIT and entry.block.size.fixed for entry, d in changed):
        warnings.append("The edit replaces the block's images too.")
    if tools:
        tokens = sum(entry.original_tokens for entry in tools)
        warnings.append(
            f"Tools change in this project's new sessions only: {tokens:,} tokens in each of their requests."
        )
    if new_tokens:
        warnings += await proxy_warnings(workspace, session, "change")
    price = price_of(view, new_tokens, rates, cache_is_warm=workspace.clock() < view.cache_expires)
    when_free = price_of(view, new_tokens, rates, cache_is_warm=False)
    return Proposal(session, directives, price, when_free, warnings)


def tokens_after(entry: Entry, directive: Directive, calibration: Calibration) -> int:
    if not directive.size:
        return entry.original_tokens
    return calibration.estimate(replace(entry.block, size=directive.size))


async def _entries_for(workspace: Workspace, chosen: Sequence[Block]) -> tuple[ContextView, list[Entry]]:
    if len({block.session_id for block in chosen}) != 1:
        raise AnnaError("Choose blocks of one session." if chosen else "There is no block here.")
    view = await view_context(workspace, chosen[0].session_id)
    check_steerable(view)
    ids = {block.id for block in chosen}
    if gone := ids - view.zone_of.keys():
        raise AnnaError(f"Block {min(gone)} is no longer in the context.")
    return view, [entry for entry in view.entries if entry.block.id in ids]


async def _changeable(workspace: Workspace, view: ContextView, entry: Entry, verb: Verb) -> BlockBody:
    body = await read_block(workspace, entry.block)
    if reason := why_not(entry, verb, body.raw, body.text, view):
        raise AnnaError(f"Cannot {verb} block {entry.block.id}: {reason}.")
    return body


def _editable_text(entry: Entry, body: BlockBody) -> str:
    if entry.state in (BlockState.EDITED, BlockState.COMPRESSED) and entry.treatment.text:
        return entry.treatment.text
    return placeholders.numbered(stubs.editable_text(entry.block.kind, body.raw, body.text))
