"""Upstreams and clients that misbehave, through real sockets."""

import asyncio
import json
import socket
import struct
from contextlib import asynccontextmanager

import aiohttp
import pytest
from aiohttp import web

from anna_tui.proxy.server import CONNECT_SECONDS
from anna_tui.service.notices import latest_notices
from anna_tui.service.sessions import all_sessions
from anna_tui.service.workspace import open_workspace
from tests.support import answers
from tests.support.answers import Bill, Say
from tests.support.clients import KEY, ClaudeCode
from tests.support.networks import raw_server, upstream_with
from tests.support.provider import event_text
from tests.support.proxy import eventually, proxy_for

EVENTS = [event_text(e).encode() for e in answers.messages({"model": "m"}, Say("Done."), 1, Bill(100))[1]]
PING = b'event: ping\ndata: {"type": "ping"}\n\n'
STREAM_HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"


@pytest.fixture
async def skip_ahead(monkeypatch, clock):
    """Moves anna's clock, and the event loop's with every timer on it."""
    loop, skipped = asyncio.get_running_loop(), [0.0]
    real = loop.time
    monkeypatch.setattr(loop, "time", lambda: real() + skipped[0])

    async def skip_ahead(seconds):
        skipped[0] += seconds
        clock.now += seconds
        for _ in range(5):  # timers that are due fire on the next passes
            await asyncio.sleep(0)

    return skip_ahead


@pytest.fixture
def anna_before(provider, clock):
    @asynccontextmanager
    async def anna_before(url):
        async with open_workspace(clock=clock) as workspace, proxy_for(workspace, provider, url) as proxy:
            yield ClaudeCode(proxy)

    return anna_before


def start(client):
    """Without a time limit of its own."""
    body = json.dumps(client.body([client.user("Hello.")]) | {"stream": True})
    url, forever = f"{client.proxy.url}{client.path}&key={KEY}", aiohttp.ClientTimeout()
    return asyncio.ensure_future(
        client.proxy.client.post(url, data=body, headers=client.headers(), timeout=forever)
    )


def streaming(pieces):
    """An upstream that sends what is put in the queue, up to None."""

    async def handle(request):
        await request.read()
        response = web.StreamResponse(headers={"content-type": "text/event-stream"})
        while piece := await pieces.get():
            await response.prepare(request)
            await response.write(piece)
        return response

    return upstream_with(handle)


async def arrived(requests):
    async def is_there():
        return requests

    await eventually(is_there)


async def notices(client):
    await client.proxy.pipeline.queue.recorded()
    return [notice.text for notice in await latest_notices(client.proxy.workspace)]


async def test_a_stream_of_twenty_minutes_arrives_whole_and_is_a_turn(anna_before, skip_ahead):
    pieces = asyncio.Queue()
    async with streaming(pieces) as upstream, anna_before(upstream.url) as client:
        asking = start(client)
        await arrived(upstream.requests)
        await skip_ahead(600)  # a model may think this long before its first byte
        pieces.put_nowait(EVENTS[0])
        response = await asking
        assert await response.content.readexactly(len(EVENTS[0])) == EVENTS[0]
        for seconds in [60] * 10 + [600]:
            await skip_ahead(seconds)
            pieces.put_nowait(PING)
            assert await response.content.readexactly(len(PING)) == PING
        for piece in (*EVENTS[1:], None):
            pieces.put_nowait(piece)
        assert await response.read() == b"".join(EVENTS[1:])
        assert await notices(client) == []
        assert [turn.usage.output_tokens for turn in await client.turns()] == [90]


@pytest.mark.parametrize("sent", [0, 3], ids=["before the answer", "within it"])
async def test_a_stall_holds_up_nobody_else_and_ends_when_the_client_leaves(anna_before, sent):
    pieces = asyncio.Queue()
    for piece in EVENTS[:sent]:
        pieces.put_nowait(piece)
    async with streaming(pieces) as upstream, anna_before(upstream.url) as client:
        asking = start(client)
        await eventually(lambda: all_sessions(client.proxy.workspace))
        async with client.proxy.client.get(f"{client.proxy.url}/memory/any") as other:
            assert other.status == 401
        assert not upstream.abandoned.is_set()
        if sent:
            (await asking).close()
        asking.cancel()
        await asyncio.wait_for(upstream.abandoned.wait(), 20)
        assert (await notices(client), await client.turns()) == ([], [])


