"""An export's JSON, written and read a row at a time. Whatever anna has written, it must go on reading."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

import xxhash

from anna_tui.errors import AnnaError
from anna_tui.json_stream import BadJson, JsonStream
from anna_tui.store.data.rows import InvalidExport, Rows, Stage
from anna_tui.store.schema import MIGRATIONS

VERSION = 1
_OWN_FIELDS = {"store_format", "exported_at", "checksum"}
_REORDERED = "its fields were reordered, and `anna_export` must come before `tables`"
_ENCODE = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class _Checksum:
    """A hash of the values and not their spelling, so that a formatter does not change it."""

    def __init__(self) -> None:
        self.hash = xxhash.xxh3_128()

    def add(self, row: Iterable[Any]) -> str:
        line = _ENCODE([int(v) if isinstance(v, float) and v.is_integer() else v for v in row])
        self.hash.update(line.encode(errors="surrogatepass"))
        return line


def write(file: TextIO, tables: Iterable[Rows], exported_at: str) -> dict[str, int]:
    """Writes an export, and returns each table's number of rows."""
    checksum, counts = _Checksum(), dict[str, int]()
    head = {"anna_export": VERSION, "store_format": len(MIGRATIONS), "exported_at": exported_at}
    file.write(f'{_ENCODE(head)[:-1]},"tables":[')
    for given in tables:
        checksum.add([given.table])
        heading = _ENCODE({"name": given.table, "columns": given.columns})[:-1]
        file.write(",\n" if counts else "\n")
        file.write(f'{heading},"rows":[')
        count = 0
        for count, row in enumerate(given.rows, 1):
            file.write((",\n" if count > 1 else "\n") + checksum.add(row))
        counts[given.table] = count
        file.write("]}")
    file.write(f'\n],"checksum":"{checksum.hash.hexdigest()}"}}\n')
    return counts


def read(file: TextIO, name: str, stage: Stage) -> None:
    """Loads a whole export into the stage, or raises AnnaError."""
    stream, checksum, head = JsonStream(file), _Checksum(), dict[str, object]()
    not_one = AnnaError(f"{name} is not an export of anna's. `anna export` makes one.")
    try:
        if stream.peek() != "{":
            raise not_one
        for key in stream.names():
            if key != "tables":
                head[key] = stream.value()
            elif "anna_export" not in head:
                raise not_one if not head.keys() & _OWN_FIELDS else InvalidExport(_REORDERED)
            else:
                stage.migrate(_store_format(head, name))
                for _ in stream.elements():
                    _read_table(stream, checksum, stage)
        if "anna_export" not in head:
            raise not_one
        _store_format(head, name)
        stream.expect_end()
        if head.get("checksum") != checksum.hash.hexdigest():
            raise InvalidExport("its rows do not match its checksum")
    except (BadJson, InvalidExport) as error:
        raise AnnaError(
            f"{name} is damaged: {error}. Nothing was changed. Copy or export it again."
        ) from None
    stage.migrate(len(MIGRATIONS))


def _store_format(head: dict[str, object], name: str) -> int:
    given = head["anna_export"], head.get("store_format")
    version, store_format = (int(v) if isinstance(v, float) and v.is_integer() else v for v in given)
    if isinstance(version, int) and version > VERSION:
        raise AnnaError(f"{name} is from a newer anna (export version {version}). Upgrade anna.")
    if version != VERSION or not isinstance(store_format, int) or store_format < 1:
        raise InvalidExport("it does not begin with its version and its store's format")
    if store_format > len(MIGRATIONS):
        raise AnnaError(f"{name} is from a newer anna (store format {store_format}). Upgrade anna.")
    return store_format


def _read_table(stream: JsonStream, checksum: _Checksum, stage: Stage) -> None:
    heading: dict[str, Any] = {}
    for key in stream.names():
        if key != "rows":
            heading[key] = stream.value()
        elif not isinstance(name := heading.get("name"), str) or not name.isidentifier():
            raise InvalidExport("a table has no name")
        else:
            checksum.add([name])
            stage.load(Rows(name, heading.get("columns", []), _rows(stream, checksum)))


def _rows(stream: JsonStream, checksum: _Checksum) -> Iterator[list[Any]]:
    for row in stream.values():
        if not isinstance(row, list):
            raise InvalidExport("a row is not a list")
        checksum.add(row)
        yield row
