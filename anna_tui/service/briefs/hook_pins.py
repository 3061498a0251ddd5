"""Pins and notes for a session without a proxy. A hook puts them into the agent's own history."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.model.blocks import Zone
from anna_tui.model.briefs import BriefTrigger
from anna_tui.model.decisions import Decision
from anna_tui.model.directives import Pin, Position
from anna_tui.model.parts import Role
from anna_tui.model.rewrites import Insertion, InsertionStatus, sent_directives
from anna_tui.model.sessions import Session
from anna_tui.redact.placeholders import has_placeholder
from anna_tui.service.decisions.rules import pinned_rules, rules_of
from anna_tui.service.directives import active_directives
from anna_tui.service.projects.checkouts import memory_of
from anna_tui.service.projects.identity import place_of
from anna_tui.service.steering.pins import pinned_texts
from anna_tui.service.steering.suspensions import suspend_unsendable
from anna_tui.service.workspace import Workspace
from anna_tui.steering.insertions import PinnedText, fits_a_hook, framed, framed_note
from anna_tui.store import blocks, delivery, rewrites, sessions
from anna_tui.wire.parts import digest

_PIECE_BYTES = 8_500
_NO_PREFIX_HASH = ""  # the agent repeats what a hook gave it, so no proxy must


class HookText(Struct, frozen=True):
    text: str = ""
    keys: tuple[str, ...] = ()
    has_more: bool = False
    """More pins are due than one hook can carry."""
    notes: tuple[Insertion, ...] = ()
    rule_ids: frozenset[str] = frozenset()
    """The rules that go as pins although the store has no pin for them yet."""


async def pins_due(workspace: Workspace, trigger: BriefTrigger, *, compacted: bool) -> HookText:
    """The pins that a hook should deliver now, and after them the user's notes as far as they have room."""
    due = await _pins_due(workspace, trigger, compacted)
    for note in await _unsent_notes(workspace, trigger.session_id):
        if fits_a_hook(text := f"{due.text}\n{note.text}".lstrip()):
            due = replace(due, text=text, notes=(*due.notes, note))
    return due


async def _unsent_notes(workspace: Workspace, session_id: str) -> list[Insertion]:
    if not (notes := (await active_directives(workspace, session_id)).notes):
        return []
    earlier = await rewrites.insertions(workspace.database, session_id)
    sent = sent_directives(earlier)
    if unsendable := {note.id for note in notes if note.id not in sent and has_placeholder(note.text or "")}:
        await suspend_unsendable(workspace, session_id, unsendable)
    return [
        Insertion(_NO_PREFIX_HASH, framed_note(note.text or ""), (note.id,), InsertionStatus.RETIRED)
        for note in notes
        if note.id not in sent | unsendable
    ]


async def _pins_due(workspace: Workspace, trigger: BriefTrigger, compacted: bool) -> HookText:
    """The pins that are due. Right after a compaction, the store still shows the context that has gone."""
    database = workspace.database
    session = await sessions.get(database, trigger.session_id, workspace.clock())
    rule_ids: frozenset[str] = frozenset()
    if session:
        unpinned = await _rules_yet_to_pin(workspace, session) if compacted else []
        pins = [*await _out_of_view(workspace, session, compacted), *map(_as_pin, unpinned)]
        rule_ids = frozenset(rule.id for rule in unpinned)
    else:
        place = await place_of(database, trigger.folder) if trigger.folder else None
        rules = await rules_of(workspace, place.project.id) if place else []
        rules = [rule for rule in rules if not has_placeholder(rule.text)]  # from an earlier release
        pins, rule_ids = [_as_pin(rule) for rule in rules], frozenset(rule.id for rule in rules)
    if not pins:
        return HookText()
    delivered = await delivery.handed_pins(database, trigger.session_id)
    now, interval = session.context_tokens if session else 0, workspace.config.repeat_pins_after_tokens
    due = {
        key: piece
        for pinned in pins
        for key, piece in _pieces(pinned)
        if key not in delivered
        or (piece.pin.position.zone is Zone.RECENCY and now - (delivered[key] or now) >= interval)
    }
    chosen: dict[str, PinnedText] = {}
    for key, piece in due.items():
        if chosen and not fits_a_hook(framed([*chosen.values(), piece])):
            break
        chosen[key] = piece
    text = framed(list(chosen.values())) if chosen else ""
    return HookText(text, tuple(chosen), len(chosen) < len(due), rule_ids=rule_ids)


async def note_delivered(workspace: Workspace, session_id: str, given: HookText) -> None:
    await delivery.add_handed_pins(workspace.database, session_id, given.keys, workspace.clock())
    if given.notes:
        await rewrites.add_insertions(workspace.database, session_id, given.notes, workspace.clock())


async def note_compacted(workspace: Workspace, session_id: str) -> None:
    await delivery.clear_handed_pins(workspace.database, session_id)


async def _out_of_view(workspace: Workspace, session: Session, compacted: bool) -> list[PinnedText]:
    active = await active_directives(workspace, session.id)
    pins = await pinned_texts(workspace, active)
    if left_out := {pin.directive_id for pin in active.pins} - {each.pin.directive_id for each in pins}:
        await suspend_unsendable(workspace, session.id, left_out)
    if compacted or not pins:
        return pins
    found = await blocks.by_ids(workspace.database, (each.pin.block_id for each in pins))
    in_view = {(block.id, block.digest) for block in found.values() if block.number in session.head}
    return [
        each
        for each in pins
        if each.pin.position.zone is Zone.RECENCY or (each.pin.block_id, each.digest) not in in_view
    ]


async def _rules_yet_to_pin(workspace: Workspace, session: Session) -> list[Decision]:
    """The round that has stored a session may not have got as far as its rules."""
    rules = await rules_of(workspace, memory_of(session), session.id)
    had = await pinned_rules(workspace, session.id, rules)
    return [rule for rule in rules if rule.id not in had and not has_placeholder(rule.text)]


def _as_pin(rule: Decision) -> PinnedText:
    """A rule as a pin, for a new session that has no transcript yet to pin it in."""
    return PinnedText(Pin("", 1, Position.PRIMACY_BOTTOM, 0), rule.text, "", Role.USER, typed=True)


def _pieces(pinned: PinnedText) -> Iterator[tuple[str, PinnedText]]:
    """Cuts a pin into pieces that each fit a hook, between lines where it can."""
    rest, name, number = pinned.text, digest(pinned.pin.position.zone, pinned.text), 0
    while rest:
        text = rest.encode()[:_PIECE_BYTES].decode(errors="ignore")
        if text != rest and "\n" in text[len(text) // 2 :]:
            text = text[: text.rindex("\n") + 1]
        origin = f"{pinned.origin}, continued" if number else pinned.origin
        yield f"{name}#{number}", replace(pinned, text=text, origin=origin)
        rest, number = rest[len(text) :], number + 1