@pytest.mark.parametrize("where", ["handshake", "tunnel"])
async def test_a_connection_that_never_opens_gets_504(anna_before, skip_ahead, monkeypatch, where):
    heard = []

    async def listen_only(reader, _):
        heard.append(await reader.read(100))
        await reader.read()

    async with raw_server(listen_only) as port:
        monkeypatch.setenv("HTTPS_PROXY", f"127.0.0.1:{port}")
        url = "https://provider.test" if where == "tunnel" else f"https://127.0.0.1:{port}"
        async with anna_before(url) as client:
            asking = start(client)
            await arrived(heard)
            await skip_ahead(CONNECT_SECONDS + 2)
            response = await asyncio.wait_for(asking, 20)
            assert response.status == 502 and "timed out" in await response.text()


@pytest.mark.parametrize("reset", [False, True], ids=["closed", "reset"])
@pytest.mark.parametrize(
    "head",
    [STREAM_HEAD + b"%x\r\n" % 9_999, b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n"],
    ids=["chunked", "sized"],
)
async def test_an_upstream_that_dies_is_never_taken_for_a_whole_answer(anna_before, head, reset):
    may_die = asyncio.Event()

    async def converse(reader, writer):
        await reader.readuntil(b'"stream": true}')
        writer.write(head + EVENTS[0])
        await may_die.wait()
        if reset:
            writer.get_extra_info("socket").setsockopt(
                socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0)
            )

    async with raw_server(converse) as port, anna_before(f"http://127.0.0.1:{port}") as client:
        response = await start(client)
        assert await response.content.readexactly(len(EVENTS[0])) == EVENTS[0]
        may_die.set()
        with pytest.raises(aiohttp.ClientPayloadError):
            await response.read()
        assert await notices(client) == [
            "The connection to 127.0.0.1 failed: it hung up before its answer was complete."
        ]
        assert await client.turns() == []


@pytest.mark.parametrize(
    ("said", "words"),
    [(b"", "hung up"), (f"SSH-2.0 {KEY}\r\n\r\n".encode(), "not HTTP")],
    ids=["nothing", "noise"],
)
async def test_an_upstream_that_gives_no_answer_gets_502_and_no_second_try(anna_before, said, words):
    calls = []

    async def converse(reader, writer):
        calls.append(await reader.readuntil(b'"stream": true}'))
        writer.write(said)

    async with raw_server(converse) as port, anna_before(f"http://127.0.0.1:{port}") as client:
        response = await start(client)
        told = await response.text()
    assert (response.status, len(calls)) == (502, 1) and words in told and KEY not in told
    assert "x-should-retry" not in response.headers


@pytest.mark.parametrize("status", [429, 529])
async def test_being_told_to_wait_passes_as_it_is_and_keeps_a_change(proxy, status):
    client = ClaudeCode(proxy)
    [call] = await client.work("A long and dull output.\n" * 50)
    await client.drop(call)
    turns, calls = len(await client.turns()), len(proxy.provider.received)
    client.history.append(client.user("Go on."))
    refused = await client.send(client.history, Say("Slow down.", status=status))
    assert (client.response.status, client.response.headers["retry-after"]) == (status, "3")
    assert (client.answer, len(proxy.provider.received)) == (refused.answer, calls + 1)
    retried = await client.turn(Say("Done."))
    assert retried.raw == refused.raw and (retried.count("dull"), retried.count("fetch_original")) == (0, 1)
    assert (len(await client.turns()), await notices(client)) == (turns + 1, [])


async def test_a_client_that_leaves_in_the_middle_of_its_request_sends_nothing(proxy, capfd, caplog):
    reader, writer = await asyncio.open_connection("127.0.0.1", int(proxy.url.rpartition(":")[2]))
    writer.write(b"POST /v1/messages HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\n")
    writer.write(b'Content-Length: 500\r\n\r\n{"messages": [')
    assert b"100 Continue" in await reader.readline()
    writer.close()
    client = ClaudeCode(proxy)
    assert [await client.ask("Hello.")] == proxy.provider.received
    assert (await notices(client), capfd.readouterr().err, caplog.text) == ([], "", "")


async def test_a_bug_is_reported_by_its_place_and_not_its_values(proxy, monkeypatch, capfd, caplog):
    async def begin(path, headers, body):
        raise RuntimeError(f"{headers} {body}")

    client = ClaudeCode(proxy)
    with monkeypatch.context() as patch:
        patch.setattr(proxy.pipeline, "begin", begin)
        response, answer = await proxy.post(client.path, b"private", {"x-api-key": "plain-credential"})
    [notice] = await notices(client)
    assert response.status == 500 and "RuntimeError from test_faults.py:" in notice
    seen = answer.decode() + notice + capfd.readouterr().err + caplog.text
    assert "plain-credential" not in seen and "private" not in seen
    await client.ask("Are you still there?")
