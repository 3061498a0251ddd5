"""Steps, and the gaps between them."""

import math
from bisect import bisect_right
from collections.abc import Sequence

import msgspec
from msgspec.structs import astuple, replace

from anna_tui.model.ranges import BlockRanges
from anna_tui.model.steps import Actor, Call, Gap, Step, StepFile
from anna_tui.store.database import Database, as_json, as_list, marks
from anna_tui.store.steps.snapshots import packed, unpacked

FAMILY = (
    "WITH RECURSIVE family (id) AS (SELECT ?1 UNION SELECT sessions.id FROM sessions"
    " JOIN family ON parent_id = family.id)"
)
"""SQL that makes `family` the session of the first parameter, with its sub-agents."""
_COLUMNS = (
    "before, after, id, project, worktree, session_id, actor, began, at, files, calls, git_action,"
    " is_uncertain, precedes_session, summary, reverts"
)


async def add(database: Database, step: Step) -> None:
    await database.run(
        f"INSERT INTO steps ({_COLUMNS}) VALUES ({marks(16)})",
        *(await packed(database, step.before), await packed(database, step.after)),
        *(step.id, step.project, step.worktree, step.session_id, step.by, step.began, step.at),
        *(as_json(step.files), as_json(step.calls), step.git_action, step.is_uncertain),
        *(step.precedes_session, step.summary, as_json(step.reverts)),
    )


async def get(database: Database, id: str) -> Step | None:
    return next(iter(await _select(database, "id = ?", id)), None)


async def ids_starting(database: Database, prefix: str, limit: int) -> list[str]:
    sql = "SELECT id FROM steps WHERE id >= ?1 AND id < ?1 || '~' ORDER BY id LIMIT ?2"
    return await database.column(sql, prefix, limit)


async def of_session(database: Database, session_id: str, since: float = -math.inf) -> list[Step]:
    """The steps that a session or its sub-agents made, had a part in, or noticed. Oldest first."""
    chosen = (
        f"id IN ({FAMILY} SELECT id FROM steps WHERE at > ?2 AND NOT precedes_session AND project IN"
        " (SELECT project FROM first_snapshots WHERE session_id IN family"
        " UNION SELECT project FROM call_spans WHERE session_id IN family)"
        " AND (session_id IN family OR EXISTS"
        " (SELECT 1 FROM json_each(calls) WHERE json_extract(value, '$.session_id') IN family)))"
    )
    return await _select(database, chosen, session_id, since)


async def in_worktree(
    database: Database, project: str, worktree: str, since: float = -math.inf, until: float = math.inf
) -> list[Step]:
    """Everybody's steps that ended after `since` and by `until`. Oldest first."""
    chosen = "project = ? AND worktree = ? AND at > ? AND at <= ?"
    return await _select(database, chosen, project, worktree, since, until)


async def involving(database: Database, project: str, session_id: str, since: float) -> list[Step]:
    """The steps that a session itself had a part in or noticed, oldest first and without their turns."""
    chosen = (
        "project = ?1 AND at > ?3 AND (session_id = ?2 OR EXISTS"
        " (SELECT 1 FROM json_each(calls) WHERE json_extract(value, '$.session_id') = ?2))"
    )
    return await _as_stored(database, chosen, project, session_id, since)


async def set_calls(database: Database, id: str, calls: Sequence[Call]) -> None:
    await database.run("UPDATE steps SET calls = ? WHERE id = ?", as_json(calls), id)


async def remove_calls_of(database: Database, session_ids: Sequence[str]) -> None:
    """Takes sessions out of the groups that they shared with others, whose steps become uncertain."""
    theirs = "json_extract(value, '$.session_id') IN (SELECT value FROM json_each(?1))"
    await database.run(
        "UPDATE steps SET is_uncertain = 1,"
        f" calls = (SELECT json_group_array(json(value)) FROM json_each(calls) WHERE NOT {theirs})"
        f" WHERE EXISTS (SELECT 1 FROM json_each(calls) WHERE {theirs})",
        as_list(session_ids),
    )


async def add_gap(database: Database, gap: Gap) -> None:
    await database.run(f"REPLACE INTO gaps VALUES ({marks(6)})", *astuple(gap))


async def gaps_of(database: Database, session_id: str) -> list[Gap]:
    """Those of a session and its sub-agents. Oldest first."""
    sql = f"{FAMILY} SELECT * FROM gaps WHERE session_id IN family ORDER BY at"
    return [Gap(*row) for row in await database.rows(sql, session_id)]


async def _as_stored(database: Database, chosen: str, *parameters: object) -> list[Step]:
    rows = await database.rows(f"SELECT {_COLUMNS} FROM steps WHERE {chosen} ORDER BY at", *parameters)
    snapshots = await unpacked(database, (value for row in rows for value in row[:2]))
    return [
        Step(
            id, project, worktree, session_id, Actor(actor), began, at, snapshots[before], snapshots[after],
            msgspec.json.decode(files, type=tuple[StepFile, ...]),
            msgspec.json.decode(calls, type=tuple[Call, ...]),
            git_action, bool(is_uncertain), bool(precedes), summary,
            msgspec.json.decode(reverts, type=tuple[str, ...]),
        )
        for before, after, id, project, worktree, session_id, actor, began, at, files, calls, git_action,
        is_uncertain, precedes, summary, reverts in rows
    ]  # fmt: skip


async def _select(database: Database, chosen: str, *parameters: object) -> list[Step]:
    found = await _as_stored(database, chosen, *parameters)
    turns: dict[str, int] = {}
    for session_id in {step.session_id for step in found}:
        turns |= await _turns(database, session_id, [step for step in found if step.session_id == session_id])
    return [replace(step, turn=turns.get(step.id)) for step in found]


async def _turns(database: Database, session_id: str, steps: Sequence[Step]) -> dict[str, int]:
    """The turn of each of a session's steps, by the step's id."""
    sql = "SELECT number, at, reply FROM turns WHERE session_id = ? ORDER BY at"
    turns = await database.rows(sql, session_id)
    by_block = {block: number for number, _, reply in turns for block in BlockRanges.parse(reply)}
    sql = "SELECT call_id, number FROM blocks WHERE session_id = ? AND kind = 'tool_call'"
    blocks: dict[str | None, int] = dict(await database.rows(sql, session_id))
    found = {}
    for step in steps:
        if (block := blocks.get(step.call_id, -1)) in by_block:
            found[step.id] = by_block[block]
        elif earlier := bisect_right(turns, step.began if step.calls else step.at, key=lambda turn: turn[1]):
            found[step.id] = turns[earlier - 1][0]
    return found
