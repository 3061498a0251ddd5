"""Finds the files that git would list in a working tree, and in the repositories nested in it.

To ask `git ls-files` for them and for the ignored ones takes two walks of the whole tree, each time. Here a
folder is read again only if it has changed, and git is asked only about the names that are new.
"""

import os
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct, field

from anna_tui.model.snapshots import FailureKind, Omission, SnapshotFailure
from anna_tui.snapshots.checkouts import WorkingTree, is_checkout
from anna_tui.snapshots.git import Deadline, GitFailure
from anna_tui.snapshots.stamps import Stamp, content_of, is_absent, stamp_of

MOST_FILES = 200_000
_RULE_FILES = (".gitignore", ".gitattributes")


class Inventory(Struct):
    """Paths from the top of the outermost tree. A folder's ends with a slash."""

    files: set[str] = field(default_factory=set)
    left_out: dict[str, Omission] = field(default_factory=dict)
    absent: set[str] = field(default_factory=set)
    """Tracked files that match an ignore rule, and do not exist."""


class _Folder(Struct):
    stamp: Stamp
    rule_files: list[str]
    rules: Stamp
    """A stamp of all the rules that apply in it."""
    uses_lfs: bool
    is_checkout: bool
    files: set[str] = field(default_factory=set)
    folders: set[str] = field(default_factory=set)
    left_out: dict[str, Omission] = field(default_factory=dict)
    undecided: set[str] = field(default_factory=set)

    def place(self, path: str, omission: Omission | None) -> None:
        if omission:
            self.left_out[path] = omission
        else:
            (self.folders if path.endswith("/") else self.files).add(path)


class Walker:
    """Walks one checkout, and remembers what it found. `prefix` is its place in the outermost tree."""

    def __init__(self, root: Path, excluded: frozenset[str], deadline: Deadline, prefix: str = "") -> None:
        self._root, self._excluded, self._prefix = root, excluded, prefix
        self.checkout = WorkingTree(root / prefix, deadline)
        self._folders: dict[str, _Folder] = {}
        self._nested: dict[str, Walker] = {}

    def add_to(self, found: Inventory, deadline: Deadline) -> None:
        folders: dict[str, _Folder] = {}
        outermost = _Folder(None, [], self.checkout.rules(deadline), uses_lfs=False, is_checkout=False)
        level = {self._prefix: outermost}
        while level:
            current = self._read_level(level, found, deadline)
            self._decide(current.values(), deadline)
            for folder in current.values():
                found.files |= folder.files
                found.left_out |= folder.left_out
            folders |= current
            level = {path: parent for parent in current.values() for path in parent.folders}
        self._folders = folders
        self._add_tracked(found, deadline)

    def _read_level(
        self, level: dict[str, _Folder], found: Inventory, deadline: Deadline
    ) -> dict[str, _Folder]:
        """Reads folders, each given with its parent. Those that are repositories go to their own walkers."""
        current, count = {}, len(found.files)
        for path, parent in level.items():
            deadline.remaining()
            try:
                folder = self._read(path, parent)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except PermissionError:
                found.left_out[path] = Omission.UNREADABLE
                continue
            if folder.is_checkout and path != self._prefix:
                self._add_nested(path, found, deadline)
            else:
                current[path] = folder
                count += len(folder.files) + len(folder.undecided)
            if count > MOST_FILES:
                message = f"{self._root} has more than {MOST_FILES:,} files that git does not ignore."
                raise SnapshotFailure(FailureKind.TOO_LARGE, message)
        return current

    def _read(self, path: str, parent: _Folder) -> _Folder:
        place, known = f"{self._root}/{path}", self._folders.get(path)
        stamp = stamp_of(place)
        if known and known.stamp == stamp and known.rules == _rules(parent, known.rule_files):
            return known
        with os.scandir(place) as scan:
            entries = {entry.name: entry for entry in scan}
        rule_files = [place + name for name in _RULE_FILES if name in entries]
        folder = _Folder(
            stamp,
            rule_files,
            _rules(parent, rule_files),
            uses_lfs=parent.uses_lfs or any(b"filter=lfs" in content_of(file) for file in rule_files),
            is_checkout=False,
        )
        if entries.pop(".git", None):
            folder.is_checkout = is_checkout(Path(place))
            if not folder.is_checkout:
                folder.stamp = object()  # it may become one, with no change to this folder
        if known and known.rules != folder.rules:
            known = None
        for name, entry in entries.items():
            is_folder = entry.is_dir(follow_symlinks=False)
            child = f"{path}{name}/" if is_folder else path + name
            if known and (child in known.files or child in known.folders or child in known.left_out):
                folder.place(child, known.left_out.get(child))
            elif entry.path in self._excluded or name.lower() == ".git":
                folder.place(child, Omission.EXCLUDED)
            else:
                folder.undecided.add(child)
        return folder

    def _decide(self, folders: Iterable[_Folder], deadline: Deadline) -> None:
        """Asks git about the new names in these folders."""
        new = {path: folder for folder in folders for path in folder.undecided}
        names = {path: path.removeprefix(self._prefix).removesuffix("/") for path in new}
        ignored = self.checkout.ignored_among(names.values(), deadline)
        maybe_lfs = [names[path] for path in new if new[path].uses_lfs and not path.endswith("/")]
        lfs = self.checkout.lfs_among(maybe_lfs, deadline)
        for path, folder in new.items():
            name = names[path]
            folder.place(path, Omission.IGNORED if name in ignored else Omission.LFS if name in lfs else None)
            folder.undecided.remove(path)

    def _add_nested(self, path: str, found: Inventory, deadline: Deadline) -> None:
        try:
            if path not in self._nested:
                self._nested[path] = Walker(self._root, self._excluded, deadline, path)
            if self._nested[path].checkout.git_folder == self.checkout.git_folder:
                found.left_out[path] = Omission.EXCLUDED  # another worktree, with steps of its own
            else:
                self._nested[path].add_to(found, deadline)
        except GitFailure:
            self._nested.pop(path, None)
            found.left_out[path] = Omission.UNREADABLE

    def _add_tracked(self, found: Inventory, deadline: Deadline) -> None:
        """Adds the files that git tracks although a rule ignores them."""
        rules = [folder.rules for folder in self._folders.values() if folder.rule_files]
        for name in self.checkout.tracked_though_ignored((self.checkout.rules(deadline), rules), deadline):
            path = self._prefix + name
            file = self._root / path
            if is_absent(file) or os.path.realpath(file.parent) != str(file.parent):
                found.absent.add(path)
            elif any(str(each) in self._excluded for each in (file, *file.parents[: path.count("/")])):
                continue
            elif os.path.isdir(file) and not file.is_symlink():  # noqa: PTH112 - it does not raise
                if is_checkout(file):
                    found.left_out.pop(f"{path}/", None)
                    self._add_nested(f"{path}/", found, deadline)
            else:
                found.files.add(path)
                found.left_out.pop(path, None)


def _rules(parent: _Folder, rule_files: list[str]) -> Stamp:
    return (parent.rules, *map(content_of, rule_files)) if rule_files else parent.rules
