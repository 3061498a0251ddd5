"""Which transcript files have been imported, with the size and time that each had then."""

import os
from pathlib import Path

from msgspec import Struct

from anna_tui.store.database import Database

_OUTDATED = -1  # the size that a migration gives a file, to have it read again


class ImportedFile(Struct, frozen=True):
    size: int
    modified_ns: int
    session_id: str | None
    skipped_lines: int


async def imported(database: Database) -> dict[str, ImportedFile]:
    rows = await database.rows("SELECT path, size, modified_ns, session_id, skipped_lines FROM files")
    return {os.fsdecode(path): ImportedFile(*rest) for path, *rest in rows}


async def has_any_of(database: Database, agent: str) -> bool:
    query = "SELECT 1 FROM files JOIN sessions ON sessions.id = files.session_id WHERE agent = ? LIMIT 1"
    return bool(await database.rows(query, agent))


async def save(database: Database, path: Path, file: ImportedFile) -> None:
    """Notes a file as imported, unless its session was left out: even the path would be a record of it."""
    await database.run(
        "REPLACE INTO files SELECT ?1, ?2, ?3, ?4, ?5"
        " WHERE ?4 IS NULL OR EXISTS (SELECT 1 FROM sessions WHERE id = ?4)",
        *(os.fsencode(path), file.size, file.modified_ns, file.session_id, file.skipped_lines),
    )


async def outdated(database: Database) -> list[Path]:
    """The files that an earlier release imported, and that are still there."""
    paths = await database.column("SELECT path FROM files WHERE size = ? ORDER BY rowid", _OUTDATED)
    return [Path(os.fsdecode(path)) for path in paths if os.path.isfile(path)]  # noqa: PTH113 - it never raises


async def stop_rereading(database: Database, paths: list[Path]) -> None:
    """Makes outdated files count as merely changed."""
    sql = "UPDATE files SET size = 0 WHERE path = ? AND size = ?"
    await database.run_many(sql, ((os.fsencode(path), _OUTDATED) for path in paths))
