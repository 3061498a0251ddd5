"""What a session does when its model changes, or the provider refuses what anna has written."""

import gzip
import json

import pytest

from anna_tui.model.directives import Position
from anna_tui.model.rewrites import Effect, Rewrite
from anna_tui.service import directives
from anna_tui.service.notices import latest_notices
from anna_tui.service.steering import changes, pins
from anna_tui.store import rewrites
from tests.service.steering.test_changes import block_of, edit
from tests.support.answers import Say
from tests.support.clients import CLIENTS, ChatScript, ClaudeCode, Codex, noise
from tests.support.proxy import proxy_for
from tests.support.transcripts import entry_for

pytestmark = pytest.mark.slow


def object_to(provider, phrase, complaint="No."):
    provider.objection = lambda received: received.count(phrase) and complaint


async def told(workspace):
    return [notice.text for notice in await latest_notices(workspace)]


async def with_a_drop(client):
    junk, _ = await client.work(noise("junk"), "last")
    await client.drop(junk)
    await client.ask("Go on.")
    return junk


async def tries_for(client, prompt):
    before = len(client.proxy.provider.received)
    await client.ask(prompt)
    return client.proxy.provider.received[before:]


@pytest.mark.parametrize(("model", "refusals"), [("deepseek-v4-pro", 0), ("house-reasoner", 1)])
async def test_a_model_that_wants_its_thinking_back_gets_it_with_the_drop(
    workspace, provider, model, refusals
):
    async with proxy_for(workspace, provider) as proxy:
        client = ClaudeCode(proxy)
        client.fields = {"model": model}
        await with_a_drop(client)
    async with proxy_for(workspace, provider) as client.proxy:
        [received] = await tries_for(client, "And on.")
        assert all(e.state == "kept" for e in (await client.view()).entries if e.block.kind == "thinking")
    assert (received.count("junk 7"), received.count("signature")) == (0, 4)
    assert len(provider.refusals) == refusals and not await told(workspace)


async def test_thinking_that_an_earlier_release_removed_goes_back_to_such_a_model(proxy, workspace):
    client = ClaudeCode(proxy)
    client.fields = {"model": "deepseek-v4-pro"}
    await client.work("a.txt")
    thinking = await block_of(client, kind="thinking")
    await rewrites.add(
        workspace.database, client.id, [Rewrite(thinking.key, Effect.REMOVE)], workspace.clock()
    )
    assert (await client.ask("Go on.")).raw == client.sent and not proxy.provider.refusals


async def test_an_older_model_is_not_told_to_think_and_the_newer_one_is_again(proxy):
    client = ClaudeCode(proxy)
    await with_a_drop(client)
    client.fields = {"model": "claude-haiku-4-5"}
    older = await client.ask("And now?")
    assert "thinking" not in older.body and "anthropic-beta" not in older.headers
    client.fields = {}
    newer = await client.ask("And now?")
    assert newer.count("drop_block") and not (older.count("junk 7") or newer.count("junk 7"))
    assert not proxy.provider.refusals


async def test_a_change_made_on_an_older_model_is_known_to_the_newer_one(proxy):
    client = ClaudeCode(proxy)
    junk, _ = await client.work(noise("junk"), "last")
    client.fields = {"model": "claude-haiku-4-5"}
    await client.drop(junk)
    await client.ask("Go on.")
    client.fields = {}
    assert (await client.ask("And on.")).count("junk 7") == 0 and not proxy.provider.refusals


async def test_a_gateway_that_refuses_the_binding_gets_the_drop_without_later_thinking(proxy, workspace):
    client = ClaudeCode(proxy)
    object_to(proxy.provider, "block_binding", "thinking.block_binding: extra inputs are not permitted")
    await with_a_drop(client)
    [received] = await tries_for(client, "And on.")
    assert received.count("junk 7") == 0 and not await told(workspace)


