"""Keeps memory up with the blocks. The work is done in short stretches, and outside any lock."""

import asyncio
import math
from bisect import bisect_right
from collections.abc import Callable

from anna_tui.machine.projects import worktree_as_spelled
from anna_tui.memory.blame.failures import MOST_OPEN
from anna_tui.memory.blame.timeline import CheckoutTimeline
from anna_tui.memory.blame.update import LOOKBACK, trace
from anna_tui.memory.extract.cursor import BlockText, Extracted, ExtractorState
from anna_tui.memory.extract.extractor import Extractor
from anna_tui.model.memory import Checkout, Origin
from anna_tui.model.parts import Kind, Role
from anna_tui.model.sessions import Session
from anna_tui.service.memory.authorship import correct_authorship
from anna_tui.service.workspace import Workspace
from anna_tui.store import blocks, projects, sessions, turns
from anna_tui.store.blocks import StoredBlock
from anna_tui.store.database import Database
from anna_tui.store.memory import breakages, cursors, edits, runs, tasks
from anna_tui.store.memory.cursors import MemoryProgress, StaleCheckout
from anna_tui.store.turns import StoredReply

RULES = 2
"""Raise it when a rule changes, and every project's memory is rebuilt the next time that it is used."""
_KINDS = (Kind.SYSTEM, Kind.MESSAGE, Kind.THINKING, Kind.TOOL_CALL, Kind.TOOL_RESULT)
_BLOCKS_AT_ONCE = 1_000
_EVENTS_AT_ONCE = 1_000


def memory_of(session: Session) -> str:
    """The project whose memory the session shares. Without one, it has a memory of its own."""
    return session.project or cursors.NO_PROJECT + session.id


def checkout_of(session: Session) -> Checkout:
    root = session.root or (worktree_as_spelled(session.folder) if session.folder else "")
    return Checkout(memory_of(session), root)


async def catch_up(workspace: Workspace, project: str) -> None:
    for session_id in await cursors.unread_sessions(workspace.database, project, RULES):
        await read_session(workspace, session_id)
    await trace_project(workspace, project)


async def remember(workspace: Workspace, session_id: str) -> None:
    """After a turn of one session has been recorded."""
    if project := await read_session(workspace, session_id):
        await trace_project(workspace, project)


async def trace_all(workspace: Workspace) -> None:
    for project in await cursors.stale_projects(workspace.database):
        await trace_project(workspace, project)


async def rebuild(workspace: Workspace, project: str) -> None:
    database = workspace.database
    async with database.transaction():
        await cursors.forget(database, await cursors.sessions_of(database, project))
    await catch_up(workspace, project)


async def read_session(workspace: Workspace, session_id: str) -> str | None:
    """Notes what is new in it, and returns its project."""
    database = workspace.database
    while session := await sessions.get(database, session_id, workspace.clock()):
        before = await cursors.progress(database, session_id)
        if before and (before.rules, before.revision) == (RULES, session.revision):
            return memory_of(session)
        bookmark = await _usable_bookmark(database, session, before)
        mark = bookmark or ExtractorState(
            checkout_of(session), session.folder or "", former_project=session.former_project
        )
        noticer = Extractor(mark, sorted(await projects.roots_of(database, mark.checkout)))
        reached = await _read_on(database, session, noticer)
        async with database.transaction():
            if await cursors.progress(database, session_id) != before:
                continue  # another process was quicker
            if before and not bookmark:
                await cursors.forget(database, [session_id])
            await _store(database, noticer.bookmark.checkout, noticer.findings)
            await cursors.save(database, session_id, reached)
        if reached.revision is not None:
            return memory_of(session)
    return None


async def _usable_bookmark(
    database: Database, session: Session, progress: MemoryProgress | None
) -> ExtractorState | None:
    if not progress or progress.rules != RULES:
        return None
    bookmark, number = progress.bookmark, await turns.number_of(database, session.id, progress.message_id)
    is_in_place = (number or 0) == progress.turn and bookmark.checkout.project == memory_of(session)
    return bookmark if is_in_place else None


