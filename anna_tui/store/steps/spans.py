"""The calls that may have written, and the snapshots around each."""

import json
import math
from collections.abc import Iterable, Mapping

import msgspec
from msgspec.structs import astuple, replace

from anna_tui.model.blocks import BlockFeatures, StoredBlock
from anna_tui.model.steps import UNNAMED, Call, CallSpan
from anna_tui.store import blocks, leases
from anna_tui.store.database import IN_LIST, Database, as_list, marks
from anna_tui.store.steps import records
from anna_tui.store.steps.snapshots import packed, unpacked

_COLUMNS = (
    "before, after, project, worktree, at, ended, files, is_shared, session_id, call_id, is_background, part"
)
_CALL = "session_id = ? AND call_id = ?"
_PART = f"{_CALL} AND part = ?"
_OUTCOME = (
    "SELECT number FROM blocks WHERE session_id = ?1 AND call_id = {0} AND kind = 'tool_result'"
    " UNION ALL SELECT CAST(reply AS INTEGER) FROM turns WHERE session_id = ?1 AND message_id = {0}"
)
"""SQL for the block that tells what a call did: its result, or the reply of an agent without calls."""


async def save(database: Database, span: CallSpan, watcher: str | None) -> None:
    """Stores a span. It is unsettled for as long as it has a watcher."""
    files = None if span.files is None else json.dumps(span.files)
    await database.run(
        f"REPLACE INTO call_spans ({_COLUMNS}, watcher) VALUES ({marks(13)})",
        *(await packed(database, span.before), await packed(database, span.after)),
        *(span.project, span.worktree, span.began, span.ended, files, span.is_shared),
        *(*astuple(span.call), watcher),
    )


async def remove(database: Database, call: Call) -> None:
    await database.run(f"DELETE FROM call_spans WHERE {_PART}", *call.key)


async def abandon(database: Database, call: Call) -> None:
    """Leaves a call to be settled by the next snapshot, like one whose process has died."""
    await database.run(f"UPDATE call_spans SET watcher = '' WHERE {_PART}", *call.key)


async def rename(
    database: Database, old: Call, calls: Mapping[Call, tuple[str, ...] | None], watcher: str
) -> None:
    """Puts several calls, each with its files, in the place of one that is still running."""
    async with database.transaction():
        if not (span := await of_part(database, old)):
            return
        await remove(database, old)
        for call, files in calls.items():
            await save(database, replace(span, call=call, files=files, is_shared=len(calls) > 1), watcher)
        for step in await records.in_worktree(database, span.project, span.worktree, since=span.began):
            named = [new for each in step.calls for new in (calls if each == old else [each])]
            await records.set_calls(database, step.id, named)
        sql = f"UPDATE OR REPLACE gaps SET call_id = ? WHERE {_CALL}"
        await database.run(sql, next(iter(calls)).id, old.session_id, old.id)


async def set_name(database: Database, span: CallSpan, call_id: str) -> None:
    """Gives an unnamed call its id, in its steps and gaps too."""
    old = span.call
    async with database.transaction():
        for table in ("call_spans", "gaps"):
            sql = f"UPDATE OR REPLACE {table} SET call_id = ? WHERE {_CALL}"
            await database.run(sql, call_id, old.session_id, old.id)
        for step in await records.in_worktree(database, span.project, span.worktree, since=span.began):
            calls = tuple(replace(each, id=call_id) if each.id == old.id else each for each in step.calls)
            if calls != step.calls:
                await records.set_calls(database, step.id, calls)


async def unnamed(database: Database, session_id: str) -> list[CallSpan]:
    """A session's calls that have ended without their ids. Oldest first."""
    chosen = f"session_id = ? AND call_id GLOB '{UNNAMED}*' AND ended NOT NULL"
    return await _select(database, chosen, session_id)


async def calls_open_at(database: Database, session_id: str, at: float, slack: float) -> list[StoredBlock]:
    """The recorded calls without a span that were made by about a time, and have been answered since."""
    clauses = (
        "kind = 'tool_call' AND since <= ?2 + ?3 AND call_id IN (SELECT call_id FROM blocks JOIN versions"
        " ON block_id = id WHERE session_id = ?1 AND kind = 'tool_result' AND version = 1 AND since >= ?2"
        " EXCEPT SELECT call_id FROM call_spans WHERE session_id = ?1)"
    )
    return await blocks.with_texts(database, clauses, session_id, at, slack)


