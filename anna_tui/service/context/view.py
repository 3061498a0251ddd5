"""A session's context, sorted into zones: as it stands, or as the model saw it at a turn."""

import asyncio
import math
from collections.abc import Iterable

from msgspec.structs import replace

from anna_tui.agents.markers import is_event
from anna_tui.context.calibration import Calibration
from anna_tui.context.entries import EntryTurns, make_entries
from anna_tui.context.pace import turns_left
from anna_tui.context.relations import calls_of, opening_reminders
from anna_tui.context.sizes import UNACCOUNTED, reconcile
from anna_tui.context.treatments import Steered, treat
from anna_tui.context.zones import classify
from anna_tui.display import plural
from anna_tui.errors import AnnaError
from anna_tui.model.blocks import Block
from anna_tui.model.directives import Position, Verb
from anna_tui.model.entries import BlockFlag, BlockState, Entry, Relations, Treatment
from anna_tui.model.parts import Kind
from anna_tui.model.rewrites import handed_notes, latest, sent_directives
from anna_tui.model.sessions import Session
from anna_tui.model.turns import Source, Turn
from anna_tui.model.views import ContextView
from anna_tui.service.context.changes import tree_history
from anna_tui.service.directives import active_directives, omitted_tools
from anna_tui.service.sessions import budget_of, get_session
from anna_tui.service.workspace import Workspace
from anna_tui.steering.directives import ActiveDirectives
from anna_tui.store import blocks, directives, rewrites, turns

MANY_BLOCKS = 1_000


class ViewCache:
    """What a caller keeps between views of a live session, so that each reads little more than is new."""

    def __init__(self) -> None:
        self.blocks, self.turns, self.entry_turns = blocks.BlockCache(), turns.TurnCache(), EntryTurns()


async def view_context(
    workspace: Workspace, session_id: str, turn: int | None = None, cache: ViewCache | None = None
) -> ContextView:
    database = workspace.database
    async with database.transaction(write=False):
        session = await get_session(workspace, session_id)
        history = await (cache.turns if cache else turns).of_session(database, session_id)
        if turn is not None and not 1 <= turn <= len(history):
            raise AnnaError(f"There is no turn {turn}: the session has {plural(len(history), 'turn')}.")
        last = history[:turn][-1] if history else None
        if cache and not turn:
            stored = await cache.blocks.of_session(database, session_id)
        else:
            stored = await blocks.of_session(database, session_id, last.at if last and turn else None)
        numbers = last.context if last and turn else session.head
        instructing = await _instructing(workspace, (stored[number] for number in numbers))
        active = await active_directives(workspace, session_id)
        controls = await directives.controls(database, session_id)
        steered = await _steered(workspace, session, active, stored.values(), last, is_past=turn is not None)
        unsent = await _unsent_notes(workspace, session_id, active, history)
        tree = await tree_history(database, session, last.at if last and turn else math.inf)
        cache_expires = await turns.cache_expiry(database, session_id)
        calibration = await turns.calibration(database, (last.model if last else session.model) or "")
    entry_turns = (cache.entry_turns if cache else EntryTurns()).after(history[:turn])

    def assemble() -> ContextView:
        now, pins = last.number if last else 0, {pin.block_id: pin.position for pin in active.pins}
        entered = entry_turns | dict.fromkeys(numbers.without(last.after) if last else numbers, now + 1)
        reported = _reported_tokens(last, stored, steered, calibration)
        shown = [stored[n] for n in numbers if reported.get(n) or stored[n].kind is not Kind.UNSEEN]
        if UNACCOUNTED.number in reported:
            shown.insert(0, replace(UNACCOUNTED, session_id=session_id))
            entered[UNACCOUNTED.number] = now
        treatments = [treat(block, reported.get(block.number), steered, calibration) for block in shown]
        since = [entered[block.number] for block in shown]
        entries = make_entries(
            shown, since, treatments, now=now, pins=pins, instructing=instructing, tree=tree
        )
        if not turn:
            suspended = {b.id for b in stored.values() if b.id in active.suspended and b.kind is Kind.NOTE}
            absent = (pins.keys() | unsent | suspended) - {block.id for block in shown}
            entries += _absent(absent, pins, suspended, stored, entered, now)

        by_id = {entry.block.id: entry for entry in entries if entry.pin}
        used, budget = sum(entry.tokens for entry in entries), budget_of(workspace, session).tokens
        recent_turns, pinned = workspace.config.recent_turns, [by_id[id] for id in pins if id in by_id]
        layout = classify(entries, pinned, now=now, recent_turns=recent_turns, used=used, budget=budget)
        return ContextView(
            session=session,
            turns=history,
            turn=turn,
            entries=entries,
            zones=layout.zones,
            zone_of={entry.block.id: zone for zone, members in layout.zones.items() for entry in members},
            crowding=frozenset(entry.block.id for entry in layout.crowding),
            used=used,
            estimated=any(entry.estimated and entry.tokens for entry in entries),
            budget=budget,
            turns_left=None if turn else turns_left(history, budget - used),
            recent_turns=recent_turns,
            cache_expires=cache_expires or 0,
            controls=controls,
            autopilot=controls.has_autopilot(workspace.config.autopilot),
        )

    # A large context would hold up the interface's keys, or the proxy's streams.
    return await asyncio.to_thread(assemble) if len(stored) > MANY_BLOCKS else assemble()


