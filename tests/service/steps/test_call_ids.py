"""Calls whose hooks give no id get the conversation's, whichever is stored first."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from anna_tui.service.derive.registry import derive
from anna_tui.service.steps.queries import steps_of
from tests.support.copilot import SESSION, CopilotLog
from tests.support.hooks import hooks_for
from tests.support.steps import LiveWork

pytestmark = pytest.mark.slow


class LiveLog(CopilotLog):
    ahead = timedelta()

    def write(self, record):
        super().write(record | {"timestamp": (datetime.now(UTC) + self.ahead).isoformat()})


class Agent:
    def __init__(self, workspace, socket, project, log):
        self.workspace, self.socket, self.project, self.log = workspace, socket, project, log

    def calls(self, **commands):
        """One reply, with a call for each id."""
        calls = (
            {"toolCallId": id, "name": "bash", "arguments": {"command": c}} for id, c in commands.items()
        )
        self.log.reply("", *calls)

    async def hook(self, event, command):
        call = {"sessionId": SESSION, "cwd": str(self.project), "toolName": "bash"}
        payload = json.dumps(call | {"toolArgs": {"command": command}})
        await self.socket.send(f"copilot:{event}", payload.encode())
        await self.socket.tracker.settled()

    async def runs(self, id, command, file):
        await self.hook("preToolUse", command)
        (self.project / file).write_text(f"{id}\n")
        await self.hook("postToolUse", command)
        self.log.result(id, "")

    async def steps(self):
        await self.log.view(self.workspace)
        steps = await steps_of(self.workspace, SESSION)
        return [([call.id for call in step.calls], step.files[0].path) for step in steps]


@pytest.fixture
async def agent(workspace, project, tmp_path):
    await LiveWork.start(workspace, project)
    (log := LiveLog(tmp_path / "log/events.jsonl", str(project))).user("Make it.")
    async with hooks_for(workspace, tmp_path) as socket:
        yield Agent(workspace, socket, project, log)


async def test_calls_of_one_reply_go_by_their_arguments_and_then_their_order(agent):
    agent.calls(one="make a", two="make b", three="make b")
    for id, command in (("two", "make b"), ("one", "make a"), ("three", "make b")):
        await agent.runs(id, command, id)
    assert await agent.steps() == [([id], id) for id in ("two", "one", "three")]
    assert await agent.workspace.database.rows("SELECT call_id, file FROM edits ORDER BY file") == [
        (id, id) for id in ("one", "three", "two")
    ]


@pytest.mark.parametrize("reaches_anna", [False, True], ids=["by another hook", "by the user"])
async def test_a_call_that_was_declined_is_not_given_the_step_of_its_repeat(agent, reaches_anna):
    agent.calls(declined="make")
    if reaches_anna:
        await agent.hook("preToolUse", "make")
    agent.log.result("declined", "The user rejected this tool call.", failed=True)
    await agent.steps()
    agent.calls(again="make")
    await agent.runs("again", "make", "made")
    assert await agent.steps() == [(["again"], "made")]


async def test_a_call_that_is_dated_after_its_first_hook_is_found(agent):
    agent.calls(declined="make")
    agent.log.result("declined", "The user rejected this tool call.", failed=True)
    await agent.hook("preToolUse", "make")
    agent.calls(late="make")
    (agent.project / "made").touch()
    await agent.hook("postToolUse", "make")
    agent.log.result("late", "")
    assert await agent.steps() == [(["late"], "made")]


async def test_the_only_call_that_writes_is_found_although_its_secret_was_redacted(agent):
    command = "make TOKEN=ghp_" + "a1B2" * 9
    agent.calls(look="ls", make=command)
    agent.log.result("look", "")
    await agent.runs("make", command, "made")
    assert await agent.steps() == [(["make"], "made")]


async def test_a_result_that_was_read_before_its_step_was_stored_is_read_again(agent):
    agent.calls(make="make")
    await agent.hook("preToolUse", "make")
    (agent.project / "made").write_text("new\n")
    agent.log.ahead = timedelta(minutes=1)  # the result follows the snapshot, and is only stored first
    agent.log.result("make", "")
    await agent.steps()
    await agent.hook("postToolUse", "make")
    await derive(agent.workspace, session=SESSION)
    assert await agent.workspace.database.rows("SELECT call_id, file FROM edits") == [("make", "made")]