@pytest.mark.parametrize(("model", "refusals"), [("devstral-medium-latest", 0), ("house-coder", 1)])
async def test_a_note_after_a_tools_message_reaches_a_server_that_wants_a_reply_between(
    proxy, workspace, model, refusals
):
    client = ChatScript(proxy)
    client.body = lambda history: ChatScript.body(client, history) | {"model": model}
    await client.ask("List the files.", "ls")
    await changes.add_note(workspace, await client.session(), "Staging is down.")
    noted, later = await client.give("a.py"), await client.ask("Go on.")
    assert [message["role"] for message in noted.body["messages"][-3:]] == ["tool", "assistant", "user"]
    assert later.extends(noted) and later.count("Staging is down.") == 1
    assert len(proxy.provider.refusals) == refusals and not await told(workspace)


async def test_a_chat_templates_objection_is_a_refusal_although_it_comes_as_a_500(proxy, workspace):
    client = ChatScript(proxy)
    await client.ask("List the files.", "ls")
    await changes.add_note(workspace, await client.session(), "Staging is down.")
    client.history.append(client.result(client.open_call, "a.py"))

    def template(received):
        is_bridged = received.body["messages"][-2]["role"] != "tool"
        return Say("Done.") if is_bridged else Say("Jinja Exception: roles must alternate", status=500)

    proxy.provider.script = template
    response, _ = await proxy.post(client.path, json.dumps(client.body(client.history)).encode(), {})
    assert response.status == 200 and proxy.provider.received[-1].count("Staging is down.") == 1


async def test_any_other_500_is_relayed_at_once(proxy):
    client = Codex(proxy)
    await with_a_drop(client)
    before = len(proxy.provider.received)
    await client.send([*client.history, client.user("More.")], Say("Out of memory.", status=500))
    assert client.response.status == 500 and b"Out of memory." in client.answer
    assert len(proxy.provider.received) == before + 1


async def test_a_complaint_that_mentions_thinking_by_chance_still_reaches_the_last_resort(proxy, workspace):
    client = ClaudeCode(proxy)
    await with_a_drop(client)
    object_to(proxy.provider, "anna dropped", "Bad input after {'type': 'thinking'}.")
    accepted = await client.ask("And on.")
    [later] = await tries_for(client, "And now?")
    assert later.extends(accepted) and "your drop, which is suspended" in (await told(workspace))[0]


async def test_thinking_goes_back_to_a_server_that_calls_it_reasoning(proxy, workspace):
    client = ClaudeCode(proxy)
    client.fields = {"model": "house-small"}
    junk, _ = await client.work(noise("junk"), "last")
    proxy.provider.objection = lambda received: (
        received.count("signature") < 3 and "Missing reasoning_content in an assistant message."
    )
    await client.drop(junk)
    assert (await client.ask("Go on.")).count("junk 7") == 0 and not await told(workspace)


@pytest.mark.parametrize("make_client", CLIENTS)
async def test_a_refused_pin_and_note_are_suspended_and_the_drops_stay(proxy, workspace, make_client):
    client = make_client(proxy)
    await with_a_drop(client)
    await client.drop((await client.work(noise("other")))[0])
    pin = await client.pin_text("Staging first.")
    await pins.move_pin(workspace, pin, -1)
    await changes.add_note(workspace, await client.session(), "Staging is down.")
    object_to(proxy.provider, "Staging")
    accepted = await client.ask("Go on.")
    [later] = await tries_for(client, "And on.")
    assert later.extends(accepted) and (later.count("junk 7"), later.count("other 7")) == (0, 0)
    [notice] = await told(workspace)
    assert "your note and pin, which are suspended" in notice and pin.id in notice
    suspended = [entry for entry in (await client.view()).entries if "suspended" in entry.flags]
    assert [(entry.pin, entry.state, entry.tokens) for entry in suspended] == [(None, "kept", 0)] * 2

    proxy.provider.objection = lambda _: None
    await pins.pin(workspace, [pin], Position.PRIMACY_TOP)
    for step in (directives.undo, directives.undo, directives.redo, directives.redo):
        await step(workspace, await client.session())
    assert (await client.ask("Try again.")).count("Staging") == 2


