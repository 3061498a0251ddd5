import asyncio
import json

import aiohttp
import pytest
from msgspec.structs import replace

from anna_tui.config import Config
from anna_tui.errors import AnnaError
from anna_tui.service.notices import latest_notices
from anna_tui.service.steering import holds
from anna_tui.service.workspace import Settings
from tests.support.clients import CLIENTS, ClaudeCode, noise
from tests.support.proxy import eventually, proxy_for


async def is_holding(client, expected=True):
    return (await client.view()).controls.is_holding(client.proxy.workspace.clock()) is expected


async def held(client, request):
    task = asyncio.create_task(request)
    await eventually(lambda: is_holding(client))
    return task


@pytest.mark.parametrize("make_client", CLIENTS)
async def test_a_held_request_can_be_changed_for_free_and_sent_one_at_a_time(proxy, workspace, make_client):
    client = make_client(proxy)
    before, session = await client.ask("Look.", "cat huge.log"), await client.session()
    await holds.hold(workspace, session)
    call = client.open_call
    first = await held(client, client.give(noise("huge", 500)))
    price = (await client.drop(call)).price
    assert (price.tokens_recached, price.thinking_lost, price.cost_once) == (0, 0, 0)
    assert proxy.provider.received[-1] is before
    await holds.send_one(workspace, session)
    assert not (await first).count("huge 7") and (await first).extends(before)
    second = await held(client, client.ask("Go on."))
    assert await holds.release(workspace, session)
    released = await second
    assert (await client.ask("And on.")).extends(released)
    with pytest.raises(AnnaError, match="No request is being held"):
        await holds.send_one(workspace, session)


async def test_side_requests_are_not_held(proxy, workspace):
    client = ClaudeCode(proxy)
    await client.ask("Hello.")
    await holds.hold(workspace, await client.session())
    async with asyncio.timeout(20):
        await client.send([*client.history, client.user("Count.")], path="/v1/messages/count_tokens")
    assert client.response.status == 200


@pytest.mark.parametrize(
    ("config", "headers"), [(Config(hold_seconds=0.2), {}), (Config(), {"x-stainless-timeout": "1"})]
)
async def test_a_forgotten_hold_releases_itself_and_says_so(workspace, provider, config, headers):
    async with proxy_for(replace(workspace, settings=Settings(config)), provider) as proxy:
        client = ClaudeCode(proxy)
        await client.ask("Hello.")
        await holds.hold(workspace, await client.session())
        await client.send([*client.history, client.user("Go on.")], headers=headers)
        assert client.response.status == 200 and not (await client.view()).controls.hold
    assert "ended the hold" in (await latest_notices(workspace))[0].text


async def test_a_request_that_the_agent_gives_up_on_is_never_sent(proxy, workspace):
    client = ClaudeCode(proxy)
    await client.ask("Hello.")
    await holds.hold(workspace, await client.session())
    body = json.dumps(client.body([*client.history, client.user("Go on.")]))
    async with aiohttp.ClientSession() as impatient:
        (
            await held(client, impatient.post(proxy.url + client.path, data=body, headers=client.headers()))
        ).cancel()
    await eventually(lambda: is_holding(client, False))
    assert len(proxy.provider.received) == 1 and (await client.view()).controls.hold
