"""A record names the same turn, whether its session was read as it happened or all at once."""

import pytest

from anna_tui.service.derive.registry import derive, rebuild
from anna_tui.service.imports.importer import import_paths
from anna_tui.service.projects.checkouts import memory_of
from anna_tui.service.workspace import open_workspace
from tests.support.clients import ClaudeCode
from tests.support.proxy import proxy_for
from tests.support.transcripts import ClaudeLog, CodexLog
from tests.support.work import BAD, GOOD, CodexWork, Work, pytest_output


async def turns_named(workspace):
    """The turns in order of time, and then those of the tasks, the edits and the test runs."""
    sources = (
        "number FROM turns",
        "json_extract(record, '$.origin.turn') FROM tasks",
        "turn FROM edits",
        "turn FROM test_runs",
    )
    return [[n for (n,) in await workspace.database.rows(f"SELECT {each} ORDER BY at")] for each in sources]


@pytest.fixture
def read_both_ways(workspace, home):
    async def read(log):
        async with open_workspace(home / "whole.db") as other:
            await import_paths(other, [log.path])
            at_once = await turns_named(other)
        lines = log.path.read_text().splitlines(keepends=True)
        log.path.write_text("")
        for line in lines:
            log.append(line)
            await import_paths(workspace, [log.path])
        assert await turns_named(workspace) == at_once
        return at_once

    return read


async def test_a_prompt_that_is_sent_again_after_a_rewind(project, read_both_ways):
    work = Work(project)
    work.ask("Look at the cart.")
    work.say("I have looked.")
    before = work.log.last
    for request in ("Speed it up.", "Speed it up, carefully."):
        work.log.last = before
        work.ask(request)
        work.say("On it.")  # one block, in two turns' replies
        work.edit("cart.py", GOOD, BAD)
    work.red()
    assert await read_both_ways(work.log) == [[1, 2, 3, 4, 5, 6], [1, 1, 3], [3, 5], [6]]


async def test_a_reply_that_a_later_turn_repeats_word_for_word(project, read_both_ways):
    work = Work(project)
    work.ask("Look at the cart.")
    work.say("Done.")
    work.ask("Look at the tax.")
    work.say("I have looked.")
    work.log.compact()
    work.say("Done.")
    assert await read_both_ways(work.log) == [[1, 2, 3], [1, 1], [], []]


async def test_a_call_that_is_answered_before_its_turn_is_known(project, read_both_ways):
    work = CodexWork(project)
    work.ask("Run the tests.")
    for number in (1, 2, 3):
        work.log.call(f"call_{number}", "pytest -q")
        work.log.output(f"call_{number}", pytest_output())
        work.log.usage(1_000 * number)
    assert await read_both_ways(work.log) == [[1, 2, 3], [1], [], [1, 2, 3]]


async def test_a_turn_whose_usage_and_thinking_come_before_its_call(project, read_both_ways):
    log = CodexLog(project / "early.jsonl")
    log.message("user", "Run the tests.")
    for number in (1, 2):
        log.usage(1_000 * number)
        log.item(type="reasoning", summary=[], encrypted_content=f"thought {number}")
        log.call(f"call_{number}", "pytest -q")
        log.output(f"call_{number}", pytest_output())
    assert await read_both_ways(log) == [[1, 2], [1], [], [1, 2]]


async def test_earlier_and_later_turns_that_arrive_together(workspace, provider, project):
    async with proxy_for(workspace, provider) as proxy:
        client = ClaudeCode(proxy)
        await client.ask("On the wire.")
        [on_the_wire] = await client.turns()
    log = ClaudeLog(project / "session.jsonl", session=client.id)
    log.chat(2)
    log.start = log.start.fromtimestamp(on_the_wire.at + 60, log.start.tzinfo)
    log.tool("Bash", {"command": "pytest -q"}, pytest_output())
    turns = (await log.view(workspace)).turns
    assert [turn.source for turn in turns] == ["transcript", "transcript", "wire", "transcript"]
    assert (await turns_named(workspace))[::3] == [[1, 2, 3, 4], [4]]


async def test_earlier_turns_that_arrive_while_the_last_one_is_sent_again(workspace, provider, project):
    async with proxy_for(workspace, provider) as proxy:
        client = ClaudeCode(proxy)
        for request in ("Look at the cart.", "Look at the tax.", "Look at the till."):
            await client.ask(request)
        await client.turns()
    project_name = memory_of(await client.session())
    await derive(workspace, session=client.id, only="memory")
    # What the two leave in the store, if memory does not look in between.
    await workspace.database.run("UPDATE turns SET message_id = 'second answer' WHERE number = 3")
    await workspace.database.run("UPDATE turns SET number = number + 2")
    await workspace.database.run("UPDATE sessions SET revision = revision + 2")
    await derive(workspace, session=client.id, only="memory")
    caught_up = await turns_named(workspace)
    await rebuild(workspace, project_name)
    assert caught_up == await turns_named(workspace) and caught_up[1][1:] == [3, 4]
