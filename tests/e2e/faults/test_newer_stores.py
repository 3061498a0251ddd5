"""A newer anna migrates the store under one that is running. It writes no more, and the agent works on."""

import os
import sqlite3
from contextlib import closing

import pytest
from mcp import Client, StdioServerParameters

from anna_tui import paths
from anna_tui.errors import NewerStore
from anna_tui.service.data.export import export_everything
from anna_tui.service.data.restore import restore
from anna_tui.store import leases, notices
from anna_tui.store import settings as preferences
from anna_tui.store.schema import MIGRATED_MEANWHILE, MIGRATIONS
from tests.e2e.faults.processes import Conversation, wait_for_turns
from tests.support.commands import anna, complaint, terminal
from tests.support.hooks import hooks_for
from tests.support.work import ROOT, Work

pytestmark = pytest.mark.slow

PIN = "Never touch vendor/."


def dump():
    with closing(sqlite3.connect(paths.store_file(), timeout=60)) as store:
        tables = store.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage").fetchall()
        return {name: store.execute(f"SELECT * FROM {name}").fetchall() for (name,) in tables}


def migrate(script=""):
    """As the next release would. Returns every row that the store then has."""
    with closing(sqlite3.connect(paths.store_file(), timeout=60)) as store:
        store.executescript(f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {len(MIGRATIONS) + 1}; COMMIT")
    return dump()


@pytest.mark.parametrize("command", ["run", "serve"])
@pytest.mark.parametrize("script", ["", "ALTER TABLE directives RENAME TO wishes"])
def test_a_proxy_keeps_its_rewrites_stores_nothing_and_says_so_once(
    children, provider, home, command, script
):
    (conversation := Conversation(proxy := children.proxy(command, provider, home))).ask("Hello.")
    wait_for_turns(1)
    anna("pin", "--session", conversation.id, "--text", PIN)
    conversation.ask("Go on.")
    wait_for_turns(2)
    rows = migrate(script)
    for text in ("And on.", "And on again."):
        conversation.ask(text)
        assert provider.received[-1].count(PIN) == 1
    (other := Conversation(proxy, "another")).ask("Hello.")
    assert provider.received[-1].raw == other.sent
    said = [line for line in proxy.stop().splitlines() if "store" in line and "first run" not in line]
    assert said == [f"anna: {MIGRATED_MEANWHILE}"]
    assert dump() == rows


async def test_no_way_of_writing_gets_through(workspace, home):
    await export_everything(workspace, file := home / "all.json")
    rows = migrate()
    database = workspace.database
    with pytest.raises(NewerStore):
        await notices.add(database, 0, None, "One statement.")
    with pytest.raises(NewerStore):
        await leases.mark_live(database, ["a", "b"], "holder", 0)
    with pytest.raises(NewerStore):
        async with database.transaction():
            pass
    with pytest.raises(NewerStore):
        await preferences.remove(database, None)  # a write that returns rows
    with pytest.raises(NewerStore):
        await restore(workspace, file)
    with pytest.raises(NewerStore):  # it would bear the wrong format's number
        await export_everything(workspace, file)
    assert dump() == rows


def test_a_command_that_is_refused_does_not_note_its_use():
    anna("sessions")
    rows = migrate()
    assert "newer anna" in complaint("sessions")
    assert dump() == rows


@pytest.mark.parametrize("proxied", [True, False])
async def test_hooks_give_nothing_that_they_could_not_note(workspace, home, project, proxied, capsys):
    (work := Work(project)).break_total()
    anna("import", project)
    anna("decide", PIN, "--project", ROOT)
    async with hooks_for(workspace, home, proxied=proxied) as socket:
        await socket.call("UserPromptSubmit", prompt="Hello.", transcript_path=str(work.log.path))
        rows = migrate()
        work.ask("More.")
        answers = []
        for session in ("second", "third"):
            payload = f'{{"hook_event_name": "SessionStart", "session_id": "{session}", "cwd": "{ROOT}"}}'
            answers.append(await socket.send("claude-code", payload.encode()))
    assert answers == [f'{{"systemMessage": "anna: {MIGRATED_MEANWHILE}"}}\n'.encode(), b""]
    assert capsys.readouterr().err == f"anna: {MIGRATED_MEANWHILE}\n"
    assert dump() == rows


def test_the_interface_says_so_and_its_follower_stops(project):
    (work := Work(project)).break_total()
    with terminal("anna", "open", work.log.path) as window:
        window.shows("Speed up")
        rows = migrate()
        work.ask("More.")
        window.shows("A newer anna")
        window.press("j", "q")
        window.shows("exited with 0")
    assert dump() == rows


async def test_the_mcp_server_refuses_to_record(project):
    async with Client(StdioServerParameters(command="anna", args=["mcp"], env=dict(os.environ))) as client:
        rows = migrate()
        result = await client.call_tool("record", {"kind": "decision", "text": PIN})
    assert result.is_error and result.content[0].text == MIGRATED_MEANWHILE
    assert dump() == rows
