"""The deriver of edits, test runs, tasks, claims and pitfalls. It reads a session in batches of blocks."""

import asyncio
from bisect import bisect_right
from collections.abc import Callable

import msgspec
from msgspec.structs import replace

from anna_tui.agents.registry import profile_of
from anna_tui.memory.extract.aider import AiderExtractor
from anna_tui.memory.extract.cursor import BlockText, Extracted, ExtractorState
from anna_tui.memory.extract.extractor import Extractor
from anna_tui.model.blocks import StoredBlock
from anna_tui.model.memory import Checkout, Origin
from anna_tui.model.parts import Kind, Role
from anna_tui.model.ranges import BlockRanges
from anna_tui.model.sessions import Session
from anna_tui.service.derive.authorship import correct_authorship
from anna_tui.service.derive.call_ids import ids_found
from anna_tui.service.derive.deriver import Save
from anna_tui.service.derive.steps import roots_of, step_record, withdraw_accounted_for
from anna_tui.service.projects.checkouts import checkout_of, memory_of
from anna_tui.service.workspace import Workspace
from anna_tui.store import blocks, copies, cursors, turns
from anna_tui.store.cursors import Cursor
from anna_tui.store.database import Database, as_json
from anna_tui.store.memory import checkouts, edits, pitfalls, runs, tasks
from anna_tui.store.steps import spans
from anna_tui.store.turns import StoredReply
from anna_tui.wire.aider import message_id

_KINDS = (Kind.SYSTEM, Kind.MESSAGE, Kind.THINKING, Kind.TOOL_CALL, Kind.TOOL_RESULT)
BLOCKS_PER_BATCH = 1_000


async def step(workspace: Workspace, session: Session, cursor: Cursor) -> Save:
    database = workspace.database
    resumed = await _resumable_state(database, session, cursor)
    state = resumed or ExtractorState(
        checkout_of(session), session.folder or "", former_project=session.former_project
    )
    has_calls = profile_of(session.agent).has_tool_calls
    extractor_type = Extractor if has_calls else AiderExtractor
    async with database.transaction(write=False):
        found = await blocks.texts_from(database, session.id, state.next_number, _KINDS, BLOCKS_PER_BATCH)
        replies = await turns.replies(
            database, session.id, state.next_number, found[-1].number if found else 0
        )
        results = [block.call_id or "" for block in found if block.kind is Kind.TOOL_RESULT]
        call_ids = results if has_calls else _reply_ids(state, found)
        record = await step_record(database, session.id, state, call_ids)
        is_overtaken = bool(resumed) and await spans.has_late_end(
            database, session.id, state.watched_until, state.next_number
        )
        named = await ids_found(database, session.id)
    if named:  # looked for among the same blocks, so that no result is read without its step
        for span, call_id in named:
            await spans.set_name(database, span, call_id)
        return await step(workspace, session, cursor)
    if is_overtaken:  # a call was inferred, and its snapshot came after all
        return await step(workspace, session, Cursor(cursor.version))
    extractor = extractor_type(state, await roots_of(database, state.checkout), record)
    not_typed = await correct_authorship(database, session, state.next_number, found)
    turn_of = _turn_finder(replies, session.model or "")

    def extract() -> None:
        extractor.read_steps()
        for block in found:
            turn, model = turn_of(block)
            origin = Origin(
                block.at, session.id, block.number, block.id, block.call_id, turn, session.agent, model
            )
            if block.id not in not_typed:
                extractor.read(BlockText(origin, block.kind, block.role, block.tool, block.content))
            state.next_number = block.number + 1

    await asyncio.to_thread(extract)
    revision = session.revision if len(found) < BLOCKS_PER_BATCH else None
    reached = Cursor(cursor.version, revision, state.next_number, as_json(state))
    last_turn = (replies[-1].turn, replies[-1].message_id) if replies else (0, None)

    async def save() -> None:
        if not resumed:
            await checkouts.forget(database, [session.id])
        copied = await copies.blocks_of(database, session.id)
        await _store(database, state.checkout, _own(extractor.findings, copied))
        await cursors.save_memory(database, session.id, reached, last_turn)

    return save


def extractor_state(cursor: Cursor) -> ExtractorState:
    return msgspec.json.decode(cursor.state, type=ExtractorState)


async def _resumable_state(database: Database, session: Session, cursor: Cursor) -> ExtractorState | None:
    """The state to go on from. None if the session is unread, renumbered or now in another project."""
    if not cursor.state:
        return None
    state, (turn, last_id) = extractor_state(cursor), await cursors.last_turn_read(database, session.id)
    is_renumbered = (await turns.number_of(database, session.id, last_id) or 0) != turn
    return None if is_renumbered or state.checkout.project != memory_of(session) else state


def _reply_ids(state: ExtractorState, found: list[StoredBlock]) -> list[str]:
    """The replies that may have steps, for an agent without calls."""
    ids = [message_id(block.content.text) for block in found if block.role is Role.ASSISTANT]
    return [*ids, state.proposal.reply_id] if state.proposal else ids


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
        return reply.turn + 1 if is_ahead else reply.turn, reply.model

    return turn_of


def _own(findings: Extracted, copied: BlockRanges) -> Extracted:
    """The findings, without those from blocks that another session made."""
    return replace(
        findings,
        tasks={id: task for id, task in findings.tasks.items() if task.origin.number not in copied},
        edits=[edit for edit in findings.edits if edit.origin.number not in copied],
        runs={id: run for id, run in findings.runs.items() if run.origin.number not in copied},
        claims=[claim for claim in findings.claims if claim.origin.number not in copied],
        commands=findings.commands.without(copied),
    )


async def _store(database: Database, checkout: Checkout, findings: Extracted) -> None:
    await tasks.save(database, checkout.project, findings.tasks.values())
    await tasks.save_claims(database, checkout.project, findings.claims)
    await pitfalls.save(database, findings.commands.stumbles.values(), findings.commands.successes)
    times = [edit.origin.at for edit in findings.edits] + [run.origin.at for run in findings.runs.values()]
    if findings.withdrawn:  # Aider said that they failed to apply
        await edits.remove(database, findings.withdrawn)
        times += findings.withdrawn.values()
    if times:
        checkout_id = await checkouts.add_checkout(database, checkout)
        await edits.add(database, checkout.project, checkout_id, findings.edits, findings.index)
        await runs.save(database, checkout_id, findings.runs.values())
        times += await withdraw_accounted_for(database, checkout.project, checkout_id, times)
        await checkouts.mark_stale(database, checkout_id, min(times))
