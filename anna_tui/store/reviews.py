"""Which sessions and breakages a review covers."""

from anna_tui.store.database import Database
from anna_tui.store.steps.records import FAMILY


async def family_of(database: Database, session_id: str) -> list[str]:
    """The session's id, and those of its sub-agents."""
    return await database.column(f"{FAMILY} SELECT id FROM family", session_id)


async def ran_tests_by(database: Database, project: str, at: float) -> bool:
    """Whether any session had run tests in the project by then."""
    sql = (
        "SELECT 1 FROM test_runs WHERE checkout_id IN (SELECT id FROM checkouts WHERE project = ?)"
        " AND kind = 'test' AND at <= ? LIMIT 1"
    )
    return bool(await database.value(sql, project, at))


async def breakages_during(database: Database, project: str, session_id: str) -> list[str]:
    """The ids of the project's breakages that were open at some time between its first run and its last."""
    sql = (
        f"{FAMILY} SELECT id FROM breakages, (SELECT min(at) AS first, max(at) AS last FROM test_runs"
        " WHERE session_id IN family)"
        " WHERE project = ?2 AND red_at <= last AND coalesce(green_at, last) >= first"
    )
    return await database.column(sql, session_id, project)