async def is_watching(database: Database, watcher: str) -> bool:
    return bool(await database.value("SELECT 1 FROM call_spans WHERE watcher = ?", watcher))


async def get(database: Database, session_id: str, call_id: str) -> CallSpan | None:
    """A whole call's span, from its first part to its last."""
    return next(iter(_joined(await _select(database, _CALL, session_id, call_id))), None)


async def of_part(database: Database, call: Call) -> CallSpan | None:
    return next(iter(await _select(database, _PART, *call.key)), None)


async def of_session(database: Database, session_id: str) -> list[CallSpan]:
    """A session's own, without its sub-agents'. Oldest first."""
    return _joined(await _select(database, "session_id = ?", session_id))


async def of_calls(database: Database, session_id: str, call_ids: Iterable[str]) -> list[CallSpan]:
    return _joined(
        await _select(database, f"session_id = ? AND call_id {IN_LIST}", session_id, as_list(call_ids))
    )


async def last_end(database: Database, session_id: str) -> float:
    """The time of the latest snapshot that followed one of a session's calls, or 0."""
    sql = "SELECT ifnull(max(ended), 0) FROM call_spans WHERE session_id = ? AND after NOT NULL"
    return float(await database.value(sql, session_id))


async def has_late_end(database: Database, session_id: str, since: float, number: int) -> bool:
    """Whether a snapshot after a time followed a call whose outcome is before that block number."""
    sql = (
        "SELECT 1 FROM call_spans AS span WHERE session_id = ?1 AND after NOT NULL AND ended > ?2"
        f" AND ({_OUTCOME.format('span.call_id')}) < ?3"
    )
    return bool(await database.value(sql, session_id, since, number))


async def is_on_record(database: Database, call: Call) -> bool:
    """Whether recording has got as far as the block that tells what the call did."""
    return await database.value(_OUTCOME.format("?2"), call.session_id, call.id) is not None


async def unsettled(database: Database, worktree: str) -> list[CallSpan]:
    """The calls that have run in a worktree at any time since its latest snapshot. Oldest first."""
    return await _select(database, "worktree = ? AND watcher NOT NULL", worktree)


async def live_watchers(database: Database, worktree: str, now: float) -> dict[tuple[str, ...], str]:
    """For each unsettled call whose process is alive, by its key, that process's lease."""
    rows = await database.rows(
        "SELECT session_id, call_id, part, watcher FROM call_spans JOIN leases ON name = watcher"
        f" WHERE worktree = ?1 AND watcher NOT NULL AND {leases.is_held('?2')}",
        *(worktree, now),
    )
    return {tuple(key): watcher for *key, watcher in rows}


async def result_of(database: Database, call: Call) -> BlockFeatures | None:
    """The features of a call's result, once recording has got that far."""
    traits = await database.value(
        "SELECT traits FROM blocks JOIN versions ON block_id = id"
        f" WHERE {_CALL} AND kind = 'tool_result' ORDER BY number DESC, version LIMIT 1",
        *(call.session_id, call.id),
    )
    return msgspec.json.decode(traits, type=BlockFeatures) if traits else None


def _joined(parts: list[CallSpan]) -> list[CallSpan]:
    whole: dict[str, CallSpan] = {}
    for span in parts:
        if first := whole.get(span.call.id):
            last = max(first, span, key=lambda each: each.ended or math.inf)
            span = replace(last, began=first.began, before=first.before, files=None)
        whole[span.call.id] = replace(span, call=replace(span.call, part=""))
    return list(whole.values())


async def _select(database: Database, chosen: str, *parameters: object) -> list[CallSpan]:
    rows = await database.rows(f"SELECT {_COLUMNS} FROM call_spans WHERE {chosen} ORDER BY at", *parameters)
    snapshots = await unpacked(database, (value for row in rows for value in row[:2]))
    return [
        CallSpan(
            Call(session_id, call_id, bool(is_background), part), project, worktree, began, ended,
            snapshots.get(before), snapshots.get(after), files and tuple(json.loads(files)), bool(is_shared),
        )
        for before, after, project, worktree, began, ended, files, is_shared, session_id, call_id,
        is_background, part in rows
    ]  # fmt: skip
