"""What the wire's requests become: sessions, turns, blocks and versions."""

import pytest

from anna_tui.service.context.blocks import versions_of
from anna_tui.service.sessions import all_sessions
from tests.support.answers import Say
from tests.support.clients import CLIENTS, ChatScript, ClaudeCode, Codex, noise
from tests.support.proxy import proxy_for
from tests.support.transcripts import entry_for, labels


@pytest.mark.parametrize("make_client", CLIENTS)
async def test_a_context_has_three_zones_and_adds_up_to_the_providers_figure(proxy, make_client):
    client = make_client(proxy)
    await client.work(*(noise(f"file{n}") for n in range(7)))
    view = await client.view(turn=8)
    assert all(view.zones.values())
    assert (view.used, view.estimated) == (proxy.provider.received[-1].tokens, False)
    assert {entry.block.kind for entry in view.zones["primacy"]} == {"system", "tool_definition"}
    assert (view.session.project, view.session.title, view.session.live) == (
        "/srv/shop",
        "Look into item 0.",
        True,
    )


@pytest.mark.parametrize("make_client", CLIENTS)
async def test_a_growing_history_is_stored_once(proxy, workspace, make_client):
    client = make_client(proxy)
    await client.work(*(noise(f"file{n}") for n in range(5)))
    assert await workspace.database.value("SELECT count(*) FROM versions") == len(
        (await client.view()).entries
    )
    assert all(len(turn.context.spans) == 1 for turn in await client.turns())


async def test_an_earlier_turn_shows_what_was_sent_then(proxy):
    client = ClaudeCode(proxy)
    await client.ask("First.", reply="One.")
    await client.ask("Second.", reply="Two.")
    assert labels(await client.view(turn=2))[-3:] == ["sealed thinking", "One.", "Second."]
    assert labels(await client.view())[-1] == "Two."


async def test_a_result_that_the_agent_clears_gets_a_second_version(proxy, workspace):
    client = Codex(proxy)
    [call] = await client.work("the whole log")
    next(item for item in client.history if "output" in item)["output"] = "[cleared]"
    await client.ask("Go on.")
    versions = await versions_of(workspace, await client.result_block(call))
    assert [version.text for version in versions] == ["the whole log", "[cleared]"]
    assert [entry_for(await client.view(turn), call).block.version for turn in (2, 3)] == [1, 2]


async def test_a_rewind_drops_the_abandoned_blocks_and_keeps_their_turns(proxy):
    client = ClaudeCode(proxy)
    await client.ask("Keep this.")
    await client.ask("Wrong way.")
    del client.history[-2:]
    await client.ask("Right way.")
    assert "Wrong way." not in labels(await client.view())
    assert "Wrong way." in labels(await client.view(turn=2))
    assert [turn.compacted for turn in await client.turns()] == [False] * 3


@pytest.mark.parametrize("first_answer", [Say("Overloaded.", status=529), Say("Lost on the way.")])
async def test_a_retry_is_one_turn(proxy, first_answer):
    client = ClaudeCode(proxy)
    await client.ask("Hello.")
    await client.send([*client.history, client.user("Again.")], first_answer)
    kept = await client.ask("Again.")
    assert [(turn.number, turn.message_id) for turn in await client.turns()][1:] == [(2, kept.reply["id"])]


@pytest.mark.parametrize("make_client", [ClaudeCode, Codex])
async def test_a_compaction_is_marked_and_its_request_is_no_turn(proxy, make_client):
    client = make_client(proxy)
    await client.work(noise("a"))
    await client.compact()
    assert [turn.compacted for turn in await client.turns()] == [False, False, True]
    assert "summary" in {entry.block.kind for entry in (await client.view()).entries}


async def test_words_that_come_back_after_a_compaction_are_new_again(proxy):
    client = ClaudeCode(proxy)
    for text in ["Go on.", *map(str, range(6))]:
        await client.ask(text)
    await client.compact()
    await client.ask("Go on.")
    [again] = [entry for entry in (await client.view()).zones["recency"] if entry.subject.label == "Go on."]
    assert again.turn == 9


