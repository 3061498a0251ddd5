"""The signals and launches of running sessions. They are removed once those have ended."""

from collections.abc import Iterable

import msgspec

from anna_tui.model.sessions import Waiting
from anna_tui.model.signals import Cue, LaunchFacts, Signal
from anna_tui.store import leases
from anna_tui.store.database import IN_LIST, Database, Row, as_json, as_list

_IS_DIALOG = f"cue IN ('{Cue.ASKING}', '{Cue.QUESTION}')"
WAITING = f"""(
    SELECT iif({_IS_DIALOG}, '{Waiting.ANSWER}', '{Waiting.PROMPT}') FROM signals
    WHERE main_id = sessions.id AND {_IS_DIALOG}
        OR session_id = sessions.id AND cue = '{Cue.STOPPED}' AND at >= sessions.last_active
    ORDER BY {_IS_DIALOG} DESC LIMIT 1)"""
"""SQL for what a row of `sessions` waits for, where its blocks cannot show that."""


async def save(database: Database, signal: Signal, *, by_hook: bool) -> None:
    """Replaces the session's signal from the hooks, or the one from the wire."""
    await database.run(
        "INSERT INTO signals VALUES (?1, ?2, ?3, ?4, ?5, ?5, ?6) ON CONFLICT DO UPDATE"
        " SET since = iif(cue = ?4, since, ?5), cue = ?4, at = ?5, text = ?6",
        *(signal.session_id, by_hook, signal.main_id, signal.cue, signal.at, signal.text),
    )


async def remove(database: Database, session_id: str, *cues: Cue) -> None:
    rows = f"FROM signals WHERE session_id = ? AND cue {IN_LIST}"
    if await database.value(f"SELECT 1 {rows}", session_id, as_list(cues)):  # without taking the write lock
        await database.run(f"DELETE {rows}", session_id, as_list(cues))


async def remove_from_hooks(database: Database, session_id: str) -> None:
    await database.run("DELETE FROM signals WHERE session_id = ? AND by_hook", session_id)


async def every(database: Database) -> list[Signal]:
    rows = await database.rows("SELECT session_id, main_id, cue, at, text, since FROM signals")
    return [Signal(id, main_id, Cue(cue), at, text, since) for id, main_id, cue, at, text, since in rows]


async def save_launch(database: Database, session_ids: Iterable[str], launch: LaunchFacts) -> None:
    await database.run_many(
        "REPLACE INTO launches VALUES (?, ?)", ((id, as_json(launch)) for id in session_ids)
    )


async def launches(database: Database, now: float) -> dict[str, LaunchFacts]:
    rows = await database.rows(
        "SELECT session_id, facts FROM launches JOIN leases ON name = 'session:' || session_id"
        f" WHERE {leases.is_held('?1')}",
        now,
    )
    return {id: msgspec.json.decode(facts, type=LaunchFacts) for id, facts in rows}


async def remove_ended(database: Database) -> None:
    for table, id in (("signals", "main_id"), ("launches", "session_id")):
        rows = f"FROM {table} WHERE 'session:' || {id} NOT IN (SELECT name FROM leases)"
        if await database.value(f"SELECT 1 {rows}"):
            await database.run(f"DELETE {rows}")


async def outline(database: Database, others: Iterable[str], now: float) -> list[Row]:
    """Rows that differ once anything has befallen a live session or one of the others. Heartbeats do not."""
    return await database.rows(
        f"""WITH live (id) AS (
            SELECT substr(name, 9) FROM leases WHERE name LIKE 'session:%' AND {leases.is_held("?1")}
        )
        SELECT id, revision, id IN live FROM sessions
        WHERE id IN live OR id IN (SELECT value FROM json_each(?2))
        UNION ALL SELECT session_id, cue, at FROM signals
        UNION ALL SELECT session_id, facts, NULL FROM launches""",
        *(now, as_list(others)),
    )
