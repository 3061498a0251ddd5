"""One project's store on disk: its repository, its locks, and the refs that keep its snapshots."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

import xxhash
from msgspec import Struct

from anna_tui.regexes import Regex
from anna_tui.snapshots.git import Deadline, Git, private_git
from anna_tui.snapshots.index import IndexFolder
from anna_tui.snapshots.locks import locked

# These outrank the project's own attributes, so that every file is copied byte for byte.
_ATTRIBUTES = "* -text -filter -ident !eol !working-tree-encoding !diff\n"
_OBJECT_ID = Regex(r"[0-9a-f]{40}")


def root_beside(database: Path) -> Path:
    """The folder that holds every project's store."""
    return database.with_name(f"{database.name}-snapshots")


def short_name(text: str) -> str:
    return xxhash.xxh3_64_hexdigest(os.fsencode(text))


class StoreFolder(Struct, frozen=True):
    """Whoever adds objects shares the store's lock. Whoever removes any holds it alone."""

    path: Path

    @classmethod
    def of(cls, root: Path, project: str) -> "StoreFolder":
        return cls(root / short_name(project))

    @property
    def repository(self) -> Path:
        return self.path / "git"

    @property
    def set_aside(self) -> Path:
        """The last repository that was found damaged."""
        return self.path / "damaged"

    @property
    def damage_mark(self) -> Path:
        return self.repository / "is-damaged"

    @property
    def garbage_mark(self) -> Path:
        """It exists from when a snapshot is dropped until its objects are gone."""
        return self.repository / "has-garbage"

    @property
    def _refs(self) -> Path:
        return self.repository / "refs" / "snapshots"

    @contextmanager
    def held(self, deadline: Deadline, *, shared: bool) -> Iterator[Git]:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path.mkdir(mode=0o700, exist_ok=True)
        with locked(self.path / "lock", deadline.remaining, shared=shared) as lock:
            yield private_git(self.repository, deadline, (lock,))

    def prepare(self, deadline: Deadline) -> None:
        """Makes the repository if there is none, or in the place of a damaged one."""
        if self._is_ready():
            return
        with self.held(deadline, shared=False) as git:
            if self._is_ready():
                return
            if self.kept():
                remove(self.set_aside)
                self.repository.rename(self.set_aside)
            remove(self.repository)
            git.run("init", "--bare", "--quiet", "--template=")
            (self.repository / "info").mkdir(exist_ok=True)
            (self.repository / "info" / "attributes").write_text(_ATTRIBUTES)
            self._refs.mkdir()

    def _is_ready(self) -> bool:
        parts = self._refs, self.repository / "info" / "attributes"
        return all(map(Path.exists, parts)) and not self.damage_mark.exists()

    def index_of(self, top: Path) -> IndexFolder:
        return IndexFolder(self.repository / "indexes" / short_name(str(top)))

    def fingerprints_of(self, top: Path) -> Path:
        """The hashes of a worktree's secrets. They outlast its index, and go with the last snapshot."""
        return self.repository / "fingerprints" / short_name(str(top))

    def indexes(self) -> list[IndexFolder]:
        return list(map(IndexFolder, self.repository.glob("indexes/*")))

    def keep(self, object_id: str) -> None:
        """Keeps an object from being pruned. Its ref is a plain file, whose time is the snapshot's."""
        if self.has(object_id):
            (self._refs / object_id).touch()
        else:
            with NamedTemporaryFile("w", dir=self.repository, prefix="tmp_", delete=False) as draft:
                draft.write(f"{object_id}\n")
            Path(draft.name).replace(self._refs / object_id)

    def has(self, object_id: str) -> bool:
        return bool(_OBJECT_ID.fullmatch(object_id)) and (self._refs / object_id).exists()

    def drop(self, object_id: str) -> None:
        self.garbage_mark.touch()
        (self._refs / object_id).unlink(missing_ok=True)

    def kept(self) -> dict[str, float]:
        """When each snapshot was last taken, by its tree."""
        times = {}
        for ref in self._refs.glob("*"):
            with suppress(FileNotFoundError):
                times[ref.name] = ref.stat().st_mtime
        return times


def remove(folder: Path) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(folder)
