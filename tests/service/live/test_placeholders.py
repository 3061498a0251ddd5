"""The model gets a block's real secrets or none, never a placeholder, and the store never gets a secret."""

import json

import pytest
from msgspec.structs import replace

from anna_tui.errors import AnnaError
from anna_tui.model.decisions import Decider, DecisionType
from anna_tui.model.directives import Directive, Position, Verb
from anna_tui.redact.placeholders import PLACEHOLDER, has_placeholder
from anna_tui.service import directives
from anna_tui.service.context.blocks import read_block
from anna_tui.service.decisions import manual
from anna_tui.service.notices import latest_notices
from anna_tui.service.steering import changes, pins
from anna_tui.service.workspace import Settings
from tests.service.steering.test_changes import block_of, edit
from tests.support.clients import CLIENTS, ChatScript, ClaudeCode, Codex, noise
from tests.support.proxy import proxy_for
from tests.support.secrets import samples
from tests.support.transcripts import entry_for

pytestmark = pytest.mark.slow

FIRST, SECOND, THIRD = ("ghp_" + pair * 18 for pair in ("a1", "b2", "c3"))
SETTINGS = f"READER={FIRST}\nPORT=8080\nWRITER={SECOND}\n"
OWN_MARK = "[REDACTED customer name]"


def private_key(letters, lines=4):
    body = f"{letters * 32}\n" * lines
    return f"-----BEGIN RSA PRIVATE KEY-----\n{body}-----END RSA PRIVATE KEY-----"


@pytest.fixture(autouse=True)
async def nothing_leaks(workspace, provider):
    yield
    assert not any(received.count("REDACTED") - received.count(OWN_MARK) for received in provider.received)
    stored = b"".join(file.read_bytes() for file in workspace.database.path.parent.glob("context.db*"))
    assert stored and not any(secret.encode() in stored for secret in (FIRST, SECOND, THIRD))


async def result_with(client, text):
    return await client.result_block((await client.work(text))[0])


async def shown(client, block):
    return (await read_block(client.proxy.workspace, block)).text


@pytest.mark.parametrize("make_client", CLIENTS)
async def test_an_edit_keeps_the_secrets_beside_it_across_a_restart(workspace, provider, make_client):
    async with proxy_for(workspace, provider) as proxy:
        client = make_client(proxy)
        block = await result_with(client, SETTINGS)
        await edit(client, block, (await shown(client, block)).replace("8080", "9090"))
        edited = await client.ask("Go on.")
    async with proxy_for(workspace, provider) as client.proxy:
        later = await client.ask("And on.")
    assert edited.count(SETTINGS.replace("8080", "9090")) == 1 and later.extends(edited)


@pytest.mark.parametrize("is_numbered", [False, True])
async def test_each_secret_stays_with_its_name_when_lines_move_or_go(proxy, workspace, is_numbered):
    client = Codex(proxy)
    block = await result_with(client, f"{SETTINGS}ADMIN={THIRD}")
    text = await changes.text_to_edit(workspace, block) if is_numbered else await shown(client, block)
    reader, _, _, admin = text.split("\n")
    await edit(client, block, f"{admin}\n{reader}")
    received = await client.ask("Go on.")
    assert (received.count(f"ADMIN={THIRD}\nREADER={FIRST}"), received.count(SECOND)) == (1, 0)


@pytest.mark.parametrize("make_client", CLIENTS)
async def test_a_call_is_edited_and_dropped_without_a_placeholder(proxy, workspace, make_client):
    client = make_client(proxy)
    await client.ask("Log in.", f'login "{FIRST}" --port 8080')
    result = client.open_call
    await client.give(noise("junk"))
    call = await block_of(client, kind="tool_call")
    await edit(client, call, (await changes.text_to_edit(workspace, call)).replace("8080", "9090"))
    await client.drop(result)
    received = await client.ask("Go on.")
    assert [received.count(text) for text in (FIRST, "9090", "8080", "result of Bash login")] == [1, 1, 0, 1]


