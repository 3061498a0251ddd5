"""A session without a proxy: its transcript is followed, and hooks hand over its pins."""

import re
from datetime import UTC, datetime

import pytest

from anna_tui.model.directives import Position
from anna_tui.service.context.view import view_context
from anna_tui.service.directives import proxy_warnings, undo
from anna_tui.service.imports.importer import import_paths
from anna_tui.service.sessions import get_session
from anna_tui.service.steering import pins
from anna_tui.service.steering.changes import add_note
from anna_tui.steering.insertions import MAX_HOOK_BYTES
from tests.support.commands import anna
from tests.support.hooks import hooks_for
from tests.support.transcripts import ClaudeLog

RULE = "Never touch the files under migrations/."


class Agent:
    def __init__(self, workspace, socket, project):
        self.workspace, self.socket, self.folder = workspace, socket, str(project)
        self.log = ClaudeLog(project / "today.jsonl", "today", start=datetime.now(UTC), cwd=self.folder)

    async def hook(self, event="UserPromptSubmit", **fields):
        text = await self.socket.call(event, transcript_path=str(self.log.path), cwd=self.folder, **fields)
        await self.socket.tail.next_round()
        return text

    async def session(self):
        return await get_session(self.workspace, "today")

    async def read(self, text):
        """Returns the block that holds it."""
        call_id = self.log.tool("Bash", {"command": "cat rules.txt"}, text)
        self.log.reply("Read.")
        await self.hook()
        blocks = (entry.block for entry in (await view_context(self.workspace, "today")).entries)
        return next(block for block in blocks if (block.call_id, block.kind) == (call_id, "tool_result"))


@pytest.fixture
async def agent(workspace, project, tmp_path):
    async with hooks_for(workspace, tmp_path, proxied=False) as socket:
        agent = Agent(workspace, socket, project)
        agent.log.user("Read the rules.")
        yield agent


async def test_the_session_is_live_and_keeps_up_until_the_run_ends(workspace, project, tmp_path):
    async with hooks_for(workspace, tmp_path, proxied=False) as socket:
        agent = Agent(workspace, socket, project)
        await agent.hook("SessionStart")
        agent.log.user("Hello.")
        await agent.read("One.")
        await agent.read("Two.")
        session = await agent.session()
        assert (session.live, session.turns) == (True, 4)
        assert "without anna's proxy" in (await proxy_warnings(workspace, session, "change"))[0]
    agent.log.user("More.")
    agent.log.reply("Done.")
    async with hooks_for(workspace, tmp_path, proxied=False):  # as after a crash, before any hook has called
        pass
    session = await agent.session()
    assert (session.live, session.turns) == (False, 5)


async def test_a_pin_waits_until_its_block_is_compacted_away(agent):
    await pins.pin(agent.workspace, [await agent.read(RULE)], Position.PRIMACY_BOTTOM)
    assert await agent.hook() == ""
    for _ in range(2):
        assert RULE in await agent.hook("SessionStart", source="compact")
        assert await agent.hook() == ""


async def test_pins_that_came_too_late_go_with_the_next_hook(agent):
    await pins.pin(agent.workspace, [await agent.read(RULE)], Position.PRIMACY_BOTTOM)
    await agent.hook("SessionStart", source="compact", in_time=False)
    assert [RULE in await agent.hook() for _ in range(2)] == [True, False]


async def test_a_typed_pin_goes_with_the_next_hook_and_an_unpinned_one_does_not_return(agent):
    await agent.read("Nothing.")
    pinned = await pins.pin_text(agent.workspace, await agent.session(), RULE, Position.PRIMACY_TOP)
    assert not pinned.warnings and [RULE in await agent.hook() for _ in range(2)] == [True, False]
    await pins.unpin(agent.workspace, pinned.blocks)
    assert RULE not in await agent.hook("SessionStart", source="compact")


async def test_a_recency_pin_is_repeated_as_the_context_grows(agent):
    await pins.pin(agent.workspace, [await agent.read(RULE)], Position.RECENCY_TOP)
    repeated = []
    for tokens in (10_000, 20_000, 45_000):
        repeated.append(RULE in await agent.hook())
        agent.log.user("Go on.")
        agent.log.tokens = tokens
        agent.log.reply("Done.")
        await agent.socket.tail.next_round()
    assert [*repeated, RULE in await agent.hook()] == [True, False, False, True]


async def test_a_long_pin_arrives_whole_over_several_hooks(agent):
    text = "\n".join(f"règle {number}: {RULE}" for number in range(400))
    await pins.pin(agent.workspace, [await agent.read(text)], Position.PRIMACY_BOTTOM)
    answers = [await agent.hook("SessionStart", source="compact")] + [await agent.hook() for _ in range(4)]
    assert max(len(answer.encode()) for answer in answers) <= MAX_HOOK_BYTES and not answers[-1]
    assert "".join(re.findall(r'">\n(.*?)\n</pinned-item>', "".join(answers), re.DOTALL)) == text


async def test_a_projects_rule_is_there_from_the_start_and_is_not_sent_twice(agent):
    anna("decide", RULE)
    assert RULE in await agent.hook("SessionStart", source="startup")
    await agent.read("Nothing.")
    assert len(await pins.pins_in(agent.workspace, "today")) == 1 and await agent.hook() == ""
    assert RULE in await agent.hook("SessionStart", source="compact")


@pytest.mark.parametrize("is_stored", [False, True], ids=["not-yet-stored", "not-yet-pinned"])
async def test_a_rule_is_sent_once_after_a_compaction_that_outruns_the_transcript(agent, is_stored):
    anna("decide", RULE)
    anna("decide", "Prices are kept in cents.", "--priority", "low")
    agent.log.reply("Read.")
    if is_stored:
        await import_paths(agent.workspace, [agent.log.path])
    # A hook that names no transcript leaves it unread.
    answer = await agent.socket.call("SessionStart", source="compact", cwd=agent.folder)
    assert (answer.count(RULE), answer.count("in cents")) == (1, 1)
    assert [await agent.hook() for _ in range(2)] == ["", ""]


async def test_a_note_goes_with_one_hook_unless_it_is_undone_or_too_long(agent):
    await agent.read("Nothing.")
    workspace, session = agent.workspace, await agent.session()
    [warning] = await add_note(workspace, session, "word " * MAX_HOOK_BYTES)
    assert "without anna's proxy" in warning and await add_note(workspace, session, "Take it back.") == []
    await undo(workspace, session)
    assert await add_note(workspace, session, "Use the staging database.") == []
    await agent.hook(in_time=False)
    assert await agent.hook() == "<anna-note>\nNote from the user: Use the staging database.\n</anna-note>"
    assert await agent.hook() == "" and "staging" not in await agent.hook("SessionStart", source="compact")
