"""Completes a snapshot's files with what it left out: dependencies, and ignored, secret or large files."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from anna_tui.model.snapshots import LeftOut, Omission

# These were made from another state of the code, and could answer for it.
_CACHES = {
    *("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".testmondata", "htmlcov"),
    *(".cache", ".vite", ".vite-temp", ".vitest", ".turbo", ".nx", ".next", ".eslintcache", "coverage"),
    *("target", "build", "_build", "obj", ".gradle", ".git"),
}
_PACKAGE_CACHES = {".tmp", *(name for name in _CACHES if name.startswith("."))}  # in node_modules
_DEPENDENCIES = {"vendor", "deps", ".tox", ".nox", ".pixi", ".bundle", ".yarn", "__pypackages__"}
SMALL, COPIABLE = (50 * 2**20, 2_000), (2**30, 50_000)  # bytes and files
_PACKAGES = Path(".lent", "node_modules")  # under this name, packages still find each other


class Copy:
    """A folder with a snapshot's files. `is_mounted`: commands will see it at the worktree's path."""

    def __init__(self, folder: Path, worktree: Path, *, is_mounted: bool) -> None:
        self.folder, self.worktree, self.is_mounted = folder, worktree, is_mounted
        self.root = worktree if is_mounted else folder
        self.lent: dict[Path, Path] = {}
        """The real file or folder for each place at which one is mounted or linked."""

    def complete(self, left_out: Iterable[LeftOut]) -> None:
        """Adds what was left out, as it is now. Small things are copied, so that a test may change them."""
        for each in left_out:
            name = Path(each.path)
            is_wanted = each.reason not in (Omission.EXCLUDED, Omission.UNREADABLE) and not _is_cache(name)
            if is_wanted and (self.folder / name).parent.resolve().is_relative_to(self.folder):
                self._add_if_possible(name)
        if not self.is_mounted:
            self._turn_links_inwards()

    def _add_if_possible(self, name: Path) -> None:
        """It may have moved since, or be closed to the user, as a container's data is."""
        with suppress(FileNotFoundError, FileExistsError, NotADirectoryError, PermissionError):
            self._add(name)

    def _add(self, name: Path) -> None:
        real, place = self.worktree / name, self.folder / name
        if not os.path.lexists(real) or _is_cache(name):
            return
        if os.path.lexists(place):  # the snapshot has a part of it
            for entry in real.iterdir() if place.is_dir() and not place.is_symlink() else ():
                self._add_if_possible(name / entry.name)
            return
        place.parent.mkdir(parents=True, exist_ok=True)
        if name.name == "node_modules" and real.is_dir():
            self._add_packages(name, real.resolve())
        elif real.is_symlink():
            place.symlink_to(self._seen(_target_of(real)))
        elif _holds_dependencies(real) or (self.is_mounted and _exceeds(real, *SMALL)):
            self._lend(name, real)
        elif not self.is_mounted and _exceeds(real, *COPIABLE):  # a link would let a test overwrite the data
            for entry in filter(_holds_dependencies, real.glob("*")):
                self._add_if_possible(name / entry.name)
        elif real.is_dir():
            place.mkdir()
            self._add(name)
        elif real.is_file():
            shutil.copy2(real, place)  # with its old time, so that a build takes it to be out of date

    def _lend(self, name: Path, real: Path) -> None:
        self.lent[self.root / name] = real
        if not self.is_mounted:
            (self.folder / name).symlink_to(real)

    def _add_packages(self, name: Path, real: Path) -> None:
        """Makes a real folder of links. Tools can write caches in it, and workspaces stay in the copy."""
        source = self.root / name / _PACKAGES if self.is_mounted else real
        self.lent[source] = real

        def mirror(inner: Path) -> None:
            (self.folder / name / inner).mkdir()
            for entry in (real / inner).iterdir():
                place = self.folder / name / inner / entry.name
                if entry.is_symlink():
                    target = _target_of(entry)
                    is_package = target.is_relative_to(real)
                    seen = self.root / name / target.relative_to(real) if is_package else self._seen(target)
                    place.symlink_to(seen)
                elif entry.is_file():
                    shutil.copy2(entry, place)
                elif entry.name == ".bin" or entry.name.startswith("@"):
                    mirror(inner / entry.name)
                elif entry.name not in _PACKAGE_CACHES:
                    place.symlink_to(source / inner / entry.name)

        mirror(Path())

    def _turn_links_inwards(self) -> None:
        for folder, folders, files in os.walk(self.folder):
            folders[:] = [name for name in folders if name not in ("node_modules", ".git")]
            for link in filter(Path.is_symlink, (Path(folder, name) for name in (*folders, *files))):
                if link not in self.lent and (target := link.readlink()).is_relative_to(self.worktree):
                    link.unlink()
                    link.symlink_to(self._seen(target))

    def _seen(self, path: Path) -> Path:
        """The copy's counterpart of a path, if that is in the worktree."""
        return self.root / path.relative_to(self.worktree) if path.is_relative_to(self.worktree) else path


def _target_of(link: Path) -> Path:
    return Path(os.path.normpath(link.parent / link.readlink()))


def _is_cache(name: Path) -> bool:
    return name.name in _CACHES or "__pycache__" in name.parts or name.suffix in (".pyc", ".tsbuildinfo")


def _holds_dependencies(path: Path) -> bool:
    is_environment = (path / "pyvenv.cfg").exists() or (path / "conda-meta").exists()
    return is_environment or (path.name in _DEPENDENCIES and path.is_dir())


def _exceeds(path: Path, most_bytes: int, most_files: int) -> bool:
    total = 0
    for count, file in enumerate(_files_in(path)):
        with suppress(OSError):
            total += file.lstat().st_size
        if total > most_bytes or count > most_files:
            return True
    return False


def _files_in(path: Path) -> Iterator[Path]:
    yield path
    yield from (Path(folder, name) for folder, _, names in os.walk(path) for name in names)
