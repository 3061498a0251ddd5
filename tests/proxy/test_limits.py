"""`anna serve` as a process, so that its memory and its log are its own."""

import asyncio
import subprocess
import zlib
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import aiohttp
import psutil
import pytest
from aiohttp import web

from anna_tui.proxy.relay import MAX_CALL_BYTES
from anna_tui.service.notices import latest_notices
from anna_tui.service.sessions import all_sessions
from anna_tui.wire.compression import MAX_BODY_BYTES
from tests.support.networks import upstream_with
from tests.support.proxy import eventually

pytestmark = pytest.mark.slow

MB = 2**20
LIMIT = MAX_BODY_BYTES // MB


@dataclass
class Served:
    url: str
    process: psutil.Process
    log: Path
    client: aiohttp.ClientSession
    start: int
    peak: int = 0

    @property
    def growth(self):
        """In MB."""
        return (self.peak - self.start) // MB

    async def watch(self):
        while True:
            self.peak = max(self.peak, self.process.memory_info().rss)
            await asyncio.sleep(0.005)

    async def send_raw(self, request):
        """Returns the status."""
        reader, writer = await asyncio.open_connection("127.0.0.1", int(self.url.rpartition(":")[2]))
        writer.write(request)
        line = await asyncio.wait_for(reader.readline(), 60)
        writer.close()
        return int(line.split()[1])


@pytest.fixture
def serve(home, workspace):
    @asynccontextmanager
    async def serve(upstream):
        with (home / "log").open("wb") as log:
            command = ("anna", "serve", "--port", "0", "--upstream", upstream)
            child = await asyncio.create_subprocess_exec(*command, stdout=subprocess.PIPE, stderr=log)
        try:
            url, process = (await child.stdout.readline()).split()[-1].decode(), psutil.Process(child.pid)
            async with aiohttp.ClientSession(auto_decompress=False) as client:
                served = Served(url, process, home / "log", client, process.memory_info().rss)
                watching = asyncio.create_task(served.watch())
                try:
                    yield served
                finally:
                    watching.cancel()
        finally:
            child.terminate()
            await child.communicate()

    return serve


async def megabytes(count):
    for _ in range(count):
        yield b" " * MB


async def measure(request):
    size = 0
    async for chunk in request.content.iter_any():
        size += len(chunk)
    return web.json_response({"size": size, "stated": request.content_length})


def noticed(workspace, words):
    async def is_told():
        return any(words in notice.text for notice in await latest_notices(workspace))

    return eventually(is_told, 120)


async def test_a_call_over_the_limit_is_refused_unread(serve, workspace):
    async with upstream_with() as upstream, serve(upstream.url) as anna:
        head = b"POST /v1/messages HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
        assert await anna.send_raw(head % (MAX_CALL_BYTES + 1)) == 413  # with none of its body sent
        await noticed(workspace, f"up to {MAX_CALL_BYTES // MB} MB")
        assert not upstream.requests


@pytest.mark.parametrize("stated", [MAX_CALL_BYTES, None], ids=["sized", "chunked"])
async def test_a_call_too_large_to_hold_streams_through(serve, workspace, stated):
    headers = {"content-length": str(stated)} if stated else {}
    async with upstream_with(measure) as upstream, serve(upstream.url) as anna:
        body = megabytes(MAX_CALL_BYTES // MB)
        async with anna.client.post(f"{anna.url}/v1/messages", data=body, headers=headers) as sent:
            assert await sent.json() == {"size": MAX_CALL_BYTES, "stated": stated}
        await noticed(workspace, f"more than {LIMIT} MB went out without anna's changes")
        assert anna.growth < 2 * LIMIT


async def test_a_call_larger_than_any_provider_takes_still_passes(serve, workspace):
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "A" * 4 * MB}}
    body = {"model": "m", "messages": [{"role": "user", "content": [image] * 16}]}
    async with upstream_with(measure) as upstream, serve(upstream.url) as anna:
        async with anna.client.post(f"{anna.url}/v1/messages", json=body) as response:
            assert (await response.json())["size"] > 64 * MB
        await eventually(lambda: all_sessions(workspace), 120)


@pytest.mark.parametrize("stated", [2 * MAX_BODY_BYTES, None], ids=["sized", "chunked"])
async def test_an_upload_of_any_size_streams_through(serve, stated):
    headers = {"content-length": str(stated)} if stated else {}
    async with upstream_with(measure) as upstream, serve(upstream.url) as anna:
        async with anna.client.post(
            f"{anna.url}/v1/files", data=megabytes(2 * LIMIT), headers=headers
        ) as sent:
            assert await sent.json() == {"size": 2 * MAX_BODY_BYTES, "stated": stated}
        assert anna.growth < LIMIT / 2


async def test_a_body_that_decompresses_beyond_the_limit_passes_unread(serve, workspace):
    packer = zlib.compressobj(wbits=31)
    first, more = (packer.compress(b" " * MB) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    bomb = first + more * 4_096
    headers = {"content-encoding": "gzip", "x-claude-code-session-id": "monday"}
    async with upstream_with(measure) as upstream, serve(upstream.url) as anna:
        async with anna.client.post(f"{anna.url}/v1/messages", data=bomb, headers=headers) as response:
            assert (await response.json())["size"] == len(bomb)
        await noticed(workspace, f"more than {LIMIT} MB once decompressed")
        assert anna.growth < 3 * LIMIT


async def test_an_endless_answer_is_relayed_in_bounded_memory(serve, workspace):
    async def pour(request):
        return web.Response(body=megabytes(4 * LIMIT))

    async with upstream_with(pour) as upstream, serve(upstream.url) as anna:
        async with anna.client.post(f"{anna.url}/v1/messages", json={"messages": []}) as response:
            assert sum([len(chunk) async for chunk in response.content.iter_any()]) == 4 * MAX_BODY_BYTES
        await noticed(workspace, "relayed and not recorded")
        assert anna.growth < 2 * LIMIT


async def test_malformed_requests_leave_no_credential_in_the_log(serve, workspace):
    secret = b"plain-credential"  # of no shape that redaction knows
    start = b"POST /v1/messages?key=%s HTTP/1.1\r\nHost: localhost\r\n" % secret
    ends = [
        b"x-api-key: %s\x00\r\n\r\n" % secret,
        b"x-api-key : %s\r\n\r\n" % secret,
        b"x-api-key: %s\r\n\r\n" % (secret * 10_000),
        b"Content-Length: %s\r\n\r\n" % secret,
        b"Transfer-Encoding: chunked\r\n\r\n%s\r\n" % secret,
    ]
    async with (
        upstream_with() as upstream,
        serve(upstream.url.replace("//", f"//ada:{secret.decode()}@")) as anna,
    ):
        for end in ends:
            assert await anna.send_raw(start + end) == 400
        assert await anna.send_raw(b"GET /?key=%s junk HTTP/1.1\r\n\r\n" % secret) == 400
        assert await anna.send_raw(start + b"x-api-key: %s\xff\r\n\r\n" % secret) in (200, 400)
        assert await anna.send_raw(start + b"\r\n") == 200
    assert b"Error handling request" in anna.log.read_bytes()
    for file in (anna.log, *workspace.database.path.parent.iterdir()):
        assert secret not in file.read_bytes()
