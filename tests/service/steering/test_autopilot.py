from itertools import pairwise

import pytest
from msgspec.structs import replace

from anna_tui.config import Config
from anna_tui.errors import AnnaError
from anna_tui.service import directives
from anna_tui.service.sessions import set_budget
from anna_tui.service.steering import autopilot
from anna_tui.service.workspace import Settings
from tests.support.clients import CLIENTS, ClaudeCode, noise
from tests.support.proxy import proxy_for
from tests.support.transcripts import entry_for

pytestmark = pytest.mark.slow

FAILURE = "FAILED tests/test_cart.py::test_total\n" + noise("E   assert", 100)


async def crowded(proxy, share):
    """Returns a client whose context is that share of its budget, and its pinned and its failed call."""
    client = ClaudeCode(proxy)
    await client.ask(noise("pasted by the user", 150))
    pinned, *_ = await client.work(*(noise(f"log{n}", 150) for n in range(8)))
    await client.pin(pinned)
    await client.ask("Test it.", "pytest")
    failed = client.open_call
    await client.give(FAILURE)
    await set_budget(proxy.workspace, await client.session(), round((await client.view()).used / share))
    return client, pinned, failed


@pytest.mark.parametrize(
    ("share", "level", "verbs"),
    [(0.82, "compress", {"compress"}), (0.92, "drop", {"drop"}), (1.5, "emergency", {"drop", "compress"})],
)
async def test_each_mark_has_its_plan_which_spares_what_is_protected(proxy, workspace, share, level, verbs):
    client, *_ = await crowded(proxy, share)
    view = await client.view()
    plan = await autopilot.plan_for(workspace, view)
    assert (plan.level, {directive.verb for directive in plan.proposal.directives}) == (level, verbs)
    await autopilot.apply_plan(workspace, plan.proposal)
    received = await client.ask("Go on.")
    assert received.tokens < 0.8 * view.budget and not received.count("log1 77:")
    assert all(map(received.count, ("pasted by the user 77:", "log0 77:", FAILURE)))


async def test_under_the_first_mark_there_is_no_plan(proxy, workspace):
    client, *_ = await crowded(proxy, 0.78)
    assert await autopilot.plan_for(workspace, await client.view()) is None


async def test_a_plan_is_verified_against_what_was_pinned_since(proxy, workspace):
    client, *_ = await crowded(proxy, 0.92)
    view = await client.view()
    plan = await autopilot.plan_for(workspace, view)
    await client.pin(
        next(e.block.call_id for e in view.entries if e.block.id == plan.proposal.directives[0].block_id)
    )
    with pytest.raises(AnnaError, match="protected"):
        await autopilot.apply_plan(workspace, plan.proposal)
    assert {entry.state for entry in (await client.view()).entries} == {"kept"}


@pytest.mark.parametrize("make_client", CLIENTS)
async def test_autopilot_keeps_a_long_session_in_budget_in_a_few_batches(workspace, provider, make_client):
    async with proxy_for(
        replace(workspace, settings=Settings(Config(autopilot=True, budget=30_000))), provider
    ) as proxy:
        await make_client(proxy).work(*(noise(f"log{n}", 150) for n in range(40)))
    requests = provider.received
    assert max(each.tokens for each in requests) < 30_000
    assert 2 <= sum(not now.extends(before) for before, now in pairwise(requests)) <= 10


async def test_autopilot_compresses_an_oversized_result_before_it_is_sent_but_no_error_or_source(
    proxy, workspace
):
    client = ClaudeCode(proxy)
    await client.ask("Look.", "npm ls")
    assert (await client.give(noise("unwatched", 1200), "npm ls")).raw == client.sent
    await autopilot.set_autopilot(workspace, await client.session(), True)
    before, call = proxy.provider.received[-1], client.open_call
    shortened = await client.give(noise("huge", 1200), "cat big.py")
    assert (
        shortened.extends(before) and not shortened.count("huge 600") and not shortened.count("block_binding")
    )
    assert (await client.give(noise("source", 1200), "pytest")).count("source 600:") == 1
    assert (await client.give(noise("routine", 1200) + "\n" + FAILURE)).count("routine 600:") == 1
    assert await directives.undo(workspace, await client.session()) == "compress 1 block, by autopilot"
    await client.ask("Go on.")
    assert entry_for(await client.view(), call).state == "kept"
