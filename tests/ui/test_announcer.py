"""Calling the user, as a real terminal receives it."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from anna_tui import paths
from anna_tui.service.workspace import open_workspace
from anna_tui.store import leases
from tests.support.commands import terminal, wait_until
from tests.support.transcripts import START
from tests.support.work import Work

pytestmark = pytest.mark.slow
ODD = "Is it $(touch ran) `touch ran`; 'a' \"b\" \x1b]2;x\x07 or \x9c not?"


@pytest.fixture
async def workspace(home):
    """On the real clock, like the interface's process."""
    async with open_workspace() as opened:
        yield opened


class Office:
    def __init__(self, workspace, window, folder):
        self.workspace, self.window, self.folder, self.live = workspace, window, folder, set()

    async def says(self, name, words):
        work = Work(self.folder, name, hours=(self.workspace.clock() - 30 - START.timestamp()) / 3_600)
        work.ask("Go on.")
        work.say(words)
        await work.store(self.workspace)
        self.live.add(name)

    async def ends(self, name):
        self.live.remove(name)
        await self.workspace.database.run("DELETE FROM leases WHERE name = ?", f"session:{name}")

    async def keep_live(self):
        while True:
            await leases.mark_live(self.workspace.database, set(self.live), "proxy", self.workspace.clock())
            await asyncio.sleep(0.5)

    def title(self):
        return self.window.tmux("display", "-p", "#{pane_title}").strip()

    def received(self):
        return (self.folder / "output").read_text(errors="replace")

    async def until(self, condition):
        await asyncio.to_thread(wait_until, condition, lambda: f"{self.title()}\n{self.window.screen()}")


@asynccontextmanager
async def office_with(workspace, project, settings=""):
    paths.config_file().parent.mkdir(parents=True, exist_ok=True)
    paths.config_file().write_text(settings)
    with terminal("sh", "-c", r"printf '\033]2;mine\a'; anna") as window:
        window.tmux("pipe-pane", f"cat > {project / 'output'}")
        office = Office(workspace, window, project)
        heartbeat = asyncio.create_task(office.keep_live())
        try:
            await office.until(lambda: office.title() == "anna")
            yield office
        finally:
            heartbeat.cancel()
            await asyncio.gather(heartbeat, return_exceptions=True)


async def test_the_title_counts_on_any_screen_and_each_wait_rings_once(workspace, project):
    async with office_with(workspace, project) as office:
        await office.says("one", "Round up or down?")
        await office.until(lambda: office.title() == "(1) anna")
        office.window.press("?")
        await office.until(lambda: "Keys" in office.window.screen())
        await office.says("two", "Tabs or spaces?")
        await office.until(lambda: office.title() == "(2) anna")
        await office.ends("one")
        await office.until(lambda: office.title() == "(1) anna")
        office.window.press("Escape")
        await office.until(lambda: "Type to filter" not in office.window.screen())
        office.window.press("C-c")
        await office.until(lambda: "exited with 0" in office.window.screen())
        assert office.title() == "mine"
        assert office.received().count("\a") - office.received().count("\x1b]") == 2


async def test_a_notification_gets_past_tmux_and_no_text_can_end_it(workspace, project):
    async with office_with(workspace, project, 'notify = "osc777"') as office:
        await office.says("one", ODD)
        await office.until(lambda: "\x1bPtmux;" in office.received())
        sent = office.received().partition("\x1bPtmux;\x1b\x1b]777;notify;anna;")[2].partition("\a\x1b\\")[0]
        assert sent.startswith("claude-code in shop has a question: ") and sent.endswith("not?")
        assert sent.isprintable() and ";" not in sent


async def test_a_command_is_given_the_words_as_data_and_its_failure_is_shown(workspace, project):
    command = 'echo "$ANNA_SESSION $ANNA_STATUS" $ANNA_MESSAGE >> called; exit 3'
    async with office_with(workspace, project, f"notify = 'command'\nnotify_command = '{command}'") as office:
        await office.says("one", ODD)
        await office.until(lambda: "notify_command exited with 3" in office.window.screen())
        [line] = (project / "called").read_text().splitlines()
        assert line.startswith("one question claude-code in shop") and "$(touch ran)" in line
        assert not (project / "ran").exists()
