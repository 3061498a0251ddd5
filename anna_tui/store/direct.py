"""A connection without a thread of its own."""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import Any


class DirectConnection:
    """Stands in for aiosqlite's connection, and runs each statement on the event loop.

    The trip to a thread and back takes longer than a small query. But no other task runs meanwhile, so it
    suits only such queries, or a process that does nothing else.
    """

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    @property
    def total_changes(self) -> int:
        return self._connection.total_changes

    async def execute_fetchall(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        return self._connection.execute(sql, parameters).fetchall()

    async def executemany(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        self._connection.executemany(sql, rows)

    async def rollback(self) -> None:
        self._connection.rollback()

    async def close(self) -> None:
        self._connection.close()