async def _instructing(workspace: Workspace, context: Iterable[Block]) -> set[str]:
    """The ids of the reminders with which the agent instructs the model at the start."""
    texts = await blocks.openings(workspace.database, (block.id for block in opening_reminders(context)))
    return {block_id for block_id, text in texts.items() if not is_event(text)}


async def _steered(
    workspace: Workspace,
    session: Session,
    active: ActiveDirectives,
    stored: Iterable[Block],
    last: Turn | None,
    *,
    is_past: bool,
) -> Steered:
    history = await rewrites.of_session(workspace.database, session.id)
    at_last_turn = latest(history, last.at) if last and last.source is Source.WIRE else {}
    if is_past:
        return Steered(at_last_turn, at_last_turn)
    omitted = await omitted_tools(workspace, session.project, session.agent)
    pinned = {p.block_id for p in active.pins}
    flags = {b.id: BlockFlag.OMITTED for b in stored if b.tool in omitted and b.kind is Kind.TOOL_DEFINITION}
    # A pin stops a drop or a compression that has not been sent yet.
    changes = {
        id: change
        for id, change in active.changes.items()
        if id not in pinned or not change or change.verb is Verb.EDIT
    }
    return Steered(
        at_last_turn, latest(history), changes, flags | dict.fromkeys(active.suspended, BlockFlag.SUSPENDED)
    )


async def _unsent_notes(
    workspace: Workspace, session_id: str, active: ActiveDirectives, history: list[Turn]
) -> set[str]:
    if not active.notes:
        return set()
    insertions = await rewrites.insertions(workspace.database, session_id)
    made = sent_directives(insertions)
    handed = handed_notes(insertions)
    notes = await blocks.by_ids(
        workspace.database, (note.block_id or "" for note in active.notes if note.id not in handed)
    )
    unanswered = {block.id for block in notes.values() if not any(block.number in t.context for t in history)}
    return unanswered | {note.block_id for note in active.notes if note.block_id and note.id not in made}


def _reported_tokens(
    turn: Turn | None, stored: dict[int, Block], steered: Steered, calibration: Calibration
) -> dict[int, int]:
    if not turn or not turn.usage:
        return {}
    sent = [stored[number] for number in turn.context]
    tokens = reconcile(sent, steered.at_last_turn, calibration, turn.usage.prompt_tokens)
    rest = turn.usage.prompt_tokens - sum(tokens)
    return dict(zip(turn.context, tokens, strict=True)) | ({UNACCOUNTED.number: rest} if rest > 0 else {})


def _absent(
    ids: set[str],
    pins: dict[str, Position],
    suspended: set[str],
    stored: dict[int, Block],
    entered: dict[int, int],
    now: int,
) -> list[Entry]:
    """Pins and notes that are not in the request. Only the text that anna adds for them takes tokens."""
    everything = list(stored.values()) if ids else []
    queued = ids - pins.keys() - suspended
    return [
        Entry(
            block=block,
            turn=entered.get(block.number, now + 1),
            call_turn=entered.get(call.number, now + 1),
            tokens=0,
            treatment=Treatment(0, 0, True, BlockState.QUEUED if block.id in queued else BlockState.KEPT),
            subject=call.features,
            tool=call.tool,
            relations=Relations(),
            flags=frozenset(
                {BlockFlag.ABSENT, BlockFlag.SUSPENDED} if block.id in suspended else {BlockFlag.ABSENT}
            ),
            boost=1,
            staleness=0,
            pin=pins.get(block.id),
        )
        for block, call in zip(everything, calls_of(everything), strict=True)
        if block.id in ids
    ]
