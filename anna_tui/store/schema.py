"""Brings a store up to date with the numbered files in `migrations/`."""

import asyncio
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from anna_tui.errors import NewerStore, StoreError

if TYPE_CHECKING:
    from anna_tui.store.database import Database

MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("[0-9][0-9][0-9]_*.sql"))
_PAGE_BYTES = 2048  # each of some 130 tables and indexes takes a page at least
_WAL_ATTEMPTS = 50
MIGRATED_MEANWHILE = (
    "A newer anna has upgraded the store. This one stores nothing more until you start it again."
)


async def migrate(database: "Database") -> bool:
    """Returns whether the store was new."""
    if await _version(database) == len(MIGRATIONS):
        return False
    await database.run(f"PRAGMA page_size = {_PAGE_BYTES}")  # only a new store takes it
    await _use_write_ahead_log(database)
    async with database.transaction():
        version = await _version(database)  # another process may have been quicker
        for migration in MIGRATIONS[version:]:
            for statement in _statements(migration.read_text(encoding="utf-8")):
                await database.run(statement)
        await database.run(f"PRAGMA user_version = {len(MIGRATIONS)}")
    return version == 0


def refuse_if_migrated(store_format: int) -> None:
    """Stops a process whose store has changed format under it. A writer calls it while it holds the lock."""
    if store_format > len(MIGRATIONS):
        raise NewerStore(MIGRATED_MEANWHILE)


async def _version(database: "Database") -> int:
    version: int = await database.value("PRAGMA user_version")
    if version > len(MIGRATIONS):
        raise NewerStore(
            f"The store {database.path} is from a newer anna (format {version}; this one reads up to"
            f" {len(MIGRATIONS)}). Upgrade anna."
        )
    return version


async def _use_write_ahead_log(database: "Database") -> None:
    """The switch does not wait for a lock, so two first runs at once have to retry it."""
    for attempts_left in reversed(range(_WAL_ATTEMPTS)):
        try:
            return await database.run("PRAGMA journal_mode = WAL")
        except StoreError as error:
            if not attempts_left or "locked" not in str(error):
                raise
            await asyncio.sleep(0.05)
    return None


def _statements(script: str) -> Iterator[str]:
    """`executescript` would commit, and a migration has to be all or nothing."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
