"""A session that is seen both on the wire and in its agent's file is one session."""

import json
from datetime import UTC, datetime

import pytest

from anna_tui.model.parts import Role
from anna_tui.model.sessions import SessionFacts
from anna_tui.model.turns import ContextDelta, ModelCall, Source, Usage
from anna_tui.service.data.forget import Target, forget
from anna_tui.service.imports.importer import import_paths
from anna_tui.service.recording.recorder import Recorder
from anna_tui.service.sessions import get_session
from anna_tui.wire import aider, parts
from anna_tui.wire.keys import Numbering
from anna_tui.wire.providers import gemini
from tests.support.clients import GeminiCli
from tests.support.followers import following
from tests.support.histories import AiderLog, GeminiLog, OpenCodeStore, opencode_work, remembered, replacement
from tests.support.proxy import eventually, proxy_for
from tests.support.transcripts import SESSION

pytestmark = pytest.mark.slow

EDIT = replacement("a.py", "x", "y")


async def turns_in(workspace):
    return await workspace.database.rows("SELECT session_id, source FROM turns ORDER BY session_id, number")


async def holds(workspace, count):
    return len(await turns_in(workspace)) == count


async def chat_of(client, path):
    """What Gemini CLI would have written of a prompt, a call and an answer."""
    await client.work("pass")
    prompt, call, result, answer = client.history
    log = GeminiLog(path, start=datetime.now(UTC))
    log.message("user", prompt["parts"])
    for said, turn in zip((call, answer), await client.turns(), strict=True):
        usage, thoughts = turn.usage, turn.usage.reasoning_tokens or 0
        tokens = {"input": usage.prompt_tokens, "cached": usage.cache_read_tokens, "thoughts": thoughts}
        log.reply(said["parts"], tokens=tokens | {"output": usage.output_tokens - thoughts})
        if said is call:
            log.message("user", result["parts"])
    return log


async def test_gemini_s_chat_joins_its_live_session_and_carries_it_on(workspace, provider, project):
    async with proxy_for(workspace, provider) as proxy:
        log = await chat_of(client := GeminiCli(proxy), project / "chat.jsonl")
    log.user("Later, without anna.")
    log.reply("Very well.")
    assert (await import_paths(workspace, [log.path])).sessions == [client.id]
    assert await turns_in(workspace) == [(client.id, "wire"), (client.id, "wire"), (client.id, "transcript")]


async def test_a_followed_chat_waits_until_its_session_is_no_longer_live(workspace, provider, home):
    chats = home / ".gemini/tmp/shop/chats"
    async with following(workspace):
        async with proxy_for(workspace, provider) as proxy:
            log = await chat_of(client := GeminiCli(proxy), chats / "session-1.jsonl")
            log.reply("Only in the file.")
            GeminiLog(chats / "session-2.jsonl", session="other").reply("Elsewhere.")
            await eventually(lambda: holds(workspace, 3), seconds=60)
            assert ("other", "transcript") in await turns_in(workspace)
        await eventually(lambda: holds(workspace, 4), seconds=60)
    assert {id for id, _ in await turns_in(workspace)} == {client.id, "other"}


async def record_aider_s_turn(workspace, project, now):
    numbering = Numbering()
    prompt, reply = (
        numbering.add(parts.content_parts(role, text)[0])
        for role, text in ((Role.USER, "Mend it."), (Role.ASSISTANT, EDIT))
    )
    call = ModelCall(aider.message_id(EDIT), "gpt-4o", Usage(2_612, 32))
    facts = SessionFacts("live", "aider", "openai", folder=str(project))
    await Recorder(workspace, Source.WIRE).record(
        [ContextDelta(facts, now.timestamp(), 0, (prompt,), (reply,), call)]
    )


def aider_s_chats(project, now, starts):
    log = AiderLog(project / ".aider.chat.history.md", start=now)
    for later in starts:
        log.begin(later=later)
        log.user("Mend it.")
        log.reply(EDIT)
        log.note("Applied edit to a.py")
    return log


