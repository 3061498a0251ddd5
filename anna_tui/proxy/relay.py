"""Passes one request on, and its response back, byte for byte and as the bytes come."""

import asyncio
from collections.abc import Mapping

import aiohttp
from aiohttp import web
from multidict import CIMultiDict
from yarl import URL

from anna_tui.proxy.listening import LOOPBACK_NAMES
from anna_tui.proxy.upstream import network_proxy, target
from anna_tui.service.exchanges import Answer, Exchange
from anna_tui.service.traffic import Traffic

_ONE_HOP = frozenset(
    "connection keep-alive proxy-authenticate proxy-authorization proxy-connection te trailer"  # noqa: SIM905
    " transfer-encoding upgrade".split()
)
_REDONE = frozenset({"host", "content-length", "expect"})
_SHOW_REQUEST_AFTER = 0.1  # seconds; a quicker answer is recorded in one go


class Relay:
    def __init__(self, traffic: Traffic, client: aiohttp.ClientSession, upstream: str | None) -> None:
        self._traffic = traffic
        self._client = client
        self._upstream = upstream

    async def handle(self, request: web.Request) -> web.StreamResponse:
        if not _is_from_the_user(request):
            return _error(403, "anna serves local programs only, not web pages or other hosts.")
        if request.headers.get("upgrade", "").lower() == "websocket":
            return _error(426, "anna does not relay WebSockets. Use HTTP.")
        if not (url := target(self._upstream, request.rel_url.raw_path_qs, request.headers)):
            return _error(404, "anna cannot tell which provider this is for. Start it with --upstream.")
        body = await request.read()
        is_post = request.method == "POST"
        exchange = await self._traffic.begin(request.path, request.headers, body) if is_post else None
        return await self._forward(request, url, body, exchange)

    async def _forward(
        self, request: web.Request, url: URL, body: bytes, exchange: Exchange | None
    ) -> web.StreamResponse:
        response, chunks = web.StreamResponse(status=502), []
        showing = exchange and asyncio.get_running_loop().call_later(
            _SHOW_REQUEST_AFTER, self._traffic.backlog.record, exchange, None
        )
        try:
            async with await self._ask(request, url, body, exchange) as answer:
                if exchange and answer.status < 300:
                    await self._traffic.accepted(exchange)
                headers = _end_to_end(answer.headers)
                response = web.StreamResponse(status=answer.status, reason=answer.reason, headers=headers)
                await response.prepare(request)
                async for chunk in answer.content.iter_any():
                    if exchange:
                        chunks.append(chunk)
                    await response.write(chunk)
        except (aiohttp.ClientError, TimeoutError, ConnectionError) as error:
            return self._failed(request, response, f"{url.host} failed: {error or type(error).__name__}")
        finally:
            # Also when the client has gone: Codex hangs up as soon as it has seen the last event.
            if exchange and showing:
                showing.cancel()
                encoding = response.headers.get("content-encoding")
                self._traffic.backlog.record(exchange, Answer(response.status, b"".join(chunks), encoding))
        return response

    async def _ask(
        self, request: web.Request, url: URL, body: bytes, exchange: Exchange | None
    ) -> aiohttp.ClientResponse:
        """If a request with new changes is refused, it is tried once without them."""
        headers, sent = _end_to_end(request.headers, _REDONE), body
        if exchange and (rewritten := exchange.rewritten):
            sent = rewritten.body
            headers.popall("content-encoding", None)
            if rewritten.beta and rewritten.beta not in (
                betas := ",".join(headers.getall("anthropic-beta", ()))
            ):
                headers["anthropic-beta"] = f"{betas},{rewritten.beta}".lstrip(",")
        if "authorization" in headers:  # it takes the place of a password in the upstream's URL
            url = url.with_user(None)
        proxy = network_proxy(url.scheme, url.host or "")
        answer = await self._client.request(
            request.method, url, headers=headers, data=sent or None, allow_redirects=False, proxy=proxy
        )
        if answer.status == 400 and exchange and self._traffic.retreat(exchange):
            answer.close()
            return await self._ask(request, url, body, exchange)
        return answer

    def _failed(self, request: web.Request, response: web.StreamResponse, cause: str) -> web.StreamResponse:
        if not request.transport or request.transport.is_closing():
            return response  # it was the client that left
        self._traffic.backlog.tell(f"The connection to {cause}")
        if not response.prepared:
            return _error(502, f"anna's connection to {cause}")
        request.transport.close()  # ending the response in good order would pass half an answer off as whole
        return response


def _is_from_the_user(request: web.Request) -> bool:
    """A page in a browser can reach loopback too, but it cannot hide its origin or choose its `Host`."""
    host = request.headers.get("host", "").lower()
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    return (
        name in LOOPBACK_NAMES and "origin" not in request.headers and "sec-fetch-site" not in request.headers
    )


def _end_to_end(headers: Mapping[str, str], without: frozenset[str] = frozenset()) -> CIMultiDict[str]:
    return CIMultiDict(
        (name, value) for name, value in headers.items() if name.lower() not in _ONE_HOP | without
    )


def _error(status: int, message: str) -> web.Response:
    """In a shape that both providers' clients show to their user."""
    return web.json_response(
        {"type": "error", "error": {"type": "api_error", "message": message}}, status=status
    )
