"""Each session's counts, and how far its actions are recorded."""

from anna_tui.store.database import Database

# Someone is there if they spoke after a reply, or steered. A single prompt could be either.
_SAVE = """
    INSERT INTO session_metadata
    SELECT sessions.id, project, sessions.agent, started, last_active, ?2,
        iif(parent_id NOT NULL, 0, nullif(?3 OR EXISTS (
            SELECT 1 FROM directives WHERE session_id = ?1 AND author = 'user'
        ), 0)),
        turns, tally.*, ?4, ?5, ?6
    FROM sessions, (
        SELECT count(*), total(outcome = 'failure'), total(type = 'directive'), total(type = 'brief')
        FROM all_actions WHERE session_id = ?1
    ) AS tally
    WHERE sessions.id = ?1
    ON CONFLICT DO UPDATE SET user = coalesce(user, excluded.user),
        project = excluded.project, agent = excluded.agent, started = excluded.started,
        ended = excluded.ended, turns = excluded.turns,
        interactive = iif(interactive = 0, 0, coalesce(excluded.interactive, interactive)),
        actions = excluded.actions, failures = excluded.failures,
        directives = excluded.directives, briefs = excluded.briefs,
        boot_id = coalesce(excluded.boot_id, boot_id), next_block = ?5, revision = ?6"""


async def save(
    database: Database,
    session_id: str,
    *,
    user: str | None,
    was_answered: bool,
    boot_id: str | None,
    next_block: int,
    revision: int,
) -> None:
    await database.run(_SAVE, session_id, user, was_answered, boot_id, next_block, revision)


async def note_headless(database: Database, session_id: str) -> None:
    """Notes that nobody attends a session. It comes before the first `save`, which fills in the rest."""
    await database.run(
        "INSERT INTO session_metadata SELECT id, project, agent, started, last_active, NULL, 0,"
        " turns, 0, 0, 0, 0, NULL, 0, -1 FROM sessions WHERE id = ?"
        " ON CONFLICT DO UPDATE SET interactive = 0",
        session_id,
    )


async def count_briefs(database: Database, session_id: str, added: int) -> None:
    """Adds briefs to the counts at once, since a brief leaves its session's revision as it was."""
    sql = "UPDATE session_metadata SET briefs = briefs + ?1, actions = actions + ?1 WHERE session_id = ?2"
    await database.run(sql, added, session_id)
