"""Getting by while the store cannot be used."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import aiosqlite

from anna_tui.store.database import Database
from anna_tui.store.schema import migrate


@asynccontextmanager
async def in_memory(path: Path) -> AsyncIterator[Database]:
    """An empty store that needs no disk. The file at `path` is not touched."""
    async with aiosqlite.connect(":memory:", isolation_level=None) as connection:
        await migrate(database := Database(connection, path))
        yield database


async def stop_waiting(database: Database) -> None:
    """From now on, a statement that meets another's lock fails at once."""
    await database.run("PRAGMA busy_timeout = 0")
