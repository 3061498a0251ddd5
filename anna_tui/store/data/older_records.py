"""Which records an earlier anna stored, and may hold secrets that it did not know."""

from collections.abc import Iterable
from enum import StrEnum

from anna_tui.store.database import Database


class SearchState(StrEnum):
    """How far a session's older records have been searched. One without secrets has no row."""

    UNREAD = "unread"
    FOUND = "found"
    """They hold secrets, and the user has been told."""
    KEPT = "kept"
    """They are redacted, but for what anna has to send to a model as it is."""


async def reviews(database: Database) -> dict[str | None, SearchState]:
    """Each session's review, the latest first. None stands for the records outside any block."""
    rows = await database.rows("SELECT session_id, state FROM older_records ORDER BY rowid DESC")
    return {session_id: SearchState(state) for session_id, state in rows}


async def add(database: Database, session_ids: Iterable[str]) -> None:
    for session_id in (None, *session_ids):
        await remove(database, session_id)
        await database.run("INSERT INTO older_records (session_id) VALUES (?)", session_id)


async def mark(database: Database, session_id: str | None, review: SearchState) -> bool:
    """Sets a session's review. Returns False if another process was quicker."""
    sql = "UPDATE older_records SET state = ?1 WHERE session_id IS ?2 AND state != ?1 RETURNING 1"
    return bool(await database.run(sql, review, session_id))


async def remove(database: Database, session_id: str | None) -> None:
    await database.run("DELETE FROM older_records WHERE session_id IS ?", session_id)
