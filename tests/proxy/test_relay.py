import asyncio
import gzip
import json

import aiohttp
import pytest
from yarl import URL

from anna_tui.model.routes import Route, route_url
from anna_tui.proxy.addresses import bind, url_of
from anna_tui.service.notices import latest_notices
from anna_tui.service.sessions import all_sessions
from anna_tui.wire.compression import zstd
from tests.support.answers import Say
from tests.support.clients import CLIENTS, KEY, ClaudeCode, Codex, noise
from tests.support.proxy import eventually, proxy_for


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize("make_client", CLIENTS)
async def test_bytes_pass_unchanged_and_usage_is_recorded(proxy, make_client, stream):
    client = make_client(proxy, stream=stream)
    await client.work(noise("a"))
    received = await client.ask("Thanks.")
    assert (received.raw, received.answer) == (client.sent, client.answer)
    usages = [turn.usage for turn in await client.turns()]
    assert [usage.prompt_tokens for usage in usages] == [each.tokens for each in proxy.provider.received]
    assert (usages[-1].output_tokens, usages[-1].cache_read_tokens) == (90, received.bill.read)
    assert received.bill.read


async def test_headers_and_unknown_paths_pass_both_ways(proxy):
    async with proxy.client.get(
        URL(f"{proxy.url}/v1/models?after=a%2Fb", encoded=True), headers={"x-future": "yes"}
    ) as response:
        assert (response.headers["retry-after"], await response.json()) == ("3", {"data": []})
    [received] = proxy.provider.received
    assert received.path == "/v1/models?after=a%2Fb"
    assert received.headers.keys() == {"host", "x-future"}


async def test_an_upstream_keeps_its_path_prefix(workspace, provider):
    async with proxy_for(workspace, provider, f"{provider.url}/team/") as proxy:
        assert (await ClaudeCode(proxy).ask("Hello.")).path == "/team/v1/messages?beta=true"


async def test_a_route_leads_to_its_own_upstream_and_keeps_its_hints_to_itself(workspace, provider):
    routes = {"my lab": Route(f"{provider.url}/lab", "script", "only-session")}
    async with proxy_for(workspace, provider, routes=routes) as proxy:
        client = ClaudeCode(proxy, named=False)
        received = await client.send([client.user("Hello.")], path=route_url("", "my lab") + "/v1/messages")
    assert received.path == "/lab/v1/messages" and not received.headers.keys() & routes["my lab"].hints.keys()
    assert [(each.id, each.agent) for each in await all_sessions(workspace)] == [("only-session", "script")]


@pytest.mark.parametrize(("encoding", "compress"), [("gzip", gzip.compress), ("zstd", zstd.compress)])
async def test_compressed_bodies_are_read_and_rewritten(proxy, encoding, compress):
    client = ClaudeCode(proxy)
    headers = client.headers() | {"content-encoding": encoding, "accept-encoding": "gzip"}
    body = compress(json.dumps(client.body([client.user("Hello.")])).encode())
    _, answer = await proxy.post(client.path, body, headers)
    assert (proxy.provider.received[-1].raw, proxy.provider.received[-1].answer) == (body, answer)
    assert len(await client.turns()) == 1
    await client.pin_text("Use tabs.")
    await proxy.post(client.path, body, headers)
    assert proxy.provider.received[-1].count("Use tabs.") == 1


async def test_a_response_streams_and_its_request_shows_before_it_ends(proxy, workspace):
    client = ClaudeCode(proxy)
    proxy.provider.may_finish.clear()
    body = json.dumps(client.body([client.user("Are you there?")]) | {"stream": True})
    async with proxy.client.post(proxy.url + client.path, data=body, headers=client.headers()) as response:
        assert (await response.content.readany()).startswith(b"event: message_start")
        [session] = await eventually(lambda: all_sessions(workspace))
        assert (session.turns, session.title) == (0, "Are you there?")
        proxy.provider.may_finish.set()
        await response.read()
    assert await eventually(client.turns)


@pytest.mark.parametrize(
    "header", [{"origin": "http://page.invalid"}, {"host": "page.invalid"}, {"sec-fetch-site": "cross-site"}]
)
async def test_web_pages_are_refused(proxy, header):
    response, _ = await proxy.post("/v1/messages", b"{}", header)
    assert response.status == 403 and not proxy.provider.received


async def test_a_websocket_upgrade_gets_426(proxy):
    with pytest.raises(aiohttp.WSServerHandshakeError) as refused:
        await proxy.client.ws_connect(f"{proxy.url}/v1/responses")
    assert refused.value.status == 426


@pytest.mark.parametrize(
    "body", [b'{"messages": [', b"[]", b'{"messages": [1]}', b"\xff\xfe", b"[" * 5000], ids=range(5)
)
async def test_an_unreadable_body_is_forwarded_and_noted(proxy, workspace, body):
    client = ClaudeCode(proxy)
    await client.ask("Hello.")
    await client.pin_text("Use tabs.")
    await proxy.post(client.path, body, client.headers())
    assert proxy.provider.received[-1].raw == body
    [notice] = await latest_notices(workspace)
    assert "relayed untouched" in notice.text


async def test_errors_are_relayed_as_they_are_and_make_no_turn(proxy):
    client = ClaudeCode(proxy)
    received = await client.send([client.user("Hello.")], Say("Slow down.", status=429))
    assert (client.response.status, client.answer) == (429, received.answer)
    assert await client.turns() == []


async def test_a_stream_that_breaks_off_breaks_off_for_the_client_too(proxy, workspace):
    client = ClaudeCode(proxy)
    with pytest.raises(aiohttp.ClientPayloadError):
        await client.send([client.user("Hello.")], Say("Half of this", breaks_off=True))
    await eventually(lambda: all_sessions(workspace))
    assert await client.turns() == []


async def test_an_unreachable_upstream_gets_502(workspace, provider):
    with bind(0) as unanswered:
        async with proxy_for(workspace, provider, url_of(unanswered)) as proxy:
            response, answer = await proxy.post("/v1/messages", b'{"messages": []}', {})
    assert response.status == 502 and b"127.0.0.1 failed" in answer


async def test_many_sessions_at_once_lose_no_turn(proxy):
    async def converse(client):
        for number in range(3):
            client.history += [client.user(f"Question {number}")]
            body = json.dumps(client.body(client.history))
            _, answer = await proxy.post(client.path, body, client.headers())
            client.history += client.echo(json.loads(answer))
        return len(await client.turns())

    assert await asyncio.gather(*(converse(ClaudeCode(proxy)) for _ in range(12))) == [3] * 12


async def test_secrets_reach_the_provider_and_never_the_disk(proxy, workspace):
    secret, client = "ghp_" + "Zy98" * 9, ClaudeCode(proxy)
    await client.ask(f"My token is {secret}", f"curl -H 'Authorization: token {secret}' localhost")
    assert (await client.give(f"TOKEN={secret}")).count(secret) == 3
    for file in workspace.database.path.parent.iterdir():
        assert secret.encode() not in file.read_bytes() and KEY.encode() not in file.read_bytes()
        assert file.stat().st_mode & 0o077 == 0


async def test_a_password_in_the_upstream_gives_way_to_the_agents_own_credential(workspace, provider):
    async with proxy_for(workspace, provider, provider.url.replace("//", "//user:password@")) as proxy:
        assert (await ClaudeCode(proxy).ask("Hello.")).headers["authorization"].startswith("Basic ")
        assert (await Codex(proxy).ask("Hello.")).headers["authorization"] == f"Bearer {KEY}"