async def test_a_compression_keeps_the_right_secret_on_lines_that_read_alike(proxy, workspace):
    client = ClaudeCode(proxy)
    long_line = "x" * 290 + f" {THIRD} " + "y" * 100
    lines = [f"sent {FIRST}", long_line, noise("a"), f"sent {THIRD}", noise("b"), f"sent {SECOND}"]
    block = await result_with(client, "\n".join(lines))
    await changes.commit(workspace, await changes.propose_compress(workspace, [block]))
    received = await client.ask("Go on.")
    assert [received.count(text) for text in (f"]\nsent {FIRST}\n", f"\nsent {SECOND}", "ghp_c3")] == [
        1,
        1,
        0,
    ]
    assert received.count("x [… ") == 1


@pytest.mark.parametrize(
    "secrets",
    [f"{private_key('Ab')}\n{private_key('Cd')}", f"{FIRST}\n{private_key('Ab')}", f"\ud800 {FIRST}"],
    ids=["two keys", "a token and a key", "half a character"],
)
async def test_an_edit_keeps_secrets_that_are_hard_to_line_up(proxy, workspace, secrets):
    client = ClaudeCode(proxy)
    block = await result_with(client, f"{secrets}\nPORT=8080")
    await edit(client, block, (await changes.text_to_edit(workspace, block)).replace("8080", "9090"))
    assert (await client.ask("Go on.")).count(f"{secrets[1:]}\nPORT=9090") == 1


async def test_a_mark_of_the_users_own_is_sent_as_typed(proxy, workspace):
    client = Codex(proxy)
    block = await result_with(client, f"Ada Lovelace\n{SETTINGS}")
    await edit(client, block, (await shown(client, block)).replace("Ada Lovelace", OWN_MARK))
    await changes.add_note(workspace, await client.session(), f"Logs show {OWN_MARK}.")
    received = await client.ask("Go on.")
    assert (received.count(f"{OWN_MARK}\n{SETTINGS}"), received.count(OWN_MARK)) == (1, 2)


async def test_every_kind_of_placeholder_is_known_for_one():
    written = {each for sample in samples("secrets.txt") for each in PLACEHOLDER.findall(sample.stored())}
    assert written and [each for each in written if not has_placeholder(each)] == []


async def test_a_fork_fills_in_the_same_secrets(proxy):
    client, fork = ClaudeCode(proxy), ClaudeCode(proxy)
    block = await result_with(client, SETTINGS)
    await edit(client, block, (await shown(client, block)).replace("8080", "9090"))
    edited = await client.ask("Go on.")
    fork.history = list(client.history)
    assert (await fork.ask("Another way?")).extends(edited)


@pytest.mark.parametrize("was_sent", [False, True])
async def test_an_edit_whose_secret_has_left_the_request_is_suspended(proxy, workspace, was_sent):
    client = Codex(proxy)
    block = await result_with(client, SETTINGS)
    await edit(client, block, (await shown(client, block)).replace("8080", "9090"))
    if was_sent:
        await client.ask("Go on.")
    next(item for item in client.history if "output" in item)["output"] = "[cleared]"
    assert (await client.ask("And on.")).raw == client.sent
    assert f"your edit, which is suspended ({block.id})" in (await latest_notices(workspace))[0].text
    assert "suspended" in entry_for(await client.view(), block.call_id).flags


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (f"READER={THIRD}", "looks like a secret"),
        ("OTHER=[REDACTED GitHub token]", "cannot tell which .* line 1"),
        ("\nREADER=[REDACTED GitHub token #3/3]", "cannot tell which .* line 2"),
    ],
)
async def test_an_edit_whose_secret_cannot_be_had_is_refused(proxy, text, reason):
    client = Codex(proxy)
    with pytest.raises(AnnaError, match=reason):
        await edit(client, await result_with(client, SETTINGS), text)


@pytest.mark.parametrize(
    ("text", "reason"), [(f"Use {FIRST}.", "like a secret"), ("Use [REDACTED secret].", "has a placeholder")]
)
async def test_typed_words_that_cannot_be_stored_whole_are_refused(proxy, workspace, text, reason):
    client = Codex(proxy)
    [call] = await client.work("a.txt")
    note = changes.add_note(workspace, await client.session(), text)
    for attempt in (note, client.pin_text(text), client.drop(call, lesson=text)):
        with pytest.raises(AnnaError, match=reason):
            await attempt
    assert (await client.ask("Go on.")).raw == client.sent


