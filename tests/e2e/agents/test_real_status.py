"""What interactive Claude Code and Codex are doing, as the board learns it."""

import asyncio
import json
import time
from contextlib import contextmanager

import psutil
import pytest

from anna_tui.model.board import TmuxPane
from anna_tui.service.board.activity import ActivityWatch, activities, import_running, live_sessions
from anna_tui.service.sessions import all_sessions
from tests.e2e.agents import cast
from tests.support.answers import Say
from tests.support.commands import terminal
from tests.support.proxy import eventually

pytestmark = pytest.mark.agents
UNTIL_READY = "python3 wait.py"
CHORE = "Look around the shop"


class Claude(cast.Claude):
    start = ("claude", "--permission-mode", "acceptEdits")
    asks = "Do you want to proceed"
    risky = cast.Claude.shell

    def prepare(self, home, project):
        answered = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": ["dummy"]},
            "projects": {str(project): {"hasTrustDialogAccepted": True}},
        }
        (home / ".claude.json").write_text(json.dumps(answered))

    def is_turn(self, received):
        return received.body.get("tools") and not received.count("[SUGGESTION MODE")

    def is_subagent(self, received):
        return "x-claude-code-agent-id" in received.headers

    def delegate(self):
        return Say(call=("Agent", {"description": "Look", "prompt": CHORE, "run_in_background": True}))


class Codex(cast.Codex):
    start = ("codex", "-s", "workspace-write", "-a", "on-request")
    asks = "Would you like to run"

    def prepare(self, home, project):
        with (home / ".codex/config.toml").open("a") as file:
            file.write(
                f'\ncheck_for_update_on_startup = false\nprojects."{project}".trust_level = "trusted"\n'
            )
        (home / ".codex/auth.json").write_text('{"OPENAI_API_KEY": "dummy", "auth_mode": "apikey"}')

    def is_turn(self, received):
        return "thread_title" not in received.headers.get("x-codex-turn-metadata", "")

    def is_subagent(self, received):
        return "x-codex-parent-thread-id" in received.headers

    def risky(self, command):
        arguments = {"cmd": command, "login": False, "sandbox_permissions": "require_escalated"}
        return Say(call=("exec", f"text(await tools.exec_command({json.dumps(arguments)}));"))

    def delegate(self):
        return Say(call=("collaboration.spawn_agent", {"task_name": "look", "message": CHORE}))


class Desk:
    """One agent in tmux, the model's next answers, and a reader that asks only when the watch says so."""

    def __init__(self, agent, workspace, provider):
        self.agent, self.workspace = agent, workspace
        self.steps, self.subagent_steps, self.otherwise = [], [], Say("All done.")
        self.watch, self.shown = ActivityWatch(workspace), []
        provider.script = self.answer

    def answer(self, received):
        if not self.agent.is_turn(received):
            return Say("A title")
        steps = self.subagent_steps if self.agent.is_subagent(received) else self.steps
        return steps.pop(0) if steps else self.otherwise

    @contextmanager
    def started(self, *launcher):
        with terminal(*launcher, *self.agent.start, "Tidy the shop.") as self.window:
            yield self.window

    def enter(self, line):
        self.window.press("-l", line)
        self.window.shows(line)
        time.sleep(1)  # or Enter is taken for part of a paste
        self.window.press("Enter")

    async def look(self):
        await import_running(self.workspace)
        if await self.watch.has_changed():
            self.shown = [*(await activities(self.workspace, await live_sessions(self.workspace))).values()]
        return self.shown

    async def becomes(self, status, doing=""):
        began = time.monotonic()
        while not any(each.status == status and doing in each.doing for each in await self.look()):
            assert time.monotonic() - began < 60, f"{self.shown}\n{self.window.screen()}"
            await asyncio.sleep(0.1)
        [activity] = self.shown
        return activity

    async def stays(self, status):
        await asyncio.sleep(2.5)
        assert [each.status for each in await self.look()] == [status]

    async def empties(self):
        async def is_empty():
            return not await self.look()

        await eventually(is_empty, 10)  # sooner than a lease would lapse

    def process(self):
        shell = psutil.Process(int(self.window.tmux("display", "-p", "#{pane_pid}")))
        return next(each for each in shell.children(True) if each.name().startswith(self.agent.start[0]))


