"""Serves the relay and the memory routes on a loopback socket."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from weakref import WeakSet

import aiohttp
from aiohttp import web

from anna_tui.errors import AnnaError, crash_report
from anna_tui.model.routes import Route
from anna_tui.proxy.access import is_authorised
from anna_tui.proxy.addresses import LOOPBACK_NAMES
from anna_tui.proxy.failures import error_response, without_values
from anna_tui.proxy.network import tls_context
from anna_tui.proxy.peers import Connection, is_from_this_account
from anna_tui.proxy.relay import MAX_CALL_BYTES, Relay
from anna_tui.proxy.router import NoDestination, Router
from anna_tui.service.live.pipeline import RequestPipeline
from anna_tui.wire.endpoints import endpoint_of

CONNECT_SECONDS = 30
_MAX_HEADER_BYTES = 2**17
_PROBE_SECONDS = 60
_MEMORY_PATHS = ("/agent-memory/", "/memory/")


@asynccontextmanager
async def serving(
    pipeline: RequestPipeline,
    listener: socket.socket,
    default: Route | None,
    routes: Mapping[str, Route] | None = None,
) -> AsyncIterator[None]:
    for name in ("aiohttp.server", "aiohttp.client", "aiohttp.internal", "asyncio"):
        logging.getLogger(name).addFilter(without_values)
    faults = list[str]()
    tls = await asyncio.to_thread(tls_context, faults.append)  # hooks are answered meanwhile
    for fault in faults:
        pipeline.queue.post_notice(fault)
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, ssl=tls, socket_factory=_probed_socket),
        # A model may think for as long as it likes. The agent decides when to give up.
        timeout=aiohttp.ClientTimeout(total=None, connect=CONNECT_SECONDS),
        cookie_jar=aiohttp.DummyCookieJar(),
        skip_auto_headers=("accept", "accept-encoding", "content-type", "user-agent"),
        auto_decompress=False,
        max_field_size=_MAX_HEADER_BYTES,
    ) as client:
        gate = _Gate(Router(default, routes or {}), Relay(pipeline, client), pipeline)
        application = web.Application(client_max_size=MAX_CALL_BYTES)
        application.router.add_route("*", "/{path:.*}", gate.handle)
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


class _Gate:
    """Lets the user's requests in, and hands each to the memory routes or to the relay."""

    def __init__(self, router: Router, relay: Relay, pipeline: RequestPipeline) -> None:
        self._router = router
        self._relay = relay
        self._pipeline = pipeline
        self._admitted: WeakSet[object] = WeakSet()
        """The connections that are known to be the user's."""

    async def handle(self, request: web.Request) -> web.StreamResponse:
        if not _is_from_a_local_program(request):
            return error_response(403, "anna serves local programs only, not web pages or other hosts.")
        try:
            return await self._dispatch(request)
        except Exception as error:
            if not request.transport or request.transport.is_closing():
                return web.Response(status=400)  # the client left in the middle of its request
            cause = str(error) if isinstance(error, AnnaError) else f"It hit a bug: {crash_report(error)}."
            self._pipeline.queue.post_notice(message := f"anna could not handle a request. {cause}")
            if request.writer.output_size:
                request.transport.close()  # part of an answer is out
            return error_response(500, message, lasting=isinstance(error, AnnaError))

    async def _dispatch(self, request: web.Request) -> web.StreamResponse:
        # Whatever has the token stays here too, so that a mistyped path never shows it to a provider.
        if f"{request.path}/".startswith(_MEMORY_PATHS) or is_authorised(request.headers):
            from anna_tui.proxy import memory_routes

            return await memory_routes.answer(request, self._pipeline)
        connection = Connection(request.get_extra_info("peername"), request.get_extra_info("sockname"))
        if request.transport not in self._admitted:
            if not is_from_this_account(connection):
                return error_response(403, "This proxy belongs to another account. Start your own anna.")
            self._admitted.add(request.transport)
        if request.headers.get("upgrade", "").lower() == "websocket":
            return error_response(426, "anna does not relay WebSockets. Use HTTP.")
        try:
            destination = await self._router.destination(
                request.rel_url.raw_path_qs, request.headers, connection
            )
        except NoDestination as refusal:
            if endpoint_of(request.path):
                self._pipeline.queue.post_notice(str(refusal))
            return error_response(400, str(refusal), lasting=True)
        return await self._relay.pass_on(request, destination)


def _is_from_a_local_program(request: web.Request) -> bool:
    """A page in a browser can reach loopback too, but it cannot hide its origin or choose its `Host`."""
    host = request.headers.get("host", "").lower()
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    return (
        name in LOOPBACK_NAMES and "origin" not in request.headers and "sec-fetch-site" not in request.headers
    )


def _probed_socket(address: aiohttp.AddrInfoType) -> socket.socket:
    """Firewalls forget a connection that is silent for minutes, as one is while a model thinks."""
    family, kind, protocol, _, _ = address
    probed = socket.socket(family, kind, protocol)
    probed.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name in ("TCP_KEEPIDLE", "TCP_KEEPALIVE", "TCP_KEEPINTVL"):  # the second is macOS's for the first
        if hasattr(socket, name):
            probed.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), _PROBE_SECONDS)
    return probed
