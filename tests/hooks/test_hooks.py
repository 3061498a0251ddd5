"""The hook client, and what the socket answers it."""

import asyncio
import json
import subprocess

import pytest
from msgspec.structs import replace

from anna_tui.config import Config
from anna_tui.launch.integration import hook_definition
from anna_tui.service.briefs.select import brief_counts
from anna_tui.service.notices import latest_notices
from anna_tui.service.sessions import all_sessions
from anna_tui.service.workspace import Settings, open_workspace
from tests.support.hooks import hooks_for, private_hook_socket
from tests.support.proxy import eventually
from tests.support.transcripts import START
from tests.support.work import BAD, GOOD, ROOT, TOTAL, CodexWork, pytest_output

PATCH = f"*** Begin Patch\n*** Update File: cart.py\n@@\n-{GOOD}\n+{BAD}\n*** End Patch\n"
EDIT = {"file_path": f"{ROOT}/cart.py", "old_string": GOOD, "new_string": BAD}
READ = {"tool_name": "Read", "tool_input": {}, "tool_response": {}}
RED = pytest_output({TOTAL: "assert 7 == 10"})


@pytest.fixture
async def workspace(home, clock):
    clock.now = START.timestamp() + 24 * 3600
    async with open_workspace(clock=clock) as opened:
        yield opened


@pytest.fixture
async def broken(workspace, project):
    (work := CodexWork(project)).break_total()
    await work.store(workspace)
    return work


@pytest.fixture
async def socket(workspace, broken, tmp_path):
    async with hooks_for(workspace, tmp_path) as served:
        yield served


async def given(workspace):
    return (await brief_counts(workspace, ROOT)).given


def run_client(path, payload=b"{}"):
    command = hook_definition(path, "claude-code")["command"].removesuffix(" || true")
    done = subprocess.run(command, shell=True, input=payload, capture_output=True, timeout=30)
    return done.returncode, done.stdout, done.stderr


async def test_the_client_prints_a_brief_which_then_counts_as_given(socket, workspace):
    payload = json.dumps({"hook_event_name": "SessionStart", "session_id": "today", "cwd": ROOT}).encode()

    async def printed():
        return (await asyncio.to_thread(run_client, socket.path, payload))[1]

    assert "test_total" in json.loads(await eventually(printed))["hookSpecificOutput"]["additionalContext"]
    assert await eventually(lambda: given(workspace)) == 1


def test_the_client_ends_quietly_when_nobody_answers_or_nobody_is_there():
    with private_hook_socket() as silent:
        path = silent.getsockname()
        assert run_client(path) == run_client(path, b" " * 2**22) == (0, b"", b"")
    assert run_client(path) == (0, b"", b"")


def test_a_long_temporary_folder_still_gives_a_private_socket(tmp_path, monkeypatch):
    (deep := tmp_path / ("deep" * 30)).mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(deep))
    with private_hook_socket() as listener:
        assert type(deep)(listener.getsockname()).parent.stat().st_mode & 0o777 == 0o700


async def test_a_brief_that_came_too_late_does_not_count_and_goes_with_the_next_hook(socket, workspace):
    late = await socket.call("SessionStart", in_time=False)
    assert late and await given(workspace) == 0
    assert await socket.call("PostToolUse", **READ) == late
    assert await socket.call("UserPromptSubmit", prompt="Fix cart.py.") == ""
    assert await given(workspace) == 1


async def test_a_brief_comes_again_after_a_compaction_and_to_each_sub_agent(socket):
    assert "test_total" in await socket.call("SessionStart", source="startup")
    assert await socket.call("SessionStart", source="resume") == ""
    assert "test_total" in await socket.call("SessionStart", source="compact")
    assert "test_total" in await socket.call("SubagentStart", agent_id="a0f5303253063f99b")


async def test_a_sub_agent_that_inherits_the_brief_is_not_given_it_again(socket, tmp_path):
    child, brief = "01a2adb6-27eb-77f0", await socket.call("SessionStart", agent="codex")
    (file := tmp_path / f"rollout-{child}.jsonl").write_text(json.dumps({"text": brief}, ensure_ascii=False))
    assert await socket.call("SubagentStart", agent="codex", agent_id=child, transcript_path=str(file)) == ""