@pytest.fixture(params=[Claude(), Codex()], ids=repr)
def desk(request, agents_folder, home, project, provider, workspace, monkeypatch):
    cast.set_stage(agents_folder, project, monkeypatch)
    (project / "wait.py").write_text("import os, time\nwhile not os.path.exists('ready'): time.sleep(0.1)\n")
    request.param.configure(home, provider.url)
    request.param.prepare(home, project)
    return Desk(request.param, workspace, provider)


async def waiting_for(workspace, expected):
    async def holds():
        return [each.waiting for each in await all_sessions(workspace)] == [expected]

    await eventually(holds)


@pytest.mark.parametrize("options", [(), ("--no-proxy",)], ids=["proxy", "hooks-alone"])
async def test_a_prompt_is_accepted_and_another_is_left_with_escape(desk, options, project, workspace):
    desk.steps += [desk.agent.risky(UNTIL_READY), Say("Round up or down?"), desk.agent.risky("python3 -c 7")]
    with desk.started("anna", "run", *options) as window:
        window.shows(desk.agent.asks)
        asking = await desk.becomes("permission", UNTIL_READY)
        socket, pane = window.tmux("display", "-p", "#{socket_path} #{pane_id}").split()
        assert asking.pane == TmuxPane(socket, pane)
        await desk.stays("permission")
        await waiting_for(workspace, "answer")

        window.press("Enter")
        await desk.becomes("working")
        await waiting_for(workspace, None)
        (project / "ready").touch()
        assert (await desk.becomes("question", "Round up or down?")).since > asking.since

        desk.enter("Up, please.")
        await desk.becomes("permission", "python3 -c 7")
        await desk.stays("permission")
        window.press("Escape")
        await desk.becomes("done", "Interrupted")
        await waiting_for(workspace, "prompt")

        desk.process().kill()
        await desk.empties()


async def test_a_providers_error_shows_while_it_is_retried_and_after_it_has_ended_the_turn(desk):
    desk.otherwise = Say("Too busy today", status=500)
    with desk.started("anna", "run") as window:
        assert (await desk.becomes("error", "Too busy today")).doing == "Retrying: 500 Too busy today"
        window.press("Escape")
        await desk.becomes("done")

        desk.otherwise = Say("No such shop", status=400)
        desk.enter("Try again.")
        await desk.becomes("error", "No such shop")
        await desk.stays("error")

        desk.otherwise = Say("It works now.")
        desk.enter("Once more.")
        await desk.becomes("done", "It works now.")


async def test_a_session_works_for_as_long_as_its_background_subagent_does(desk, project):
    desk.steps += [desk.agent.delegate(), Say("I have sent someone.")]
    desk.subagent_steps.append(desk.agent.risky(UNTIL_READY))
    with desk.started("anna", "run") as window:
        window.shows(desk.agent.asks)
        await desk.becomes("permission", UNTIL_READY)
        await desk.stays("permission")
        window.press("Enter")
        await desk.becomes("working", f"Sub-agent: {UNTIL_READY}")
        await desk.stays("working")
        (project / "ready").touch()
        await desk.becomes("done")


async def test_a_session_that_anna_did_not_start_is_live_until_it_is_killed(desk, project):
    desk.steps += [desk.agent.risky(UNTIL_READY), Say("The shop is tidy.")]
    with desk.started() as window:
        window.shows(desk.agent.asks)
        if isinstance(desk.agent, Claude):
            await desk.becomes("permission", UNTIL_READY)
        else:
            await desk.becomes("unknown", "Codex does not say")
        (project / "ready").touch()
        window.press("Enter")
        done = await desk.becomes("done", "The shop is tidy.")
        assert done.pane.id == window.tmux("display", "-p", "#{pane_id}").strip()

        desk.otherwise = Say("No such shop", status=400)
        desk.enter("And the cellar.")
        await desk.becomes("error", "No such shop")
        desk.process().kill()
        await desk.empties()
