import shutil
import subprocess
import sys

import pytest

from anna_tui.machine.price_list import window_of
from anna_tui.machine.projects import project_of
from anna_tui.machine.tokenizer import counter

COUNT = "from anna_tui.machine.tokenizer import counter; print(counter('cl100k_base')('hello world'))"


def test_the_vocabulary_is_built_offline_and_rebuilt_when_damaged(home, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "cache"))
    assert subprocess.check_output([sys.executable, "-c", COUNT]) == b"2\n"
    [file] = (path for path in home.rglob("tiktoken/*"))
    file.write_bytes(b"damaged")
    assert subprocess.check_output([sys.executable, "-c", COUNT]) == b"2\n"


def test_special_tokens_and_a_million_spaces_are_just_text():
    assert counter("o200k_base")("<|endoftext|>") > 1
    assert 1000 < counter("o200k_base")(" " * 1_000_000) < 20_000


def test_windows_come_from_the_price_list_or_the_models_generation():
    assert [window_of(m) for m in ("openai/gpt-4o", "claude-opus-9", "unheard-of")] == [
        128_000,
        1_000_000,
        200_000,
    ]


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
