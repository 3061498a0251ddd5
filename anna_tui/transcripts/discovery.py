"""Finds transcript files."""

import os
import re
import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from anna_tui.errors import AnnaError
from anna_tui.regexes import Regex
from anna_tui.transcripts.folders import real, unpacked, walk
from anna_tui.transcripts.format import Retention, SearchPath
from anna_tui.transcripts.registry import FORMATS
from anna_tui.transcripts.transcript import may_be_transcript

_LITTER = Regex(r"/(?:\.[^/]*|Thumbs\.db|desktop\.ini)$|\.(?:lock|tmp)$")


class Found(Struct, frozen=True):
    path: Path
    size: int
    modified_ns: int
    named: bool = False
    """The user asked for this very file, so it is an error if it is no transcript."""
    is_other: bool = False
    """It lies among files of other kinds, so it is no news if it is no transcript."""


class Listing(Struct):
    transcripts: list[Found] = field(default_factory=list)
    """The newest first."""
    passed_over: list[Path] = field(default_factory=list)
    """What cannot be read, or is not named like a transcript, and is not known to be something else."""
    links: dict[Path, Path] = field(default_factory=dict)
    """The target of each symbolic link, with the link."""


def agent_places(projects: Iterable[Path]) -> list[SearchPath]:
    """Where the agents keep their transcripts, whether or not they have any yet."""
    projects = list(projects)
    return list(dict.fromkeys(place for format in FORMATS for place in format.places(projects)))


def agent_folders() -> list[Path]:
    return list(dict.fromkeys(place.path for place in agent_places([]) if place.pattern))


def retentions() -> list[Retention]:
    """For each agent here that deletes its transcripts, when it does."""
    return [found for format in FORMATS if (found := format.retention())]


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
    return survey(places).transcripts


def survey(places: Iterable[SearchPath]) -> Listing:
    """What is in those places, each file once however many links lead to it. A place need not exist."""
    listing, strangers = Listing(), {}
    for place in places:
        top = real(place.path)
        if found := _describe(top, top, "*"):
            listing.transcripts.append(found)
        for path, target in walk(top, listing.links):
            if found := _describe(path, target, place.pattern):
                listing.transcripts.append(replace(found, is_other=_is_other(path.relative_to(top), place)))
            elif not _is_other(path.relative_to(top), place):
                strangers[target] = path
    listing.transcripts = _newest_first(listing.transcripts)
    taken = {found.path for found in listing.transcripts}
    listing.passed_over = sorted(path for target, path in strangers.items() if target not in taken)
    return listing


def describe_in(path: Path, places: Iterable[SearchPath], links: Mapping[Path, Path]) -> Found | None:
    """The transcript at a path, if one of the places holds it, or links to it."""
    target = real(path)
    linked = [links[each] / target.relative_to(each) for each in (target, *target.parents) if each in links]
    found = (
        _describe(spelled, target, place.pattern)
        for place in places
        for spelled in (target, *linked)
        if spelled.is_relative_to(real(place.path))
    )
    return next(filter(None, found), None)


def _describe(path: Path, target: Path, pattern: str | None) -> Found | None:
    """A file's size and time, or None if it has gone, is a broken link or looks like no transcript."""
    if pattern and not unpacked(path).match(pattern):
        return None
    with suppress(OSError):
        if (found := _status(target)) and (pattern or path.suffix == ".jsonl" or may_be_transcript(target)):
            return found
    return None


def _is_other(path: Path, place: SearchPath) -> bool:
    return bool(_LITTER.search(f"/{path}") or (place.others and re.search(place.others, f"/{path}")))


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


def _newest_first(files: Iterable[Found]) -> list[Found]:
    distinct = {file.path: file for file in files}
    return sorted(distinct.values(), key=lambda file: file.modified_ns, reverse=True)
