"""The calls that may have written, and the snapshots around each."""

import json

import msgspec

from anna_tui.model.blocks import BlockFeatures
from anna_tui.model.steps import Call, CallSpan
from anna_tui.store import leases
from anna_tui.store.database import Database, marks
from anna_tui.store.steps.snapshots import packed, unpacked

_COLUMNS = "before, after, session_id, call_id, is_background, project, worktree, at, ended, files, is_shared"
_CALL = "session_id = ? AND call_id = ?"


async def save(database: Database, span: CallSpan, watcher: str | None) -> None:
    """Stores a span. It is unsettled for as long as it has a watcher."""
    call, files = span.call, None if span.files is None else json.dumps(span.files)
    await database.run(
        f"REPLACE INTO call_spans ({_COLUMNS}, watcher) VALUES ({marks(12)})",
        *(await packed(database, span.before), await packed(database, span.after)),
        *(call.session_id, call.id, call.is_background, span.project, span.worktree),
        *(span.began, span.ended, files, span.is_shared, watcher),
    )


async def remove(database: Database, call: Call) -> None:
    await database.run(f"DELETE FROM call_spans WHERE {_CALL}", call.session_id, call.id)


async def get(database: Database, session_id: str, call_id: str) -> CallSpan | None:
    return next(iter(await _select(database, _CALL, session_id, call_id)), None)


async def of_session(database: Database, session_id: str) -> list[CallSpan]:
    """A session's own, without its sub-agents'. Oldest first."""
    return await _select(database, "session_id = ?", session_id)


async def unsettled(database: Database, worktree: str) -> list[CallSpan]:
    """The calls that have run in a worktree at any time since its latest snapshot. Oldest first."""
    return await _select(database, "worktree = ? AND watcher NOT NULL", worktree)


async def live_watchers(database: Database, worktree: str, now: float) -> dict[tuple[str, str], str]:
    """For each unsettled call whose process is alive, by its session and id, that process's lease."""
    rows = await database.rows(
        "SELECT session_id, call_id, watcher FROM call_spans JOIN leases ON name = watcher"
        f" WHERE worktree = ?1 AND watcher NOT NULL AND {leases.is_held('?2')}",
        *(worktree, now),
    )
    return {(session_id, call_id): watcher for session_id, call_id, watcher in rows}


async def result_of(database: Database, call: Call) -> BlockFeatures | None:
    """The features of a call's result, once recording has got that far."""
    traits = await database.value(
        "SELECT traits FROM blocks JOIN versions ON block_id = id"
        f" WHERE {_CALL} AND kind = 'tool_result' ORDER BY number DESC, version LIMIT 1",
        *(call.session_id, call.id),
    )
    return msgspec.json.decode(traits, type=BlockFeatures) if traits else None


async def _select(database: Database, chosen: str, *parameters: object) -> list[CallSpan]:
    rows = await database.rows(f"SELECT {_COLUMNS} FROM call_spans WHERE {chosen} ORDER BY at", *parameters)
    snapshots = await unpacked(database, (value for row in rows for value in row[:2]))
    return [
        CallSpan(
            Call(session_id, call_id, bool(is_background)), project, worktree, began, ended,
            snapshots.get(before), snapshots.get(after), files and tuple(json.loads(files)), bool(is_shared),
        )
        for before, after, session_id, call_id, is_background, project, worktree, began, ended, files,
        is_shared in rows
    ]  # fmt: skip
