"""Whole tables as rows of JSON values: out of the store, and into a scratch database. All of it blocks."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from msgspec import Struct

from anna_tui.store.compression import TEXT, PackingConnection
from anna_tui.store.data.tables import EXPORTED
from anna_tui.store.database import marks
from anna_tui.store.faults import reported
from anna_tui.store.schema import MIGRATIONS, refuse_if_migrated

_IS_TABLE = "SELECT 1 FROM sqlite_master WHERE name = ? AND type = 'table' AND rootpage"
_BAD_ROW = (sqlite3.IntegrityError, sqlite3.ProgrammingError, ValueError, TypeError, OverflowError)


class Rows(Struct, frozen=True):
    table: str
    columns: list[str]
    rows: Iterable[Sequence[Any]]
    """Bytes are spelled in hexadecimal, and no text is packed."""


class InvalidExport(Exception):
    """An export holds rows that no store of its format could have held."""


def columns_of(connection: sqlite3.Connection, table: str) -> dict[str, str]:
    """The type of each of a table's columns, by name."""
    return dict(connection.execute("SELECT name, type FROM pragma_table_info(?, 'main')", [table]))


@contextmanager
def snapshot(store: Path) -> Iterator[Iterator[Rows]]:
    """Every table as it was at one moment, whatever is written meanwhile."""

    def rows_of(table: str) -> Rows:
        columns = columns_of(connection, table)
        values = {name: f"hex({name})" if type == "BLOB" else name for name, type in columns.items()}
        if table == "contents":
            values["text"] = TEXT
        sql = f"SELECT {', '.join(values.values())} FROM {table} NOT INDEXED"
        return Rows(table, list(columns), connection.execute(sql))

    with reported(store), closing(PackingConnection(store, isolation_level=None)) as connection:
        connection.execute("BEGIN")
        refuse_if_migrated(*connection.execute("PRAGMA user_version").fetchone())
        yield (rows_of(table.name) for table in EXPORTED)


class Stage(PackingConnection):
    """The scratch database into which an export is loaded. It leaves no file behind, however anna ends.

    An export is loaded in the format that it was made in, and then migrated as any store would be.
    """

    def __init__(self) -> None:
        super().__init__("", isolation_level=None)
        self._format = 0

    def migrate(self, store_format: int) -> None:
        for migration in MIGRATIONS[self._format : store_format]:
            self.executescript(migration.read_text(encoding="utf-8"))
        self._format = store_format

    def load(self, given: Rows) -> None:
        known = columns_of(self, given.table)
        is_table = self.execute(_IS_TABLE, [given.table]).fetchone()
        if not is_table or given.columns != list(known):
            raise InvalidExport(f"anna has no table {given.table!r} with those columns")
        blobs = [index for index, type in enumerate(known.values()) if type == "BLOB"]
        rows = ([bytes.fromhex(v) if i in blobs else v for i, v in enumerate(row)] for row in given.rows)
        sql = f"INSERT INTO {given.table} VALUES ({marks(len(known))})"
        self.execute("BEGIN")
        try:
            self.executemany(sql, rows if blobs else given.rows)
        except _BAD_ROW as error:
            raise InvalidExport(f"a row does not fit the table {given.table} ({error})") from None
        self.execute("COMMIT")
