"""Where sessions work, and which files each has changed there."""

from collections.abc import Iterable

from anna_tui.model.changes import ChangeKind
from anna_tui.model.collisions import FileTouch, Resident
from anna_tui.store.database import Database, as_list

_WAYS = (ChangeKind.MODIFY, ChangeKind.WRITE, ChangeKind.CREATE, ChangeKind.DELETE, ChangeKind.MOVE)
_RESIDENTS = """
    WITH main AS (
        SELECT id, agent, project, root FROM sessions WHERE id IN (SELECT value FROM json_each(?))
            AND parent_id IS NULL AND project NOT NULL AND root NOT NULL)
    SELECT * FROM main
    UNION SELECT id, agent, main.project, worktree FROM main JOIN first_snapshots ON session_id = id"""
_FAMILIES = """
    WITH RECURSIVE family (main, id) AS (
        SELECT value, value FROM json_each(?1)
        UNION SELECT main, sessions.id FROM family JOIN sessions ON parent_id = family.id AND project = ?2)"""
# A step counts if one family alone can have made it. It may hold the edit of a session that anna does not
# watch, and memory shares out the files of a step that several made.
_TOUCHES = f"""{_FAMILIES},
    recent AS (
        SELECT * FROM steps WHERE project = ?2 AND worktree = ?3
            AND at >= (SELECT min(started) FROM sessions WHERE id IN (SELECT main FROM family))),
    undone AS (SELECT value FROM recent, json_each(reverts)),
    edited AS (
        SELECT main, session_id, file, at, step_id FROM family CROSS JOIN edits ON session_id = family.id
        WHERE number >= 0 AND way IN (SELECT value FROM json_each(?5)) AND file NOT GLOB '[/~]*'
            AND +checkout_id IN (SELECT id FROM checkouts WHERE root IN (SELECT value FROM json_each(?4)))),
    stepped AS (
        SELECT main, session_id, json_extract(value, '$.path') AS file, began, at, before
        FROM recent JOIN family ON family.id = session_id, json_each(files)
        WHERE actor = 'agent' AND NOT is_uncertain AND recent.id NOT IN undone
            AND json_extract(value, '$.is_from_git') IS NULL
            AND NOT EXISTS (SELECT 1 FROM json_each(calls) AS call
                WHERE json_extract(call.value, '$.session_id') NOT IN
                    (SELECT id FROM family AS own WHERE own.main = family.main)))
    SELECT main, session_id, file, max(at), json_extract(before, '$[1]') FROM (
        SELECT main, session_id, file, began AS at, before FROM stepped WHERE NOT EXISTS (
            SELECT 1 FROM edited WHERE step_id IS NULL AND main != stepped.main AND file = stepped.file
                AND at BETWEEN stepped.began AND stepped.at)
        UNION ALL SELECT main, session_id, file, at, (SELECT before FROM steps WHERE id = step_id) FROM edited
        WHERE step_id IS NULL OR step_id NOT IN undone
    ) GROUP BY session_id, file"""


async def residents(database: Database, session_ids: Iterable[str]) -> list[Resident]:
    """The main sessions among these, once for each worktree in which they work."""
    return [Resident(*row) for row in await database.rows(_RESIDENTS, as_list(session_ids))]


async def touches(database: Database, worktree: str, sharing: list[Resident]) -> list[FileTouch]:
    """The latest change to each file by each of the sessions and sub-agents, by steps or else by edits."""
    ids, roots = as_list({each.id for each in sharing}), as_list({each.root for each in sharing})
    rows = await database.rows(_TOUCHES, ids, sharing[0].project, worktree, roots, as_list(_WAYS))
    return [FileTouch(*row) for row in rows]
