"""Sets the demo's project up on disk, as a git repository with a Python of its own."""

import os
import tempfile
import venv
from pathlib import Path

from anna_tui.demo.sources import project_files
from anna_tui.snapshots.git import private_git

PYTHON = ".venv/bin/python"
_IDENTITY = ("-c", "user.name=dev", "-c", "user.email=dev@example.invalid")


def confine_process(folder: Path) -> None:
    """Keeps the user's git settings out of this process for good, and its temporary files in the folder."""
    os.environ.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
    tempfile.tempdir = str(folder)


def write_project(parent: Path) -> Path:
    project = parent.resolve() / "shop-api"
    for path, text in project_files().items():
        (project / path).parent.mkdir(parents=True, exist_ok=True)
        (project / path).write_text(text)
    venv.create(project / ".venv", symlinks=True)
    return project


def make_repository(project: Path) -> None:
    """Commits the project's files. Raises `SnapshotFailure` if git cannot be run."""
    git = private_git(project / ".git").with_index(project / ".git" / "index", project)
    git.run("init", "--template=", "--initial-branch=faster-orders")
    git.run("config", "core.excludesFile", os.devnull)  # git reads the user's even if no setting names it
    git.run("add", "--all")
    git.run(*_IDENTITY, "commit", "--message=Open the shop")
