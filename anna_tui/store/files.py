"""Which transcript files have been imported, and as they were when."""

import os
from pathlib import Path

from msgspec import Struct

from anna_tui.store.database import Database


class ImportedFile(Struct, frozen=True):
    size: int
    modified_ns: int
    session_id: str | None
    skipped_lines: int


async def imported(database: Database) -> dict[str, ImportedFile]:
    rows = await database.rows("SELECT path, size, modified_ns, session_id, skipped_lines FROM files")
    return {os.fsdecode(path): ImportedFile(*rest) for path, *rest in rows}


async def save(database: Database, path: Path, file: ImportedFile) -> None:
    await database.run(
        "REPLACE INTO files VALUES (?, ?, ?, ?, ?)",
        *(os.fsencode(path), file.size, file.modified_ns, file.session_id, file.skipped_lines),
    )
