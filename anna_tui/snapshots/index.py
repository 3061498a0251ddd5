"""Brings a worktree's private index up to date, and writes its tree."""

import os
import shutil
import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import chain
from operator import attrgetter
from pathlib import Path

import xxhash
from msgspec import Struct

from anna_tui.model.snapshots import FailureKind, LeftOut, Omission, Snapshot, SnapshotFailure
from anna_tui.snapshots.git import Deadline, Git
from anna_tui.snapshots.inventory import Inventory, Walker
from anna_tui.snapshots.omissions import omission_of
from anna_tui.snapshots.secret_values import SecretValues
from anna_tui.snapshots.stamps import content_of, is_absent

LEAST_ROOM = 200 * 2**20
"""The bytes that snapshots always leave free on their disk."""
_OTHERS_READ = stat.S_IRGRP | stat.S_IROTH
_BATCH_FILES, _FILES_FOR_A_PACK = 2_000, 200


class IndexFolder(Struct, frozen=True):
    """What a store keeps for one worktree."""

    path: Path

    @property
    def index(self) -> Path:
        return self.path / "index"

    @property
    def warm(self) -> Path:
        """It exists if the next snapshot is likely to be quick."""
        return self.path / "warm"

    def tree(self) -> str | None:
        """The tree of the index as it is now, unless an update was cut short."""
        with suppress(FileNotFoundError):
            return (self.path / "tree").read_text(errors="replace") if self.index.exists() else None
        return None

    def set_tree(self, tree: str | None) -> None:
        if tree:
            (self.path / "tree").write_text(tree)
        else:
            (self.path / "tree").unlink(missing_ok=True)

    def private_among(self, paths: Iterable[str]) -> set[str]:
        """Those that only their owner could read when they were last copied. A tree does not record that."""
        marks = self._private_marks()
        return {path for path in paths if _mark_of(path) in marks}

    def note_modes(self, copied: Mapping[str, os.stat_result]) -> None:
        known = self._private_marks()
        private = {_mark_of(path) for path, status in copied.items() if not status.st_mode & _OTHERS_READ}
        if (marks := known.difference(map(_mark_of, copied)) | private) != known:
            (self.path / "private").write_bytes(b"\n".join(marks))

    def _private_marks(self) -> set[bytes]:
        return set(content_of(self.path / "private").split())


class Survey(Struct, frozen=True):
    """What the user's side shows, before anything is copied."""

    inventory: Inventory
    head: str | None
    branch: str | None


class Scanner:
    """Takes one worktree's snapshots. What it remembers only saves time, and is checked before use."""

    def __init__(self, top: Path, excluded: frozenset[str], fingerprints: Path, deadline: Deadline) -> None:
        self._top = top
        self._walker = Walker(top, excluded, deadline)
        self._secrets = SecretValues(top, fingerprints)
        self._tree: str | None = None
        self._indexed: set[str] = set()

    def survey(self, deadline: Deadline) -> Survey:
        inventory = Inventory()
        self._walker.add_to(inventory, deadline)
        return Survey(inventory, *self._walker.checkout.head(deadline))

    def stage(self, git: Git, folder: IndexFolder, survey: Survey, tree: str | None, limit: int) -> Snapshot:
        """Copies what has changed. `tree` is the index's, if known. The caller holds the worktree's lock."""
        git, listed = git.with_index(folder.index, self._top), survey.inventory.files
        indexed = self._indexed if tree and tree == self._tree else set(git.fields("ls-files", "-z"))
        touched = listed.intersection(git.fields("diff-files", "-z", "--name-only")) | (listed - indexed)
        copied, left_out = self._examine(touched)
        if copied:
            self._check_room(sum(status.st_size for status in copied.values()), folder, limit)
        for path in self._with_secrets(copied, left_out, survey, git.deadline):
            status = copied.pop(path)
            left_out.append(LeftOut(path, Omission.SECRET, status.st_size, status.st_mtime))
        dropped = (indexed - listed) | (indexed & (touched - copied.keys()))
        if copied or dropped or not tree:
            folder.set_tree(None)
            folder.note_modes(copied)
            _update(git, sorted(copied), dropped)
            folder.set_tree(tree := git.text("write-tree"))
            indexed = (indexed - dropped) | copied.keys()
        self._tree, self._indexed = tree, indexed
        absent = sorted(survey.inventory.absent | {path for path in dropped if is_absent(self._top / path)})
        left_out += (self._described(*each, absent) for each in survey.inventory.left_out.items())
        return Snapshot(tree, survey.head, survey.branch, tuple(sorted(left_out, key=attrgetter("path"))))

    def _examine(self, paths: Iterable[str]) -> tuple[dict[str, os.stat_result], list[LeftOut]]:
        """The files to copy, and those to leave out for their name, kind or size."""
        copied, left_out = {}, []
        for path in paths:
            try:
                status = os.lstat(f"{self._top}/{path}")
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:
                left_out.append(LeftOut(path, Omission.UNREADABLE))
                continue
            if reason := omission_of(self._top, path, status):
                left_out.append(LeftOut(path, reason, status.st_size, status.st_mtime))
            else:
                copied[path] = status
        return copied, left_out

    def _with_secrets(
        self,
        copied: Mapping[str, os.stat_result],
        left_out: list[LeftOut],
        survey: Survey,
        deadline: Deadline,
    ) -> set[str]:
        inventory = survey.inventory.left_out
        ignored = (path for path in inventory if inventory[path] is Omission.IGNORED)
        self._secrets.learn_from(chain(ignored, (each.path for each in left_out)))
        regular = (path for path, status in copied.items() if stat.S_ISREG(status.st_mode))
        return self._secrets.holders_among(regular, survey.head, deadline)

    def _described(self, path: str, reason: Omission, absent: list[str]) -> LeftOut:
        if path.endswith("/"):
            return LeftOut(path, reason, absent=tuple(each for each in absent if each.startswith(path)))
        if reason is Omission.LFS:
            with suppress(OSError):
                status = (self._top / path).lstat()
                return LeftOut(path, reason, status.st_size, status.st_mtime)
        return LeftOut(path, reason)

    def _check_room(self, size: int, folder: IndexFolder, limit: int) -> None:
        if size > limit / 2:
            raise SnapshotFailure(
                FailureKind.TOO_LARGE,
                f"{self._top} has {size / 2**20:,.0f} MB to copy, which is over half of snapshot_megabytes."
                " Have git ignore its data, or raise that setting.",
            )
        if shutil.disk_usage(folder.path).free < size + LEAST_ROOM:
            raise SnapshotFailure(FailureKind.NO_ROOM, "The disk that holds anna's store is nearly full.")


def _mark_of(path: str) -> bytes:
    return xxhash.xxh3_64_hexdigest(os.fsencode(path)).encode()


def _update(git: Git, changed: list[str], dropped: set[str]) -> None:
    if dropped:
        git.fields("update-index", "--force-remove", "-z", "--stdin", given=dropped)
    if len(changed) >= _FILES_FOR_A_PACK:  # git then streams them into one pack, and not a file for each
        git = git.with_setting("core.bigFileThreshold", "1")
    for start in range(0, len(changed), _BATCH_FILES):  # a snapshot that is late keeps the finished batches
        batch = changed[start : start + _BATCH_FILES]
        git.fields("update-index", "--add", "--replace", "-z", "--stdin", given=batch)
