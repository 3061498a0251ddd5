"""Steps for an agent without hooks, in every format."""

import asyncio
import gzip
import json
from contextlib import asynccontextmanager

import pytest

from anna_tui.service.live.answers import StreamedAnswer
from anna_tui.service.live.exchange import Incoming
from anna_tui.service.memory.queries import open_memory
from anna_tui.service.notices import latest_notices
from anna_tui.service.steering.holds import hold, release
from anna_tui.service.steps.queries import gaps_of, span_of, steps_of
from anna_tui.service.steps.tracker import Tracker
from anna_tui.wire.callers import caller_of
from anna_tui.wire.request import RequestReader
from tests.support.answers import Say
from tests.support.clients import CLIENTS, ChatScript, ClaudeCode
from tests.support.proxy import eventually, proxy_for
from tests.support.steps import BAD, GOOD, LiveWork

pytestmark = pytest.mark.slow


@pytest.fixture
async def watched(workspace, provider, project):
    await LiveWork.start(workspace, project)
    async with watching(workspace, provider, project) as proxy:
        yield proxy


@asynccontextmanager
async def watching(workspace, provider, project):
    async with (
        Tracker(workspace, str(project)).running() as tracker,
        proxy_for(workspace, provider, one_agent=True, folder=str(project), tracker=tracker) as proxy,
    ):
        yield proxy


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize("kind", CLIENTS)
async def test_a_calls_step_lies_between_its_answer_and_the_next_request(watched, project, kind, stream):
    client, workspace = kind(watched, stream=stream), watched.workspace
    await client.ask("Make it.", "cat Makefile")
    read = client.open_call
    await client.give("all:", "make")
    made = client.open_call
    (project / "built.txt").touch()
    await client.give("", "make again")
    await client.give("")
    [step] = await eventually(lambda: steps_of(workspace, client.id))
    assert (step.by, step.call_id, step.paths, step.is_uncertain) == ("agent", made, ["built.txt"], False)
    assert await span_of(workspace, client.id, read) is None
    assert not await gaps_of(workspace, client.id) and not await latest_notices(workspace)


async def test_the_calls_of_one_answer_are_a_group_without_those_that_read(watched, project):
    await (client := ClaudeCode(watched)).ask("Make it.", "make a")
    more = {"second": "make b", "third": "ls"}
    for id, command in more.items():
        client.history[-1]["content"].append(
            {"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}}
        )
    (project / "built.txt").touch()
    ids = [client.open_call, *more]
    client.history.append(
        client.user([{"type": "tool_result", "tool_use_id": id, "content": ""} for id in ids])
    )
    await client.turn(Say("Done."))
    [step] = await eventually(lambda: steps_of(watched.workspace, client.id))
    assert [call.id for call in step.calls] == ids[:2]
    assert (await span_of(watched.workspace, client.id, "second")).is_shared


async def test_calls_that_a_prompt_follows_may_have_ended_long_before(watched, project):
    await (client := ChatScript(watched)).ask("Make it.", "make")
    call = client.open_call
    (project / "half.txt").touch()
    client.history.append(client.result(call, "Interrupted."))
    await client.ask("Leave that.")
    [step] = await eventually(lambda: steps_of(watched.workspace, client.id))
    assert (step.call_id, step.is_uncertain) == (call, True)


async def test_what_the_user_edits_while_a_request_is_held_is_not_the_calls(watched, project):
    await (client := ClaudeCode(watched)).ask("Make it.", "make")
    workspace, session = watched.workspace, await client.session()
    (project / "built.txt").touch()
    await hold(workspace, session)
    held = asyncio.create_task(client.give("", "make again"))
    await eventually(lambda: workspace.database.value("SELECT held_at FROM controls"))
    (project / "notes.txt").touch()
    await release(workspace, session)
    await held
    await watched.pipeline.steps._tracker.settled()
    steps = await steps_of(workspace, client.id)
    assert [(step.by, step.paths) for step in steps] == [("agent", ["built.txt"]), ("outside", ["notes.txt"])]


async def test_a_call_that_no_request_follows_is_named_on_exit(workspace, provider, project):
    await LiveWork.start(workspace, project)
    async with watching(workspace, provider, project) as proxy:
        await (client := ChatScript(proxy)).ask("Make it.", "make")
        (project / "half.txt").touch()
    assert [step.call_id for step in await steps_of(workspace, client.id)] == [client.open_call]


class Aider(ChatScript):
    def body(self, history):
        opening = [
            {"role": "system", "content": "Act as an expert software developer."},
            self.user("I am not sharing any files that you can edit yet."),
            {"role": "assistant", "content": "Ok."},
        ]
        return {"model": "gpt-4o", "messages": opening + history}


SUBTRACTION = f"calc.py\n```python\n<<<<<<< SEARCH\n{GOOD}\n=======\n{BAD}\n>>>>>>> REPLACE\n```\n"


async def subtract(file):
    await asyncio.sleep(0.02)  # a file's time is coarser than the clock
    file.write_text(file.read_text().replace(GOOD, BAD))


async def only_step(workspace):
    session_id = await workspace.database.value("SELECT id FROM sessions")
    [step] = await eventually(lambda: steps_of(workspace, session_id))
    return step


async def test_aiders_step_ends_once_its_edits_are_applied_and_not_at_the_users_next_prompt(watched, project):
    await (aider := Aider(watched)).ask("Subtract.", reply=SUBTRACTION)
    await subtract(project / "calc.py")
    step = await only_step(watched.workspace)
    assert (step.by, step.turn, step.is_uncertain) == ("agent", 1, False)
    (project / "calc.py").write_text("# By hand.\n")
    await aider.ask("Again.", reply=SUBTRACTION)
    await watched.pipeline.steps._tracker.settled()
    assert [each.by for each in await steps_of(watched.workspace, step.session_id)] == ["agent", "outside"]


async def test_memory_takes_aiders_step_although_it_had_read_the_reply_before(watched, project):
    async def steps_of_edits():
        await open_memory(workspace, str(project))
        return await workspace.database.column("SELECT step_id FROM edits")

    workspace = watched.workspace
    await Aider(watched).ask("Subtract.", reply=SUBTRACTION)
    assert await steps_of_edits() == [None]
    await subtract(project / "calc.py")
    step = await only_step(workspace)
    assert await steps_of_edits() == [step.id]


@pytest.mark.parametrize("encoding", [None, "gzip"])
@pytest.mark.parametrize("kind", CLIENTS)
async def test_an_answer_is_held_before_its_call_is_whole_however_it_is_torn(proxy, kind, encoding):
    client = kind(proxy)

    async def held_at(command):
        say = Say("I will run it.", ("Bash", {"command": command}))
        answer = (await client.send([client.user("Go.")], say)).answer
        path, caller = client.path.partition("?")[0], caller_of(client.headers())
        incoming = Incoming(path, caller, 0, client.sent, None, RequestReader())
        streamed, holds = StreamedAnswer(incoming, encoding, body := bytearray()), []
        for byte in gzip.compress(answer) if encoding else answer:
            body.append(byte)
            holds += [bytes(body)] if streamed.starts_to_write() else []
        return holds, answer

    assert (await held_at("ls"))[0] == []
    [held], answer = await held_at("make everything")
    if not encoding:
        last_event = json.loads(held.rpartition(b"data:")[2])
        assert b"thing" in json.dumps(last_event).encode() or b"output_item.done" in held[-400:]
        assert b"I will" in answer[: len(held)] and not held.endswith(b"\n\n")
