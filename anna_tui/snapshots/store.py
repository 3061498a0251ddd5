"""A project's snapshots: taking one, and reading those that are kept."""

import os
import re
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from cachetools import LRUCache, cached
from msgspec.structs import replace

from anna_tui.errors import cause_of
from anna_tui.model.snapshots import (
    DEADLINE,
    FailureKind,
    Snapshot,
    SnapshotFailure,
    SnapshotGone,
    TreeChange,
    TreeEntry,
)
from anna_tui.regexes import Regex
from anna_tui.snapshots import trees
from anna_tui.snapshots.checkouts import is_checkout
from anna_tui.snapshots.folders import StoreFolder, remove, short_name
from anna_tui.snapshots.git import Deadline, Git, GitFailure
from anna_tui.snapshots.index import IndexFolder, Scanner, Survey
from anna_tui.snapshots.locks import locked

_ATTEMPTS = 3
# These match from the start of a line, so that no file's name can pass for damage.
_DAMAGED_INDEX = Regex(
    r"^fatal: (?:index file corrupt|unknown index entry|.{1,4096}/index: index file smaller)", re.MULTILINE
)
_DAMAGED_STORE = Regex(
    r"^(?:error|fatal): (?:loose object |packed object |object file |packfile |inflate: |invalid object "
    r"|bad (?:tree )?object |not a tree object|failed to unpack tree|not a git repository|bad config line"
    r"|unable to read (?:tree|sha1 file|[0-9a-f]{40}))",
    re.MULTILINE,
)
_MISSING_OBJECT = Regex(r": bad file$| is unavailable$", re.MULTILINE)


