"""What tells that a session's alerts may have changed, and the loops of its sub-agents."""

from collections.abc import Iterable

from msgspec import Struct

from anna_tui.store.database import Database, Row, as_list

_REVISIONS = """
    WITH asked AS (SELECT value FROM json_each(?)), family AS (
        SELECT iif(id IN asked, id, parent_id) AS main, id, project, sessions.root, states.revision
        FROM sessions LEFT JOIN states ON session_id = id WHERE id IN asked OR parent_id IN asked)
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


async def stamp(database: Database) -> Row:
    """A value that differs once a step is recorded, or memory or a state is derived. It is cheap to poll."""
    [row] = await database.rows(
        "SELECT total(revision), count(stale_from), (SELECT max(rowid) FROM steps),"
        " (SELECT total(revision) FROM states WHERE archived_at IS NULL) FROM checkouts"
    )
    return row


async def loops_below(database: Database, session_id: str, since: float) -> list[str]:
    """The evidence for each loop of a sub-agent that has been active since a time."""
    return await database.column(
        "SELECT json_extract(record, '$.flags.looping') AS loop FROM sessions JOIN states ON session_id = id"
        " WHERE parent_id = ? AND sessions.last_active >= ? AND loop NOT NULL",
        *(session_id, since),
    )
