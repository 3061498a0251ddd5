from datetime import UTC, datetime

import pytest

from tests.support.commands import anna, anna_json, complaint
from tests.support.transcripts import START
from tests.support.work import Work

pytestmark = pytest.mark.slow


def imported(folder, project, hours_ago):
    hours = (datetime.now(UTC) - START).total_seconds() / 3_600 - hours_ago
    work = Work(folder, hours=hours, root=project)
    work.break_total("Fix the \x1b[2Jcart.")
    work.say("Shall I undo it?")
    anna("import", work.log.path)


def test_a_waiting_session_shows_in_the_list_and_in_its_state(tmp_path, project):
    imported(tmp_path, project, hours_ago=0.1)
    state = anna_json("state")
    assert (state["intent"], state["flags"]) == ("fix", ["awaiting-confirmation", "tests-red"])
    assert state["slots"]["verify"] == {"command": "pytest -q", "folder": ""}
    assert state["archived_at"] is None
    text = anna("state", "mon")
    assert "AWAITING CONFIRMATION  Shall I undo it?" in text and "\x1b" not in text
    assert [(s["waiting"], s["waiting_for"]) for s in anna_json("sessions")] == [(True, "answer")]
    assert "for answer" in anna("sessions")


def test_metadata_is_set_and_removed(tmp_path, project):
    imported(tmp_path, project, hours_ago=0.1)
    assert "query: a=b" in anna("state", "--set", "ticket=SHOP-12", "--set", "query=a=b")
    assert anna_json("state", "--unset", "query")["metadata"] == {"ticket": "SHOP-12"}
    assert "a name and a value" in complaint("state", "--set", "ticket")
    assert "a name of 1 to 80" in complaint("state", "--set", "=1")


def test_an_idle_session_leaves_facts(tmp_path, project):
    assert "No lasting facts" in anna("facts")
    imported(tmp_path, project, hours_ago=2)
    facts = anna_json("facts")
    assert [each["command"] for each in facts["tests"]] == ["pytest -q"]
    assert [each["session_id"] for each in facts["archived"]] == ["monday"]
    assert "still failing: test_total" in anna("facts", "--project", project)
    assert "Archived sessions" in anna("facts", "--all") and "Archived sessions" not in anna("facts")
    assert "Archived" in anna("state")
    assert not anna_json("sessions")[0]["waiting"]
