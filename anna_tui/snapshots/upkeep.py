"""Packs the stores of all projects, holds them to a size, and erases snapshots."""

import os
import shutil
from bisect import bisect_left
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from anna_tui.model.snapshots import FailureKind, SnapshotFailure
from anna_tui.snapshots.folders import StoreFolder, remove
from anna_tui.snapshots.git import Deadline, Git, GitFailure, private_git
from anna_tui.snapshots.index import LEAST_ROOM
from anna_tui.snapshots.locks import locked

_MOST_LOOSE_OBJECTS, _MOST_PACKS = 2_000, 50
_SHARE_AFTER_TRIM = 0.75  # so that the next few snapshots do not bring another trim
_REF_BYTES = 4_096
_LEFTOVERS = ("tmp_*", "objects/tmp_*", "objects/*/tmp_*", "objects/pack/.tmp-*")


def stores_in(root: Path) -> list[StoreFolder]:
    return [StoreFolder(each) for each in sorted(root.iterdir()) if each.is_dir()] if root.exists() else []


def size_of(folder: Path) -> int:
    """The room that a folder's files take on disk."""
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                total += os.lstat(f"{parent}/{name}").st_blocks * 512
    return total


def tidy(root: Path, limit: int) -> None:
    """Packs the stores that need it. If all take more than `limit` bytes, drops their oldest snapshots."""
    if not (stores := stores_in(root)):
        return
    with locked(root / "upkeep.lock", Deadline().remaining):
        for store in filter(_is_untidy, stores):
            _collect_if_possible(store)
        if size_of(root) > limit:
            for store in stores:
                remove(store.set_aside)
        if size_of(root) > limit:
            oldest = _oldest_to_keep(stores, limit * _SHARE_AFTER_TRIM)
            for store in stores:
                _drop(store, [tree for tree, taken in store.kept().items() if taken < oldest])
                if _has_garbage(store):
                    _collect_if_possible(store)


def keep_only(root: Path, wanted: Mapping[StoreFolder, Collection[str]], before: float) -> None:
    """Erases the other snapshots that were taken before a time, and every object that only they have."""
    if not (stores := stores_in(root)):
        return
    with locked(root / "upkeep.lock", Deadline().remaining):
        for store in stores:
            remove(store.set_aside)  # there is no telling what it holds
            older = {tree for tree, taken in store.kept().items() if taken < before}
            _drop(store, older.difference(wanted.get(store, ())))
        for store in filter(_has_garbage, stores):
            try:
                _collect(store)
            except GitFailure:
                if not faults_of(store):
                    raise
                _drop(store, store.kept())  # what cannot be sorted out must all go
                _collect(store)


def faults_of(store: StoreFolder) -> str | None:
    """What is wrong with a store's repository, if anything."""
    if not store.kept():
        return None
    with store.held(Deadline(), shared=True) as git:
        try:
            git.run("fsck", "--connectivity-only", "--no-dangling")
        except GitFailure as failure:
            return str(failure)
    return None


def _is_untidy(store: StoreFolder) -> bool:
    objects = store.repository / "objects"
    return (
        len(list(objects.glob("??/*"))) > _MOST_LOOSE_OBJECTS
        or len(list(objects.glob("pack/*.pack"))) > _MOST_PACKS
        or bool(_leftovers(store))
        or store.garbage_mark.exists()
    )


def _leftovers(store: StoreFolder) -> list[Path]:
    """What a git that was killed left behind, provided that none is at work."""
    return [each for pattern in _LEFTOVERS for each in store.repository.glob(pattern)]


def _oldest_to_keep(stores: list[StoreFolder], room: float) -> float:
    """The earliest time from which all snapshots fit in the room."""
    kept = {store: store.kept() for store in stores}
    times = [*sorted({taken for each in kept.values() for taken in each.values()}), float("inf")]

    def fits(since: float) -> bool:
        wanted = {store: [tree for tree, taken in kept[store].items() if taken >= since] for store in stores}
        return sum(_room_for(store, trees) for store, trees in wanted.items() if trees) <= room

    return times[bisect_left(times, True, key=fits)]


def _room_for(store: StoreFolder, trees: Collection[str]) -> int:
    indexes = sum(size_of(index.path) for index in store.indexes() if index.tree() in trees)
    try:
        objects = private_git(store.repository).text(
            "rev-list", "--objects", "--disk-usage", "--stdin", given=_lines(trees)
        )
    except GitFailure:
        return size_of(store.path)
    return int(objects) + indexes + _REF_BYTES * len(trees)


def _drop(store: StoreFolder, trees: Collection[str]) -> None:
    if trees:
        with store.held(Deadline(), shared=False):
            for tree in trees:
                store.drop(tree)


def _has_garbage(store: StoreFolder) -> bool:
    return store.garbage_mark.exists() or (store.repository.exists() and not store.kept())


def _collect_if_possible(store: StoreFolder) -> None:
    """One store's trouble does not stop the upkeep of the others."""
    try:
        _collect(store)
    except SnapshotFailure as failure:
        if failure.kind is FailureKind.FAILED and faults_of(store):
            store.damage_mark.touch()
            store.prepare(Deadline())


def _collect(store: StoreFolder) -> None:
    """Puts the objects that are kept into packs, and deletes the rest.

    The long part runs beside any snapshots. They wait only while the objects that they added meanwhile are
    packed too.
    """
    with store.held(Deadline(), shared=False) as git:
        if not (early := store.kept().keys()):
            remove(store.repository)
            return
        for each in _leftovers(store):
            if each.is_dir():
                remove(each)
            else:
                each.unlink()
        if shutil.disk_usage(store.path).free < size_of(store.repository) + LEAST_ROOM:
            _drop_stale_indexes(store)
            git.run("prune", "--expire=now")
            raise SnapshotFailure(
                FailureKind.NO_ROOM, "There is no room on the disk to repack the snapshots."
            )
    with store.held(Deadline(), shared=True) as git:
        pack = _pack(git, store, early)
    with store.held(Deadline(), shared=False) as git:
        _drop_stale_indexes(store)
        git.run("repack", "-a", "-d", "-n", "--quiet", "--no-write-bitmap-index", f"--keep-pack={pack}")
        git.run("prune", "--expire=now")
        store.garbage_mark.unlink(missing_ok=True)


def _pack(git: Git, store: StoreFolder, trees: Collection[str]) -> str:
    base = store.repository / "objects" / "pack" / "pack"
    name = git.text(
        "pack-objects", "--revs", "--quiet", "--delta-base-offset", str(base), given=_lines(trees)
    )
    return f"pack-{name}.pack"


def _drop_stale_indexes(store: StoreFolder) -> None:
    """An index must not name an object that no kept tree has."""
    for index in store.indexes():
        if not store.has(index.tree() or ""):
            remove(index.path)


def _lines(trees: Collection[str]) -> bytes:
    return "".join(f"{tree}\n" for tree in trees).encode()
