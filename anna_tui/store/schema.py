"""The store's format, which is the number of the last file in `migrations/` that it has been through."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path

from anna_tui.errors import NewerStore

MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("[0-9][0-9][0-9]_*.sql"))
MIGRATED_MEANWHILE = (
    "A newer anna has upgraded the store. This one stores nothing more until you start it again."
)


def is_current(store: Path, store_format: int) -> bool:
    """Whether a store that is being opened needs no migration. Raises NewerStore if it is ahead."""
    if store_format > len(MIGRATIONS):
        raise NewerStore(
            f"The store {store} is from a newer anna (format {store_format}; this one reads up to"
            f" {len(MIGRATIONS)}). Upgrade anna."
        )
    return store_format == len(MIGRATIONS)


def refuse_if_migrated(store_format: int) -> None:
    """Stops a process whose store has changed format under it. A writer calls it while it holds the lock."""
    if store_format > len(MIGRATIONS):
        raise NewerStore(MIGRATED_MEANWHILE)


def statements_after(store_format: int) -> Iterator[str]:
    """The SQL that brings a store of that format up to date.

    It comes a statement at a time, since `executescript` would commit, and a migration is all or nothing.
    """
    for migration in MIGRATIONS[store_format:]:
        statement = ""
        for line in migration.read_text(encoding="utf-8").splitlines(keepends=True):
            statement += line
            if sqlite3.complete_statement(statement):
                yield statement
                statement = ""
    yield f"PRAGMA user_version = {len(MIGRATIONS)}"
