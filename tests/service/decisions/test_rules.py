"""Rules, in the requests that a provider receives."""

import pytest

from anna_tui.model.decisions import Decider, DecisionScope, DecisionType
from anna_tui.model.directives import Position
from anna_tui.service.briefs.compaction import carried
from anna_tui.service.context.blocks import find_blocks
from anna_tui.service.decisions import manual, queries, rules
from anna_tui.service.notices import latest_notices
from anna_tui.service.steering import pins
from tests.support.clients import ClaudeCode, Codex, noise
from tests.support.work import ROOT

RULE, OTHER = "Leave the files under migrations/ alone.", "Migrations may be edited until they are released."


async def rule(workspace, text=RULE, project=ROOT, author=Decider.USER, **terms):
    recorded = await manual.record(workspace, project, text, author=author, type=DecisionType.RULE, **terms)
    return recorded.decision


@pytest.mark.parametrize("make_client", [ClaudeCode, Codex])
async def test_a_projects_rule_is_in_a_new_sessions_first_request_and_survives(proxy, workspace, make_client):
    await rule(workspace)
    await rule(workspace, OTHER, "/srv/blog")
    client = make_client(proxy)
    first = await client.ask("Hello.")
    assert (first.count(RULE), first.count(OTHER)) == (1, 0)
    later = await client.ask("Go on.")
    assert later.extends(first) and later.count(RULE) == 1
    assert (await carried(workspace, ROOT, client.id)).items == []
    assert (await client.compact()).count(RULE) == 1


async def test_a_sessions_rule_is_pinned_there_alone(proxy, workspace):
    one, other = ClaudeCode(proxy), ClaudeCode(proxy)
    await one.ask("Hello.")
    await rule(workspace, session_id=one.id)
    assert ((await one.ask("Go on.")).count(RULE), (await other.ask("Hello.")).count(RULE)) == (1, 0)


async def test_superseding_swaps_the_pin_and_withdrawing_ends_it_in_forks_too(proxy, workspace):
    old, client, fork = await rule(workspace), ClaudeCode(proxy), ClaudeCode(proxy)
    await client.work("Nothing.")
    fork.history = list(client.history)
    assert (await fork.ask("Another way?")).count(RULE) == 1
    new = await rule(workspace, OTHER, supersedes=old.id)
    for each in (client, fork):
        compacted = await each.compact()
        assert (compacted.count(RULE), compacted.count(OTHER)) == (0, 1)
    await manual.withdraw(workspace, new.id)
    assert [(await each.compact()).count(OTHER) for each in (client, fork)] == [0, 0]
    assert (await ClaudeCode(proxy).ask("Hello.")).count(OTHER) == 0
    acts = [event.act for event in (await queries.get_record(workspace, new.id)).trail]
    assert acts == ["recorded", "pinned", "pinned", "withdrawn", "unpinned", "unpinned"]


async def test_an_agents_rule_waits_for_the_user(proxy, workspace):
    proposal = await rule(workspace, author=Decider.AGENT, scope=DecisionScope.PROJECT)
    assert (await ClaudeCode(proxy).ask("Hello.")).count(RULE) == 0
    confirmed = (await manual.confirm(workspace, proposal.id)).decision
    assert (confirmed.author, confirmed.keep_until) == ("user", None)
    assert (await ClaudeCode(proxy).ask("Hello again.")).count(RULE) == 1


async def test_a_rule_that_the_user_unpinned_is_not_pinned_again(proxy, workspace):
    await rule(workspace)
    client = ClaudeCode(proxy)
    await client.ask("Hello.")
    [pin] = await pins.pins_in(workspace, client.id)
    await pins.unpin(workspace, await find_blocks(workspace, [pin.block_id]))
    await rules.pin_rules(workspace, client.id)
    assert await pins.pins_in(workspace, client.id) == []
    assert (await carried(workspace, ROOT, client.id)).items == []
    assert (await carried(workspace, ROOT, "one that never had it")).items


async def test_rules_that_have_no_room_are_reported_and_the_rest_are_pinned(proxy, workspace):
    for number in range(250):
        await rule(workspace, noise(number, 80)[:2_000])
    client = ClaudeCode(proxy)
    await client.ask("Hello.")
    assert 0 < len(await pins.pins_in(workspace, client.id)) < 250
    assert "Pins may take 10%" in (await latest_notices(workspace))[-1].text


async def test_a_fork_is_not_sent_an_inherited_recency_pin_again(proxy):
    origin, fork = ClaudeCode(proxy), ClaudeCode(proxy)
    await origin.ask("Hello.")
    await origin.pin_text(RULE, Position.RECENCY_BOTTOM)
    await origin.work("Nothing.")
    fork.history = list(origin.history)
    assert (await fork.ask("Another way?")).count(RULE) == 1
    assert (await fork.compact()).count(RULE) == 1
