"""How far each deriver has got with each session, and which sessions it is behind on.

A deriver keeps its cursors in a table of its own. A query presents that table with the columns of `Cursor`.
"""

from collections.abc import Sequence

from msgspec import Struct

from anna_tui.store.database import IN_LIST, Database, as_list
from anna_tui.store.memory import checkouts

COPIES = "SELECT session_id, 1, revision, 0, '', 0 FROM copy_bookmarks"
MEMORY = """
    SELECT session_id, rules, revision, json_extract(state, '$.next_number'), state, 0
    FROM bookmarks INDEXED BY bookmarks_by_progress"""
STATE = "SELECT session_id, rules, revision, 0, '', 0 FROM states"
DECISIONS = """
    SELECT session_id, coalesce(json_extract(state, '$.version'), 1), revision,
        json_extract(state, '$.next_number'), state, is_working
    FROM decision_bookmarks"""
# Actions are a log, and stay as they were first recorded. So their version is always 1.
ACTIONS = "SELECT session_id, 1, revision, next_block, '', 0 FROM session_metadata"


class Cursor(Struct, frozen=True):
    """Where a deriver stopped in one session. With only a version, it stands at the start."""

    version: int
    """The version of the deriver's rules."""
    revision: int | None = None
    """The session's revision when all of it had been read. None while a part is still unread."""
    next_block: int = 0
    state: str = ""
    """JSON with whatever else the deriver needs to go on."""
    expires_when_idle: bool = False
    """The deriver has more to do if the session goes idle, even without a new block."""


_WITH = f"WITH cursors (session_id, {', '.join(Cursor.__struct_fields__)}) AS"


async def get(database: Database, table: str, session_id: str) -> Cursor | None:
    rows = await database.rows(f"{_WITH} ({table}) SELECT * FROM cursors WHERE session_id = ?", session_id)
    return Cursor(*rows[0][1:]) if rows else None


async def stale_sessions(
    database: Database,
    table: str,
    version: int,
    idle_before: float,
    *,
    among: Sequence[str] | None = None,
    project: str | None = None,
) -> list[str]:
    """The sessions whose cursor is missing or out of date: in the order of `among`, or else oldest first."""
    stale = """NOT EXISTS (
        SELECT 1 FROM cursors WHERE session_id = sessions.id AND version = ?1
            AND cursors.revision = sessions.revision AND NOT (expires_when_idle AND last_active < ?2))"""
    if among is not None:
        rest = f"json_each(?3) CROSS JOIN sessions ON sessions.id = value WHERE {stale} ORDER BY key"
        values = [as_list(among)]
    elif project is not None:
        rest = f"sessions WHERE (project = ?3 OR id = ?4) AND {stale} ORDER BY started"
        values = [project, project.removeprefix(checkouts.NO_PROJECT)]
    else:
        rest, values = f"sessions WHERE {stale} ORDER BY started", []
    sql = f"{_WITH} ({table}) SELECT sessions.id FROM {rest}"
    return await database.column(sql, version, idle_before, *values)


async def save_memory(
    database: Database, session_id: str, cursor: Cursor, last_turn: tuple[int, str | None]
) -> None:
    await database.run(
        "REPLACE INTO bookmarks VALUES (?, ?, ?, ?, ?, ?)",
        *(session_id, cursor.version, cursor.revision, *last_turn, cursor.state),
    )


async def last_turn_read(database: Database, session_id: str) -> tuple[int, str | None]:
    """The number and message id of the last turn that memory read. Renumbering makes the two disagree."""
    rows = await database.rows("SELECT turn, message_id FROM bookmarks WHERE session_id = ?", session_id)
    return rows[0] if rows else (0, None)


async def save_decisions(database: Database, session_id: str, cursor: Cursor) -> None:
    await database.run(
        "REPLACE INTO decision_bookmarks VALUES (?, ?, ?, json_set(?, '$.version', ?, '$.next_number', ?))",
        *(session_id, cursor.revision, cursor.expires_when_idle, cursor.state),
        *(cursor.version, cursor.next_block),
    )


async def start_over(database: Database, session_ids: list[str]) -> None:
    """Makes memory, the decisions and the history read those sessions again from their first block."""
    await checkouts.forget(database, session_ids)
    for change in (
        "DELETE FROM states",
        "DELETE FROM decision_bookmarks",
        "UPDATE session_metadata SET next_block = 0, revision = -1",
    ):
        await database.run(f"{change} WHERE session_id {IN_LIST}", as_list(session_ids))
