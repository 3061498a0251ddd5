import pytest

from tests.support.commands import anna, anna_json, complaint, terminal
from tests.support.offices import Office

pytestmark = pytest.mark.slow
FIELDS = "session_id agent project worktree branch status since doing context_share cost checks alerts"


@pytest.fixture
def office(workspace, home, monkeypatch):
    monkeypatch.setattr("anna_tui.store.leases.LIFETIME_SECONDS", 70)  # nothing renews them here
    return Office(workspace, home)


async def test_it_lists_the_live_sessions_for_programs_pipes_and_status_bars(office, workspace):
    assert anna("board", "--line") == "\n"
    assert not await workspace.database.value("SELECT count(*) FROM command_usage")
    await office.live("docs", "Update the guide.")
    await office.live("prices", "Round the prices.", "Should they round up?")
    first, second = anna_json("board")
    assert set(first) >= set(FIELDS.split()) and (first["status"], second["status"]) == ("question", "done")
    assert first["cost"] > 0 and 0 < first["context_share"] < 1
    assert anna("board").splitlines()[1].split()[:2] == ["prices", "question"]
    assert anna("board", "--line").startswith("QUESTION shop ")
    assert "not both" in complaint("board", "--line", "--json")


async def test_in_a_project_without_sessions_anna_opens_the_board(office):
    await office.ended("old", "Another project's work.")
    with terminal("anna", size=(80, 24)) as window:
        window.shows("no live session", "Earlier in shop", "Another project")
        window.press("q")
        window.shows("exited with 0")
