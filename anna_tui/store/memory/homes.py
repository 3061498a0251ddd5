"""Where a record of any kind came from."""

from anna_tui.store.database import Database

_TABLES = {"edit": "edits", "run": "test_runs", "breakage": "breakages", "task": "tasks", "block": "blocks"}
_FIND = " UNION ALL ".join(
    f"SELECT '{kind}', session_id FROM {table} WHERE id = ?1" for kind, table in _TABLES.items()
)


async def kind_and_session(database: Database, record_id: str) -> tuple[str, str] | None:
    rows = await database.rows(_FIND, record_id)
    return (rows[0][0], rows[0][1]) if rows else None
