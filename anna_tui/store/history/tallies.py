"""Sums over the history, archives included."""

from anna_tui.model.statistics import ActionCount, CommandCount, ResourcePoint
from anna_tui.store.database import Database


def _of_session(session_id: str | None) -> str:
    return "session_id = ?2" if session_id else "?2 IS NULL"


async def actions(
    database: Database, since: float, session_id: str | None, project: str | None, limit: int
) -> list[ActionCount]:
    rows = await database.rows(
        "SELECT name, count(*), sum(outcome = 'success'), sum(outcome = 'failure'), round(avg(duration), 3)"
        f" FROM all_actions WHERE at >= ?1 AND {_of_session(session_id)}"
        " AND (?4 IS NULL OR session_id IN (SELECT id FROM sessions WHERE project = ?4))"
        " GROUP BY name ORDER BY 2 DESC, name LIMIT ?3",
        *(since, session_id, limit, project),
    )
    return [ActionCount(*row) for row in rows]


async def commands(database: Database, since: float, limit: int) -> list[CommandCount]:
    rows = await database.rows(
        "SELECT command, source, count(*), sum(exit_code != 0), sum(led_to_action), sum(helpful IS 1)"
        " FROM all_command_usage WHERE at >= ? GROUP BY command, source ORDER BY 3 DESC, command LIMIT ?",
        *(since, limit),
    )
    return [CommandCount(*row) for row in rows]


async def resources(database: Database, since: float, points: int) -> list[ResourcePoint]:
    [(first, last)] = await database.rows("SELECT min(at), max(at) FROM all_states WHERE at >= ?", since)
    if first is None:
        return []
    rows = await database.rows(
        "SELECT min(at), count(*), sum(health != 'healthy'),"
        " round(avg(1 - 1.0 * memory_available / memory_total), 3),"
        " round(avg(1 - 1.0 * disk_free / disk_total), 3), round(avg(load), 2)"
        " FROM all_states WHERE at >= ?1 GROUP BY CAST((at - ?1) / ?2 AS INTEGER) ORDER BY 1",
        *(first, (last - first + 1) / points),
    )
    return [ResourcePoint(*row) for row in rows]
