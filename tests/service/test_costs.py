"""Prices and receipts, against what the provider's cache really charges."""

import pytest
from msgspec.structs import replace

from anna_tui.config import Config, ModelSettings
from anna_tui.model.turns import Usage
from anna_tui.service.costs import rates_for, receipt_for
from anna_tui.service.steering import changes
from anna_tui.service.workspace import Settings
from tests.support.clients import ClaudeCode, noise

pytestmark = pytest.mark.slow

READ, WRITE, WRITE_1H = 0.2e-6, 5e-6, 8e-6


async def long_session(proxy, **marker):
    client = ClaudeCode(proxy)
    client.marker = client.marker | marker
    _, junk, *_ = await client.work(
        noise("a", 300), noise("junk", 900), *(noise(f"b{n}", 150) for n in range(8))
    )
    return client, junk


@pytest.mark.parametrize(("marker", "write"), [({}, WRITE), ({"ttl": "1h"}, WRITE_1H)])
async def test_the_price_matches_the_bill(proxy, marker, write):
    client, junk = await long_session(proxy, **marker)
    before = proxy.provider.received[-1]
    price = (await client.drop(junk)).price
    after = await client.ask("Go on.")
    assert price.tokens_recached == pytest.approx(after.bill.written, rel=0.08)
    assert price.tokens_removed == pytest.approx(before.tokens - after.tokens, rel=0.15)
    assert price.thinking_lost == 9
    extra = after.bill.written * write + after.bill.read * READ - before.tokens * READ
    assert price.cost_once == pytest.approx(extra, rel=0.1)
    assert price.payback_requests == pytest.approx(extra / ((before.tokens - after.tokens) * READ), rel=0.2)


async def test_a_change_is_free_once_the_cache_is_cold(timed_proxy, clock):
    client, junk = await long_session(timed_proxy)
    clock.now += 301
    price = (await client.drop(junk)).price
    assert (price.tokens_recached, price.cost_once, price.payback_requests, price.thinking_lost) == (
        0,
        0,
        0,
        9,
    )


async def test_an_unknown_price_is_unknown_until_it_is_configured(proxy, workspace):
    client = ClaudeCode(proxy)
    client.fields = {"model": "house-model"}
    junk, _ = await client.work(noise("junk"), "last")
    price = (await changes.propose_drop(workspace, [await client.result_block(junk)])).price
    assert price.cost_once is None and (await receipt_for(workspace, await client.session())).cost is None
    config = Config(
        models={"house-model": ModelSettings(input=2, output=8), "gpt-4o": ModelSettings(input=1)}
    )
    assert (
        rates_for(replace(workspace, settings=Settings(config)), "house-model", Usage(1), 0).cache_read == 2
    )
    assert rates_for(replace(workspace, settings=Settings(config)), "gpt-4o", Usage(1), 0).input == 1


async def test_the_receipt_reports_a_loss_and_then_the_gain_that_a_twin_session_shows(proxy, workspace):
    (steered, junk), (twin, _) = await long_session(proxy), await long_session(proxy, ttl="5m")
    await steered.drop(junk)
    for requests, sign in ((1, -1), (45, 1)):
        for _ in range(requests):
            await steered.ask("Go on.")
            await twin.ask("Go on.")
        receipt, untouched = [
            await receipt_for(workspace, await client.session()) for client in (steered, twin)
        ]
        difference = sum(line.cost for line in untouched.lines[11:]) - sum(
            line.cost for line in receipt.lines[11:]
        )
        assert receipt.saved * sign > 0 and receipt.saved == pytest.approx(difference, abs=0.008)
        assert untouched.saved == 0


async def test_each_cache_miss_has_its_cause_and_side_calls_are_billed(timed_proxy, clock):
    client, junk = await long_session(timed_proxy)
    dropped = await client.result_block(junk)
    clock.now += 400
    await client.ask("After a break.")
    await client.drop(junk)
    await client.ask("After a drop.")
    changed = client.history[2]["content"][0]
    changed["content"] = "[cleared]"
    await client.ask("After the agent's own change.")
    cleared = await client.result_block(changed["tool_use_id"])
    await client.compact()
    receipt = await receipt_for(timed_proxy.workspace, await client.session())
    misses = [(line.turn, line.miss.cause, line.miss.block_id) for line in receipt.lines if line.miss]
    assert misses == [
        (12, "expired", None),
        (13, "anna", dropped.id),
        (14, "agent", cleared.id),
        (15, "compaction", None),
    ]
    assert [line.purpose for line in receipt.lines if not line.turn] == ["compaction"]
    bills = [received.bill for received in timed_proxy.provider.received]
    uncached = sum(bill.tokens - bill.read - bill.written for bill in bills)  # the brief, after the marker
    assert receipt.cost == pytest.approx(
        sum(bill.read * READ + bill.written * WRITE + 90 * 20e-6 for bill in bills) + uncached * 4e-6
    )


async def test_without_a_spare_marker_the_history_before_a_deep_change_is_priced_too(proxy):
    client = ClaudeCode(proxy)
    client.fields = {
        "system": [{"type": "text", "text": text, "cache_control": client.marker} for text in "abc"]
    }
    _, junk, *_ = await client.work(noise("a", 1500), noise("junk"), *map(str, range(12)))
    price = (await client.drop(junk)).price
    assert price.tokens_recached == pytest.approx((await client.ask("Go on.")).bill.written, rel=0.15)


async def test_a_change_behind_one_that_is_already_due_costs_nothing_more(proxy):
    client = ClaudeCode(proxy)
    first, second, _ = await client.work(noise("a", 300), noise("b", 300), noise("c", 300))
    assert (await client.drop(first)).price.cost_once > 0
    price = (await client.drop(second)).price
    assert (price.cost_once, price.thinking_lost) == (0, 0) and price.tokens_removed > 2000


async def test_a_side_request_keeps_the_cache_warm(timed_proxy, clock):
    client, junk = await long_session(timed_proxy)
    await client.drop(junk, waits=True)
    clock.now += 250
    await client.send(
        [*client.history, client.user("Why?")], headers={"x-claude-code-request-class": "auxiliary"}
    )
    clock.now += 100
    assert (await client.ask("Go on.")).raw == client.sent
