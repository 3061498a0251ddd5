"""What the store needs from the SQLite library that Python was built with."""

import sqlite3
from contextlib import closing

OLDEST_SQLITE = (3, 35)  # RETURNING, AS MATERIALIZED, and ON CONFLICT DO UPDATE without a target
REMEDY = "Reinstall anna on a Python that brings its own, such as conda-forge's or uv's."
EXTENSION_PROBES = {"FTS5": "CREATE VIRTUAL TABLE probe USING fts5 (text)", "JSON": "SELECT json('1')"}


def sqlite_shortfall() -> str | None:
    """A sentence on what this SQLite lacks. None if it will do."""
    found = f"This Python uses SQLite {sqlite3.sqlite_version}"
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        return f"{found}, and anna needs {'.'.join(map(str, OLDEST_SQLITE))} or later."
    if missing := _missing_extensions():
        return f"{found}, built without {' and '.join(missing)}, which anna needs."
    return None


def _missing_extensions() -> list[str]:
    missing = []
    with closing(sqlite3.connect(":memory:")) as connection:
        for name, probe in EXTENSION_PROBES.items():
            try:
                connection.execute(probe)
            except sqlite3.OperationalError:
                missing.append(name)
    return missing
