"""Notices of what went wrong out of the user's sight."""

from anna_tui.model.sessions import Notice
from anna_tui.store.database import Database


async def add(database: Database, at: float, session_id: str | None, text: str) -> None:
    await database.run("INSERT INTO notices (at, session_id, text) VALUES (?, ?, ?)", at, session_id, text)


async def latest(database: Database, *, after_id: int, limit: int) -> list[Notice]:
    """The latest notices after an id, oldest first."""
    sql = "SELECT id, at, session_id, text FROM notices WHERE id > ? ORDER BY id DESC LIMIT ?"
    return [Notice(*row) for row in reversed(await database.rows(sql, after_id, limit))]
