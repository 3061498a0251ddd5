"""Examines a store without changing it, however broken it is. It blocks."""

import sqlite3
from contextlib import closing
from pathlib import Path

from msgspec import Struct

from anna_tui.store.compression import SOUND_TEXT, PackingConnection
from anna_tui.store.faults import is_damage, remedy_outside
from anna_tui.store.schema import MIGRATIONS

_WITH_DAMAGED_TEXTS = f"""
    SELECT DISTINCT session_id FROM versions JOIN blocks ON blocks.id = block_id
    WHERE content_id IN (SELECT id FROM contents WHERE {SOUND_TEXT} IS NULL) ORDER BY session_id"""


class StoreHealth(Struct, frozen=True):
    faults: list[str]
    store_format: int = 0
    free_bytes: int = 0
    damaged_sessions: list[str] = []
    """The sessions with a text that cannot be unpacked, which SQLite's own check does not notice."""
    obstacle: str | None = None
    """If it could not be examined, for a reason that is not damage: what to do about that."""


def health_of(store: Path) -> StoreHealth:
    try:
        with closing(PackingConnection(f"{store.absolute().as_uri()}?mode=rw", uri=True)) as connection:
            connection.execute("PRAGMA query_only = ON")
            faults = [row[0] for row in connection.execute("PRAGMA integrity_check(3)") if row[0] != "ok"]
            orphans = connection.execute('SELECT DISTINCT "table", parent FROM pragma_foreign_key_check')
            faults += [f"rows of {table} refer to missing {parent}" for table, parent in orphans]
            [(store_format, free_bytes)] = connection.execute(
                "SELECT user_version, freelist_count * page_size"
                " FROM pragma_user_version, pragma_freelist_count, pragma_page_size"
            )
            is_known = 0 < store_format <= len(MIGRATIONS)
            damaged = [id for (id,) in connection.execute(_WITH_DAMAGED_TEXTS)] if is_known else []
    except sqlite3.Error as error:
        obstacle = remedy_outside(store, error) or "Check its permissions and its disk."
        return StoreHealth([str(error)], obstacle=None if is_damage(error) else obstacle)
    return StoreHealth(faults, store_format, free_bytes, damaged)
