"""The installed interface in tmux."""

import re
import sqlite3
from contextlib import closing

import pytest

from tests.support.commands import anna_json, terminal, wait_until
from tests.support.transcripts import ClaudeLog

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("size", [(120, 36), (80, 24)])
def test_a_file_is_opened_pinned_by_keys_and_followed(project, size):
    log = ClaudeLog(project / "a.jsonl")
    log.chat(9)
    with terminal("anna", "open", log.path, size=size) as window:
        window.shows("Primacy", "Middle", "Recency", "Question 0?")
        window.press("2", "j", "p", "r", "Use tabs.", "Enter")
        wait_until(
            lambda: [pin["preview"] for pin in anna_json("pins", "5e55")] == ["Answer 1.", "Use tabs."],
            window.screen,
        )
        log.chat(1)
        window.shows("turn 10")
        window.press("q")
        window.shows("exited with 0")


def test_bare_anna_finds_the_agents_transcripts(home):
    ClaudeLog(home / ".claude/projects/shop/a.jsonl").user("Add coupons.")
    with terminal("anna") as window:
        window.shows("Earlier in shop", "Add coupons.")
        window.press("Enter")
        window.shows("shop: Add coupons.")
        window.press("C-c")
        window.shows("exited with 0")


def test_the_demo_is_live_stores_nothing_and_honours_no_color(home):
    with terminal("env", "NO_COLOR=1", "anna", "demo") as window:
        # The opening has 14 turns. Each later one is on the screen for only a few seconds.
        wait_until(lambda: re.search(r"turn (1[5-9]|2\d) .* LIVE", window.screen()), window.screen)
        assert not re.search(r"\x1b\[(?:\d+;)*(?:[349][0-8]|10[0-7])[;m]", window.screen("-e"))
        window.press("q")
        window.shows("exited with 0")
    assert not list(home.rglob("*.db"))


def test_the_demo_ignores_the_users_git_settings_and_leaves_nothing_behind(home):
    (home / ".gitconfig").write_text("[broken")
    (temporary := home / "temporary").mkdir()
    with terminal("env", f"TMPDIR={temporary}", f"GIT_DIR={home / 'other'}", "anna", "demo") as window:
        window.shows("Primacy")
        [store] = temporary.rglob("context.db")
        with closing(sqlite3.connect(store)) as database:
            steps = "SELECT count(*) FROM steps WHERE session_id = 'demo'"
            wait_until(lambda: database.execute(steps).fetchone()[0] >= 2, window.screen)
        window.press("q")
        window.shows("exited with 0")
    assert not list(temporary.iterdir()) and not (home / "other").exists()


def test_an_exported_size_does_not_override_the_terminals():
    with terminal("env", "COLUMNS=60", "LINES=15", "anna", size=(120, 36)) as window:
        window.shows("No sessions yet", "3 details")  # a hint for which 60 columns have no room


def test_the_users_editor_gets_the_terminal_and_gives_it_back(project):
    (log := ClaudeLog(project / "a.jsonl")).user("Never edit it.")
    with terminal("env", "EDITOR=sed -i -e s/Never/Always/", "anna", "open", log.path) as window:
        window.shows("Never edit it.")
        window.press("e")
        window.shows("Always edit it.", "Recency")


def test_an_editor_that_fails_gives_the_terminal_back_and_changes_nothing(project):
    (log := ClaudeLog(project / "a.jsonl")).user("Never edit it.")
    editor = """EDITOR=sh -c 'sed -i -e s/Never/Always/ "$1"; echo editing; read -r line; exit 1' sh"""
    with terminal("env", editor, "anna", "open", log.path) as window:
        window.shows("Never edit it.")
        window.press("e")
        window.shows("editing")
        window.press("Enter")
        window.shows("Recency")
        window.press("?")  # a price for the edit would be in the way of this key
        window.shows("Keys and marks")