class ObjectStore:
    """Its methods block, and may be called from any thread or process.

    `limit` is the bytes that all stores may take. No snapshot has anything from the `excluded` paths.
    """

    def __init__(self, folder: Path, limit: int = 2**31, excluded: Iterable[str | Path] = ()) -> None:
        self._folder = StoreFolder(folder.absolute())
        self._limit = limit
        self._excluded = (folder, *excluded)

    def take(self, worktree: Path, seconds: float = DEADLINE) -> Snapshot:
        """A snapshot of the working tree as it is now. Raises `SnapshotFailure` if there can be none."""
        top, deadline = _checked(worktree), Deadline(seconds)
        try:
            for _ in range(_ATTEMPTS - 1):
                # A file may have vanished while git read it, or damage may have been found and cleared.
                with suppress(GitFailure):
                    return self._attempt(top, deadline)
            return self._attempt(top, deadline)
        except OSError as error:
            raise SnapshotFailure(FailureKind.FAILED, f"{cause_of(error)}.") from error

    def is_warm(self, worktree: Path) -> bool:
        """Whether the worktree's next snapshot has only its latest changes to copy."""
        return os.path.exists(self._folder.index_of(worktree.resolve()).warm)  # noqa: PTH110 - it does not raise

    def private_among(self, worktree: Path, paths: Iterable[str]) -> set[str]:
        """The files, present or deleted, that only their owner could read when a snapshot last had them."""
        return self._folder.index_of(worktree.resolve()).private_among(paths)

    def has(self, tree: str) -> bool:
        return self._folder.has(tree)

    def changes(self, before: Snapshot, after: Snapshot) -> list[TreeChange]:
        """What changed, less the files that only came into view or went out of it."""
        return [
            change
            for change in self.compare(before.tree, after.tree)
            if (change.before or not before.omits(change.path))
            and (change.after or not after.omits(change.path))
        ]

    def compare(self, before: str, after: str) -> list[TreeChange]:
        if before == after:
            return []
        with self._using(before, after) as git:
            return trees.compare(git, before, after)

    def renames(self, before: str, after: str) -> dict[str, str]:
        """The new name of each file that git takes to have been renamed."""
        with self._using(before, after) as git:
            return trees.renames(git, before, after)

    def diffs(self, changes: Sequence[TreeChange], most_bytes: int | None = None) -> dict[str, str]:
        """Each file's hunks, unredacted and cut at a line's end. A binary file has none."""
        if not changes:
            return {}
        with self._using() as git:
            patches = trees.hunks(git, changes)
        return {
            change.path: _cut(patch, most_bytes).decode(errors="replace")
            for change, patch in zip(changes, patches, strict=True)
        }

    def entries(self, tree: str) -> dict[str, TreeEntry]:
        with self._using(tree) as git:
            return trees.entries(git, tree)

    def read(self, blob: str) -> bytes:
        return self.read_many([blob])[blob]

    def read_many(self, blobs: Collection[str]) -> dict[str, bytes]:
        if not blobs:
            return {}
        with self._using() as git:
            return trees.blobs(git, blobs)

    def read_file(self, tree: str, path: str) -> bytes | None:
        entry = self.entries(tree).get(path)
        return self.read(entry.blob) if entry else None

    def write(self, content: bytes) -> str:
        """Keeps some bytes for as long as a snapshot taken now, and returns their blob."""
        self._folder.prepare(Deadline())
        with self._using() as git:
            self._folder.keep(blob := git.text("hash-object", "-w", "--stdin", given=content))
        return blob

    def with_entries(self, tree: str, entries: Mapping[str, TreeEntry | None]) -> str:
        """Keeps a tree like this one, but with some files replaced or removed."""
        lines = (
            f"{entry.mode} {entry.blob}\t{path}" if entry else f"0 {'0' * len(tree)}\t{path}"
            for path, entry in entries.items()
        )
        with self._using(tree) as git, self._scratch_index(git, tree, self._folder.path) as scratch:
            trees.blobs(git, {entry.blob for entry in entries.values() if entry})  # gone is not damaged
            scratch.fields("update-index", "--replace", "-z", "--index-info", given=lines)
            self._folder.keep(variant := scratch.text("write-tree"))
        return variant

    def lay_out(self, tree: str, folder: Path) -> None:
        """Writes a tree's files into a new or empty folder."""
        folder.mkdir(parents=True, exist_ok=True)
        with self._using(tree) as git, self._scratch_index(git, tree, folder.absolute()) as scratch:
            scratch.run("checkout-index", "--all")

    def _attempt(self, top: Path, deadline: Deadline) -> Snapshot:
        def while_busy() -> None:
            if deadline.seconds <= DEADLINE and not self.is_warm(top):
                raise SnapshotFailure(FailureKind.WARMING, "The first snapshot is still being taken.")
            deadline.remaining()

        self._folder.prepare(deadline)
        index, lock_file = self._folder.index_of(top), self._folder.path / f"{short_name(str(top))}.lock"
        with locked(lock_file, while_busy) as lock, self._folder.held(deadline, shared=True) as git:
            index.path.mkdir(parents=True, exist_ok=True)
            index.index.with_suffix(".lock").unlink(missing_ok=True)  # a live git would hold our lock too
            try:
                excluded = frozenset(map(os.path.realpath, self._excluded))
                scanner = _scanner(top, excluded, self._folder.fingerprints_of(top), deadline)
                survey = scanner.survey(deadline)
                return self._stage(scanner, replace(git, locks=(*git.locks, lock)), index, survey)
            except SnapshotFailure as failure:
                if failure.kind is FailureKind.LATE:
                    index.warm.unlink(missing_ok=True)
                raise

    def _stage(self, scanner: Scanner, git: Git, index: IndexFolder, survey: Survey) -> Snapshot:
        known = tree if (tree := index.tree()) and self.has(tree) else None
        try:
            snapshot = scanner.stage(git, index, survey, known, self._limit)
        except GitFailure as failure:
            if _DAMAGED_INDEX.search(failure.complaint):
                remove(index.path)
            elif _DAMAGED_STORE.search(failure.complaint):
                self._folder.damage_mark.touch()
            raise
        self._folder.keep(snapshot.tree)
        index.warm.touch()
        return snapshot

    @contextmanager
    def _using(self, *needed: str) -> Iterator[Git]:
        """Git in the store, from which nothing is removed meanwhile."""
        if not self._folder.repository.exists():
            raise SnapshotGone
        with self._folder.held(Deadline(), shared=True) as git:
            if not all(map(self.has, needed)):
                raise SnapshotGone
            try:
                yield git
            except GitFailure as failure:
                if _DAMAGED_STORE.search(failure.complaint):
                    self._folder.damage_mark.touch()
                elif not _MISSING_OBJECT.search(failure.complaint):
                    raise
                raise SnapshotGone from failure

    @contextmanager
    def _scratch_index(self, git: Git, tree: str, worktree: Path) -> Iterator[Git]:
        with TemporaryDirectory(prefix="tmp_", dir=self._folder.repository) as scratch:
            git = git.with_index(Path(scratch, "index"), worktree)
            git.run("read-tree", tree)
            yield git


@cached(LRUCache(maxsize=8), key=lambda top, excluded, *_: (top, excluded), lock=threading.Lock())
def _scanner(top: Path, excluded: frozenset[str], fingerprints: Path, deadline: Deadline) -> Scanner:
    """The process's scanner for a worktree. `excluded` names the store, so the worktree's lock guards it."""
    return Scanner(top, excluded, fingerprints, deadline)


def _checked(worktree: Path) -> Path:
    top = worktree.resolve()
    if Path.home().resolve().is_relative_to(top):
        raise SnapshotFailure(FailureKind.REFUSED, f"{top} holds your whole home folder.")
    if not is_checkout(top):
        raise SnapshotFailure(FailureKind.REFUSED, f"{top} is not a git working tree.")
    return top


def _cut(patch: bytes, most_bytes: int | None) -> bytes:
    if most_bytes is None or len(patch) <= most_bytes:
        return patch
    return patch[: patch.rfind(b"\n", 0, most_bytes) + 1]
