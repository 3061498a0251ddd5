"""OpenCode's SQLite store, read as the records of its exports. OpenCode may be writing to it meanwhile."""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from anna_tui.agents.opencode import DATA
from anna_tui.errors import AnnaError
from anna_tui.jsonio import Json, as_count, object_in, value_at
from anna_tui.transcripts import opencode
from anna_tui.transcripts.format import MAX_RECORD_BYTES, File, SearchPath

_MAGIC = b"SQLite format 3\0"
_TABLES = "SELECT count(*) FROM sqlite_master WHERE type = 'table' AND name IN ('session', 'message', 'part')"
_SESSIONS = """
    SELECT id, parent_id, directory, title, revert, time_created, max(time_updated, ifnull((
        SELECT max(time_updated) FROM (
            SELECT time_updated FROM message WHERE session_id = session.id ORDER BY time_created DESC LIMIT 8
        )
    ), 0)) AS changed FROM session ORDER BY changed
"""
_MESSAGES = "SELECT id FROM message WHERE session_id = ? ORDER BY time_created, id"
_MESSAGE = "SELECT CAST(data AS TEXT), time_updated FROM message WHERE id = ?"
_PARTS = "SELECT CAST(data AS TEXT) FROM part WHERE message_id = ? ORDER BY id"
_ABANDONED_SECONDS = 3600


class OpenCodeStore:
    def __init__(self, file: File) -> None:
        self._file = file
        self._read_at: dict[str, int] = {}
        """For each session that has been read, the time of its last change then."""

    def can_resume(self) -> bool:
        return True

    def read(self) -> Iterator[list[Json]]:
        """Each session that has changed, from its start, the newest last."""
        wants = self._file.wants
        try:
            with self._connect() as store:
                if store.execute(_TABLES).fetchone() != (3,):
                    self._file.warnings["tables"] = "It is an SQLite database, but not OpenCode's."
                    return
                sessions = store.execute(_SESSIONS).fetchall()
            yield [{"info": {}, "messages": [], "opencode_store": True}]  # it may hold nothing new
            for id, parent, folder, title, revert, created, changed in sessions:
                if self._read_at.get(id) != changed and (not wants or wants(id, as_count(changed) / 1000)):
                    info = {"id": id, "parentID": parent, "directory": folder, "title": title}
                    info |= {"revert": object_in(revert), "time": {"created": created}}
                    yield [{"info": info, "messages": []}]
                    yield from self._messages(id)
                    self._read_at[id] = changed
        except sqlite3.Error as error:
            raise AnnaError(f"Cannot read the database {self._file.path}: {error}.") from None
        except (UnicodeDecodeError, MemoryError):  # how sqlite3 reports a garbled schema, or a garbled length
            raise AnnaError(f"Cannot read the database {self._file.path}: it is damaged.") from None

    def _messages(self, session_id: str) -> Iterator[list[Json]]:
        """A session's messages. Each is filled in as it streams, so it waits until complete or abandoned."""
        waiting: list[Json] = []
        with self._connect() as store:
            for (id,) in store.execute(_MESSAGES, (session_id,)).fetchall():
                for data, updated in store.execute(_MESSAGE, (id,)).fetchall():
                    info = self._object(data) | {"id": id}
                    pieces = [self._object(piece) for (piece,) in store.execute(_PARTS, (id,)).fetchall()]
                    if info.get("role") == "assistant":
                        yield waiting
                        waiting = []
                    waiting.append({"info": info, "parts": pieces})
                    is_abandoned = as_count(updated) / 1000 < time.time() - _ABANDONED_SECONDS
                    if is_abandoned or value_at(info, "time", "completed"):
                        yield waiting
                        waiting = []

    def _object(self, data: str | None) -> Json:
        found = object_in(data)
        self._file.offset += len(data or "")
        if not found:
            self._file.skipped += 1
        return found

    def _connect(self) -> closing[sqlite3.Connection]:
        """Opens the store read-only. Callers fetch each query at once, so that no lock outlasts it."""
        path = self._file.path.resolve()
        with path.open("rb") as file:
            if file.read(len(_MAGIC)) != _MAGIC:
                raise AnnaError(f"{path} is a packed database. Unpack it first.")
        # With no log beside it nobody has it open, and a plain reader would leave two files behind.
        is_in_use = any(path.with_name(path.name + ending).exists() for ending in ("-wal", "-journal"))
        address = f"{path.as_uri()}?mode=ro{'' if is_in_use else '&immutable=1'}"
        store = sqlite3.connect(address, uri=True, check_same_thread=False)
        store.text_factory = lambda data: data.decode(errors="replace")
        store.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 4 * MAX_RECORD_BYTES)
        return closing(store)


def _places(projects: Iterable[Path]) -> list[SearchPath]:
    """OpenCode's stores. A build from another channel than the stable one has its own."""
    folder = DATA.path()
    return [SearchPath(path) for path in (folder / "opencode.db", *sorted(folder.glob("opencode-*.db")))]


FORMAT = replace(
    opencode.FORMAT,
    recognises=lambda record: "opencode_store" in record,
    places=_places,
    opens=lambda head: head.startswith(_MAGIC),
    records=OpenCodeStore,
    rereads_sessions=True,
)
