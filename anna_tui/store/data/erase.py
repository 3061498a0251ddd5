"""Deletes sessions, projects and old rows, and then every trace of them in the store's files."""

from anna_tui.store import copies, projects, word_index
from anna_tui.store.data.tables import TABLES, Holds
from anna_tui.store.database import IN_LIST, Database, as_list
from anna_tui.store.memory import checkouts
from anna_tui.store.steps.records import remove_calls_of
from anna_tui.store.steps.snapshots import remove_unused_omissions

_LISTED = "(SELECT value FROM json_each(?1))"
_IS_OF_SESSION = "NOT (author = 'user' AND scope = 'project')"
"""What the user decided for the whole project outlives the session in which they did."""
_ALONE = "(session_id IS NULL OR session_id NOT IN (SELECT id FROM sessions))"


async def chosen_sessions(
    database: Database, session_id: str | None, project_ids: list[str], before: float | None
) -> list[str]:
    """The ids of the sessions that match any of the three, with their sub-agents'."""
    return await database.column(
        "WITH RECURSIVE chosen (id) AS ("
        f"SELECT id FROM sessions WHERE id = ? OR project {IN_LIST}"
        " OR last_active < ?"
        " UNION SELECT sessions.id FROM sessions JOIN chosen ON parent_id = chosen.id) SELECT id FROM chosen",
        *(session_id, as_list(project_ids), before),
    )


async def count_decisions(
    database: Database, session_ids: list[str], project_ids: list[str], before: float | None
) -> int:
    chosen = (
        f"session_id IN {_LISTED} AND {_IS_OF_SESSION}"
        f" OR project IN (SELECT value FROM json_each(?2))"
        f" OR at < ?3 AND ({_ALONE} OR session_id IN {_LISTED})"
    )
    sql = f"SELECT count(*) FROM decisions WHERE {chosen}"
    return int(await database.value(sql, as_list(session_ids), as_list(project_ids), before))


async def count_spanning(database: Database, moment: float | None) -> int:
    sql = "SELECT count(*) FROM sessions WHERE started < ?1 AND last_active >= ?1"
    return int(await database.value(sql, moment))


async def steered_with_thinking(database: Database, session_ids: list[str]) -> dict[str, str]:
    """The model of each of those sessions that has both thinking and a change of anna's."""
    rows = await database.rows(
        f"SELECT id, model FROM sessions WHERE id IN {_LISTED} AND model NOT NULL"
        " AND id IN (SELECT session_id FROM insertions UNION SELECT session_id FROM rewrites)"
        " AND EXISTS (SELECT 1 FROM blocks WHERE session_id = sessions.id AND kind = 'thinking')",
        as_list(session_ids),
    )
    return dict(rows)


async def erase(
    database: Database, session_ids: list[str], project_ids: list[str], before: float | None
) -> list[str]:
    """Deletes the rows, within the caller's transaction. Returns the sessions to derive again."""
    listed = as_list(session_ids)
    neighbours = await database.column(
        f"SELECT id FROM sessions WHERE project IN (SELECT project FROM sessions WHERE id IN {_LISTED})"
        f" AND id NOT IN {_LISTED} ORDER BY rowid",
        listed,
    )
    await _erase_quotations(database, listed)
    await remove_calls_of(database, session_ids)
    heirs = await copies.release(database, session_ids)
    await checkouts.forget(database, session_ids + neighbours)
    await database.run(f"DELETE FROM sessions WHERE id IN {_LISTED}", listed)
    await database.run(
        f"DELETE FROM leases WHERE name IN (SELECT 'session:' || value FROM {_LISTED})", listed
    )
    for table in TABLES:
        columns = await database.column("SELECT name FROM pragma_table_info(?)", table.name)
        delete = f"DELETE FROM {table.name} WHERE"
        if "session_id" in columns:
            ids = as_list(session_ids + neighbours) if table.holds is Holds.DERIVED else listed
            is_its = _IS_OF_SESSION if table.name == "decisions" else "true"
            await database.run(f"{delete} session_id IN {_LISTED} AND {is_its}", ids)
        if project_ids and "project" in columns:
            await database.run(f"{delete} project IN {_LISTED}", as_list(project_ids))
        if before and "at" in columns and table.is_exported:  # a session that stays keeps all of its rows
            await database.run(f"{delete} at < ? AND {_ALONE if 'session_id' in columns else 'true'}", before)
    if session_ids:  # any of these may name one of their files
        await database.run("DELETE FROM notices WHERE session_id IS NULL")
        await database.run("DELETE FROM files WHERE session_id IS NULL")
    await _erase_leftovers(database)
    return list(dict.fromkeys(neighbours + heirs))


async def _erase_quotations(database: Database, listed: str) -> None:
    """Deletes what anna wrote for other sessions about the listed ones."""
    breakages = (
        f"SELECT id FROM breakages WHERE project IN (SELECT project FROM sessions WHERE id IN {_LISTED})"
        " AND EXISTS (SELECT 1 FROM json_each(?1) WHERE instr(record, json_quote(value)))"
    )
    theirs = (
        f"SELECT id FROM {table} WHERE session_id IN {_LISTED}" for table in ("edits", "tasks", "decisions")
    )
    quoted = f"(about IN {_LISTED} OR about IN ({' UNION '.join((breakages, *theirs))}))"
    quoting = f"id IN (SELECT brief_id FROM brief_items WHERE {quoted})"
    await database.run(f"UPDATE briefs SET text = '' WHERE {quoting}", listed)
    for table in ("action_history", "action_history_archive"):
        await database.run(
            f"UPDATE {table} SET items = NULL WHERE type = 'brief'"
            f" AND (session_id, at) IN (SELECT session_id, at FROM briefs WHERE {quoting})",
            listed,
        )
    await database.run(f"DELETE FROM brief_items WHERE {quoted}", listed)
    await database.run(
        f"DELETE FROM decisions WHERE author = 'anna'"
        f" AND json_extract(details, '$.breakage_id') IN ({breakages})",
        listed,
    )


async def _erase_leftovers(database: Database) -> None:
    await projects.remove_unused(database)
    in_use = "SELECT coalesce(project, ?1 || id) FROM sessions"
    for table in ("checkouts", "undecided_breakages"):
        await database.run(f"DELETE FROM {table} WHERE project NOT IN ({in_use})", checkouts.NO_PROJECT)
    await remove_unused_omissions(database)
    await erase_unused_texts(database)


async def erase_unused_texts(database: Database) -> None:
    """Deletes the texts that no block has any more, and their words from every index."""
    await database.run("DELETE FROM contents WHERE id NOT IN (SELECT content_id FROM versions)")
    await word_index.clear(database)
    for index in (table.name for table in TABLES if table.holds is Holds.INDEX):
        await database.run(f"INSERT INTO {index} ({index}) VALUES ('rebuild')")
