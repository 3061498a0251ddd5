"""Looks for a text wherever anna may have left it."""

import re
import sqlite3
import subprocess
import zlib
from contextlib import closing, suppress

from anna_tui import paths

MARKER = "quokkazebrax"


def files_with(text=MARKER):
    folders = (paths.store_file().parent, paths.config_file().parent)
    files = {file for folder in folders for file in folder.rglob("*") if file.is_file()}
    return sorted(file.name for file in files if text.encode() in _with_unpacked(_bytes_of(file)).lower())


def indexes_with(word=MARKER):
    """An index cuts its words short where they share a beginning, so its bytes do not tell."""
    with closing(sqlite3.connect(paths.store_file())) as store:
        names = [name for (name,) in store.execute("SELECT name FROM sqlite_master WHERE sql LIKE '%fts5%'")]
        pieces = {"action_words": " ".join(f'"{word[at : at + 3]}"' for at in range(len(word) - 2))}
        asked = "SELECT rowid FROM {}(?)"
        return [n for n in names if store.execute(asked.format(n), [pieces.get(n, word)]).fetchone()]


def _bytes_of(file):
    # In another process, since closing a file drops every lock that this one holds on it.
    return subprocess.run(["cat", file], capture_output=True, check=True).stdout


def _with_unpacked(data):
    """Adds what can be read of each packed text, whether or not a row still holds it."""
    pieces = [data]
    for header in re.finditer(b"\x78[\x01\x5e]", data):
        unpacker = zlib.decompressobj()
        with suppress(zlib.error):  # it was none, or it goes on in another page
            for at in range(header.start(), len(data), 16):
                pieces.append(unpacker.decompress(data[at : at + 16]))
                if unpacker.eof:
                    break
    return b"".join(pieces)


def dump(store, skipping=("command_usage", "sqlite_sequence")):
    """Every row of every table."""
    with closing(sqlite3.connect(store)) as connection:
        names = [
            name
            for (name,) in connection.execute(
                "SELECT name FROM sqlite_master WHERE rootpage AND type = 'table'"
            )
        ]
        return {n: connection.execute(f"SELECT * FROM {n}").fetchall() for n in names if n not in skipping}
