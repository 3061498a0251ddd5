"""Finds transcript files."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from anna_tui import paths
from anna_tui.errors import AnnaError


class Found(Struct, frozen=True):
    path: Path
    size: int
    modified_ns: int
    named: bool = False
    """The user asked for this very file, so it is an error if it is no transcript."""


def agent_folders() -> list[Path]:
    """Where the agents keep their transcripts, whether or not they have any yet."""
    return [
        paths.claude_home() / "projects",
        paths.codex_home() / "sessions",
        paths.codex_home() / "archived_sessions",
    ]


def find(places: Iterable[Path]) -> list[Found]:
    """The files that were named and those in the folders, newest first. A file brings its sub-agents'."""
    found: dict[Path, Found] = {}
    for place in places:
        try:
            place = place.resolve(strict=True)
            if not place.is_dir():
                status = place.stat()
                found[place] = Found(place, status.st_size, status.st_mtime_ns, named=True)
                place = place.with_suffix("") / "subagents"
        except OSError as error:
            raise AnnaError(f"Cannot read {place}: {error.strerror}.") from None
        found = {file.path: file for file in _walk(place)} | found
    return sorted(found.values(), key=lambda file: file.modified_ns, reverse=True)


def describe(path: Path) -> Found | None:
    """None if it is not named like a transcript, or leads nowhere: it has gone, or is a broken link."""
    if path.suffix != ".jsonl":
        return None
    try:
        status = path.stat()
    except OSError:
        return None
    return Found(path, status.st_size, status.st_mtime_ns)


def _walk(folder: Path) -> Iterator[Found]:
    for parent, _, names in os.walk(folder):
        yield from filter(None, (describe(Path(parent, name)) for name in names if name.endswith(".jsonl")))
