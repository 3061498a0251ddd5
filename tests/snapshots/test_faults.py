"""A snapshot leaves the user's repository alone, and either is true or fails."""

import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from anna_tui.model.snapshots import FailureKind, SnapshotFailure, SnapshotGone
from anna_tui.snapshots import inventory
from anna_tui.snapshots.store import ObjectStore

pytestmark = pytest.mark.slow


@contextmanager
def fails_as(kind):
    with pytest.raises(SnapshotFailure) as raised:
        yield raised
    assert raised.value.kind is kind


def state_of(folder):
    return {
        each: (each.stat().st_mtime_ns, each.is_file() and each.read_bytes()) for each in folder.rglob("*")
    }


def overwrite(file, content):
    file.unlink()
    file.write_bytes(content)


@pytest.fixture
def staging(home, monkeypatch):
    """Puts a `git` on the path that runs some script before it stages files."""

    def install(script):
        wrapper = home / "bin" / "git"
        wrapper.parent.mkdir(exist_ok=True)
        real = shutil.which("git", path=os.defpath)
        wrapper.write_text(f'#!/bin/sh\ncase "$*" in *update-index*) {script};; esac\nexec {real} "$@"\n')
        wrapper.chmod(0o755)
        monkeypatch.setenv("PATH", f"{wrapper.parent}:{os.defpath}")

    return install


