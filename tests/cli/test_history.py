import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from anna_tui import paths
from anna_tui.service.history.habits import learn
from anna_tui.service.history.maintenance import sample_if_due
from anna_tui.service.history.queries import note_key_action
from anna_tui.service.settings import set_preference
from tests.support.commands import anna, anna_json, complaint, run
from tests.support.work import Work

pytestmark = pytest.mark.slow

MANUAL = Path(__file__).parents[2] / "docs" / "reference" / "store.md"
TABLES = "action_history system_state_log user_preferences command_usage learning_patterns session_metadata"


def worked(folder):
    work = Work(folder)
    for _ in range(3):
        work.break_total()
        work.mend_total()
    work.shell("echo \x1b[2J")
    return work


def uses():
    with closing(sqlite3.connect(paths.store_file())) as store:
        return store.execute("SELECT command, flags, exit_code FROM command_usage ORDER BY at").fetchall()


def test_the_history_names_the_project_and_credits_a_pin_to_the_user(tmp_path):
    anna("import", worked(tmp_path).log.path)
    anna("pin", "--text", "Use tabs.", "--session", "monday")
    [pin], [call] = (anna_json("history", "--type", kind, "-n", "1") for kind in ("directive", "shell"))
    assert (pin["by"], call["by"], pin["project"]) == ("you", "claude-code", "/srv/shop")
    table = anna("history", "--type", "directive")
    assert " shop " in table and " you " in table and "claude-code" not in table


def test_history_stats_and_advice(tmp_path):
    anna("import", worked(tmp_path).log.path)
    table = anna("history", "--last", "2")
    assert len(table.splitlines()) == 3 and "OUTCOME" in table and "\x1b" not in table
    failed = anna_json(
        "history", "pytest", "--outcome", "failure", "--session", "mon", "--since", "2026-12-01"
    )
    assert [(each["name"], each["session"]) for each in failed] == [("pytest", "monday")] * 3
    assert "agents are claude-code" in run("history", "--agent", "claude").stderr
    assert "is not a time" in complaint("history", "--since", "lately")
    assert anna_json("stats")["actions"][0] | {"seconds": 0} == {
        "name": "pytest", "count": 9, "successes": 6, "failures": 3, "success_rate": 6 / 9, "seconds": 0,
    }  # fmt: skip
    assert "67%" in anna("stats")
    assert anna_json("advice") == [] and "routine habit" in anna("habits")
    [advice] = [each for each in anna_json("habits") if each["type"] == "after_failure"]
    assert advice["routine"] and advice["id"] not in anna("habits")
    assert advice["text"] in anna("advice", "dismiss", advice["id"])
    assert advice["id"] not in anna("habits") and advice["id"] in anna("habits", "--all")


def test_prefs():
    anna("prefs", "set", "budget", "90000")
    assert "cannot be -1" in complaint("prefs", "set", "budget", "-1")
    assert anna("prefs", "get", "budget") == "90000\n"
    assert [each["name"] for each in anna_json("prefs") if each["origin"] == "user"] == ["budget"]
    assert anna("prefs", "reset", "budget").startswith("budget is none")


def test_a_use_keeps_its_flags_and_exit_code_and_never_a_value():
    anna("--help"), anna("history", "--help"), run("history", "--last", "many")
    assert not paths.store_file().exists()
    anna("history", "--agent=hunter2", "--json", "--", "--session")
    run("history", "--hunter2"), run("hunter2"), run("prefs", "set", "theme", "hunter2")
    assert uses() == [("history", "--agent --json", 0), ("history", "", 2), ("prefs set", "", 1)]
    assert not any(
        b"hunter2" in file.read_bytes() for file in paths.store_file().parent.iterdir() if file.is_file()
    )


def test_a_busy_store_neither_holds_up_a_command_nor_loses_its_use():
    anna("sessions")
    with closing(sqlite3.connect(paths.store_file())) as writer:
        writer.execute("BEGIN IMMEDIATE")
        anna("prefs")
    anna("sessions", "--json")
    assert uses() == [("sessions", "", 0), ("prefs", "", 0), ("sessions", "--json", 0)]


async def test_the_manual_names_every_column_and_its_queries_find_rows(workspace, tmp_path):
    await worked(tmp_path).store(workspace)
    await sample_if_due(workspace)
    await note_key_action(workspace, "pin")
    await set_preference(workspace, "theme", "light")
    await learn(workspace)
    manual = MANUAL.read_text()
    for table in TABLES.split():
        section = manual.partition(f"### `{table}`")[2].partition("\n#")[0]
        columns = await workspace.database.rows("SELECT name FROM pragma_table_info(?)", table)
        assert [name for (name,) in columns if f"`{name}`" not in section] == []
    queries = re.findall(r"```sql\n(.*?)```", manual, re.DOTALL)
    assert len(queries) >= 6
    for query in queries:
        assert await workspace.database.rows(query), query
