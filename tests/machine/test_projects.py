import shutil
import subprocess

import pytest

from anna_tui.machine.projects import project_of


@pytest.mark.skipif(not shutil.which("git", path="/usr/bin:/bin"), reason="git is not installed")
def test_a_worktree_belongs_to_its_repository(project, home):
    for command in ("init", "commit --allow-empty -m first", "worktree add ../branch"):
        subprocess.run(
            ["git", "-c", "user.name=a", "-c", "user.email=a@b", *command.split()],
            check=True,
            capture_output=True,
        )
    (home / "branch/src").mkdir()
    assert project_of(str(home / "branch/src")) == str(project.resolve())
    assert project_of("/no/such/folder") == "/no/such/folder"
