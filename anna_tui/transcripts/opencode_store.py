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
from anna_tui.transcripts.opencode_v2 import in_first_shape

_MAGIC = b"SQLite format 3\0"
_TABLES = "SELECT name FROM sqlite_master WHERE type = 'table'"
_VERSIONS = {1: ("session", "message", "part"), 2: ("session_v2", "session_message")}
_SESSIONS = """
    SELECT id, parent_id, directory, title, revert, time_created, max(time_updated, ifnull((
        SELECT max(time_updated) FROM (
            SELECT time_updated FROM {1} WHERE session_id = {0}.id ORDER BY time_created DESC LIMIT 8
        )
    ), 0)) FROM {0}
"""
_MESSAGES = "SELECT id, time_created FROM message WHERE session_id = ? ORDER BY time_created, id"
_MESSAGES_2 = "SELECT id, time_created FROM session_message WHERE session_id = ? ORDER BY seq"
_MESSAGE_2 = "SELECT type, CAST(data AS TEXT), time_updated FROM session_message WHERE id = ?"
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
                tables = {name for (name,) in store.execute(_TABLES).fetchall()}
                versions = [version for version, needed in _VERSIONS.items() if tables.issuperset(needed)]
                if not versions:
                    self._file.warnings["tables"] = "It is an SQLite database, but not OpenCode's."
                    return
                queries = (_SESSIONS.format(*_VERSIONS[version]) for version in versions)
                rows = [row for query in queries for row in store.execute(query).fetchall()]
            rows.sort(key=lambda row: as_count(row[-1]))
            latest = {row[0]: row for row in rows}  # a session may be in both versions' tables
            sessions = [row for row in rows if row is latest[row[0]]]
            yield [{"info": {}, "messages": [], "opencode_store": True}]  # it may hold nothing new
            for id, parent, folder, title, revert, created, changed in sessions:
                if self._read_at.get(id) != changed and (not wants or wants(id, as_count(changed) / 1000)):
                    info = {"id": id, "parentID": parent, "directory": folder, "title": title}
                    info |= {"revert": object_in(revert), "time": {"created": created}}
                    yield [{"info": info, "messages": []}]
                    yield from self._messages(id, versions)
                    self._read_at[id] = changed
        except sqlite3.Error as error:
            raise AnnaError(f"Cannot read the database {self._file.path}: {error}.") from None
        except (UnicodeDecodeError, MemoryError):  # how sqlite3 reports a garbled schema, or a garbled length
            raise AnnaError(f"Cannot read the database {self._file.path}: it is damaged.") from None

    def _messages(self, session_id: str, versions: list[int]) -> Iterator[list[Json]]:
        """A session's messages. Each is filled in as it streams, so it waits until complete or abandoned."""
        waiting: list[Json] = []
        for message, updated in self._stored_messages(session_id, versions):
            if message["info"].get("role") == "assistant":
                yield waiting
                waiting = []
            waiting.append(message)
            is_abandoned = as_count(updated) / 1000 < time.time() - _ABANDONED_SECONDS
            if is_abandoned or value_at(message, "info", "time", "completed"):
                yield waiting
                waiting = []

    def _stored_messages(self, session_id: str, versions: list[int]) -> Iterator[tuple[Json, object]]:
        """Each with the time of its last change. What version 2 has copied from version 1 comes once."""
        with self._connect() as store:
            first = store.execute(_MESSAGES, (session_id,)).fetchall() if 1 in versions else []
            for id, _ in first:
                for data, updated in store.execute(_MESSAGE, (id,)).fetchall():
                    pieces = [self._object(piece) for (piece,) in store.execute(_PARTS, (id,)).fetchall()]
                    yield {"info": self._object(data) | {"id": id}, "parts": pieces}, updated
            copied = {mark for row in first for mark in row}
            second = store.execute(_MESSAGES_2, (session_id,)).fetchall() if 2 in versions else []
            for id, _ in filter(copied.isdisjoint, second):
                for kind, data, updated in store.execute(_MESSAGE_2, (id,)).fetchall():
                    if message := in_first_shape(self._object(data) | {"id": id, "type": kind}):
                        yield message, updated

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
    places = [SearchPath(path) for path in (folder / "opencode.db", *sorted(folder.glob("opencode-*.db")))]
    if not any(folder.glob("opencode*.db")):  # an early version's sessions, to be counted as passed over
        places += [SearchPath(path, "ses_*.json") for path in folder.glob("storage/session")]
    return places


FORMAT = replace(
    opencode.FORMAT,
    recognises=lambda record: "opencode_store" in record,
    places=_places,
    opens=lambda head: head.startswith(_MAGIC),
    records=OpenCodeStore,
    rereads_sessions=True,
)
