"""What a live session is doing, where only the wire and hooks tell."""

import asyncio
import json

import pytest

from anna_tui.config import Config
from anna_tui.model.board import TmuxPane
from anna_tui.proxy.addresses import bind, url_of
from anna_tui.service.board.activity import ActivityWatch, activities, live_count, live_sessions
from anna_tui.service.steering.holds import hold, release
from anna_tui.service.workspace import open_workspace
from tests.presence.test_presence import append, status_file
from tests.support.answers import Say
from tests.support.clients import ClaudeCode, GeminiCli
from tests.support.commands import anna_json
from tests.support.hooks import hooks_for
from tests.support.proxy import eventually, proxy_for

SECRET = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
ENV_VALUE = "q8Zr2LmX0vTb7NcY4wKd"
TO_ENV = f"echo 'MAILER={ENV_VALUE}' >> .env"


async def activity(workspace):
    found = await activities(workspace, await live_sessions(workspace))
    return next(iter(found.values()), None)


async def shown(workspace):
    found = await activity(workspace)
    return found and (found.status, found.doing)


async def becomes(workspace, status):
    async def holds():
        found = await activity(workspace)
        return found and found.status == status and found

    return await eventually(holds)


@pytest.fixture
def client(timed_proxy):
    return ClaudeCode(timed_proxy)


@pytest.fixture
def workspace(timed_proxy):
    return timed_proxy.workspace


def asking(client, command, event="PermissionRequest"):
    return {"event": event, "session_id": client.id, "tool_name": "Bash", "tool_input": {"command": command}}


async def test_a_reply_is_done_or_a_question_since_it_came(client, workspace, clock):
    await client.ask("Round the prices.", reply="I see.\n\nUp or down?")
    assert await shown(workspace) == ("question", "Up or down?")
    clock.now += 5
    await client.ask("Up.", reply="They round up now.\n\nI changed two files.")
    clock.now += 5
    done = await activity(workspace)
    assert (done.status, done.doing, round(clock.now - done.since)) == ("done", "They round up now.", 5)


async def test_an_open_call_is_unknown_if_nothing_would_tell_of_a_prompt(client, workspace, clock):
    await client.ask("Clean up.", "rm -rf build")
    assert await shown(workspace) == ("working", "rm -rf build")
    clock.now += 2
    doubt = "Claude Code does not say if a call runs or waits for you: rm -rf build"
    assert await shown(workspace) == ("unknown", doubt)


async def test_a_call_that_is_recorded_only_with_its_result_is_open_too(timed_proxy, workspace, clock):
    (client := GeminiCli(timed_proxy)).history.append(client.user("Clean up."))
    await client.turn(Say("I will clear it out.", ("Bash", {"command": "rm -rf build"})))
    clock.now += 2
    doubt = "Gemini CLI does not say if a call runs or waits for you: rm -rf build"
    assert await shown(workspace) == ("unknown", doubt)
    await client.give("")
    assert await shown(workspace) == ("done", "Done.")


async def test_a_session_that_runs_without_anna_is_read_from_its_own_files(workspace, home):
    status_file(home / ".claude", status="waiting")
    assert await live_count(workspace) == 0  # nobody has prompted it yet
    call = {"type": "tool_use", "id": "c1", "name": "Bash", "input": {"command": "rm -rf build"}}
    reply = {"id": "m1", "role": "assistant", "model": "m", "content": [call], "stop_reason": "tool_use"}
    usual = {"sessionId": "monday", "cwd": "/my.shop", "timestamp": "2026-12-01T12:00:00Z"}
    append(
        home / ".claude/projects/-my-shop/monday.jsonl",
        usual | {"type": "user", "uuid": "1", "message": {"role": "user", "content": "Clean up."}},
        usual | {"type": "assistant", "uuid": "2", "parentUuid": "1", "message": reply},
    )
    assert await live_count(workspace) == 1
    [row] = await asyncio.to_thread(anna_json, "board")
    assert (row["session_id"], row["status"], row["doing"]) == ("monday", "permission", "rm -rf build")
    assert await live_count(workspace) == 1


async def test_a_run_gives_its_pane_and_its_hooks_and_ends_with_its_agent(
    workspace, provider, clock, monkeypatch
):
    monkeypatch.setenv("TMUX", "/run/a,b/default,41,0")
    monkeypatch.setenv("TMUX_PANE", "%3")
    async with proxy_for(workspace, provider, one_agent=True, has_hooks=lambda: True) as proxy:
        await ClaudeCode(proxy).ask("Clean up.", "rm -rf build")
        clock.now += 2
        found = await activity(workspace)
        assert (found.status, found.pane) == ("working", TmuxPane("/run/a,b/default", "%3"))
    assert await live_sessions(workspace) == []
    assert await workspace.database.value("SELECT 1 FROM signals UNION SELECT 1 FROM launches") is None


async def test_an_error_shows_without_secrets_unless_a_retry_mends_it_at_once(client, workspace, clock):
    history = [client.user("Hello.")]
    await client.send(history, Say(f"The key {SECRET} is spent", status=429))
    assert (await activity(workspace)).status == "working"
    clock.now += 2
    await client.send(history, Say(f"The key {SECRET} is spent", status=429))
    failed = await activity(workspace)
    assert (failed.status, round(clock.now - failed.since)) == ("error", 2)
    assert failed.doing.startswith("429 The key ") and SECRET not in failed.doing
    await client.send(history, Say("Hello to you."))
    assert await shown(workspace) == ("done", "Hello to you.")


