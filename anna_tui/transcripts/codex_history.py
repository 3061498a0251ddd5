"""The earlier history of a Codex rollout. After a fork or an edited prompt, it stays in an older file."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from anna_tui.agents.codex import HOME
from anna_tui.errors import AnnaError
from anna_tui.jsonio import Json, as_count, as_name, as_object, value_at
from anna_tui.transcripts.folders import unpacked, walk
from anna_tui.transcripts.format import File
from anna_tui.transcripts.lines import LineReader

FOLDERS = ("sessions", "archived_sessions")
_DATE_FOLDERS = 3


def earlier_records(file: File, header: Json) -> Iterator[tuple[Json, bool]]:
    """What precedes a rollout, the oldest first. With each record, whether it is another thread's."""
    pieces: list[tuple[Path, Json, bool]] = []
    thread, is_copy, read = value_at(header, "payload", "id"), False, {file.path}
    while base := as_object(value_at(header, "payload", "history_base")):
        name = as_name(base.get("thread_id")) or "?"
        path = next((each for each in _rollouts_named(name, file.path) if each not in read), None)
        if not path or not (header := next(_records(path, base, file), {})):
            file.warnings["base"] = (
                f"{file.path} goes on from the rollout {name}, which is missing or unreadable."
                " Its earlier history is left out."
            )
            file.lacks_start = True
            break
        read.add(path)
        is_copy |= value_at(header, "payload", "id") != thread
        pieces.append((path, base, is_copy))
    for path, base, is_copy in reversed(pieces):
        yield from ((record, is_copy) for record in _records(path, base, file))


def _records(path: Path, base: Json, heir: File) -> Iterator[Json]:
    """A rollout's records up to where its heir begins. Ordinals come first: a copy's bytes may differ."""
    file, end, size = File(path), base.get("end_ordinal_exclusive"), as_count(base.get("end_byte_offset"))
    try:
        for record in chain.from_iterable(LineReader(file).read()):
            is_numbered = "ordinal" in record and end is not None
            if as_count(record["ordinal"]) >= as_count(end) if is_numbered else file.offset > size:
                return
            yield record
    except (AnnaError, OSError):
        heir.warnings["base"] = f"{heir.path} goes on from {path}, which cannot be read to its end."


def _rollouts_named(name: str, heir: Path) -> Iterator[Path]:
    """The files whose names end in an id. It is the thread's only in a thread's first file."""
    for folder in dict.fromkeys(_folders_around(heir)):
        yield from (target for path, target in walk(folder) if unpacked(path).name.endswith(f"{name}.jsonl"))


def _folders_around(rollout: Path) -> Iterator[Path]:
    """Where its base may be, the nearest first. The rollout may be in a copy of Codex's folder."""
    yield (top := rollout.parent)
    with suppress(IndexError):
        if all(part.isdecimal() for part in top.parts[-_DATE_FOLDERS:]):
            yield (top := rollout.parents[_DATE_FOLDERS])
    yield from (home / name for home in (top.parent, HOME.path()) for name in FOLDERS)
