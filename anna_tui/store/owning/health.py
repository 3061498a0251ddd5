"""Looks at a store without changing it, however broken it is. It blocks."""

import sqlite3
from contextlib import closing
from pathlib import Path

from msgspec import Struct


class Health(Struct, frozen=True):
    faults: list[str]
    store_format: int = 0
    free_bytes: int = 0


def health_of(store: Path) -> Health:
    try:
        with closing(sqlite3.connect(f"{store.absolute().as_uri()}?mode=rw", uri=True)) as connection:
            connection.execute("PRAGMA query_only = ON")
            faults = [row[0] for row in connection.execute("PRAGMA integrity_check(3)") if row[0] != "ok"]
            orphans = connection.execute('SELECT DISTINCT "table", parent FROM pragma_foreign_key_check')
            faults += [f"rows of {table} refer to missing {parent}" for table, parent in orphans]
            [(store_format, free_bytes)] = connection.execute(
                "SELECT user_version, freelist_count * page_size"
                " FROM pragma_user_version, pragma_freelist_count, pragma_page_size"
            )
    except sqlite3.Error as error:
        return Health([str(error)])
    return Health(faults, store_format, free_bytes)
