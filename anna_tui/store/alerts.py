"""What tells that a session's alerts may have changed, and the loops of its sub-agents."""

from collections.abc import Iterable

from msgspec import Struct

from anna_tui.store.database import Database, as_list

_REVISIONS = """
    WITH family AS (
        SELECT value AS main, sessions.id, sessions.project, sessions.root, states.revision
        FROM json_each(?) CROSS JOIN sessions AS head ON head.id = value
        CROSS JOIN sessions ON sessions.project IS head.project AND value IN (sessions.id, sessions.parent_id)
        LEFT JOIN states ON session_id = sessions.id)
    SELECT main, total(revision),
        total((SELECT revision + (stale_from IS NULL) / 2.0 FROM checkouts
            WHERE checkouts.project = ifnull(family.project, 'session:' || family.id)
                AND checkouts.root = ifnull(family.root, ''))),
        group_concat((SELECT group_concat(latest.snapshot) FROM first_snapshots AS first
            JOIN latest_snapshots AS latest USING (project, worktree) WHERE first.session_id = family.id))
    FROM family GROUP BY main"""


class Revisions(Struct, frozen=True):
    """Values that differ whenever something has changed for a session or its sub-agents."""

    states: float
    memory: float
    """Of the edits, runs and blame in their checkouts, whoever made them."""
    snapshots: str | None


async def revisions(database: Database, session_ids: Iterable[str]) -> dict[str, Revisions]:
    return {id: Revisions(*rest) for id, *rest in await database.rows(_REVISIONS, as_list(session_ids))}


async def loops_below(database: Database, session_id: str, since: float) -> list[str]:
    """The evidence for each loop of a sub-agent that has been active since a time."""
    return await database.column(
        "SELECT json_extract(record, '$.flags.looping') AS loop FROM sessions JOIN states ON session_id = id"
        " WHERE parent_id = ? AND sessions.last_active >= ? AND loop NOT NULL",
        *(session_id, since),
    )
