"""The help, and what commands print in a terminal of 80 columns."""

import os
import pty
import select
import subprocess
from contextlib import suppress

import pytest
from rich.cells import cell_len

from anna_tui.cli import tables
from anna_tui.cli.registry import LazyCommands
from tests.support.commands import anna, anna_json, run, terminal
from tests.support.transcripts import SESSION, ClaudeLog

pytestmark = pytest.mark.slow

HEADINGS = ("id", "agent", "waiting", ">turns", "file", "title")
ROWS = [
    ("a" * 20, "claude-code", None, 7, "src/" * 12 + "cart.py", "購入の合計を直す" * 9),
    ("b", "codex", "", 12, "x.py", "Short"),
]


def test_the_help_lists_every_command_whole_under_a_heading():
    text = anna("--help")
    assert [name for name in LazyCommands().list_commands(None) if f"\n  {name} " not in text] == []
    assert "\nSteer a session:\n  pin " in text and "...\n" not in text.partition("\n")[2]


def test_the_help_leads_with_the_ten_daily_commands():
    heading, *lines = anna("--help").partition("Options:")[2].split("\n\n")[1].split("\n")
    names = [line.split()[0] for line in lines if line[2] != " "]
    assert (heading, len(names), names[:3]) == ("Every day:", 10, ["run", "board", "review"])


def test_help_is_also_a_command():
    assert anna("help") == anna("--help")
    assert anna("help", "advice", "accept") == anna("advice", "accept", "--help")
    assert anna("help", "run", "claude") == anna("run", "--help")
    assert "Did you mean sessions" in run("help", "sesions").stderr


@pytest.mark.parametrize("count", ["0", "9" * 30])
def test_a_count_out_of_bounds_is_refused(count):
    done = run("broke", "--last", count)
    assert done.returncode == 2 and "Give 1 to" in done.stderr


@pytest.mark.parametrize("wraps", [False, True])
@pytest.mark.parametrize("width", [20, 60, 80, 120, 400])
def test_a_table_fits_any_width(width, wraps):
    lines = tables.table(HEADINGS, ROWS, width, (">turns", "agent"), wraps)
    assert max(map(cell_len, lines)) <= width and "WAITING" not in lines[0]
    assert ("TURNS" in lines[0]) == (width >= 120)
    assert width < 60 or ("a" * 20 in lines[1] and "/cart.py" in lines[1] and "購入" in lines[1])


def test_a_last_column_that_wraps_loses_no_word():
    words = " ".join(f"word{number}" for number in range(40))
    _, *lines = tables.table(("name", "meaning"), [("budget", words)], 40, (), True)
    assert " ".join(lines).split() == ["budget", *words.split()] and lines[1].startswith(" " * 8 + "word")


def test_prose_hangs_from_its_indentation_or_its_id():
    assert tables.wrapped("  one two three four five", 20) == ["  one two three four", "    five"]
    assert tables.wrapped("h12  one two three four", 20) == ["h12  one two three", "     four"]


def test_sessions_show_their_titles_and_ids_that_are_short_but_unique(project):
    similar = SESSION[:12] + "f" * 20
    for name, session in (("a", SESSION), ("b", similar)):
        ClaudeLog(project / f"{name}.jsonl", session=session).user(f"Add coupons, part {name}.")
    anna("import", project)
    with terminal("anna", "sessions", size=(80, 24)) as window:
        window.shows("Add coupons, part a.", "Add coupons, part b.", "exited with 0")
        short = [line.split()[0] for line in window.screen().splitlines() if "coupons" in line]
    assert sorted(short) == sorted([SESSION[:13], similar[:13]])
    assert all(anna_json("blocks", each) for each in short) and similar in anna("sessions")


def test_finding_nothing_says_where_it_looked(home, project):
    assert str(home / ".claude/projects") in anna("import")
    assert "No session is on record there" in anna("broke")
    ClaudeLog(project / "a.jsonl", cwd=str(project)).user("Add coupons.")
    anna("import", project)
    assert anna("broke") == f"Nothing has turned red in {project}.\n"


def test_an_import_shows_its_progress_on_a_terminal(project):
    """It reads all that was written, since the bar is wiped from the screen at the end."""
    ClaudeLog(project / "a.jsonl").chat(3)
    screen, its_end = pty.openpty()
    written = b""
    with subprocess.Popen(["anna", "import", project], stdout=its_end, stderr=its_end):
        os.close(its_end)
        with suppress(OSError):  # Linux's way to say that the other end has closed
            while select.select([screen], [], [], 120)[0] and (more := os.read(screen, 4096)):
                written += more
    os.close(screen)
    assert b"Importing" in written and b"Imported 1 transcript" in written
