"""The hooks around a call that may write."""

import asyncio
import json
import subprocess
import time

import pytest

from anna_tui.launch.integration import SNAPSHOT_TIMEOUT, hook_definition
from anna_tui.service.steps.queries import gaps_of, span_of, steps_of
from anna_tui.snapshots.store import ObjectStore
from tests.support.hooks import hooks_for
from tests.support.proxy import eventually
from tests.support.steps import BAD, CALC, GOOD, LiveWork
from tests.support.transcripts import CodexLog

pytestmark = pytest.mark.slow


@pytest.fixture
async def socket(workspace, project, tmp_path):
    await LiveWork.start(workspace, project)
    async with hooks_for(workspace, tmp_path) as served:
        yield served


@pytest.fixture
def call(project):
    return {"cwd": str(project), "tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": "one"}


def payload(event, call):
    return json.dumps({"hook_event_name": event, "session_id": "today"} | call).encode()


async def test_the_client_waits_for_a_slow_snapshot_and_decides_nothing(socket, workspace, call, monkeypatch):
    take = ObjectStore.take
    monkeypatch.setattr(ObjectStore, "take", lambda *given: time.sleep(0.5) or take(*given))
    command = hook_definition(socket.path, "claude-code", SNAPSHOT_TIMEOUT)["command"]
    given = {"shell": True, "input": payload("PreToolUse", call), "capture_output": True}
    done = await asyncio.to_thread(subprocess.run, command, **given)
    await socket.tracker.settled()
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert (await span_of(workspace, "today", "one")).before and not await gaps_of(workspace, "today")


async def test_a_hook_that_gave_up_before_it_was_served_is_a_gap(socket, workspace, call):
    _, writer = await asyncio.open_unix_connection(socket.path)
    writer.write(b"claude-code %d\n%s" % (len(data := payload("PreToolUse", call)), data))
    writer.close()
    [gap] = await eventually(lambda: gaps_of(workspace, "today"))
    assert (gap.side, gap.reason) == ("before", "The agent did not wait for the snapshot.")


async def test_a_call_that_fails_has_its_step_too(socket, workspace, project, call):
    await socket.call("PreToolUse", **call)
    (project / "half.txt").touch()
    await socket.call("PostToolUseFailure", **call, error="Exit code 2")
    await socket.tracker.settled()
    assert [(step.call_id, step.paths) for step in await steps_of(workspace, "today")] == [
        ("one", ["half.txt"])
    ]


async def test_a_brief_waits_for_the_step_of_its_own_call(workspace, project, call, tmp_path, monkeypatch):
    work = await LiveWork.start(workspace, project, name="today")
    work.ask("Speed up the sums.")
    await work.end(await work.begin("Bash", {"command": "pytest -q"}), "1 passed in 0.01s")
    await work.store()
    diffs = ObjectStore.diffs
    monkeypatch.setattr(ObjectStore, "diffs", lambda *given: time.sleep(0.5) or diffs(*given))
    monkeypatch.setattr("anna_tui.service.hooks.RECORDING_TIMEOUT", 60)
    call |= {"tool_input": {"command": "sh spoil.sh && pytest -q"}}
    async with hooks_for(workspace, tmp_path) as socket:
        await socket.call("PreToolUse", **call)
        work.outside("calc.py", CALC["calc.py"].replace(GOOD, BAD))
        red = "FAILED test_calc.py::test_add - assert -1 == 5\n1 failed in 0.01s"
        assert "an edit to calc.py" in await socket.call("PostToolUse", **call, tool_response=red)


async def test_the_tools_that_a_codex_script_uses_count_as_that_script(
    socket, workspace, project, call, tmp_path
):
    rollout = CodexLog(tmp_path / "rollout.jsonl")
    for id, is_over in (("earlier", True), ("script", False)):
        rollout.item(type="custom_tool_call", call_id=id, name="exec", input="")
        if is_over:
            rollout.item(type="custom_tool_call_output", call_id=id, output="")
    first, second = (
        call | {"agent": "codex", "transcript_path": str(rollout.path), "tool_use_id": f"exec-{n}"}
        for n in (1, 2)
    )
    await socket.call("PreToolUse", **first)
    await socket.call("PreToolUse", **second)
    for part, file in ((first, "a"), (second, "b")):
        (project / file).touch()
        await socket.call("PostToolUse", **part)
    await socket.tracker.settled()
    steps, span = await steps_of(workspace, "today"), await span_of(workspace, "today", "script")
    assert [[call.id for call in step.calls] for step in steps] == [["script"], ["script"]]
    assert (span.before, span.after) == (steps[0].before, steps[1].after)
