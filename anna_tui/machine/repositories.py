"""Reads what tells one git repository from another. It runs no git, and writes nothing."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import xxhash

from anna_tui.model.projects import Repository
from anna_tui.redact import encodable
from anna_tui.regexes import Regex

# Git makes these with the repository and seldom touches them. Only a template brings the first two.
_SELDOM_CHANGED = ("description", "hooks", "objects/info", "config")
_MOST_BYTES = 65_536
_OWN_COMMIT = Regex(r"^.*\tcommit\b.*$", re.MULTILINE)  # two clones may log the same `clone`


def repository_at(top: Path) -> Repository | None:
    """The repository that has a working tree in this folder, or that is bare and is this folder."""
    if not (git := _git_folder(top)):
        return None
    times = {}
    for name in _SELDOM_CHANGED:
        with suppress(OSError):
            times[name] = (git / name).lstat().st_mtime_ns
    try:
        status = git.stat()
    except OSError:
        return None
    inode = f"{status.st_dev}:{status.st_ino}"
    marks = [f"{name} {time}" for name, time in times.items()]
    marks += _OWN_COMMIT.findall(_text(git / "logs" / "HEAD"))[:1]
    origin = _origin(_text(git / "config"))
    return Repository(
        folder=name_of(_main_worktree(top, git)),
        marks=frozenset(map(_hash, marks or [inode])),
        inode=inode,
        origin=_hash(origin) if origin else None,
        created=min(times.values(), default=0) / 1e9,
    )


def linked_worktrees(top: Path) -> Iterator[str]:
    """The folders of a repository's linked worktrees, also of those deleted and not yet pruned.

    A copy of a repository lists the original's, which are left out.
    """
    if git := _git_folder(top):
        for entry in _entries(git / "worktrees"):
            if pointer := _text(entry / "gitdir").strip():
                worktree = Path(os.path.normpath(entry / pointer)).parent
                if _git_folder(worktree) in (git, None):
                    yield name_of(worktree)


def find_repository(known: Repository) -> Repository | None:
    """The repository as it is now, if it has stayed where it was or has only been renamed."""
    folder = Path(known.folder)
    in_place = repository_at(folder)
    if in_place and in_place.is_same(known):
        return in_place
    for found in filter(None, map(repository_at, _entries(folder.parent))):
        if found.is_same(known):
            return found
    return in_place if in_place and in_place.shares_marks(known) else None


def branch_at(top: str) -> str | None:
    """The branch that a working tree has checked out. None if HEAD is detached, or is kept in a reftable."""
    git = Path(top, ".git")
    if pointer := _text(git):
        git = Path(top, pointer.removeprefix("gitdir:").strip())
    branch = _text(git / "HEAD").partition("ref: refs/heads/")[2].strip() if git.is_absolute() else ""
    return encodable(branch) if branch not in ("", ".invalid") else None


def name_of(folder: Path) -> str:
    """A folder's name as agents report it and the store holds it: with U+FFFD for what is not UTF-8."""
    return encodable(str(folder))


def _origin(config: str) -> str:
    """The host and path of the remote `origin`, which are the same over SSH and HTTPS."""
    section = config.partition('[remote "origin"]')[2].partition("\n[")[0]
    settings = (line.partition("=") for line in section.splitlines())
    url = next((value.strip() for name, _, value in settings if name.strip() == "url"), "")
    host, slash, path = url.split("://", 1)[-1].partition("/")
    return (host.rpartition("@")[2] + slash + path).rstrip("/").removesuffix(".git").replace(":", "/")


def _git_folder(top: Path) -> Path | None:
    """The git folder that all of a repository's worktrees share."""
    git = top / ".git"
    if pointer := _text(git):
        git = top / pointer.removeprefix("gitdir:").strip()
        if common := _text(git / "commondir").strip():
            return (git / common).resolve()
    elif _text(top / "HEAD") and os.path.isdir(top / "objects"):  # noqa: PTH112 - it does not raise
        git = top
    return git.resolve() if _text(git / "HEAD") else None


def _main_worktree(top: Path, git: Path) -> Path:
    """The folder of the main working tree. A submodule's git folder is elsewhere; a bare one is its own."""
    if git.name == ".git":
        return git.parent
    pointer = _text(top / ".git").removeprefix("gitdir:").strip()
    return git if pointer and _text(top / pointer / "commondir") else top


def _text(file: Path) -> str:
    """The start of a file, or nothing if it cannot be read."""
    with suppress(OSError, ValueError):
        if file.is_file():
            with file.open("rb") as opened:
                return os.fsdecode(opened.read(_MOST_BYTES))
    return ""


def _entries(folder: Path) -> list[Path]:
    with suppress(OSError, ValueError):
        return sorted(folder.iterdir())
    return []


def _hash(text: str) -> str:
    """A hash to store in a text's place, since a log names its author and an address may hold a password."""
    return xxhash.xxh3_64_hexdigest(os.fsencode(text))
