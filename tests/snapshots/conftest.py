import subprocess
from pathlib import Path

import pytest

from anna_tui.snapshots.folders import StoreFolder
from anna_tui.snapshots.git import private_git
from anna_tui.snapshots.store import ObjectStore


class Repo:
    """A real repository, and the store that takes its snapshots."""

    def __init__(self, top, store):
        self.top, self.store = top, store

    def start(self, files):
        self.top.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "-b", "main")
        self.write(files)
        if files:
            self.commit()
        return self

    def git(self, *arguments):
        identity = ["-c", "user.name=dev", "-c", "user.email=dev@example.com"]
        done = subprocess.run(["git", *identity, *arguments], cwd=self.top, check=True, capture_output=True)
        return done.stdout.decode().strip()

    def commit(self):
        self.git("add", ".")
        self.git("commit", "-qm", "Work")

    def write(self, files):
        for name, content in files.items():
            (self.top / name).parent.mkdir(parents=True, exist_ok=True)
            (self.top / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def nested(self, name, files):
        return Repo(self.top / name, self.store).start(files)

    def take(self, **options):
        return self.store.take(self.top, **options)

    def files(self, snapshot=None):
        entries = self.store.entries((snapshot or self.take()).tree)
        blobs = self.store.read_many({entry.blob for entry in entries.values()})
        return {path: blobs[entry.blob] for path, entry in entries.items()}

    def stored_bytes(self):
        """All objects of all stores, whether or not a snapshot has them."""
        command = ["cat-file", "--batch-all-objects", "--batch"]
        return b"".join(private_git(each).run(*command) for each in Path.home().glob("stores/*/git"))

    def left_out(self):
        return {each.path: each.reason for each in self.take().left_out}

    def changes_by(self, script):
        before = self.take()
        subprocess.run(script, shell=True, cwd=self.top, check=True, capture_output=True)
        return {change.path: change.status for change in self.store.changes(before, self.take())}


@pytest.fixture
def folder(home):
    return StoreFolder(home / "stores" / "shop")


@pytest.fixture
def repo(project, folder):
    return Repo(project, ObjectStore(folder.path)).start({"calc.py": "one\n"})


@pytest.fixture
def other_repo(home, folder):
    return Repo(home / "blog", ObjectStore(folder.path.with_name("blog"))).start({"post.md": "text\n"})
