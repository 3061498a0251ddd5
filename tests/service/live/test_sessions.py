"""A session that is evicted from the proxy's memory goes on as if it had stayed."""

import json
import sqlite3
from contextlib import closing
from functools import partial

import pytest

from anna_tui.memory.briefs.frame import OPENING
from anna_tui.service.live import pipeline, sessions
from anna_tui.service.notices import latest_notices
from anna_tui.service.sessions import all_sessions
from anna_tui.service.steering import holds
from anna_tui.service.workspace import open_workspace
from tests.support.clients import CLIENTS, ClaudeCode, noise
from tests.support.proxy import proxy_for
from tests.support.work import CodexWork

RULE = "Never touch the files under migrations/."
each_client = pytest.mark.parametrize("make_client", CLIENTS)


@pytest.fixture
async def proxy(workspace, provider, monkeypatch):
    monkeypatch.setattr(sessions, "MAX_LIVE_SESSIONS", 1)
    async with proxy_for(workspace, provider) as running:
        yield running


async def evict(proxy):
    await ClaudeCode(proxy).ask("Hello from another session.")


def test_only_the_most_recently_active_sessions_are_kept():
    live = sessions.LiveSessions()
    active = live["active"]
    for number in range(2 * sessions.MAX_LIVE_SESSIONS):
        assert live[str(number)].id == str(number) and live["active"] is active
    assert len(live) == sessions.MAX_LIVE_SESSIONS and "0" not in live


@each_client
async def test_rewrites_are_replayed_and_pins_restored_after_an_eviction(proxy, workspace, make_client):
    client = make_client(proxy)
    rule, junk = await client.work(RULE, noise("junk"))
    await evict(proxy)
    assert (await client.ask("Go on.")).raw == client.sent
    await client.pin(rule)
    await client.drop(junk)
    await client.pin_text("Use tabs.")
    changed = await client.ask("And on.")
    await evict(proxy)
    later = await client.ask("Once more.")
    assert later.extends(changed) and (later.count("junk 3"), later.count("Use tabs.")) == (0, 1)
    await evict(proxy)
    compacted = await client.compact()
    await evict(proxy)
    last = await client.ask("The last.")
    assert last.extends(compacted) and (last.count(RULE), last.count("Use tabs.")) == (1, 1)
    assert len(await all_sessions(workspace)) == 5 and not await latest_notices(workspace)


@each_client
async def test_a_brief_is_not_given_again_after_an_eviction(proxy, workspace, project, make_client):
    (work := CodexWork(project)).break_total()
    await work.store(workspace)
    first = await (client := make_client(proxy)).ask("Fix cart.py.")
    await evict(proxy)
    second = await client.ask("Fix cart.py, please.")
    assert first.count(OPENING) == second.count(OPENING) == 1 and second.extends(first)


async def test_the_outcome_of_a_retry_is_kept_although_the_session_was_evicted_meanwhile(
    proxy, workspace, monkeypatch
):
    client, accepted = ClaudeCode(proxy), proxy.pipeline.accepted
    junk, _ = await client.work(noise("junk"), "last")
    await client.drop(junk)
    proxy.provider.objection = lambda received: received.count("anna dropped") and "No."

    async def evict_first(outgoing):
        await proxy.pipeline.begin(client.path, {"x-claude-code-session-id": "another"}, b"{}")
        await accepted(outgoing)

    monkeypatch.setattr(proxy.pipeline, "accepted", evict_first)
    retried, later = await client.ask("Go on."), await client.ask("And on.")
    assert later.extends(retried) and later.raw == client.sent and len(proxy.provider.refusals) == 1
    [notice] = await latest_notices(workspace)
    assert "your drop, which is suspended" in notice.text


async def test_an_evicted_sessions_rewrites_are_replayed_while_the_store_is_locked(
    workspace, provider, monkeypatch
):
    monkeypatch.setattr(sessions, "MAX_LIVE_SESSIONS", 1)
    monkeypatch.setattr(pipeline, "STEERING_LOCK_TIMEOUT", 0.05)
    monkeypatch.setattr("tests.support.proxy.open_workspace", partial(open_workspace, lock_timeout=0.05))
    async with proxy_for(workspace, provider) as proxy:
        client = ClaudeCode(proxy)
        junk, _ = await client.work(noise("junk"), "last")
        await client.drop(junk)
        await client.pin_text("Use tabs.")
        before = await client.ask("Go on.")
        await evict(proxy)
        await holds.hold(workspace, await client.session())  # which has to write before it steers
        client.history.append(client.user("And on."))
        url, body = proxy.url + client.path, json.dumps(client.body(client.history))
        with closing(sqlite3.connect(workspace.database.path)) as other:
            other.execute("BEGIN IMMEDIATE")
            async with proxy.client.post(url, data=body, headers=client.headers()) as response:
                assert response.status == 200
    last = provider.received[-1]
    assert last.extends(before) and (last.count("junk 3"), last.count("Use tabs.")) == (0, 1)
