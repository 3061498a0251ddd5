"""What drops, compressions, edits and notes do to the requests that a strict provider receives."""

import json

import pytest

from anna_tui.errors import AnnaError
from anna_tui.model.directives import Position
from anna_tui.service import directives
from anna_tui.service.context.blocks import versions_of
from anna_tui.service.notices import latest_notices
from anna_tui.service.sessions import all_sessions
from anna_tui.service.steering import changes, pins
from tests.support.answers import Say
from tests.support.clients import CLIENTS, ChatScript, ClaudeCode, Codex, noise
from tests.support.strictness import pieces_of
from tests.support.transcripts import entry_for

pytestmark = pytest.mark.slow

each_client = pytest.mark.parametrize("make_client", CLIENTS)


async def block_of(client, **fields):
    blocks = (entry.block for entry in (await client.view()).entries)
    return next(
        block for block in blocks if all(getattr(block, name) == value for name, value in fields.items())
    )


async def edit(client, block, text):
    await changes.commit(
        client.proxy.workspace, await changes.propose_edit(client.proxy.workspace, block, text)
    )


@each_client
async def test_a_drop_leaves_a_stub_for_good_and_undo_and_redo_reverse_it(proxy, workspace, make_client):
    client = make_client(proxy)
    _, junk, _ = await client.work(noise("keep"), noise("junk", 300), noise("tail"))
    await client.drop(junk)
    dropped = await client.ask("Go on.", "ls")
    assert (dropped.count("junk 7"), dropped.count("keep 7")) == (0, 1)
    assert (
        dropped.count(f"dropped block {(await client.result_block(junk)).id}: tool result of Bash cat file")
        == 1
    )
    assert (await client.give("a.txt")).extends(dropped)
    await directives.undo(workspace, await client.session())
    restored = await client.ask("Go on.")
    assert restored.count("junk 7:") == 1 and (await client.ask("And on.")).extends(restored)
    await directives.redo(workspace, await client.session())
    assert (await client.ask("Go on.")).count("junk 7") == 0


async def test_the_view_shows_each_turn_as_it_was_sent_and_forecasts_the_drop(proxy):
    client = ClaudeCode(proxy)
    junk, _ = await client.work(noise("junk", 600), noise("tail"))
    await client.drop(junk)
    pending = entry_for(await client.view(), junk)
    assert (pending.state, pending.estimated) == (
        "dropped",
        True,
    ) and pending.tokens < 100 < pending.original_tokens
    dropped = await client.ask("Go on.")
    before, after = await client.view(turn=3), await client.view(turn=4)
    assert [entry_for(view, junk).state for view in (before, after)] == ["kept", "dropped"]
    assert after.used == dropped.tokens
    assert after.turns[3].predicted_tokens < before.used / 2


@each_client
async def test_a_dead_end_becomes_its_lesson(proxy, make_client):
    client = make_client(proxy)
    _, *dead_end, _ = await client.work("first", noise("index"), noise("cache"), "last")
    await client.drop(*dead_end, lesson="An index does not help.")
    received = await client.ask("Go on.")
    assert [
        received.count(text) for text in ("An index does not help.", "index 3", "cache 3", "cat file")
    ] == [1, 0, 0, 1]


@each_client
async def test_messages_calls_and_the_system_prompt_can_be_edited_and_every_version_is_kept(
    proxy, workspace, make_client
):
    client = make_client(proxy)
    await client.ask("The port is 8080.", "curl localhost:8080")
    await client.give("refused")
    prompt, call = await block_of(client, kind="message"), await block_of(client, kind="tool_call")
    assert json.loads(await changes.text_to_edit(workspace, call)) == {"command": "curl localhost:8080"}
    await edit(client, prompt, "The port is 80.")
    await edit(client, prompt, "The port is 9090.\n")
    await edit(client, call, '{"command": "curl localhost:9090"}')
    await edit(client, await block_of(client, kind="system"), "You mend ports.")
    await edit(client, await block_of(client, kind="message", role="assistant"), "It is up.")
    received = await client.ask("Go on.")
    assert [received.count(text) for text in ("8080", "9090", "You mend ports.", "It is up.")] == [0, 2, 1, 1]
    assert [each.text[12:] for each in await versions_of(workspace, prompt)] == ["8080.", "80.", "9090."]
    with pytest.raises(AnnaError, match="must be a JSON object"):
        await edit(client, call, "curl")


async def test_keep_brings_one_block_back_out_of_order(proxy, workspace):
    client = Codex(proxy)
    first, second = await client.work(noise("first"), noise("second"))
    await client.drop(first)
    await client.drop(second)
    await client.ask("Go on.")
    await changes.commit(workspace, await changes.propose_keep(workspace, [await client.result_block(first)]))
    received = await client.ask("And on.")
    assert (received.count("first 7:"), received.count("second 7:")) == (1, 0)


