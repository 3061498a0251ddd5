"""A company's network, and an upstream that does as a test says, all on loopback."""

import asyncio
import base64
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

from aiohttp import web


@dataclass
class Upstream:
    port: int = 0
    requests: list = field(default_factory=list)
    abandoned: asyncio.Event = field(default_factory=asyncio.Event)
    """Set when a client hangs up before its answer has ended."""

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"


async def greet(request):
    await request.read()
    return web.Response(text="hello")


@asynccontextmanager
async def upstream_with(handler=greet, *, tls=None, host="127.0.0.1"):
    upstream = Upstream()

    async def handle(request):
        upstream.requests.append(request)
        try:
            return await handler(request)
        except asyncio.CancelledError:
            upstream.abandoned.set()
            raise

    runner = web.ServerRunner(
        web.Server(handle, handler_cancellation=True, auto_decompress=False), shutdown_timeout=0.1
    )
    await runner.setup()
    try:
        await web.TCPSite(runner, host, 0, ssl_context=tls).start()
        upstream.port = runner.addresses[0][1]
        yield upstream
    finally:
        await runner.cleanup()


@asynccontextmanager
async def raw_server(converse, tls=None):
    """Yields its port. `converse` is given each connection's reader and writer."""
    writers = []

    async def handle(reader, writer):
        writers.append(writer)
        with suppress(OSError, asyncio.IncompleteReadError):
            await converse(reader, writer)
        writer.close()

    server = await asyncio.start_server(handle, "127.0.0.1", 0, ssl=tls)
    try:
        yield server.sockets[0].getsockname()[1]
    finally:
        server.close()
        for writer in writers:
            writer.transport.abort()


@dataclass
class Gate:
    address: str = ""
    heads: list = field(default_factory=list)


@asynccontextmanager
async def company_proxy(upstream, *, login=None, status=200, tls=None):
    """Whatever host it is asked for, it connects to that upstream."""
    gate = Gate()

    async def converse(reader, writer):
        head = await reader.readuntil(b"\r\n\r\n")
        gate.heads.append(head.decode())
        is_known = not login or b": Basic " + base64.b64encode(login.encode()) + b"\r\n" in head
        if status != 200 or not is_known:
            return writer.write(
                b"HTTP/1.1 %d No\r\nContent-Length: 0\r\n\r\n" % (status if is_known else 407)
            )
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", upstream.port)
        if head.startswith(b"CONNECT "):
            writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
        else:
            far_writer.write(head)
        return await asyncio.gather(_pipe(reader, far_writer), _pipe(far_reader, writer))

    async with raw_server(converse, tls) as port:
        gate.address = f"127.0.0.1:{port}"
        yield gate


async def _pipe(reader, writer):
    with suppress(OSError):
        while data := await reader.read(2**16):
            writer.write(data)
            await writer.drain()
    writer.close()
