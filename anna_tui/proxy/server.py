"""Serves the relay on a loopback socket."""

import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import aiohttp
from aiohttp import web

from anna_tui.proxy.relay import Relay
from anna_tui.service.traffic import Traffic

MAX_REQUEST_BYTES = 512 * 2**20
_MAX_HEADER_BYTES = 2**17
_CONNECT_SECONDS = 30


@asynccontextmanager
async def serving(traffic: Traffic, listener: socket.socket, upstream: str | None) -> AsyncIterator[None]:
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0),
        # A model may think for as long as it likes. The agent decides when to give up.
        timeout=aiohttp.ClientTimeout(total=None, sock_connect=_CONNECT_SECONDS),
        cookie_jar=aiohttp.DummyCookieJar(),
        skip_auto_headers=("accept", "accept-encoding", "content-type", "user-agent"),
        auto_decompress=False,
        max_field_size=_MAX_HEADER_BYTES,
    ) as client:
        application = web.Application(client_max_size=MAX_REQUEST_BYTES)
        application.router.add_route("*", "/{path:.*}", Relay(traffic, client, upstream).handle)
        runner = web.AppRunner(
            application,
            handler_cancellation=True,  # a client that hangs up also ends the provider's work
            shutdown_timeout=1,
            access_log=None,
            auto_decompress=False,
            max_field_size=_MAX_HEADER_BYTES,
        )
        await runner.setup()
        try:
            await web.SockSite(runner, listener).start()
            yield
        finally:
            await runner.cleanup()