@pytest.mark.parametrize("fields", [{"model": "claude-haiku-4-5"}, {}], ids=["unbound", "bound"])
async def test_the_last_resort_is_the_agents_own_history_and_it_is_kept(workspace, provider, fields):
    async with proxy_for(workspace, provider) as proxy:
        client = ClaudeCode(proxy)
        client.fields = fields
        [junk] = await client.work(noise("junk"))
        await edit(client, await client.result_block(junk), "Junk.")
        await client.drop(junk)
        await client.pin_text("Use tabs.")
        await client.ask("Go on.")
        object_to(provider, "anna dropped")
        accepted = await client.ask("And on.")
        assert (accepted.count("junk 7:"), accepted.count("Use tabs.")) == (1, 0)
        assert (accepted.raw == client.sent) == bool(fields)  # bound thinking has to be left out
    async with proxy_for(workspace, provider) as client.proxy:
        [later] = await tries_for(client, "And now?")
        entry = entry_for(await client.view(), junk)
    assert later.extends(accepted) and (later.raw == client.sent) == bool(fields)
    assert entry.state == "kept" and "suspended" in entry.flags
    assert not await pins.pins_in(workspace, client.id)
    [notice] = await told(workspace)
    assert "your drop and pin, which are suspended" in notice and entry.block.id in notice


async def test_a_fork_is_told_when_what_it_inherited_is_refused(proxy, workspace):
    origin, fork = Codex(proxy), Codex(proxy)
    await with_a_drop(origin)
    fork.history = list(origin.history)
    object_to(proxy.provider, "anna dropped")
    await fork.ask("Another way?")
    assert [each.raw for each in await tries_for(fork, "Go on.")] == [fork.sent]
    assert "no longer applied" in (await told(workspace))[0]


async def test_a_refused_summary_goes_through_and_suspends_nothing(proxy, workspace):
    client = Codex(proxy)
    junk = await with_a_drop(client)
    object_to(proxy.provider, "anna dropped")
    received = await client.send([*client.history, client.user("Sum up.")], headers=client.summarising)
    assert (client.response.status, received.raw) == (200, client.sent)
    assert entry_for(await client.view(), junk).state == "dropped" and "summary" in (await told(workspace))[0]


@pytest.mark.parametrize("make_client", CLIENTS)
@pytest.mark.parametrize("status", [400, 422])
async def test_the_agents_own_refusal_is_relayed_and_changes_nothing(proxy, workspace, make_client, status):
    client = make_client(proxy)
    await with_a_drop(client)
    await client.pin_text("Use tabs.")
    before = await client.ask("And on.")
    await changes.add_note(workspace, await client.session(), "Staging is down.")
    refusal = Say("max_tokens is wrong.", status=status)
    await client.send([*client.history, client.user("Bad.")], refusal, headers={"accept-encoding": "gzip"})
    assert (client.response.status, client.answer) == (status, proxy.provider.received[-1].answer)
    assert b"max_tokens is wrong." in gzip.decompress(client.answer)
    after = await client.ask("Good.")
    assert after.extends(before) and after.count("Staging is down.") == 1 and not await told(workspace)


async def test_a_request_that_is_too_long_is_not_sent_again_with_what_was_dropped(proxy):
    client = Codex(proxy)
    await with_a_drop(client)
    await client.send([*client.history, client.user("More.")], Say("prompt is too long", status=400))
    assert client.response.status == 400 and proxy.provider.received[-1].count("junk 7") == 0


async def test_a_pin_that_overfills_the_window_is_back_after_the_compaction(proxy, workspace):
    client = ClaudeCode(proxy)
    await client.ask("Hello.")
    await client.pin_text("Use tabs.")
    object_to(proxy.provider, "Use tabs.", "prompt is too long")
    assert (await client.ask("Go on.")).raw == client.sent and "too long" in (await told(workspace))[0]
    proxy.provider.objection = lambda _: None
    assert (await client.compact()).count("Use tabs.") == 1


async def test_thinking_that_the_agent_kept_past_a_summary_is_its_own_fault(proxy, workspace):
    client = ClaudeCode(proxy)
    await client.pin((await client.work("Use tabs, and never spaces.", "kept"))[0])
    await client.send([client.user("A summary."), *client.history[3:5]], headers=client.compacted)
    assert client.response.status == 400 and len(proxy.provider.refusals) == 1
    assert await pins.pins_in(workspace, client.id) and not await told(workspace)
