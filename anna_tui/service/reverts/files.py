"""Writes a revert into a worktree. Each file is replaced whole, and nothing is written through a link."""

import os
import stat
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

import xxhash

from anna_tui.errors import AnnaError
from anna_tui.model.reverts import Conflict
from anna_tui.model.snapshots import EXECUTABLE_MODE, FILE_MODE, LINK_MODE, TreeChange, TreeEntry
from anna_tui.redact import encodable

_MAY_READ, _MAY_RUN, _OWNERS_ALONE = 0o444, 0o111, 0o600


def obstacles(top: Path, changes: Sequence[TreeChange]) -> Iterator[Conflict]:
    """What stands where a file would be put back, on the disk or among the changes themselves."""
    removed = {change.path for change in changes if not change.after}
    written = {change.path for change in changes if change.after}
    for path in (change.path for change in changes if not change.before):
        in_the_way = [
            folder
            for folder in _folders_of(path)
            if folder in written or (folder not in removed and _is_file_or_link(top / folder))
        ]
        if not in_the_way and removed.isdisjoint(_folders_of(path)):
            in_the_way = [each for each in _files_at(top, path) if each not in removed]
        if in_the_way:
            yield Conflict(encodable(path), f"{encodable(in_the_way[-1])} is in the way")


class Writer:
    """Makes all of a revert's changes, or none.

    `blobs` has the bytes of both sides of each. The `private` files come back for their owner alone.
    """

    def __init__(self, top: Path, blobs: Mapping[str, bytes], private: Collection[str]) -> None:
        self._top, self._blobs, self._private = top, blobs, private
        self._modes: dict[str, int] = {}
        """The permissions that each file keeps, since a snapshot has none."""

    def apply(self, changes: Sequence[TreeChange]) -> None:
        for change in changes:
            if change.before:
                self._check(change)
        if conflict := next(obstacles(self._top, changes), None):
            raise _outdated(conflict.path)
        self._modes = self._modes_for(changes)
        done: list[TreeChange] = []
        try:
            for change in _in_order(changes):
                self._make(change)
                done.append(change)
        except (OSError, AnnaError) as error:
            left = self._put_back(done)
            cause = f"{encodable(change.path)} has changed since the preview."
            if isinstance(error, OSError):
                cause = f"{encodable(change.path)} could not be written: {error.strerror}."
            state = f"These stay taken back: {', '.join(left)}." if left else "Nothing was changed."
            raise AnnaError(f"{cause} {state}") from error

    def _modes_for(self, changes: Sequence[TreeChange]) -> dict[str, int]:
        """A file's own, or if it is renamed back, those that it has under its present name."""
        modes, of_removed = {}, {}
        for change in changes:
            if change.before and change.before.mode != LINK_MODE:
                modes[change.path] = (self._top / change.path).lstat().st_mode
                if not change.after:
                    of_removed[change.before.blob] = modes[change.path]
        renamed = {
            change.path: of_removed[change.after.blob]
            for change in changes
            if change.after and change.after.blob in of_removed
        }
        return dict.fromkeys(self._private, _OWNERS_ALONE) | renamed | modes

    def _put_back(self, done: Sequence[TreeChange]) -> list[str]:
        """Undoes the changes that were made, and returns the paths where it could not."""
        left = []
        for change in reversed(done):
            try:
                self._make(TreeChange(change.path, change.after, change.before))
            except (OSError, AnnaError):
                left.append(encodable(change.path))
        return left

    def _make(self, change: TreeChange) -> None:
        file = self._top / change.path
        self._check(change)
        if not change.after:
            file.unlink()
            self._remove_empty(_folders_of(change.path))
            return
        file.parent.mkdir(parents=True, exist_ok=True)
        # Always the same name, so that the next try removes a draft that a kill left behind.
        draft = file.with_name(f".anna-{xxhash.xxh3_64_hexdigest(os.fsencode(file.name))}.tmp")
        try:
            draft.unlink(missing_ok=True)
            self._write(draft, change.after, self._modes.get(change.path))
            self._check(change)  # an editor takes no lock
            if _is_folder(file):
                for folder, _, _ in os.walk(file, topdown=False):
                    Path(folder).rmdir()
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)

    def _write(self, draft: Path, entry: TreeEntry, old_mode: int | None) -> None:
        content, is_executable = self._blobs[entry.blob], entry.mode == EXECUTABLE_MODE
        if entry.mode == LINK_MODE:
            draft.symlink_to(os.fsdecode(content))
            return
        with draft.open("xb") as opened:
            mode = stat.S_IMODE(draft.stat().st_mode if old_mode is None else old_mode)
            if is_executable != bool(mode & stat.S_IXUSR):
                mode = mode | (mode & _MAY_READ) >> 2 if is_executable else mode & ~_MAY_RUN
            draft.chmod(mode)
            opened.write(content)
            opened.flush()
            os.fsync(opened.fileno())

    def _check(self, change: TreeChange) -> None:
        """Raises unless the file is as the preview saw it, and no link leads to it."""
        expected = change.before and (change.before.mode, self._blobs[change.before.blob])
        is_diverted = any(_is_file_or_link(self._top / folder) for folder in _folders_of(change.path))
        if is_diverted or _found_at(self._top / change.path) != expected:
            raise _outdated(change.path)

    def _remove_empty(self, folders: Sequence[str]) -> None:
        with suppress(OSError):  # the first that is not empty
            for folder in folders:
                (self._top / folder).rmdir()


def _in_order(changes: Collection[TreeChange]) -> list[TreeChange]:
    """Deletions come last, so that a renamed file always has one of its names. Those in the way go first."""
    writes = [change for change in changes if change.after]
    files = {change.path for change in writes}
    folders = {folder for path in files for folder in _folders_of(path)}
    first, last = list[TreeChange](), list[TreeChange]()
    for change in (change for change in changes if not change.after):
        is_in_the_way = change.path in folders or not files.isdisjoint(_folders_of(change.path))
        (first if is_in_the_way else last).append(change)
    return [*first, *writes, *last]


def _found_at(file: Path) -> tuple[str, bytes] | None:
    if not _is_file_or_link(file):
        return None
    if file.is_symlink():
        return LINK_MODE, os.readlink(bytes(file))  # noqa: PTH115 - a Path would tidy the target
    mode = EXECUTABLE_MODE if file.stat().st_mode & stat.S_IXUSR else FILE_MODE
    return (mode, file.read_bytes()) if file.is_file() else ("special", b"")


def _files_at(top: Path, path: str) -> Iterator[str]:
    """The path itself, or if that is a folder, all in it that is no folder."""
    if _is_folder(top / path):
        for child in (top / path).iterdir():
            yield from _files_at(top, f"{path}/{child.name}")
    elif os.path.lexists(top / path):
        yield path


def _folders_of(path: str) -> list[str]:
    """Innermost first."""
    return [str(folder) for folder in PurePosixPath(path).parents[:-1]]


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _is_file_or_link(path: Path) -> bool:
    return os.path.lexists(path) and not _is_folder(path)


def _outdated(path: str) -> AnnaError:
    return AnnaError(f"{encodable(path)} has changed since the preview. Nothing was changed.")
