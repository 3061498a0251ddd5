"""Finds the session of any record by its id, and the block of a tool call."""

from anna_tui.store import leases, sessions
from anna_tui.store.database import Database

_RECENT_SESSIONS = 30
_TABLES = {"edit": "edits", "run": "test_runs", "breakage": "breakages", "task": "tasks", "block": "blocks"}
_FIND = " UNION ALL ".join(
    f"SELECT '{kind}', session_id FROM {table} WHERE id = ?1" for kind, table in _TABLES.items()
)


async def kind_and_session(database: Database, record_id: str) -> tuple[str, str] | None:
    rows = await database.rows(_FIND, record_id)
    return rows[0] if rows else None


async def block_of_call(database: Database, project: str, call_id: str, now: float) -> str | None:
    """The block of a call that was just made. Only the project's latest sessions are searched."""
    block_id: str | None = await database.value(
        "SELECT id FROM blocks WHERE call_id = ?1 AND kind = 'tool_call' AND session_id IN"
        " (SELECT id FROM sessions WHERE project = ?2"
        f" ORDER BY {leases.is_live('?3')} DESC, {sessions.latest_first('?3')} LIMIT ?4)",
        *(call_id, project, now, _RECENT_SESSIONS),
    )
    return block_id
