"""Stored sessions that a transcript may be another view of."""

from msgspec import Struct

from anna_tui.store.database import Database, as_list


class Candidate(Struct, frozen=True):
    id: str
    started: float
    project: str | None


async def holding(database: Database, agent: str, keys: set[str], active_since: float) -> list[Candidate]:
    """Those of an agent that have a block for each of the keys.

    They are from the wire, or from a repository that has since moved and taken Aider's history along.
    """
    rows = await database.rows(
        "SELECT id, started, project FROM sessions WHERE last_active >= ? AND agent = ?"
        " AND (EXISTS (SELECT 1 FROM turns WHERE session_id = sessions.id AND source = 'wire')"
        "  OR (project, root) IN (SELECT project, worktrees.folder FROM worktrees JOIN projects"
        "   USING (project) WHERE is_main AND worktrees.folder != projects.folder))"
        " AND ? = (SELECT count(*) FROM blocks"
        "  WHERE session_id = sessions.id AND key IN (SELECT value FROM json_each(?)))",
        *(active_since, agent, len(keys), as_list(keys)),
    )
    return [Candidate(*row) for row in rows]


async def folders(database: Database) -> list[str]:
    """Every folder and project that a session has worked in."""
    rows = await database.rows("SELECT folder FROM sessions UNION SELECT folder FROM projects")
    return [folder for (folder,) in rows if folder]