@each_client
async def test_a_note_is_appended_once_and_can_be_undone_after_it_was_sent(proxy, workspace, make_client):
    client = make_client(proxy)
    before = await client.ask("Hello.")
    await changes.add_note(workspace, await client.session(), "Staging is down.")
    queued = (await client.view()).entries[-1]
    noted, later = await client.ask("Go on."), await client.ask("And on.")
    assert noted.extends(before) and later.extends(noted) and later.count("Staging is down.") == 1
    assert (queued.state, queued.block.id) == ("queued", (await block_of(client, kind="note")).id)
    await directives.undo(workspace, await client.session())
    assert (await client.ask("Go on.")).count("Staging") == 0
    await directives.redo(workspace, await client.session())
    assert (await client.ask("Go on.")).count("Staging") == 1


async def test_in_a_tool_loop_thinking_is_sent_whole_and_the_provider_is_asked_to_drop_it(proxy):
    client = ClaudeCode(proxy)
    await client.ask("Look.", "cat junk.txt")
    junk = client.open_call
    await client.give(noise("junk"), "cat b.txt")
    await client.drop(junk)
    dropped = await client.give("b", "cat c.txt")
    assert dropped.body["messages"][-2] == json.loads(client.sent)["messages"][-2]
    later = [await client.give("c"), await client.compact()]
    assert all("block_binding" in each.body["thinking"] for each in (dropped, *later))
    assert (await client.send([client.user("Name it.")], tools=[])).raw == client.sent


@pytest.mark.parametrize("fields", [{"thinking": {"type": "between_tools"}}, {"model": "house-model"}])
async def test_where_that_cannot_be_asked_later_thinking_is_removed_for_good(proxy, workspace, fields):
    client = ClaudeCode(proxy)
    client.fields = fields
    _, junk, _ = await client.work("first", noise("junk"), "last")
    await client.drop(junk)
    assert (await client.ask("Go on.")).count("signature") == 2
    assert (await client.ask("And on.")).count("signature") == 3
    await directives.undo(workspace, await client.session())
    restored = await client.ask("Go on.")
    assert restored.count("signature") == 2 and not restored.count("block_binding")


async def test_a_spare_marker_saves_the_prefix_and_has_the_agents_lifetime(proxy):
    client = ClaudeCode(proxy)
    client.marker = {"type": "ephemeral", "ttl": "1h"}
    _, junk, *_ = await client.work(noise("kept", 300), noise("junk"), *map(str, range(12)))
    await client.drop(junk)
    dropped, later = await client.ask("Go on."), await client.ask("And on.")
    markers = [
        [p["cache_control"] for _, p in pieces_of(each.body) if "cache_control" in p]
        for each in (dropped, later)
    ]
    assert markers == [[client.marker] * 2, [client.marker]]
    assert dropped.bill.read == proxy.provider.received[1].tokens


async def test_queued_changes_go_together_once_the_cache_has_expired(timed_proxy, clock):
    client = ClaudeCode(timed_proxy)
    first, second, _ = await client.work(noise("first"), noise("second"), "last")
    await client.drop(first, waits=True)
    await client.drop(second, waits=True)
    clock.now += 290
    assert (await client.ask("Go on.")).raw == client.sent
    assert entry_for(await client.view(), first).state == "queued"
    clock.now += 310
    received = await client.ask("And on.")
    assert (received.count("first 7"), received.count("second 7")) == (0, 0)


async def test_a_queued_change_goes_with_an_earlier_one_that_breaks_the_cache_anyway(proxy):
    client = Codex(proxy)
    calls = await client.work(noise("first"), noise("second"), noise("third"), "last")
    await client.drop(calls[0], calls[2], waits=True)
    await client.drop(calls[1])
    received = await client.ask("Go on.")
    assert [received.count(f"{name} 7:") for name in ("first", "second", "third")] == [1, 0, 0]


@pytest.mark.parametrize("waits", [False, True])
@pytest.mark.parametrize("words", ["Go on.", noise("pasted")], ids=["short", "long"])
async def test_dropped_words_that_are_said_again_after_a_compaction_are_sent(proxy, workspace, words, waits):
    client = ClaudeCode(proxy)
    await client.ask(words)
    proposal = await changes.propose_drop(workspace, [await block_of(client, kind="message")])
    await changes.commit(workspace, proposal, waits=waits)
    assert (await client.ask("And on.")).count(words) == waits
    await client.compact()
    assert [(await client.ask(text)).count(words) for text in (words, "And on.")] == [1, 1]
    assert {entry.state for entry in (await client.view()).entries} == {"kept"}


