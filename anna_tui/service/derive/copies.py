"""Gives each call that several sessions hold to the one that made it. Costs and the derivers rely on it."""

from collections.abc import Sequence

from anna_tui.context.copies import is_same_call, maker_of
from anna_tui.model.copies import HeldCall, Holder
from anna_tui.model.ranges import BlockRanges
from anna_tui.service.derive.drafts import withdraw_copied
from anna_tui.service.workspace import Workspace
from anna_tui.store import copies, cursors
from anna_tui.store.database import Database


async def settle_copies(
    workspace: Workspace, among: Sequence[str] | None = None, project: str | None = None
) -> list[str]:
    """Settles the sessions that have changed: some, a project's or all. Returns those to derive again."""
    database, changed = workspace.database, []
    waiting = await cursors.stale_sessions(database, cursors.COPIES, 1, 0, among=among, project=project)
    while waiting:
        session_id = waiting.pop(0)
        async with database.transaction():  # reads too, or two sessions could each overlook the other
            if not await cursors.stale_sessions(database, cursors.COPIES, 1, 0, among=[session_id]):
                continue
            first_turn, first_block = await copies.unsettled_from(database, session_id)
            moved, losers = await _settle_turns(database, session_id, first_turn)
            await copies.mark_settled(database, session_id)
            moved |= {
                call.other_id for call in await copies.shared_tool_calls(database, session_id, first_block)
            }
            for each in sorted({session_id, *moved} if moved or not first_turn else ()):
                changed += await _settle_blocks(workspace, each)
            for loser in losers:  # those who copied from it need the real origin
                await copies.unsettle(database, heirs := await copies.heirs_of(database, loser))
                waiting += heirs
    return list(dict.fromkeys(changed))


async def _settle_turns(database: Database, session_id: str, first: int) -> tuple[set[str], set[str]]:
    """Returns the sessions whose copies may have changed, and the others that lost a turn."""
    twins, holders = await _twins(database, session_id, first)
    origins = await copies.asked_aside(database, session_id)
    moved, losers = set[str](), set[str]()
    for own, others in twins.items():
        maker = maker_of([own, *others], holders)
        if maker is not own:
            origins[own.message_id] = maker.session_id
        for other in others:
            if maker not in (own, other) and not is_same_call(maker, other, holders):
                continue  # a copy can resemble two calls that were both made
            origin_id = None if other.session_id == maker.session_id else maker.session_id
            if origin_id != other.origin_id:
                await copies.set_origin(database, other.session_id, other.message_id, origin_id)
                moved.add(other.session_id)
                if not other.origin_id:
                    losers.add(other.session_id)
    before = await copies.origins(database, session_id, first)
    for message_id in before.keys() | origins.keys():
        await copies.set_origin(database, session_id, message_id, origins.get(message_id))
        moved.add(session_id)
    return moved, losers


async def _twins(
    database: Database, session_id: str, first: int
) -> tuple[dict[HeldCall, list[HeldCall]], dict[str, Holder]]:
    """For each of the session's turns that others hold too, their records of it. Then all those sessions."""
    holders: dict[str, Holder] = {}
    twins: dict[HeldCall, list[HeldCall]] = {}
    for own, other in await copies.lookalikes(database, session_id, first):
        for id in {session_id, other.session_id} - holders.keys():
            holders[id] = await copies.holder(database, id)
        if is_same_call(own, other, holders):
            twins.setdefault(own, []).append(other)
    return twins, holders


async def _settle_blocks(workspace: Workspace, session_id: str) -> list[str]:
    """Notes which blocks are copies. Returns the sessions whose derived records no longer fit that."""
    database = workspace.database
    if not await cursors.get(database, cursors.COPIES, session_id):
        return []  # its turn will come
    copied, origins = await _copied_blocks(database, session_id)
    if copied == await copies.blocks_of(database, session_id):
        return []
    await copies.set_blocks(database, session_id, copied)
    await withdraw_copied(workspace, session_id, copied)
    # If it was read before, it may have taken records that are its origins'.
    was_read = await cursors.get(database, cursors.MEMORY, session_id)
    outdated = [*origins, session_id] if was_read else [session_id]
    await cursors.start_over(database, outdated)
    return outdated


async def _copied_blocks(database: Database, session_id: str) -> tuple[BlockRanges, list[str]]:
    """The blocks that came from other sessions, and those sessions."""
    shared = await copies.shared_tool_calls(database, session_id)
    origins = set((await copies.origins(database, session_id)).values())
    if not shared and not origins:
        return BlockRanges(), []
    is_own = await copies.replies_of(database, session_id)
    copied = {number for number, own in is_own.items() if not own}
    inherited = set[int]()
    for start, stop in _widest(await copies.copied_spans(database, session_id)):
        inherited.update(range(start, stop))
    # A fork on the wire has no turns for its history: its first request brings the tool calls along.
    elsewhere: dict[str, dict[int, bool]] = {}
    brought, first_reply = [], min(is_own, default=None)
    for each in (each for each in shared if each.number not in is_own):
        if each.other_id not in elsewhere:
            elsewhere[each.other_id] = await copies.replies_of(database, each.other_id)
        if elsewhere[each.other_id].get(each.other_number, each.is_other_older):
            brought.append(each.number)
            origins.add(each.other_id)
    inherited.update(range(max((n for n in brought if first_reply is None or n < first_reply), default=0)))
    copied |= {*brought} | inherited - is_own.keys() - await copies.tool_calls(database, session_id)
    return BlockRanges().plus(sorted(copied)), sorted(origins)


def _widest(spans: set[tuple[int, int]]) -> list[tuple[int, int]]:
    """The longest of the spans with each start. Contexts grow at their ends, so few are left."""
    return list(dict(sorted(spans)).items())
