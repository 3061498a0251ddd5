"""Checkouts, and the time from which the blame in each is out of date."""

from msgspec import Struct

from anna_tui.model.memory import Checkout
from anna_tui.store import projects
from anna_tui.store.database import IN_LIST, Database, as_list

NO_PROJECT = "session:"
"""With a session's id, the name under which the memory of a session without a project is kept."""
_DERIVED = ("edits", "test_runs", "tasks", "claims", "breakages", "stumbles", "successes", "bookmarks")


class StaleCheckout(Struct, frozen=True):
    id: int
    project: str
    since: float
    revision: int


async def forget(database: Database, session_ids: list[str]) -> None:
    """Deletes whatever memory derived from the sessions, so that they are read again."""
    for table in ("edits", "test_runs"):
        sql = f"SELECT checkout_id, min(at) FROM {table} WHERE session_id {IN_LIST} GROUP BY checkout_id"
        for checkout_id, since in await database.rows(sql, as_list(session_ids)):
            await mark_stale(database, checkout_id, since)
    for table in _DERIVED:
        await database.run(f"DELETE FROM {table} WHERE session_id {IN_LIST}", as_list(session_ids))


async def sessions_of(database: Database, project: str) -> list[str]:
    sql = "SELECT id FROM sessions WHERE project = ? OR id = ?"
    return await database.column(sql, project, project.removeprefix(NO_PROJECT))


async def checkout_id(database: Database, checkout: Checkout) -> int | None:
    """A checkout's id. A working tree that has moved keeps it, and so its run of green and red."""
    found: int | None = await database.value(
        "SELECT id FROM checkouts WHERE project = ?1 AND root IN (SELECT value FROM json_each(?3))"
        " ORDER BY root = ?2 DESC, id LIMIT 1",
        *(checkout.project, checkout.root, as_list(await projects.roots_of(database, checkout))),
    )
    return found


async def add_checkout(database: Database, checkout: Checkout) -> int:
    sql = "INSERT INTO checkouts VALUES (NULL, ?, ?, NULL, 0) RETURNING id"
    if known := await checkout_id(database, checkout):
        return known
    [(added,)] = await database.run(sql, checkout.project, checkout.root)
    return int(added)


async def mark_stale(database: Database, checkout_id: int, since: float) -> None:
    await database.run(
        "UPDATE checkouts SET stale_from = min(coalesce(stale_from, ?2), ?2), revision = revision + 1"
        " WHERE id = ?1",
        *(checkout_id, since),
    )


async def stale_checkout(database: Database, project: str | None) -> StaleCheckout | None:
    """A checkout whose blame is out of date, in one project or in any."""
    sql = "SELECT id, project, stale_from, revision FROM checkouts WHERE stale_from NOT NULL"
    rows = await database.rows(f"{sql} AND (?1 IS NULL OR project = ?1) LIMIT 1", project)
    return StaleCheckout(*rows[0]) if rows else None


async def advance(database: Database, checkout: StaleCheckout, stale_from: float | None) -> bool:
    """Moves the time from which blame is stale. False if another process has changed the checkout since."""
    sql = "UPDATE checkouts SET stale_from = ?, revision = revision + 1 WHERE id = ? AND revision = ?"
    return bool(await database.run(f"{sql} RETURNING 1", stale_from, checkout.id, checkout.revision))