async def test_a_block_is_pinned_once_its_secrets_are_edited_out(proxy, workspace):
    client = Codex(proxy)
    block = await result_with(client, SETTINGS)
    with pytest.raises(AnnaError, match="holds a secret"):
        await pins.pin(workspace, [block], Position.PRIMACY_TOP)
    await edit(client, block, "The port is 8080.")
    await pins.pin(workspace, [block], Position.PRIMACY_TOP)
    with pytest.raises(AnnaError, match="pinned block cannot keep a secret"):
        await edit(client, block, await shown(client, block))
    with pytest.raises(AnnaError, match="bring a secret back"):
        await changes.propose_keep(workspace, [block])
    assert (await client.compact()).count("The port is 8080.") == 1


async def test_what_an_earlier_release_let_through_is_filled_in_or_suspended(proxy, workspace):
    client = Codex(proxy)
    edited, pinned = await result_with(client, SETTINGS), await result_with(client, f"Use {THIRD}.")
    old = [
        Directive(Verb.EDIT, edited.id, 1, text=(await shown(client, edited)).replace("8080", "9090")),
        Directive(Verb.PIN, pinned.id, 1, Position.RECENCY_TOP),
    ]
    async with workspace.database.transaction():
        await directives.issue(workspace, client.id, old)
    received = await client.ask("Go on.")
    assert received.count(SETTINGS.replace("8080", "9090")) == 1 and not received.count("<pinned>")
    assert "your pin, which is suspended" in (await latest_notices(workspace))[0].text
    assert not await pins.pins_in(workspace, client.id)


class OpenCode(ClaudeCode):
    fields = {"model": "claude-sonnet-4-5"}

    def headers(self):
        return {"x-opencode-session-id": self.id}

    async def summary_request(self, *entries):
        text = "Here is the conversation so far:\n\n<conversation>\n" + "\n".join(entries)
        system = "You are a context summarization agent."
        received = await self.send([self.user(f"{text}\n</conversation>")], system=system, tools=[])
        return received.body["messages"][0]["content"][0]["text"]

    def call_entry(self, command):
        return f"[Assistant tool call]: Bash({json.dumps({'command': command}, separators=(',', ':'))})"


@pytest.mark.parametrize("was_sent", [False, True])
async def test_a_flattened_history_has_each_change_in_its_own_place(proxy, workspace, was_sent):
    client, long = OpenCode(proxy), f"key {THIRD}\n{noise('long', 200)}"
    await client.ask("My name is Ada.", "cat a")
    calls = []
    for output, command in [("same", "cat a"), ("same", "cat b"), (SETTINGS, "cat c"), (long, None)]:
        calls.append(client.open_call)
        await client.give(output, command)
    settings = await client.result_block(calls[2])
    await client.drop(calls[1], calls[3])
    await edit(client, settings, (await shown(client, settings)).replace("8080", "9090"))
    await edit(client, await block_of(client, kind="message"), "My name is Eve.")
    await edit(client, await block_of(client, kind="tool_call", call_id=calls[2]), '{"command": "cat x"}')
    if was_sent:
        await client.ask("Go on.")
    outputs = zip("aabc", ("same", "same", SETTINGS, f"{long[:2000]}\n[truncated]"), strict=True)
    entries = [f"{client.call_entry(f'cat {name}')}\n[Tool result]: {output}" for name, output in outputs]
    text = await client.summary_request("[User]: My name is Ada.", *entries, "[Assistant]: Done.")
    results = [each.partition("\n[Assistant")[0] for each in text.split("[Tool result]: ")[1:]]
    assert results[::2] == ["same", SETTINGS.replace("8080", "9090")]
    assert all(each.startswith("[anna dropped") and "\n" not in each for each in results[1::2])
    assert "[User]: My name is Eve.\n" in text and client.call_entry("cat x") in text


