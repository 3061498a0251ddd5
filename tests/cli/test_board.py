import pytest

from anna_tui.model.board import TmuxPane
from anna_tui.model.signals import LaunchFacts
from anna_tui.store import signals
from tests.support.commands import anna, anna_json, complaint, terminal, wait_until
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
    assert "only one" in complaint("board", "--line", "--json")


async def test_in_a_project_without_sessions_anna_opens_the_board(office):
    await office.ended("old", "Another project's work.")
    with terminal("anna", size=(80, 24)) as window:
        window.shows("no live session", "Earlier in shop", "Another project")
        window.press("q")
        window.shows("exited with 0")


async def run_in_new_window(office, window, session_id):
    """Notes a pane as `anna run` would. It is in another tmux session, behind that one's first window."""
    window.tmux("new-session", "-d", "-s", "agents", "sleep 120")
    made = window.tmux(
        "new-window", "-d", "-t", "agents:", "-P", "-F", "#{socket_path} #{pane_id}", "sleep 120"
    )
    pane = TmuxPane(*made.split())
    await signals.save_launch(office.workspace.database, [session_id], LaunchFacts(pane, {}, True))
    return pane


async def test_a_key_takes_the_users_client_to_the_agents_pane(office):
    await office.live("prices", "Round the prices.", "Should they round up?")
    with (
        terminal("anna", "board") as inner,
        terminal("env", "-u", "TMUX", "tmux", "-L", inner.name, "attach"),
    ):
        wait_until(lambda: inner.tmux("list-clients"))
        inner.shows("QUESTION")
        inner.press("t")
        inner.shows("not running in a tmux pane")
        own = inner.tmux("list-panes", "-F", "#{pane_id}").strip()
        pane = await run_in_new_window(office, inner, "prices")
        wait_until(lambda: f"Pane      {pane.id}" in inner.screen("-t", own))
        inner.press("-t", own, "t")
        wait_until(lambda: inner.tmux("list-clients", "-F", "#{pane_id}").strip() == pane.id)


async def test_the_key_binding_in_the_docs_takes_the_client_there_too(office):
    await office.live("prices", "Round the prices.", "Should they round up?")
    with (
        terminal("true") as inner,
        terminal("env", "-u", "TMUX", "tmux", "-L", inner.name, "attach") as outer,
    ):
        wait_until(lambda: inner.tmux("list-clients"))
        pane = await run_in_new_window(office, inner, "prices")
        inner.tmux("bind", "-n", "a", "run-shell", "anna board --go")
        outer.press("a")
        wait_until(lambda: inner.tmux("list-clients", "-F", "#{pane_id}").strip() == pane.id, outer.screen)


async def test_from_outside_tmux_it_selects_the_pane_and_says_how_to_attach(office):
    assert anna("board", "--go") == "No session needs you.\n"
    await office.live("prices", "Round the prices.", "Should they round up?")
    with terminal("true") as window:
        pane = await run_in_new_window(office, window, "prices")
        assert anna_json("board")[0]["pane"] == {"socket": pane.socket, "id": pane.id}
        assert f"attach -t {pane.id}" in anna("board", "--go")
        assert window.tmux("display", "-p", "-t", "agents:", "#{pane_id}").strip() == pane.id
        window.tmux("kill-pane", "-t", pane.id)
        assert "tmux could not go there" in complaint("board", "--go")