async def test_side_requests_are_not_turns(proxy, workspace):
    client = ClaudeCode(proxy)
    await client.send([client.user("Name this session.")], tools=[], output_config={"format": {}})
    assert await all_sessions(workspace) == []
    await client.ask("Hello.")
    before = labels(await client.view())
    for question in (
        "<system-reminder>This is a side question",
        "Please create a detailed summary of it all.",
    ):
        await client.send([*client.history, client.user(question)])
    await client.send(
        [*client.history, client.user("Why?")], headers={"x-claude-code-request-class": "auxiliary"}
    )
    await client.send([*client.history, client.user("Count.")], path="/v1/messages/count_tokens")
    assert (len(await client.turns()), labels(await client.view())) == (1, before)
    assert await workspace.database.value("SELECT count(prompt_tokens) FROM side_calls") == 4


async def test_codexs_title_request_makes_no_session(proxy, workspace):
    client, metadata = Codex(proxy), '{"request_kind": "turn", "thread_source": "thread_title"}'
    await client.send([client.user("Name it.")], headers={"x-codex-turn-metadata": metadata})
    assert await all_sessions(workspace) == []


async def test_sub_agents_are_child_sessions(proxy, workspace):
    claude, codex = ClaudeCode(proxy), Codex(proxy)
    await claude.ask("Delegate.")
    await codex.ask("Delegate.")
    await claude.send([claude.user("Look.")], headers={"x-claude-code-agent-id": "a0123456789abcdef"})
    await codex.send(
        [codex.user("Look.")], headers={"thread-id": "child", "x-codex-parent-thread-id": codex.id}
    )
    parents = {session.id: session.parent_id for session in await all_sessions(workspace)}
    assert parents == {claude.id: None, codex.id: None, "a0123456789abcdef": claude.id, "child": codex.id}


async def test_conversations_without_a_header_are_told_apart_by_history(proxy):
    first, second = ChatScript(proxy), ChatScript(proxy)
    await first.ask("Hello.", reply="Hi.")
    await second.ask("Hello.", reply="Good day.")
    await first.ask("Apples?")
    await second.ask("Pears?")
    await first.ask("More apples?")
    assert first.id != second.id
    assert (len(await first.turns()), len(await second.turns())) == (3, 2)


async def test_a_conversation_without_a_header_is_followed_through_its_summary(proxy, workspace):
    client = ChatScript(proxy)
    await client.work(noise("a"))
    await client.compact()
    assert len(await all_sessions(workspace)) == 1
    assert (await client.turns())[-1].compacted


async def test_history_that_the_server_holds_stays_in_the_context(proxy, workspace):
    client = Codex(proxy, named=False)
    first = await client.send([client.user("Again.")], Say("One."))
    await client.send([client.user("Again.")], Say("Two."), previous_response_id=first.reply["id"])
    [session] = await all_sessions(workspace)
    client.id = session.id
    said = [entry.subject.label for entry in (await client.view()).entries if entry.block.kind == "message"]
    assert said == ["Again.", "One.", "Again.", "Two."]


async def test_a_lone_surrogate_is_relayed_and_stored_as_a_replacement(proxy):
    client = ClaudeCode(proxy)
    assert (await client.ask("half \ud83d an emoji")).raw == client.sent
    assert "half \ufffd an emoji" in labels(await client.view())


async def test_an_agent_that_moves_to_a_new_session_leaves_the_old_one(workspace, provider):
    async with proxy_for(workspace, provider, one_agent=True) as proxy:
        cleared, current = ClaudeCode(proxy), ClaudeCode(proxy)
        await cleared.ask("Hello.")
        await current.ask("Afresh.")
        assert [(await client.session()).live for client in (cleared, current)] == [False, True]
