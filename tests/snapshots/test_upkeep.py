import random
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from anna_tui.model.snapshots import SnapshotFailure, SnapshotGone
from anna_tui.snapshots import upkeep

pytestmark = pytest.mark.slow
MEGABYTE = 2**20


def snapshot_of(repo, content):
    repo.write({"data": content})
    return repo.take(seconds=60)


def leave_a_killed_pack(folder):
    leftover = folder.repository / "objects" / "pack" / "tmp_pack_abc123"
    leftover.write_bytes(b"PACK")
    return leftover


def test_packing_sweeps_what_a_killed_git_left_and_keeps_every_snapshot(repo, folder):
    snapshots = [snapshot_of(repo, f"version {number}\n") for number in range(3)]
    blob = repo.store.write(b"merged\n")
    leftover = leave_a_killed_pack(folder)
    upkeep.tidy(folder.path.parent, 100 * MEGABYTE)
    assert not leftover.exists() and not list(folder.repository.glob("objects/??/*"))
    assert [repo.files(each)["data"] for each in snapshots] == [b"version %d\n" % n for n in range(3)]
    assert repo.store.read(blob) == b"merged\n" and repo.store.is_warm(repo.top)


def test_over_the_limit_the_oldest_snapshots_of_any_project_go_first(repo, other_repo, folder):
    chance, owners = random.Random(1), [repo, other_repo] * 4
    snapshots = [snapshot_of(owner, chance.randbytes(MEGABYTE)) for owner in owners]
    upkeep.tidy(folder.path.parent, 9 * MEGABYTE)
    assert all(owner.store.has(each.tree) for owner, each in zip(owners, snapshots, strict=True))
    upkeep.tidy(folder.path.parent, 5 * MEGABYTE)
    kept = [owner.store.has(each.tree) for owner, each in zip(owners, snapshots, strict=True)]
    assert kept == [False] * 5 + [True] * 3
    assert upkeep.size_of(folder.path.parent) < 4 * MEGABYTE
    assert len(other_repo.files(snapshots[5])["data"]) == MEGABYTE
    with pytest.raises(SnapshotGone):
        repo.files(snapshots[0])


def test_a_tree_that_is_seen_again_counts_as_new(repo, folder):
    first, second = (random.Random(seed).randbytes(MEGABYTE) for seed in (1, 2))
    early, late, _ = (snapshot_of(repo, content) for content in (first, second, first))
    upkeep.tidy(folder.path.parent, 2 * MEGABYTE)
    assert (repo.store.has(early.tree), repo.store.has(late.tree)) == (True, False)


def test_a_worktree_whose_snapshots_were_all_dropped_starts_again(repo, folder):
    repo.git("worktree", "add", "../side")
    old = snapshot_of(repo, "only here\n")
    side = repo.store.take(repo.top.with_name("side"))
    upkeep.keep_only(folder.path.parent, {folder: [side.tree]}, time.time())
    assert not repo.store.has(old.tree) and b"only here" not in repo.stored_bytes()
    assert repo.files()["data"] == b"only here\n"


def test_erased_snapshots_leave_no_object_behind_loose_or_packed(repo, folder):
    snapshot_of(repo, "packed and unwanted\n")
    wanted = snapshot_of(repo, "wanted\n")
    leave_a_killed_pack(folder)
    upkeep.tidy(folder.path.parent, 100 * MEGABYTE)
    snapshot_of(repo, "loose and unwanted\n")
    upkeep.keep_only(folder.path.parent, {folder: [wanted.tree]}, time.time())
    assert b"unwanted" not in repo.stored_bytes()
    assert repo.files(wanted)["data"] == b"wanted\n"


def test_nothing_is_packed_without_room_and_the_erasure_is_finished_later(repo, folder, monkeypatch):
    snapshot_of(repo, "unwanted\n")
    wanted = {folder: [snapshot_of(repo, "wanted\n").tree]}
    with monkeypatch.context() as full_disk:
        full_disk.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=MEGABYTE))
        with pytest.raises(SnapshotFailure, match="no room"):
            upkeep.keep_only(folder.path.parent, wanted, time.time())
        upkeep.tidy(folder.path.parent, 100 * MEGABYTE)
    assert not list(folder.repository.glob("objects/pack/*"))
    upkeep.tidy(folder.path.parent, 100 * MEGABYTE)
    assert list(folder.repository.glob("objects/pack/*")) and b"unwanted" not in repo.stored_bytes()


def test_snapshots_taken_during_a_collection_are_whole(repo, folder):
    """Each brings back content that the collection is about to delete."""
    anchor = repo.take()
    with ThreadPoolExecutor() as pool:
        for number in range(6):
            snapshot_of(repo, f"{number}\n")
            snapshot_of(repo, "other\n")
            collection = pool.submit(
                upkeep.keep_only, folder.path.parent, {folder: [anchor.tree]}, time.time()
            )
            while not (folder.garbage_mark.exists() or collection.done()):
                time.sleep(0.001)
            time.sleep(number * 0.005)
            again = snapshot_of(repo, f"{number}\n")
            collection.result()
            assert repo.files(again)["data"] == b"%d\n" % number
    assert upkeep.faults_of(folder) is None


def test_upkeep_sets_a_damaged_store_aside_and_erasure_removes_it(repo, folder):
    tree = repo.take().tree
    (folder.repository / "objects" / tree[:2] / tree[2:]).unlink()
    assert upkeep.faults_of(folder)
    leave_a_killed_pack(folder)
    upkeep.tidy(folder.path.parent, 100 * MEGABYTE)
    assert folder.set_aside.exists() and repo.files() == {"calc.py": b"one\n"}
    upkeep.keep_only(folder.path.parent, {}, time.time())
    assert not folder.set_aside.exists() and not folder.repository.exists()
