"""How many transcripts each running import has yet to read."""

from anna_tui.store.database import Database
from anna_tui.store.leases import LIFETIME_SECONDS, is_held


async def save(database: Database, holder: str, files: int, now: float) -> None:
    await database.run("REPLACE INTO backlogs VALUES (?, ?, ?)", holder, files, now + LIFETIME_SECONDS)


async def remove(database: Database, holder: str, now: float) -> None:
    await database.run(f"DELETE FROM backlogs WHERE holder = ?1 OR NOT {is_held('?2')}", holder, now)


async def largest(database: Database, now: float) -> int:
    """The files that are left. They are not summed, since two imports mostly read the same ones."""
    return await database.value(f"SELECT max(files) FROM backlogs WHERE {is_held('?1')}", now) or 0
