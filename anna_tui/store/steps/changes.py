"""Which files steps changed, read without their diffs."""

import json

from anna_tui.model.entries import FileChanges
from anna_tui.store.database import Database


async def during(
    database: Database, project: str, session_id: str, start: float, end: float, own_end: float
) -> list[FileChanges]:
    """Everybody's steps up to `end`, and the session's own up to `own_end`. The paths are absolute."""
    rows = await database.rows(
        "SELECT at, (SELECT json_group_array(worktree || '/' || json_extract(value, '$.path'))"
        " FROM json_each(files)), (SELECT json_extract(value, '$.id') FROM json_each(calls)"
        " WHERE json_extract(value, '$.session_id') = ?2"
        " AND NOT ifnull(json_extract(value, '$.is_background'), 0))"
        " FROM steps WHERE project = ?1 AND at > ?3"
        " AND iif(session_id = ?2, at <= ?5 AND NOT precedes_session, at <= ?4) ORDER BY at",
        *(project, session_id, start, end, own_end),
    )
    return [FileChanges(at, tuple(json.loads(files)), call_id) for at, files, call_id in rows]


async def idle_calls(database: Database, session_id: str) -> set[str]:
    """The calls that left the tree as it was, and made no edit out of the snapshots' sight either."""
    sql = (
        "SELECT call_id FROM call_spans WHERE session_id = ?1 GROUP BY call_id"
        " HAVING min(ifnull(json_extract(before, '$[0]') = json_extract(after, '$[0]'), 0))"
        " EXCEPT SELECT call_id FROM edits WHERE session_id = ?1"
    )
    return set(await database.column(sql, session_id))