async def test_a_provider_that_cannot_be_reached_is_an_error(workspace, provider, clock):
    with bind(0) as unanswered:  # a port that was closed could be given to the proxy itself
        async with proxy_for(workspace, provider, url_of(unanswered)) as proxy:
            client = ClaudeCode(proxy)
            body = json.dumps(client.body([client.user("Hello.")]))
            await proxy.post("/v1/messages", body, client.headers())
            clock.now += 2
            assert await shown(workspace) == ("error", "The connection failed: Connection refused.")


async def test_an_answer_that_begins_ends_the_error_and_hanging_up_ends_the_work(
    client, workspace, provider, clock
):
    history = [client.user("Hello.")]
    await client.send(history, Say("Overloaded", status=529))
    clock.now += 2
    await becomes(workspace, "error")
    provider.may_finish.clear()
    request = asyncio.create_task(client.send(history, Say("Hello to you.")))
    assert (await becomes(workspace, "working")).doing == "Waiting for the model."
    request.cancel()
    assert (await becomes(workspace, "done")).doing == "Interrupted."
    assert (await client.session()).waiting == "prompt"


async def test_a_held_request_needs_the_user(client, workspace):
    await client.ask("Hello.")
    await hold(workspace, await client.session())
    request = asyncio.create_task(client.ask("Go on."))
    await becomes(workspace, "held")
    await release(workspace, await client.session())
    await request
    assert await shown(workspace) == ("done", "Done.")


async def test_each_of_several_prompts_stays_until_its_own_call_ends(client, workspace, tmp_path):
    await client.ask("Clean up.", "rm -rf build")
    async with hooks_for(workspace, tmp_path) as socket:
        for command in ("rm -rf build", f"deploy --token {SECRET}"):
            assert await socket.call(**asking(client, command)) == ""
        await socket.call(**asking(client, "ls", "PostToolUse"))
        assert await shown(workspace) == ("permission", "rm -rf build")
        await socket.call(**asking(client, "rm -rf build", "PostToolUse"))
        status, doing = await shown(workspace)
        assert status == "permission" and doing.startswith("deploy --token") and SECRET not in doing
        await socket.call("UserPromptSubmit", session_id=client.id, prompt="Never mind.")
        assert (await activity(workspace)).status == "working"


async def test_a_value_that_only_its_file_shows_to_be_secret_is_kept_from_a_prompt(
    client, workspace, tmp_path
):
    await client.ask("Set it up.")
    async with hooks_for(workspace, tmp_path) as socket:
        await socket.call(**asking(client, TO_ENV))
        status, doing = await shown(workspace)
    assert status == "permission" and doing.endswith(">> .env") and ENV_VALUE not in doing


async def test_such_a_value_is_kept_from_a_call_that_is_not_yet_recorded(timed_proxy, workspace):
    (client := GeminiCli(timed_proxy)).history.append(client.user("Set it up."))
    await client.turn(Say("I will.", ("Bash", {"command": TO_ENV})))
    _, doing = await shown(workspace)
    assert doing.endswith(">> .env") and ENV_VALUE not in doing


async def test_a_session_that_its_agent_has_left_is_not_live(client, workspace, tmp_path):
    await client.ask("Hello.")
    async with hooks_for(workspace, tmp_path) as socket:
        await socket.call("SessionStart", session_id=client.id)
        await socket.call("SessionStart", session_id="another", source="clear")
        assert await live_sessions(workspace) == []
        await socket.call("SessionStart", session_id=client.id, source="resume")
        assert await shown(workspace) == ("done", "Done.")


async def test_metadata_mode_has_the_status_and_no_text(provider, clock, tmp_path):
    async with (
        open_workspace(config=Config(privacy="metadata"), clock=clock) as workspace,
        proxy_for(workspace, provider) as proxy,
        hooks_for(workspace, tmp_path) as socket,
    ):
        await (client := ClaudeCode(proxy)).send([client.user("Hello.")], Say("No such shop", status=404))
        await socket.call(**asking(client, "rm -rf build"))
        assert await shown(workspace) == ("permission", "")
        assert await workspace.database.column("SELECT text FROM signals") == ["", ""]


async def test_an_excluded_project_leaves_no_signal(provider, project, tmp_path):
    async with (
        open_workspace(config=Config(excluded_projects=(str(project),))) as workspace,
        proxy_for(workspace, provider, one_agent=True, folder=str(project)) as proxy,
        hooks_for(workspace, tmp_path) as socket,
    ):
        await (client := ClaudeCode(proxy)).send([client.user("Hello.")], Say("No such shop", status=404))
        await socket.call(**asking(client, "rm -rf build"), cwd=str(project))
        assert await live_sessions(workspace) == []
        assert await workspace.database.value("SELECT 1 FROM signals") is None


async def test_the_watch_tells_of_a_turn_and_of_a_lapse_but_not_of_a_heartbeat(client, workspace, clock):
    watch = ActivityWatch(workspace)
    await watch.has_changed()
    await client.ask("Hello.")
    assert await watch.has_changed()
    clock.now += 2
    assert await watch.has_changed()  # a status may have been waiting out its grace
    await workspace.database.run("UPDATE leases SET lapses = lapses + 2")
    clock.now += 2
    assert not await watch.has_changed()
    clock.now += 60
    assert await watch.has_changed()
