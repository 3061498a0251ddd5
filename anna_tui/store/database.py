"""One connection to the store, and its transactions."""

import asyncio
import json
import os
import sqlite3
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, nullcontext
from pathlib import Path
from typing import Any, TypeVar, cast

import aiosqlite
import msgspec

from anna_tui.errors import AnnaError, LockedStore
from anna_tui.redact import encodable
from anna_tui.store import requirements, schema
from anna_tui.store.compression import PackingConnection
from anna_tui.store.direct import DirectConnection
from anna_tui.store.faults import is_refused_statement, reported

T = TypeVar("T")
Row = tuple[Any, ...]
_Connection = aiosqlite.Connection | DirectConnection
LOCK_TIMEOUT = 20.0
"""The seconds to wait for another's lock, in a process that is in no agent's way."""
IN_LIST = "IN (SELECT value FROM json_each(?))"
"""SQL for being among the values of one parameter, of any length. `as_list` makes that parameter."""
_FIRST_PAUSE, _LONGEST_PAUSE = 0.001, 0.004  # seconds between two attempts at a lock
_PAGE_BYTES = 2048  # each of some 130 tables and indexes takes a page at least
_LOG_PAGES = 2_000  # between checkpoints: SQLite's usual 4 MB, in pages of half its usual size


class Database:
    """An aiosqlite connection that tasks share. Only `run` and `run_many` write rows.

    Every write is in a transaction, which first checks that no newer anna has migrated the store.

    A task waits for another process's lock on the event loop, because SQLite's own wait would keep the
    connection from the other tasks and could not be cancelled.
    """

    def __init__(self, connection: _Connection, path: Path, lock_timeout: float) -> None:
        self.path = path
        self._connection = connection
        self._in_use = asyncio.Lock()
        self._transaction_owner: asyncio.Task[Any] | None = None
        self._last_wait_failed = False
        self.set_lock_timeout(lock_timeout)

    def set_lock_timeout(self, seconds: float, *, after_failure: float | None = None) -> None:
        """Limits the wait for another's lock. From a failed wait to the next write, `after_failure` does."""
        self.lock_timeout = seconds
        self._timeout_after_failure = seconds if after_failure is None else after_failure

    async def rows(self, sql: str, *parameters: object) -> list[Row]:
        """Runs a statement that needs no write transaction: a query, a pragma or VACUUM."""
        return await self._retry_while_locked(lambda: self._execute(sql, parameters))

    async def column(self, sql: str, *parameters: object) -> list[Any]:
        return [value for (value,) in await self.rows(sql, *parameters)]

    async def value(self, sql: str, *parameters: object) -> Any:
        rows = await self.rows(sql, *parameters)
        return rows[0][0] if rows else None

    async def run(self, sql: str, *parameters: object) -> list[Row]:
        """Writes, in the caller's transaction or else in one of its own. Returns the rows of RETURNING."""
        async with self._ensure_transaction():
            return await self._execute(sql, parameters)

    async def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        if batch := list(rows):
            async with self._ensure_transaction(), self._exclusive_use():
                await self._connection.executemany(sql, batch)

    @asynccontextmanager
    async def transaction(self, *, write: bool = True) -> AsyncIterator[None]:
        """A writer takes the lock at once, so that what it reads first still holds when it commits."""
        async with AsyncExitStack() as stack:
            await self._retry_while_locked(lambda: stack.enter_async_context(self._try_transaction(write)))
            if write:
                self._last_wait_failed = False
                await self.check_format()
            yield

    async def change_marker(self) -> tuple[int, int]:
        """A value that differs whenever this or any other process has written."""
        [(data_version, store_format)] = await self.rows(
            "SELECT * FROM pragma_data_version, pragma_user_version"
        )
        schema.refuse_if_migrated(store_format)
        return data_version, self._connection.total_changes

    async def check_format(self) -> None:
        """Raises NewerStore if a newer anna has migrated the store."""
        schema.refuse_if_migrated(await self.value("PRAGMA user_version"))

    async def migrate(self) -> bool:
        """Brings the store to the current format. Returns whether it was new."""
        if schema.is_current(self.path, await self.value("PRAGMA user_version")):
            return False
        await self.rows(f"PRAGMA page_size = {_PAGE_BYTES}")  # only a new store takes it
        await self.rows("PRAGMA journal_mode = WAL")
        async with self.transaction():
            store_format = await self.value("PRAGMA user_version")  # another process may have been quicker
            for statement in schema.statements_after(store_format):
                await self.run(statement)
        return bool(store_format == 0)

    async def vacuum(self) -> bool:
        """Writes the file again without its free pages. False if a reader keeps old pages in the log."""
        await self.rows("VACUUM")
        try:
            # A checkpoint can outlast readers only by SQLite's own wait, during which no writer gets in.
            await self.rows(f"PRAGMA busy_timeout = {self.lock_timeout * 1000:.0f}")
            return not await self.value("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            await self.rows("PRAGMA busy_timeout = 0")

    async def _execute(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        async with self._exclusive_use():
            try:
                return cast(list[Row], await self._connection.execute_fetchall(sql, parameters))
            except UnicodeEncodeError:  # a file's name that is not UTF-8, which agents report with U+FFFD
                parameters = [encodable(each) if isinstance(each, str) else each for each in parameters]
                return cast(list[Row], await self._connection.execute_fetchall(sql, parameters))
            except aiosqlite.Error as error:
                if is_refused_statement(error):  # perhaps because a newer anna has changed its tables
                    [(store_format,)] = await self._connection.execute_fetchall("PRAGMA user_version")
                    schema.refuse_if_migrated(store_format)
                raise

    async def _retry_while_locked(self, attempt: Callable[[], Awaitable[T]]) -> T:
        locked_since, pause = None, _FIRST_PAUSE
        while True:
            try:
                return await attempt()
            except LockedStore:
                locked_since = locked_since or time.monotonic()
                timeout = self._timeout_after_failure if self._last_wait_failed else self.lock_timeout
                if time.monotonic() - locked_since >= timeout:
                    self._last_wait_failed = True
                    raise
            await asyncio.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)

    @asynccontextmanager
    async def _try_transaction(self, write: bool) -> AsyncIterator[None]:
        await asyncio.sleep(0)  # a direct connection never yields, and a long job can be cancelled here
        async with self._exclusive_use():
            self._transaction_owner = asyncio.current_task()
            try:
                await self._execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield
                await self.rows("COMMIT")  # it waits for readers, in a copy without a write-ahead log
            except BaseException:
                await self._connection.rollback()  # aiosqlite goes through with it, even if this is cancelled
                raise
            finally:
                self._transaction_owner = None

    def _ensure_transaction(self) -> AbstractAsyncContextManager[None]:
        return nullcontext() if self._transaction_owner is asyncio.current_task() else self.transaction()

    @asynccontextmanager
    async def _exclusive_use(self) -> AsyncIterator[None]:
        """Keeps other tasks' statements out of an open transaction, and reports faults as StoreError."""
        with reported(self.path):
            async with nullcontext() if self._transaction_owner is asyncio.current_task() else self._in_use:
                yield


@asynccontextmanager
async def connect(
    path: Path, lock_timeout: float = LOCK_TIMEOUT, *, is_direct: bool = False
) -> AsyncIterator[Database]:
    """Opens the store at `path`, and makes its file if there is none. See `DirectConnection`."""
    if shortfall := requirements.sqlite_shortfall():  # no StoreError, since another store would not help
        raise AnnaError(f"{shortfall} {requirements.REMEDY}")
    with reported(path):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():  # SQLite gives its journal files the same permissions
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
        options: dict[str, Any] = {"isolation_level": None, "timeout": 0, "factory": PackingConnection}
        connection: _Connection = (
            DirectConnection(sqlite3.connect(path, **options))
            if is_direct
            else await aiosqlite.connect(path, **options)
        )
    try:
        database = Database(connection, path, lock_timeout)
        await database.rows("PRAGMA foreign_keys = ON")
        await database.rows("PRAGMA synchronous = NORMAL")
        await database.rows(f"PRAGMA wal_autocheckpoint = {_LOG_PAGES}")
        yield database
    finally:
        await connection.close()


@asynccontextmanager
async def in_memory(path: Path) -> AsyncIterator[Database]:
    """An empty store, for when the one at `path` cannot be used. That file is not touched."""
    async with aiosqlite.connect(":memory:", isolation_level=None) as connection:
        database = Database(connection, path, lock_timeout=0)
        await database.migrate()
        yield database


def as_list(values: Iterable[object]) -> str:
    """A parameter for `IN_LIST`, or for another use of `json_each`."""
    return json.dumps(list(values))


def marks(count: int) -> str:
    return ", ".join("?" * count)


def as_json(record: object) -> str:
    return msgspec.json.encode(record).decode()