async def test_a_dropped_prompt_that_a_compaction_keeps_stays_dropped(proxy, workspace):
    client = Codex(proxy)
    await client.ask(noise("pasted"))
    await changes.commit(
        workspace, await changes.propose_drop(workspace, [await block_of(client, kind="message")])
    )
    await client.ask("Go on.")
    client.history = [client.history[0], client.user("In round 1, a log was pasted.")]
    assert (await client.ask("And on.")).count("pasted 7") == 0


async def test_a_drop_reaches_a_summary_or_a_fork_that_comes_before_the_next_turn(proxy):
    client, fork = ClaudeCode(proxy), ClaudeCode(proxy)
    junk, _ = await client.work(noise("junk"), "last")
    await client.drop(junk)
    summarised = await client.send([*client.history, client.user("Sum up.")], headers=client.summarising)
    fork.history = list(client.history)
    assert [each.count("junk 7") for each in (summarised, await fork.ask("Go on."))] == [0, 0]
    assert not summarised.refusal and entry_for(await client.view(), junk).treatment.pending


async def test_a_note_outlives_an_abandoned_request_and_not_a_compaction(proxy, workspace):
    client = ClaudeCode(proxy)
    await client.ask("Hello.")
    await changes.add_note(workspace, await client.session(), "Staging is down.")
    await client.send([*client.history, client.user("Never mind.")], Say("Busy.", status=529))
    assert (await client.ask("Go on.")).count("Staging") == 1
    assert (await client.compact()).count("Staging") == 0


async def test_an_edited_block_is_compressed_as_edited(proxy, workspace):
    client = Codex(proxy)
    block = await client.result_block((await client.work("Wrong.\n" + noise("log")))[0])
    await edit(client, block, "Right.\n" + noise("log"))
    await changes.commit(workspace, await changes.propose_compress(workspace, [block]))
    received = await client.ask("Go on.")
    assert [received.count(text) for text in ("Right.", "Wrong.", "log 20")] == [1, 0, 0]


async def post_to_a_provider_that_refuses(client, phrase, prompt):
    provider, history = client.proxy.provider, [*client.history, client.user(prompt)]
    provider.script = lambda received: Say("No.", status=400) if received.count(phrase) else Say("Done.")
    before = len(provider.received)
    response, _ = await client.proxy.post(client.path, json.dumps(client.body(history)), client.headers())
    return response.status, provider.received[before:]


@each_client
async def test_a_change_that_the_provider_refuses_is_suspended_and_a_pin_beside_it_is_not(
    proxy, workspace, make_client
):
    client = make_client(proxy)
    junk, _ = await client.work(noise("junk"), "last")
    await client.drop(junk)
    await client.pin_text("Use tabs.")
    status, (_, retried) = await post_to_a_provider_that_refuses(client, "anna dropped", "Go on.")
    assert status == 200 and (
        retried.count("junk 7:"),
        retried.count("Use tabs."),
        retried.count("block_binding"),
    ) == (1, 1, 0)
    assert "drop, which is suspended" in (await latest_notices(workspace))[0].text
    entry = entry_for(await client.view(), junk)
    assert entry.state == "kept" and "suspended" in entry.flags
    assert (await client.ask("Go on.")).extends(retried)
    for step in (directives.undo, directives.undo, directives.redo):
        await step(workspace, await client.session())
    assert (await client.ask("Try again.")).count("junk 7") == 0


async def test_any_other_400_is_relayed_and_suspends_nothing(proxy):
    client = ClaudeCode(proxy)
    junk, _ = await client.work(noise("junk"), "last")
    await client.drop(junk)
    status, tries = await post_to_a_provider_that_refuses(client, "Bad.", "Bad.")
    assert (status, len(tries)) == (400, 2)
    assert (await client.ask("Go on.")).count("junk 7") == 0
    status, tries = await post_to_a_provider_that_refuses(client, "Bad.", "Bad.")
    assert status == 400 and b"No." in tries[-1].answer
    assert (await client.ask("And on.")).count("junk 7") == 0 and not await latest_notices(proxy.workspace)


async def test_what_cannot_be_changed_is_refused_with_the_reason(proxy, workspace):
    client = Codex(proxy)
    [pinned] = await client.work(noise("rule"))
    await client.pin(pinned)
    client.history += [
        {"type": "compaction", "encrypted_content": "abc"},
        {"type": "local_shell_call", "call_id": "s"},
    ]
    client.history += [{"type": "local_shell_call_output", "call_id": "s", "output": "ok"}]
    await client.ask("Go on.")
    for fields, reason in [
        ({"kind": "thinking"}, "signed"),
        ({"kind": "summary"}, "provider wrote this summary"),
        ({"call_id": "s"}, "provider's own tools"),
        ({"kind": "tool_result"}, "pinned"),
        ({"kind": "tool_definition", "tool": "Bash"}, "in use"),
    ]:
        with pytest.raises(AnnaError, match=reason):
            await changes.propose_drop(workspace, [await block_of(client, **fields)])


