"""Finds a session by the tool calls in it."""

from collections.abc import Iterable

from anna_tui.store import sessions
from anna_tui.store.database import Database, as_list


async def session_with(database: Database, agent: str, call_ids: Iterable[str], now: float) -> str | None:
    """The most recent of an agent's sessions that made one of these calls."""
    found: str | None = await database.value(
        "SELECT id FROM sessions WHERE agent = ?1 AND EXISTS (SELECT 1 FROM blocks"
        " WHERE session_id = sessions.id AND call_id IN (SELECT value FROM json_each(?2)))"
        f" ORDER BY {sessions.latest_first('?3')} LIMIT 1",
        *(agent, as_list(call_ids), now),
    )
    return found
