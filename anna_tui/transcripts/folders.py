"""Walks a folder of transcripts through its symbolic links, and names files that may be compressed."""

import os
from collections.abc import Iterator
from pathlib import Path

_NEVER_ENTERED = {".git", "node_modules", "site-packages"}
_PACKINGS = (".zst", ".gz", ".xz", ".bz2")


def unpacked(path: Path) -> Path:
    """The path that a file had before it was compressed."""
    return path.with_suffix("") if path.suffix in _PACKINGS else path


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # `resolve` raises an error for a loop


def walk(top: Path, links: dict[Path, Path] | None = None) -> Iterator[tuple[Path, Path]]:
    """Each file below a folder, as it is spelled from there and where it really is.

    A folder that cannot be listed comes as a file does. `links` is given each link's target, with the link.
    """
    waiting, seen = [(top, real(top))], set(real(top).parents)  # a link to above would bring the whole disk
    while waiting:
        spelled, folder = waiting.pop()
        if folder in seen:
            continue
        seen.add(folder)
        try:
            entries = list(os.scandir(folder))
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            yield spelled, folder
            continue
        for entry in entries:
            if entry.name in _NEVER_ENTERED:
                continue
            path, target = spelled / entry.name, folder / entry.name
            if entry.is_symlink() and (target := real(target)) not in seen and links is not None:
                links[target] = path
            if os.path.isdir(target) if entry.is_symlink() else entry.is_dir():  # noqa: PTH112 - never raises
                waiting.append((path, target))
            else:
                yield path, target
