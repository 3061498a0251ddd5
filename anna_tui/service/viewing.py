"""A session's context, sorted into zones: as it stands, or as the model saw it at a turn."""

from anna_tui.context.calibration import Calibration
from anna_tui.context.entries import entry_turns, make_entries
from anna_tui.context.relations import calls_of
from anna_tui.context.sizes import reconcile
from anna_tui.context.zones import classify
from anna_tui.display import plural
from anna_tui.errors import AnnaError
from anna_tui.model.blocks import Block
from anna_tui.model.entries import Entry, Flag, Relations
from anna_tui.model.parts import Kind
from anna_tui.model.pins import Pin
from anna_tui.model.turns import Turn
from anna_tui.model.views import ContextView
from anna_tui.service.sessions import budget_of, get_session
from anna_tui.service.workspace import Workspace
from anna_tui.steering.pins import pins_of
from anna_tui.store import blocks, directives, turns


async def view_context(workspace: Workspace, session_id: str, turn: int | None = None) -> ContextView:
    database = workspace.database
    async with database.transaction(write=False):
        session = await get_session(workspace, session_id)
        history = await turns.of_session(database, session_id)
        if turn is not None and not 1 <= turn <= len(history):
            raise AnnaError(f"There is no turn {turn}: the session has {plural(len(history), 'turn')}.")
        so_far = history[:turn]
        stored = await blocks.of_session(database, session_id, so_far[-1].at if turn else None)
        pins = pins_of(await directives.of_session(database, session_id))
        calibration = await turns.calibration(database, (so_far[-1].model if so_far else session.model) or "")

    now, entered = len(so_far), entry_turns(so_far)
    numbers = so_far[-1].context if turn else session.head
    newcomers = dict.fromkeys(numbers.without(so_far[-1].after) if so_far else numbers, now + 1)
    entered |= newcomers
    reported = _reported_tokens(so_far[-1], stored, calibration) if so_far else {}
    shown = [stored[n] for n in numbers if stored[n].kind is not Kind.UNSEEN or reported.get(n)]
    entries = make_entries(
        shown,
        [entered[block.number] for block in shown],
        [reported[b.number] if b.number in reported else calibration.estimate(b) for b in shown],
        reported=reported,
        now=now,
        pins={pin.block_id: pin.position for pin in pins},
    )
    if not turn:
        entries += _absent_pins(pins, entries, stored, entered, now)
    by_id = {entry.block.id: entry for entry in entries if entry.pin}
    used, budget = sum(entry.tokens for entry in entries), budget_of(workspace, session)
    recent_turns = workspace.config.recent_turns
    pinned = [by_id[pin.block_id] for pin in pins if pin.block_id in by_id]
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
        recent_turns=recent_turns,
    )


def _reported_tokens(turn: Turn, stored: dict[int, Block], calibration: Calibration) -> dict[int, int]:
    if not turn.usage:
        return {}
    sizes = reconcile([stored[number] for number in turn.context], calibration, turn.usage.prompt_tokens)
    return dict(zip(turn.context, sizes, strict=True))


def _absent_pins(
    pins: list[Pin], present: list[Entry], stored: dict[int, Block], entered: dict[int, int], now: int
) -> list[Entry]:
    """They take no tokens themselves: the note that restates them does."""
    absent = {pin.block_id: pin for pin in pins}
    for entry in present:
        absent.pop(entry.block.id, None)
    if not absent:
        return []
    everything, flags = list(stored.values()), frozenset({Flag.ABSENT})
    return [
        Entry(
            block,
            entered.get(block.number, now),
            0,
            True,
            call.traits,
            call.tool,
            Relations(),
            flags,
            1,
            0,
            pin.position,
        )
        for block, call in zip(everything, calls_of(everything), strict=True)
        if (pin := absent.get(block.id))
    ]