async def test_pis_flattened_history_has_its_changes_too(proxy):
    client, long = OpenCode(proxy), noise("long", 200)
    client.headers = lambda: {"x-anna-run-session": client.id}
    await client.ask("Look.", "cat a")
    first = client.open_call
    await client.give(long, "cat b")
    second = client.open_call
    await client.give("short")
    await client.drop(first)
    await edit(client, await block_of(client, kind="tool_call", call_id=second), '{"command": "cat x"}')
    client.headers = lambda: {"x-anna-run-session": client.id, "x-anna-run-purpose": "compaction"}
    text = await client.summary_request(
        "[User]: Look.\n",
        '[Assistant tool calls]: Bash(command="cat a"); Bash(command="cat b")\n',
        f"[Tool result]: {long[:2000]}\n\n[... {len(long) - 2000} more characters truncated]\n",
        "[Tool result]: short",
    )
    assert 'Bash(command="cat a"); Bash(command="cat x")\n' in text and "[Tool result]: short" in text
    assert "[Tool result]: [anna dropped" in text and long[500:600] not in text and "truncated" not in text


@pytest.mark.parametrize("privacy", ["full", "metadata"])
@pytest.mark.parametrize(
    "output",
    [
        f"{private_key('Ab')}\n",
        f"{private_key('Cd')}\n{private_key('Ab')}",
        f"Key:\n{private_key('Ab', 50)}",
        noise("Ab", 200),
    ],
    ids=["a key", "two keys", "a key that is cut short", "a long text"],
)
async def test_nothing_of_a_dropped_result_is_left_in_a_flattened_history(
    workspace, provider, privacy, output
):
    workspace = replace(workspace, settings=Settings(replace(workspace.config, privacy=privacy)))
    async with proxy_for(workspace, provider) as proxy:
        client = OpenCode(proxy)
        await client.drop(*await client.work(output))
        await client.ask("Go on.")
        shown = output if len(output) <= 2000 else f"{output[:2000]}\n[truncated]"
        text = await client.summary_request("[User]: Look.", f"[Tool result]: {shown}", "[Assistant]: Done.")
    stub, *rest = text.partition("[Tool result]: ")[2].split("\n")
    assert stub.startswith("[anna dropped") and "".join(rest) == "[Assistant]: Done.</conversation>"


async def test_a_block_that_is_not_in_a_flattened_history_takes_nothing_out_of_it(proxy):
    client = OpenCode(proxy)
    await client.drop(*await client.work(f"Key {FIRST} is set."))
    entries = ["[Tool result]: Key lost", "[User]: Use tabs.", "[Tool result]: long\n[truncated]"]
    assert "\n".join(entries) in await client.summary_request("[User]: Look.", *entries)


async def test_a_drop_reaches_aiders_request_for_a_summary(proxy, workspace):
    client = ChatScript(proxy)
    await client.ask(noise("pasted"), reply="Noted.")
    await client.ask("Go on.")
    await changes.commit(
        workspace, await changes.propose_drop(workspace, [await block_of(client, kind="message")])
    )
    flattened = f"# USER\n{noise('pasted')}\n# ASSISTANT\nNoted.\n# USER\nGo on.\n"
    headers = {"x-anna-agent": "aider", "x-anna-session": client.id}
    received = await client.send([client.user(flattened)], headers=headers, tools=[])
    label, stub, rest = received.body["messages"][-1]["content"].split("\n", 2)
    assert (label, rest) == ("# USER", "# ASSISTANT\nNoted.\n# USER\nGo on.\n") and "anna dropped" in stub


async def test_a_value_typed_into_an_env_file_is_a_secret_by_its_name(proxy):
    client = Codex(proxy)
    await client.ask("Look.", "cat .env")
    call = client.open_call
    await client.give("PORT=8080\n")
    with pytest.raises(AnnaError, match="looks like a secret"):
        await edit(client, await client.result_block(call), "PORT=8080\nDB_PASS=swordfish\n")
    await edit(client, await client.result_block(call), "PORT=9090\n")
    assert (await client.ask("Go on.")).count("PORT=9090") == 1


@pytest.mark.parametrize(("word", "is_secret"), [(OWN_MARK, False), (FIRST, True)])
async def test_a_decision_warns_of_a_secret_only_if_one_was_left_out(workspace, project, word, is_secret):
    text = f"Bill {word} by the month."
    recorded = await manual.record(workspace, str(project), text, author=Decider.USER, type=DecisionType.NOTE)
    assert any("secret" in warning for warning in recorded.warnings) == is_secret
