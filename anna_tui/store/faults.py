"""What is wrong with a store that fails, and what mends it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from anna_tui.errors import LockedStore, StoreError

EXAMINE = "`anna doctor` examines it."
_LEAST_ROOM = 2**20  # bytes; SQLite calls it an I/O error if it has no room for the files beside a store
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


@contextmanager
def reported(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
        raise  # anna's own mistakes, not the state of the file
    except (sqlite3.DatabaseError, PermissionError, NotADirectoryError, FileExistsError) as error:
        remedy = remedy_outside(path, error) or f"{EXAMINE} Set ANNA_HOME to use another."
        kind = LockedStore if _code_of(error) == sqlite3.SQLITE_BUSY else StoreError
        raise kind(f"Cannot use the store {path}: {error}. {remedy}") from error


def is_refused_statement(error: BaseException) -> bool:
    """Whether SQLite's error is about the SQL, as when a table or a column that it names is not there."""
    return _code_of(error) == sqlite3.SQLITE_ERROR


def is_damage(error: Exception) -> bool:
    return _code_of(error) in _DAMAGE


def remedy_outside(path: Path, error: Exception) -> str | None:
    """What to do about a fault in the store's surroundings, such as a full disk. None for any other."""
    if is_damage(error):
        return None
    if _code_of(error) == sqlite3.SQLITE_BUSY:
        return "Try again when the other program has let go of it."
    with suppress(OSError):  # a folder that cannot be examined tells nothing
        disk = os.statvfs(path.parent)
        if disk.f_flag & os.ST_RDONLY:
            return "Its disk is mounted read-only. Mount it for writing, or set ANNA_HOME to a copy."
        if disk.f_bavail * disk.f_frsize < _LEAST_ROOM:
            return "Its disk is full. Free some space."
    if _code_of(error) == sqlite3.SQLITE_FULL:
        return "Free some space, there or in the folder for temporary files."
    return None


def _code_of(error: BaseException | None) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
