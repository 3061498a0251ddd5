"""One connection to the store, and its transactions."""

import asyncio
import json
import os
import re
import sqlite3
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path
from typing import Any

import aiosqlite

from anna_tui.errors import AnnaError, StoreError
from anna_tui.store import requirements
from anna_tui.store.compression import PackingConnection
from anna_tui.store.faults import is_refused_statement, reported
from anna_tui.store.schema import refuse_if_migrated
from anna_tui.store.unthreaded import Unthreaded

Row = Sequence[Any]
PATIENCE = 20.0
"""The seconds to wait for another's lock, in a process that is in no agent's way."""
_WRITES = ("INSERT", "UPDATE", "DELETE", "REPLACE")
_SURROGATE = re.compile("[\ud800-\udfff]")
_LOG_PAGES = 2_000  # between checkpoints: SQLite's usual 4 MB, in pages of half its usual size


class Database:
    """Every write is in a transaction, which first checks that no newer anna has migrated the store."""

    def __init__(self, connection: aiosqlite.Connection | Unthreaded, path: Path) -> None:
        self.path = path
        self._connection = connection
        self._lock = asyncio.Lock()
        self._owner: asyncio.Task[Any] | None = None

    async def rows(self, sql: str, *parameters: object) -> list[Row]:
        try:
            async with self._turn_to_write() if sql.lstrip().startswith(_WRITES) else self._turn():
                return list(await self._connection.execute_fetchall(sql, parameters))
        except StoreError as error:
            if is_refused_statement(error):
                await self.check_format()
            raise
        except UnicodeEncodeError:
            if (spelt := _as_text(parameters)) == parameters:
                raise
            return await self.rows(sql, *spelt)

    async def value(self, sql: str, *parameters: object) -> Any:
        rows = await self.rows(sql, *parameters)
        return rows[0][0] if rows else None

    async def run(self, sql: str, *parameters: object) -> None:
        await self.rows(sql, *parameters)

    async def run_many(self, sql: str, rows: Iterable[Row]) -> None:
        if batch := list(rows):
            async with self._turn_to_write():
                await self._connection.executemany(sql, batch)

    @asynccontextmanager
    async def transaction(self, *, write: bool = True) -> AsyncIterator[None]:
        """A writer takes the lock at once, so that what it reads first still holds when it commits."""
        async with self._turn():
            self._owner = asyncio.current_task()
            try:
                await (self._begin_writing() if write else self.run("BEGIN"))
                if write:
                    await self.check_format()
                yield
                await self._connection.commit()
            except BaseException:
                await asyncio.shield(self._connection.rollback())
                raise
            finally:
                self._owner = None

    async def change_marker(self) -> tuple[int, int]:
        """Differs whenever this or any other process has written."""
        [(data_version, store_format)] = await self.rows(
            "SELECT * FROM pragma_data_version, pragma_user_version"
        )
        refuse_if_migrated(store_format)
        return data_version, self._connection.total_changes

    async def check_format(self) -> None:
        """Raises NewerStore if a newer anna has migrated the store."""
        async with self._turn():
            [(store_format,)] = await self._connection.execute_fetchall("PRAGMA user_version", ())
        refuse_if_migrated(store_format)

    async def _begin_writing(self) -> None:
        await self.run("BEGIN IMMEDIATE")

    def _turn_to_write(self) -> AbstractAsyncContextManager[None]:
        return self._turn() if self._owner is asyncio.current_task() else self.transaction()

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        """Keeps other tasks' statements out of a transaction that is open on the shared connection."""
        with reported(self.path):
            if self._owner is asyncio.current_task():
                yield
            else:
                async with self._lock:
                    yield


@asynccontextmanager
async def connect(path: Path, busy_seconds: float, *, threaded: bool = True) -> AsyncIterator[Database]:
    if shortfall := requirements.sqlite_shortfall():  # no StoreError, since another store would not help
        raise AnnaError(f"{shortfall} {requirements.REMEDY}")
    with reported(path):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():  # SQLite gives its journal files the same permissions
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
        options: dict[str, Any] = {
            "isolation_level": None,
            "timeout": busy_seconds,
            "factory": PackingConnection,
        }
        connection = (
            await aiosqlite.connect(path, **options)
            if threaded
            else Unthreaded(sqlite3.connect(path, **options))
        )
    try:
        database = Database(connection, path)
        await database.run("PRAGMA foreign_keys = ON")
        await database.run("PRAGMA synchronous = NORMAL")
        await database.run(f"PRAGMA wal_autocheckpoint = {_LOG_PAGES}")
        yield database
    finally:
        await connection.close()


def _as_text(parameters: Row) -> tuple[object, ...]:
    """With U+FFFD for the bytes of a file's name that are not UTF-8, which is how agents report them too."""
    return tuple(_SURROGATE.sub("\ufffd", each) if isinstance(each, str) else each for each in parameters)


def as_list(values: Iterable[object]) -> str:
    """A parameter for `IN (SELECT value FROM json_each(?))`, which has no limit on its length."""
    return json.dumps(list(values))
