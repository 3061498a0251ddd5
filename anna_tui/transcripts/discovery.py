"""Finds transcript files."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.errors import AnnaError
from anna_tui.transcripts.format import SearchPath
from anna_tui.transcripts.registry import FORMATS
from anna_tui.transcripts.transcript import may_be_transcript

_NEVER_ENTERED = {".git", "node_modules", "site-packages"}


class Found(Struct, frozen=True):
    path: Path
    size: int
    modified_ns: int
    named: bool = False
    """The user asked for this very file, so it is an error if it is no transcript."""


def agent_places(projects: Iterable[Path]) -> list[SearchPath]:
    """Where the agents keep their transcripts, whether or not they have any yet."""
    projects = list(projects)
    return list(dict.fromkeys(place for format in FORMATS for place in format.places(projects)))


def agent_folders() -> list[Path]:
    return list(dict.fromkeys(place.path for place in agent_places([]) if place.pattern))


def find(paths: Iterable[Path]) -> list[Found]:
    """The files that were named and those in the folders, newest first. A file brings its sub-agents'."""
    named, places = [], []
    for path in paths:
        try:
            path = Path(os.path.realpath(path, strict=True))  # `resolve` has its own error for a loop
            if path.is_dir():
                places.append(SearchPath(path))
                continue
            if not (found := _status(path)):
                raise AnnaError(f"{path} is not a regular file. Save it to one first.")
            named.append(replace(found, named=True))
            places.append(SearchPath(path.with_suffix("") / "subagents", "*.jsonl"))
        except OSError as error:
            raise AnnaError(f"Cannot read {path}: {error.strerror}.") from None
    return _newest_first([*find_in(places), *named])


def find_in(places: Iterable[SearchPath]) -> list[Found]:
    """The transcripts in those places, newest first. A place need not exist."""
    return _newest_first(found for place in places for found in _walk(place))


def describe(path: Path, pattern: str | None = None) -> Found | None:
    """A file's size and time, or None if it has gone, is a broken link or looks like no transcript."""
    if pattern and not path.match(pattern):
        return None
    with suppress(OSError):
        if (found := _status(path)) and (pattern or path.suffix == ".jsonl" or may_be_transcript(path)):
            return found
    return None


def describe_in(path: Path, places: Iterable[SearchPath]) -> Found | None:
    around = (place for place in places if path.is_relative_to(os.path.realpath(place.path)))
    return next(filter(None, (describe(path, place.pattern) for place in around)), None)


def _status(path: Path) -> Found | None:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        return None
    size, modified_ns = status.st_size, status.st_mtime_ns
    if path.suffix != ".jsonl":
        with suppress(OSError):  # a database's latest changes are in the log beside it
            log = path.with_name(f"{path.name}-wal").stat()
            size, modified_ns = size + log.st_size, max(modified_ns, log.st_mtime_ns)
    return Found(path, size, modified_ns)


def _walk(place: SearchPath) -> Iterator[Found]:
    top = Path(os.path.realpath(place.path))
    if found := describe(top, "*"):
        yield found
    for parent, folders, names in os.walk(top):
        folders[:] = [name for name in folders if name not in _NEVER_ENTERED]
        yield from filter(None, (describe(Path(parent, name), place.pattern) for name in names))


def _newest_first(files: Iterable[Found]) -> list[Found]:
    distinct = {file.path: file for file in files}
    return sorted(distinct.values(), key=lambda file: file.modified_ns, reverse=True)