async def _read_on(database: Database, session: Session, noticer: Extractor) -> MemoryProgress:
    mark = noticer.bookmark
    async with database.transaction(write=False):
        found = await blocks.texts_from(database, session.id, mark.next_number, _KINDS, _BLOCKS_AT_ONCE)
        replies = await turns.replies(
            database, session.id, mark.next_number, found[-1].number if found else 0
        )
    not_typed = await correct_authorship(database, session, mark.next_number, found)
    turn_of = _turn_finder(replies, session.model or "")

    def read() -> None:
        for block in found:
            turn, model = turn_of(block)
            origin = Origin(
                block.at, session.id, block.number, block.id, block.call_id, turn, session.agent, model
            )
            if block.id not in not_typed:
                noticer.read(BlockText(origin, block.kind, block.role, block.tool, block.content))
            mark.next_number = block.number + 1

    await asyncio.to_thread(read)
    revision = session.revision if len(found) < _BLOCKS_AT_ONCE else None
    turn, message_id = (replies[-1].turn, replies[-1].message_id) if replies else (0, None)
    return MemoryProgress.of(mark, RULES, revision, turn, message_id)


def _turn_finder(replies: list[StoredReply], first_model: str) -> Callable[[StoredBlock], tuple[int, str]]:
    """Gives a block's turn and model, in such a way that turns which are yet to come will not change it."""
    first_holders = {number: reply for reply in reversed(replies) for number in reply.blocks}
    held = sorted(first_holders)

    def turn_of(block: StoredBlock) -> tuple[int, str]:
        if not (place := bisect_right(held, block.number)):
            return 1, first_model
        # A prompt is counted under the reply before it. The model's own words may be ahead of their turn.
        reply = first_holders[held[place - 1]]
        is_ahead = block.role is Role.ASSISTANT and block.number not in first_holders
        return reply.turn + is_ahead, reply.model

    return turn_of


async def _store(database: Database, checkout: Checkout, findings: Extracted) -> None:
    if findings.withdrawn:  # Aider said that they failed to apply
        await edits.remove(database, findings.withdrawn)
        checkout_id = await cursors.add_checkout(database, checkout)
        await cursors.mark_stale(database, checkout_id, min(findings.withdrawn.values()))
    await tasks.save(database, checkout.project, findings.tasks.values())
    await tasks.save_claims(database, checkout.project, findings.claims)
    if times := [edit.origin.at for edit in findings.edits] + [r.origin.at for r in findings.runs.values()]:
        checkout_id = await cursors.add_checkout(database, checkout)
        await edits.add(database, checkout.project, checkout_id, findings.edits, findings.index)
        await runs.save(database, checkout_id, findings.runs.values())
        await cursors.mark_stale(database, checkout_id, min(times))


async def trace_project(workspace: Workspace, project: str) -> None:
    while stale := await cursors.stale_checkout(workspace.database, project):
        await _trace_stretch(workspace.database, project, stale)


async def _trace_stretch(database: Database, project: str, checkout: StaleCheckout) -> None:
    since = checkout.since
    async with database.transaction(write=False):
        until = await runs.end_of_stretch(database, checkout.id, since, _EVENTS_AT_ONCE)
        history = await load_history(database, checkout.id, since, math.inf if until is None else until)
        standing = await breakages.open_at(database, checkout.id, since, MOST_OPEN)
    reverts, changed = await asyncio.to_thread(trace, history, standing, since)
    async with database.transaction():
        if await cursors.advance(
            database, checkout, None if until is None else math.nextafter(until, math.inf)
        ):
            await edits.replace_reverts(database, checkout.id, since, reverts)
            await breakages.remove_since(database, checkout.id, since)
            await breakages.save(database, project, checkout.id, changed)


async def load_history(database: Database, checkout_id: int, since: float, until: float) -> CheckoutTimeline:
    found = await edits.around(database, checkout_id, since, until, LOOKBACK)
    reverts = await edits.reverts_of(database, (edit.id for edit in found))
    suite_runs = await runs.around(database, checkout_id, since, until, LOOKBACK)
    return CheckoutTimeline(found, suite_runs, (revert for revert in reverts if revert.at < since))