def wait_for(file):
    deadline = time.monotonic() + 30
    while not (file.exists() and file.read_text()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return file.read_text()


def test_the_users_git_folders_are_only_read(repo):
    nested = repo.nested("lib", {"a.txt": "a\n"})
    (repo.top / "calc.py").touch()  # `git diff` would now refresh the index
    (repo.top / ".git" / "index.lock").touch()  # as in the middle of a rebase
    before = state_of(repo.top / ".git"), state_of(nested.top / ".git")
    assert repo.changes_by("echo two >> calc.py; echo b > lib/b.txt").keys() == {"calc.py", "lib/b.txt"}
    assert (state_of(repo.top / ".git"), state_of(nested.top / ".git")) == before


def test_inherited_git_variables_have_no_effect(repo, other_repo, monkeypatch):
    git = other_repo.top / ".git"
    before = state_of(git)
    places = {"DIR": git, "INDEX_FILE": git / "index", "OBJECT_DIRECTORY": git / "objects"}
    for name, value in (places | {"WORK_TREE": other_repo.top, "LITERAL_PATHSPECS": 1}).items():
        monkeypatch.setenv(f"GIT_{name}", str(value))
    assert repo.files() == {"calc.py": b"one\n"}
    assert state_of(git) == before


def test_the_users_hooks_and_monitors_never_run(repo, home):
    hook = home / "template" / "hooks" / "post-index-change"
    hook.parent.mkdir(parents=True)
    hook.write_text(f"#!/bin/sh\ntouch {home}/ran\n")
    hook.chmod(0o755)
    settings = {"core.hooksPath": hook.parent, "init.templateDir": hook.parents[1], "core.fsmonitor": hook}
    for name, value in (settings | {"commit.gpgSign": "true"}).items():
        repo.git("config", "--global", name, str(value))
    assert repo.changes_by("echo two >> calc.py") == {"calc.py": "modified"}
    assert not (home / "ran").exists()


def test_a_snapshot_outlives_the_users_repository(repo):
    snapshot = repo.take()
    shutil.rmtree(repo.top)
    assert repo.files(snapshot) == {"calc.py": b"one\n"}


def test_the_store_is_closed_to_other_accounts(repo, folder):
    repo.take()
    assert [each.stat().st_mode & 0o077 for each in (folder.path, folder.path.parent)] == [0, 0]


def test_home_the_root_and_plain_folders_are_refused(repo, home, tmp_path, folder):
    repo.git("init", str(home))
    for place in (home, home.parents[-1], tmp_path):
        with fails_as(FailureKind.REFUSED):
            repo.store.take(place)
    assert not folder.path.exists()


def test_without_git_it_is_refused(repo, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with fails_as(FailureKind.REFUSED) as raised:
        repo.take()
    assert str(raised.value) == "git is not installed."


def test_a_tree_with_too_many_files_or_bytes_is_refused_before_any_is_copied(repo, folder, monkeypatch):
    repo.write({f"data/{number}": "x" * 1_000 for number in range(20)})
    with fails_as(FailureKind.TOO_LARGE):
        ObjectStore(folder.path, limit=30_000).take(repo.top)
    monkeypatch.setattr(inventory, "MOST_FILES", 10)
    with fails_as(FailureKind.TOO_LARGE):
        repo.take()
    assert repo.stored_bytes() == b""


def test_a_snapshot_does_not_fill_the_disk(repo, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=2**20))
    with fails_as(FailureKind.NO_ROOM):
        repo.take()


def test_when_staging_fails_there_is_no_tree_and_the_next_snapshot_is_true(repo, staging):
    repo.take()
    repo.write({"calc.py": "two\n"})
    staging("echo 'fatal: packfile.c: cannot add' >&2; exit 128")
    with fails_as(FailureKind.FAILED) as raised:
        repo.take()
    assert str(raised.value) == "git update-index failed: packfile.c: cannot add."
    staging("true")
    assert repo.files() == {"calc.py": b"two\n"}


def test_a_file_that_vanishes_during_a_snapshot_does_not_fail_it(repo, staging):
    repo.write({"scratch.txt": "soon gone\n"})
    staging(f"rm -f {repo.top}/scratch.txt")
    assert repo.files() == {"calc.py": b"one\n"}


def test_a_late_snapshot_fails_and_leaves_the_next_to_the_background(repo, staging):
    repo.take()
    repo.write({"calc.py": "two\n"})
    staging("exec sleep 60")
    with fails_as(FailureKind.LATE):
        repo.take(seconds=0.5)
    assert not repo.store.is_warm(repo.top)
    staging("true")
    assert repo.files() == {"calc.py": b"two\n"} and repo.store.is_warm(repo.top)


def test_nobody_waits_for_a_first_snapshot(repo, staging, home):
    staging(f"echo yes > {home}/began; until [ -e {home}/go ]; do sleep 0.01; done")
    with ThreadPoolExecutor() as pool:
        first = pool.submit(repo.take, seconds=60)
        wait_for(home / "began")
        with fails_as(FailureKind.WARMING):
            repo.take()
        (home / "go").touch()
    assert first.result() == repo.take()


def test_a_dead_gits_lock_is_cleared_but_not_that_of_one_which_outlived_anna(repo, folder, staging, home):
    repo.take()
    repo.write({"calc.py": "two\n"})
    staging(f'touch "$GIT_INDEX_FILE.lock"; echo $$ > {home}/pid; exec sleep 60')
    script = "import sys, pathlib as p, anna_tui.snapshots.store as s; s.ObjectStore(p.Path(sys.argv[1]))"
    with subprocess.Popen([sys.executable, "-c", f"{script}.take(p.Path(), 60)", folder.path]) as anna:
        orphan = int(wait_for(home / "pid"))
        anna.kill()
    staging("true")
    try:
        with fails_as(FailureKind.LATE):
            repo.take(seconds=0.3)
        assert folder.index_of(repo.top).index.with_suffix(".lock").exists()
    finally:
        os.kill(orphan, signal.SIGKILL)
    assert repo.files() == {"calc.py": b"two\n"}


def test_several_takers_of_one_worktree_agree(repo, folder, tmp_path):
    repo.take()
    stores = [repo.store, ObjectStore(folder.path, excluded=[tmp_path])] * 2
    with ThreadPoolExecutor() as pool:
        for number in range(3):
            repo.write({f"{number}.txt": "new\n"})
            [snapshot] = set(pool.map(lambda store: store.take(repo.top, 60), stores))
            assert len(repo.files(snapshot)) == number + 2


@pytest.mark.parametrize("content", [b"", b"garbage" * 20])
def test_a_damaged_index_is_made_anew_and_costs_no_snapshot(repo, folder, content):
    first = repo.take()
    overwrite(folder.index_of(repo.top).index, content)
    assert repo.changes_by("echo two >> calc.py") == {"calc.py": "modified"}
    assert repo.store.has(first.tree)


@pytest.mark.parametrize("part", ["HEAD", "config"])
def test_a_damaged_store_is_set_aside_and_others_go_on(repo, other_repo, folder, part):
    first, other = repo.take(), other_repo.take()
    overwrite(folder.repository / part, b"[\0garbage")
    repo.write({"calc.py": "two\n"})
    assert repo.files() == {"calc.py": b"two\n"}
    assert folder.set_aside.exists() and not repo.store.has(first.tree)
    assert other_repo.files(other) == {"post.md": b"text\n"}


@pytest.mark.parametrize("content", [b"", b"garbage"])
@pytest.mark.parametrize("kind", ["tree", "blob"])
@pytest.mark.parametrize("reader", ["files", "layout"])
def test_damage_that_a_reader_finds_is_mended_by_the_next_snapshot(
    repo, folder, tmp_path, content, kind, reader
):
    snapshot = repo.take()
    name = snapshot.tree if kind == "tree" else repo.store.entries(snapshot.tree)["calc.py"].blob
    overwrite(folder.repository / "objects" / name[:2] / name[2:], content)
    with pytest.raises(SnapshotGone):
        repo.files(snapshot) if reader == "files" else repo.store.lay_out(snapshot.tree, tmp_path)
    assert repo.files() == {"calc.py": b"one\n"}