@pytest.mark.parametrize("compacted", [False, True])
async def test_a_fork_is_told_only_what_its_history_lacks(socket, tmp_path, compacted):
    file, first = tmp_path / "fork.jsonl", await socket.call("UserPromptSubmit", prompt="See cart.py.")
    fork = {"session_id": "fork", "transcript_path": str(file)}
    assert await socket.call("SessionStart", source="fork", **fork) == ""
    assert await socket.call("UserPromptSubmit", prompt="See cart.py.", **fork) == ""
    assert await socket.call("PostToolUse", **READ, **fork) == ""
    file.write_text('{"type":"mode"}\n')
    assert await socket.call("PostToolUse", **READ, **fork) == ""
    history = [{"content": [first]}, {"role": "assistant"}, *[{"subtype": "compact_boundary"}] * compacted]
    file.write_text("".join(json.dumps(record, separators=",:") + "\n" for record in history))
    told = await socket.call("UserPromptSubmit", prompt="See cart.py.", **fork)
    assert "left unfinished" in told and told.count("test_total failed") == compacted


async def test_a_fork_that_keeps_no_transcript_is_briefed_after_a_wait(socket, workspace):
    assert await socket.call("SessionStart", source="fork") == ""
    workspace.clock.now += 60
    assert await socket.call("UserPromptSubmit", prompt="Hello.") == ""
    workspace.clock.now += 10
    assert "test_total" in await socket.call("PostToolUse", **READ)


async def test_a_late_brief_and_the_next_do_not_tell_one_thing_in_two_ways(socket):
    await socket.call("SessionStart", in_time=False)
    call = {"tool_name": "Bash", "tool_input": {"command": "pytest"}, "error": RED}
    told = await socket.call("PostToolUseFailure", **call)
    assert told.count("test_total") == 1


async def test_a_permission_prompt_counts_as_waiting_until_its_call_returns(socket, workspace):
    async def waiting():
        return (await all_sessions(workspace))[0].waiting

    workspace.clock.now = (await all_sessions(workspace))[0].last_active
    assert await socket.call("PermissionRequest", session_id="monday", **READ) == ""
    assert await waiting() == "answer"
    await socket.call("PostToolUse", session_id="monday", tool_name="Read", tool_input={})
    assert await waiting() is None


async def test_the_user_is_shown_that_a_brief_was_given(socket):
    payload = json.dumps({"hook_event_name": "SessionStart", "session_id": "today", "cwd": ROOT}).encode()
    assert "gave the agent a brief." in json.loads(await socket.send("codex", payload))["systemMessage"]


@pytest.mark.parametrize(
    ("event", "fields"),
    [
        ("UserPromptSubmit", {"prompt": "What is wrong in cart.py? \ud83d"}),
        ("PostToolUse", {"tool_name": "Edit", "tool_input": EDIT, "tool_response": {"filePath": "cart.py"}}),
        ("PostToolUse", {"tool_name": "apply_patch", "tool_input": {"command": PATCH}, "tool_response": ""}),
        ("PostToolUse", {"tool_input": {"command": "pytest | tail"}, "tool_response": {"stdout": RED}}),
        ("PostToolUse", {"tool_input": {"command": "pytest"}, "tool_response": RED}),
        ("PostToolUseFailure", {"tool_input": {"command": "pytest"}, "error": f"Exit code 1\n{RED}"}),
    ],
)
async def test_each_payload_is_read_told_once_and_not_stored(socket, workspace, event, fields):
    fields = {"tool_name": "Bash", "tool_use_id": "call"} | fields
    answers = await asyncio.gather(*(socket.call(event, **fields) for _ in range(2)))
    assert sorted("test_total" in answer for answer in answers) == [False, True]
    assert [session.id for session in await all_sessions(workspace)] == ["monday"]


@pytest.mark.parametrize("data", [b"", b"\xff", b"[]", b'{"hook_event_name": "Nap", "session_id": "a"}'])
async def test_an_unreadable_payload_gets_no_answer_and_the_user_is_told(socket, workspace, data):
    assert await socket.send("codex", data) == b""
    assert "A hook was not answered" in (await latest_notices(workspace))[0].text
    assert await socket.call("SessionStart")


async def test_an_excluded_project_is_told_nothing(workspace, broken, tmp_path):
    async with hooks_for(
        replace(workspace, settings=Settings(Config(excluded_projects=[ROOT]))), tmp_path
    ) as socket:
        assert await socket.call("SessionStart") == ""


async def test_the_first_hook_leaves_a_file_by_which_any_process_knows_that_hooks_work(socket, tmp_path):
    assert not (tmp_path / "heard").exists()
    await socket.call("SessionStart")
    assert (tmp_path / "heard").exists()