async def test_history_that_the_server_holds_is_refused(proxy, workspace):
    client = Codex(proxy, named=False)
    first = await client.send([client.user("One.")])
    await client.send([client.user("Two.")], previous_response_id=first.reply["id"])
    [client.id] = [session.id for session in await all_sessions(workspace)]
    with pytest.raises(AnnaError, match="provider holds"):
        await changes.propose_drop(workspace, [await block_of(client, kind="message")])


async def test_a_pin_stops_a_queued_drop_and_follows_an_edit(proxy, workspace):
    client = ClaudeCode(proxy)
    rule, _ = await client.work("Never edit the migrations folder.", "last")
    await client.drop(rule, waits=True)
    block = await client.pin(rule)
    assert entry_for(await client.view(), rule).state == "kept"
    await edit(client, block, "Never edit the vendor folder.")
    for received in (await client.ask("Go on."), await client.compact()):
        assert (received.count("vendor folder"), received.count("migrations")) == (1, 0)
    await pins.unpin(workspace, [block])
    assert await directives.undo(workspace, await client.session()) == "unpin 1 block"


@each_client
async def test_an_unused_tool_is_left_out_of_the_projects_new_sessions_only(proxy, workspace, make_client):
    old, new, newer = (make_client(proxy) for _ in range(3))
    await old.ask("Hello.")
    tool = await block_of(old, tool="Paint")
    await changes.commit(workspace, await changes.propose_drop(workspace, [tool]))
    assert (await old.ask("Go on.")).raw == old.sent
    first = await new.ask("Good day.")
    assert (first.count("Paint"), first.count("Bash")) == (0, 1)
    await changes.commit(workspace, await changes.propose_keep(workspace, [tool]))
    assert (await new.ask("Go on.")).extends(first)
    assert (await newer.ask("Good evening.")).count("Paint") == 1


async def test_an_image_is_dropped_with_its_marker_kept(proxy, workspace):
    client = ClaudeCode(proxy)
    client.history = [client.user([{"type": "image", "source": {"type": "base64", "data": "AAAA"}}])]
    await client.send(client.history, Say("Busy.", status=529))
    await changes.commit(
        workspace, await changes.propose_drop(workspace, [await block_of(client, kind="image")])
    )
    [element] = (await client.send(client.history)).body["messages"][0]["content"]
    assert element["type"] == "text" and element["cache_control"] == client.marker


async def test_a_superseded_read_is_compressed_to_a_pointer(proxy, workspace):
    client = ChatScript(proxy)
    [first], _ = await client.work(noise("source")), await client.work(noise("source"))
    await changes.commit(
        workspace, await changes.propose_compress(workspace, [await client.result_block(first)])
    )
    received = await client.ask("Go on.")
    assert (received.count("source 7:"), received.count("see the later read of first.txt")) == (1, 1)


@pytest.mark.parametrize(
    ("role", "element"),
    [
        ("user", {"type": "container_upload", "file_id": "file_1"}),
        ("system", {"type": "tool_addition", "tool": {"name": "Paint"}}),
        ("system", {"type": "tool_removal", "name": "Paint"}),
        ("user", {"type": "block_of_the_future"}),
    ],
)
async def test_a_block_that_the_provider_acts_on_cannot_become_text(proxy, workspace, role, element):
    client = ClaudeCode(proxy)
    client.history = [client.user("Hello."), {"role": role, "content": [element]}]
    await client.turn(Say("Done."))
    [block] = [e.block for e in (await client.view()).entries if element["type"] in e.block.features.label]
    for attempt in (changes.propose_drop(workspace, [block]), edit(client, block, "Text.")):
        with pytest.raises(AnnaError, match=f"it is a {element['type']} block"):
            await attempt


async def test_a_sub_agents_pinned_task_is_not_restated_as_the_users_words(proxy, workspace):
    client = ClaudeCode(proxy)
    headers = client.headers() | {"x-claude-code-agent-id": "agent-of-twelve"}
    client.id, client.headers = "agent-of-twelve", lambda: headers
    await client.ask("Find the callers of add.")
    await pins.pin(workspace, [await block_of(client, kind="message")], Position.PRIMACY_TOP)
    assert (await client.compact()).count('from="parent agent">\nFind the callers') == 1