async def test_aider_s_chat_joins_its_live_session_and_an_earlier_one_like_it_does_not(workspace, project):
    await record_aider_s_turn(workspace, project, now := datetime.now(UTC))
    log = aider_s_chats(project, now, (-86_400, -5))
    earlier, latest = (await import_paths(workspace, [log.path])).sessions
    assert (latest, set(await turns_in(workspace))) == ("live", {(earlier, "transcript"), ("live", "wire")})
    assert len((await remembered(workspace))[0]) == 2


async def test_a_store_a_document_and_a_history_are_followed_as_they_change(workspace, home, project):
    store, session = OpenCodeStore(home / ".local/share/opencode/opencode.db"), opencode_work()
    chat, document = GeminiLog(home / "scratch"), home / ".gemini/tmp/shop/chats/session-1.json"
    document.parent.mkdir(parents=True)
    history = AiderLog(project / ".aider.chat.history.md")
    history.begin()
    async with following(workspace):
        for round in (1, 2):
            session.reply(f"Reply {round}.")
            store.save(session)
            chat.reply(f"Reply {round}.")
            document.write_text(json.dumps(chat.document()))
            history.user("Again.")
            history.reply(f"Reply {round}.")
            await eventually(lambda round=round: holds(workspace, 3 + 3 * round), seconds=60)
    store.connection.close()
    ids = [id for id, _ in await turns_in(workspace)]
    assert (ids.count("ses_one"), ids.count(SESSION), len(set(ids))) == (5, 2, 3)
    assert await workspace.database.rows("SELECT text FROM notices") == []


async def test_a_sub_agent_s_parent_is_the_live_session_that_its_chat_joined(workspace, provider, home):
    chats = home / ".gemini/tmp/shop/chats"
    async with proxy_for(workspace, provider) as proxy:
        await chat_of(client := GeminiCli(proxy), chats / f"session-today-{SESSION[:8]}.jsonl")
    await import_paths(workspace, [])
    GeminiLog(chats / SESSION / "helper.jsonl", session="helper", kind="subagent").reply("Its.")
    await import_paths(workspace, [])
    assert await workspace.database.value("SELECT parent_id FROM sessions WHERE id = 'helper'") == client.id


async def test_a_sub_agent_that_only_completes_its_task_is_one_session(workspace, project):
    numbering, now, outcome = Numbering(), datetime.now(UTC), {"result": "Nothing found."}
    log = GeminiLog(project / "helper.jsonl", start=now, kind="subagent")
    log.user("Look around.")
    log.tool("complete_task", outcome, "Submitted.")
    prompt = numbering.add(parts.content_parts(Role.USER, "Look around.")[0])
    said = {"functionCall": {"name": "complete_task", "args": outcome}}
    reply = numbering.add(gemini.element_part(Role.ASSISTANT, said))
    call = ModelCall("gen-1", "gemini-3-flash", Usage(9_100, 25, 500, 0, 5))
    facts = SessionFacts("live", "gemini-cli", "google")
    await Recorder(workspace, Source.WIRE).record(
        [ContextDelta(facts, now.timestamp(), 0, (prompt,), (reply,), call)]
    )
    assert (await import_paths(workspace, [log.path])).sessions == ["live"]
    assert await turns_in(workspace) == [("live", "wire")]


async def test_a_forgotten_session_does_not_come_back_from_gemini_s_chat(workspace, provider, project):
    async with proxy_for(workspace, provider) as proxy:
        log = await chat_of(client := GeminiCli(proxy), project / "chat.jsonl")
    await import_paths(workspace, [log.path])
    await forget(workspace, Target(session_id=client.id))
    await import_paths(workspace, [log.path])
    assert await turns_in(workspace) == []


async def test_a_forgotten_session_does_not_come_back_from_aider_s_history(workspace, project):
    await record_aider_s_turn(workspace, project, now := datetime.now(UTC))
    await forget(workspace, Target(session_id="live"))
    log = aider_s_chats(project, now, (-3 * 86_400, -5, 600))
    kept = [await get_session(workspace, id) for id in (await import_paths(workspace, [log.path])).sessions]
    assert [round((each.started - now.timestamp()) / 600) for each in kept] == [-3 * 144, 1]
