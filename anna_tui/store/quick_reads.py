"""A connection for a request's path, where a trip to the store's thread costs more than most queries."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, closing, contextmanager, suppress

from anna_tui.store.compression import PackingConnection
from anna_tui.store.database import Database, Row
from anna_tui.store.faults import reported

_MOST_STEPS = 20_000  # of SQLite's machine: about a millisecond


class _QuickReads(Database):
    """Reads on the caller's own thread. What would wait for a lock, or takes long, goes the usual way."""

    def __init__(self, usual: Database, direct: sqlite3.Connection) -> None:
        super().__init__(usual._connection, usual.path)
        self._direct = direct
        self._reader: asyncio.Task[object] | None = None
        direct.set_progress_handler(lambda: not self._reader, _MOST_STEPS)

    async def rows(self, sql: str, *parameters: object) -> list[Row]:
        task = asyncio.current_task()
        if self._reader is task:
            with reported(self.path):
                return self._direct.execute(sql, parameters).fetchall()
        if not self._reader and self._owner is not task and sql.startswith("SELECT"):
            with suppress(sqlite3.Error):  # if the store is at fault, the usual way will say so
                return self._direct.execute(sql, parameters).fetchall()
        return await super().rows(sql, *parameters)

    @asynccontextmanager
    async def transaction(self, *, write: bool = True) -> AsyncIterator[None]:
        if write or not self._begin_reading():
            async with super().transaction(write=write):
                yield
            return
        self._reader = asyncio.current_task()
        try:
            yield
        finally:
            self._direct.rollback()
            self._reader = None

    def _begin_reading(self) -> bool:
        if self._reader:
            return False
        try:
            self._direct.execute("BEGIN")
            self._direct.execute("PRAGMA schema_version").fetchall()  # meets a lock now, if there is one
        except sqlite3.Error:
            self._direct.rollback()
            return False
        return True


@contextmanager
def reading_quickly(database: Database) -> Iterator[Database]:
    """It takes the other's place, which must not be used meanwhile."""
    with reported(database.path):
        address = f"{database.path.absolute().as_uri()}?mode=ro"
        direct = sqlite3.connect(
            address, uri=True, timeout=0, isolation_level=None, factory=PackingConnection
        )
    with closing(direct):
        yield _QuickReads(database, direct)
