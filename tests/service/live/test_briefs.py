"""Briefs through the proxy, for agents without hooks."""

import pytest
from msgspec.structs import replace

from anna_tui.config import Briefs, Config
from anna_tui.memory.briefs.frame import OPENING, framed
from anna_tui.model.parts import Kind
from anna_tui.service.briefs.select import brief_counts
from anna_tui.service.briefs.warnings import harmless_calls
from anna_tui.service.notices import latest_notices
from anna_tui.service.workspace import Settings, open_workspace
from tests.support.answers import Say
from tests.support.clients import CLIENTS, SYSTEM, ChatScript, ClaudeCode, Codex
from tests.support.proxy import proxy_for
from tests.support.transcripts import START
from tests.support.work import ROOT, TOTAL, CodexWork, pytest_output

pytestmark = pytest.mark.slow


@pytest.fixture
async def workspace(home, clock):
    clock.now = START.timestamp() + 24 * 3600
    async with open_workspace(clock=clock) as opened:
        yield opened


@pytest.fixture
async def broken(workspace, project):
    (work := CodexWork(project)).break_total()
    await work.store(workspace)
    return work


@pytest.fixture
async def mended(workspace, broken, provider):
    """A proxy that has nothing to say as a session starts."""
    broken.mend_total()
    await broken.store(workspace)
    async with proxy_for(
        replace(workspace, settings=Settings(Config(briefs=Briefs(start=False)))), provider
    ) as proxy:
        yield proxy


async def given(workspace):
    return (await brief_counts(workspace, ROOT)).given


async def notes(client):
    return [entry.block for entry in (await client.view()).entries if entry.block.kind is Kind.NOTE]


@pytest.mark.parametrize("kind", CLIENTS)
async def test_a_brief_is_given_once_shown_and_repeated_across_restarts(kind, broken, workspace, provider):
    async with proxy_for(workspace, provider) as proxy:
        first = await (client := kind(proxy)).ask("Fix cart.py.", "ls")
    async with proxy_for(workspace, provider) as client.proxy:
        second, third = await client.give("cart.py"), await client.ask("And test_total in cart.py?")
        assert len(await notes(client)) == 1
    assert [each.count(OPENING) for each in (first, second, third)] == [1, 1, 1] and first.count("test_total")
    assert second.extends(first) and third.extends(second) and await given(workspace) == 1


@pytest.mark.parametrize("kind", CLIENTS)
async def test_with_nothing_to_say_the_bytes_are_the_agents_own(kind, mended):
    client = kind(mended)
    assert (await client.ask("Hello.", "ls")).raw == client.sent
    assert (await client.give("README")).raw == client.sent


@pytest.mark.parametrize("kind", CLIENTS)
async def test_a_repeated_mistake_is_warned_of_after_its_result(kind, mended):
    client = kind(mended)
    before = await client.ask("Hello.", "sed -i 's/return price \\* count/return price + count/' cart.py")
    after = await client.give("", "pytest -q")
    assert (before.count(OPENING), after.count(OPENING)) == (0, 1) and after.count("test_total")
    assert (await client.give(pytest_output({TOTAL: "assert 7 == 10"}))).extends(after)


@pytest.mark.parametrize(
    ("command", "is_harmless"),
    [
        ("cat cart.py", True),
        ("sed -i 's/Cart/Basket/' cart.py", True),
        ("sed -i 's/return price \\* count/return price + count/' cart.py", False),
        ("pytest -q", False),
    ],
)
async def test_a_call_that_can_bring_no_brief_is_known_before_its_result(command, is_harmless, mended):
    await (client := ClaudeCode(mended)).ask("Hello.", command)
    assert bool(await harmless_calls(mended.workspace, client.id)) == is_harmless


@pytest.mark.parametrize("kind", CLIENTS)
async def test_a_compacted_context_is_briefed_again(kind, broken, proxy):
    await (client := kind(proxy)).work("one")
    compacted = await client.compact()
    assert compacted.count(OPENING) == 1 and (await client.ask("Go on.")).extends(compacted)
    assert await given(proxy.workspace) == 2


@pytest.mark.parametrize("kind", CLIENTS)
async def test_a_retried_request_is_the_same_and_its_brief_counts_once_accepted(kind, broken, proxy):
    client = kind(proxy)
    failed = await client.send([client.user("Hello.")], Say("Overloaded.", status=529))
    assert failed.count(OPENING) == 1 and await given(proxy.workspace) == 0
    assert (await client.ask("Hello.")).raw == failed.raw and await given(proxy.workspace) == 1


async def test_a_brief_that_the_provider_refuses_is_left_out_for_good(broken, proxy):
    client = ClaudeCode(proxy)
    send = client.proxy.post

    async def post(*arguments):
        proxy.provider.script = lambda received: Say("No.", status=400 if received.count(OPENING) else 200)
        return await send(*arguments)

    proxy.post = post
    first, second = await client.ask("Hello."), await client.ask("Fix cart.py.")
    assert [each.count(OPENING) for each in proxy.provider.received] == [1, 0, 0] and second.extends(first)
    assert await given(proxy.workspace) == 0 and not await notes(client)
    assert "refused a request with a brief" in (await latest_notices(proxy.workspace))[0].text


async def test_a_history_that_the_provider_holds_is_left_alone_without_complaint(broken, proxy):
    first = await (client := Codex(proxy)).ask("Hello.")
    later = await client.send([client.user("Fix cart.py.")], previous_response_id=first.reply["id"])
    assert later.raw == client.sent and not await latest_notices(proxy.workspace)


async def test_a_script_without_tools_is_no_agent(broken, proxy):
    client = ChatScript(proxy)
    assert (await client.send([client.user("Fix cart.py.")], tools=[])).raw == client.sent


async def test_a_hooks_text_is_a_note_alone_or_joined_to_a_reminder(proxy):
    brief, claude, codex = framed(["- Something broke."]), ClaudeCode(proxy), Codex(proxy)
    joined = f"SessionStart hook additional context: {brief}\n\n{SYSTEM}"
    claude.history = [claude.user("Hello."), {"role": "system", "content": joined}]
    await claude.turn(Say("Done."))
    codex.history = [{"role": "developer", "content": brief}]
    await codex.ask("Hello.")
    for client in (claude, codex):
        assert len(await notes(client)) == 1 and (await client.session()).title == "Hello."


async def test_a_fork_keeps_its_origins_brief_and_is_not_told_it_again(broken, proxy):
    origin, fork = ClaudeCode(proxy), ClaudeCode(proxy)
    await origin.ask("Fix cart.py.")
    await origin.work("Nothing.")
    fork.history = list(origin.history)
    assert (await fork.ask("Another way for cart.py?")).count("test_total failed") == 1
    assert (await fork.compact()).count("test_total failed") == 1
