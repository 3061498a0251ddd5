"""Turns that a dead proxy lost come from the transcript, and nothing else does."""

import time
from datetime import UTC, datetime

import pytest

from anna_tui.agents import claude_code
from anna_tui.model.parts import Role
from anna_tui.model.sessions import SessionFacts
from anna_tui.model.turns import ContextDelta, ModelCall, Source, Usage
from anna_tui.service.imports.importer import import_paths
from anna_tui.service.imports.recovery import recover_turns
from anna_tui.service.recording.recorder import Recorder
from anna_tui.service.sessions import get_session
from anna_tui.store import leases, turns
from anna_tui.wire import aider, parts
from anna_tui.wire.keys import Numbering
from tests.support.histories import AiderLog
from tests.support.transcripts import ClaudeLog

CHAT = [("One?", "First."), ("Two?", "Second."), ("Three?", "Third.")]


async def aider_chat(workspace, project, lost):
    """All of it is in the history. The wire saw all but one turn, and its lease has yet to lapse."""
    (log := AiderLog(project / ".aider.chat.history.md", start=datetime.now(UTC))).begin()
    numbering, history, now = Numbering(), [], time.time()
    facts = SessionFacts("live", "aider", "openai", folder=str(project))
    for place, (asked, said) in enumerate(CHAT):
        log.user(asked)
        log.reply(said)
        history.append(numbering.add(parts.content_parts(Role.USER, asked)[0]))
        reply = numbering.add(parts.content_parts(Role.ASSISTANT, said)[0])
        call = ModelCall(aider.message_id(said), "gpt-4o", Usage(2_000 + place, 9))
        if place != lost:
            step = ContextDelta(facts, now + 5 + place, 0, tuple(history), (reply,), call)
            await Recorder(workspace, Source.WIRE).record([step])
        history.append(reply)
    await leases.mark_live(workspace.database, ["live"], "dead proxy", now)
    return log


async def assert_is_whole(workspace, lost):
    stored = await turns.of_session(workspace.database, "live")
    assert [turn.message_id for turn in stored] == [aider.message_id(said) for _, said in CHAT]
    assert [turn.number for turn in stored if turn.source is Source.TRANSCRIPT] == [lost + 1]
    assert set(stored[-1].reply) <= set((await get_session(workspace, "live")).head)
    assert await workspace.database.value("SELECT count(*) FROM turns") == len(CHAT)


@pytest.mark.parametrize("lost", range(len(CHAT)))
async def test_a_lost_turn_takes_its_place_once(workspace, project, lost):
    since = time.time() - 1
    log = await aider_chat(workspace, project, lost)
    assert [await recover_turns(workspace, str(project), since) for _ in range(2)] == [1, 0]
    await assert_is_whole(workspace, lost)
    await import_paths(workspace, [log.path])
    await assert_is_whole(workspace, lost)


async def test_an_import_under_a_dead_proxy_s_lease_is_finished_by_the_next(workspace, project):
    log = await aider_chat(workspace, project, lost=2)
    await import_paths(workspace, [log.path])
    await leases.release(workspace.database, "dead proxy", time.time())
    await import_paths(workspace, [log.path])
    await assert_is_whole(workspace, lost=2)


async def test_other_projects_and_earlier_sessions_are_left_alone(workspace, project, home):
    (folder := claude_code.HOME.path() / "projects/shop").mkdir(parents=True)
    since, now = time.time() - 1, datetime.now(UTC)
    ClaudeLog(folder / "a.jsonl", "ours", start=now, cwd=str(project)).chat(2)
    ClaudeLog(folder / "b.jsonl", "elsewhere", start=now, cwd=str(home / "diary")).chat(2)
    ClaudeLog(folder / "c.jsonl", "earlier", start=datetime(2020, 1, 1, tzinfo=UTC), cwd=str(project)).chat(2)
    (folder / "d.jsonl").write_text("No transcript.\n")
    assert await recover_turns(workspace, str(project), since) == 2
    assert await workspace.database.rows("SELECT id FROM sessions") == [("ours",)]
