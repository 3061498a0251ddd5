"""Passes one request on, and its response back, byte for byte and as the bytes come."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from functools import cache

import aiohttp
from aiohttp import web
from multidict import CIMultiDict
from yarl import URL

from anna_tui.proxy.failures import UpstreamFailure, error_response, failure_of
from anna_tui.proxy.network import NetworkProxy, network_proxy
from anna_tui.service.live.exchange import Answer, Exchange
from anna_tui.service.live.pipeline import RequestPipeline
from anna_tui.steering.fallbacks import REFUSING_STATUSES
from anna_tui.wire.compression import MAX_BODY_BYTES
from anna_tui.wire.endpoints import endpoint_of

MAX_CALL_BYTES = 512 * 2**20
_ONE_HOP = frozenset(
    "connection keep-alive proxy-authenticate proxy-authorization proxy-connection te trailer"  # noqa: SIM905
    " transfer-encoding upgrade".split()
)
_REDONE = frozenset({"host", "content-length", "expect"})
_SHOW_REQUEST_AFTER = 0.1  # seconds; a quicker answer is recorded in one go
_SMALL_BYTES = 2**20

_Body = bytes | AsyncIterator[bytes]
"""Whole, or to be passed on as it arrives, however large it is."""


class Relay:
    def __init__(self, traffic: RequestPipeline, client: aiohttp.ClientSession) -> None:
        self._traffic = traffic
        self._client = client
        self._network_proxy = cache(network_proxy)

    async def pass_on(
        self, request: web.Request, url: URL, hints: Mapping[str, str], *, is_agents: bool = True
    ) -> web.StreamResponse:
        """Only the agent's calls to a model are steered and recorded. `hints` are read as its headers."""
        if not is_agents or request.method != "POST" or not endpoint_of(request.path):
            is_small = not request.body_exists or (request.content_length or _SMALL_BYTES) < _SMALL_BYTES
            upload = await request.read() if is_small else request.content.iter_any()
            return await self._forward(request, url, upload, None)
        self._traffic.backlog.give_way()
        if (request.content_length or 0) > MAX_CALL_BYTES:
            refusal = (
                f"anna takes calls to a model of up to {MAX_CALL_BYTES >> 20} MB, and this one is larger."
            )
            self._traffic.backlog.tell(refusal)
            return error_response(413, f"{refusal} Compact the conversation, or attach less.")
        if not isinstance(body := await _call_body(request), bytes):
            self._traffic.backlog.tell(
                f"A request of more than {MAX_BODY_BYTES >> 20} MB went out without anna's changes,"
                " and was not recorded."
            )
            return await self._forward(request, url, body, None)
        seen = CIMultiDict(request.headers)
        seen.update(hints)
        return await self._forward(request, url, body, await self._traffic.begin(request.path, seen, body))

    async def _forward(
        self, request: web.Request, url: URL, body: _Body, exchange: Exchange | None
    ) -> web.StreamResponse:
        proxy = self._network_proxy(url.scheme, (url.host or "").lower(), url.port or 0)
        response, kept = web.StreamResponse(status=502), bytearray()
        showing = exchange and asyncio.get_running_loop().call_later(
            _SHOW_REQUEST_AFTER, self._traffic.backlog.record, exchange, None
        )
        try:
            answer, refusal = await self._ask_until_taken(request, url, proxy, body, exchange)
            async with answer:
                if exchange and answer.status < 300:
                    await self._traffic.accepted(exchange)
                headers = _end_to_end(answer.headers)
                response = web.StreamResponse(status=answer.status, reason=answer.reason, headers=headers)
                await response.prepare(request)
                async for chunk in _chained(refusal, answer.content.iter_any()):
                    if exchange and len(kept) <= MAX_BODY_BYTES:
                        kept += chunk
                    await response.write(chunk)
        except (aiohttp.ClientError, TimeoutError, ConnectionError) as error:
            return self._failed(request, response, url, failure_of(error, proxy))
        finally:
            # Also when the client has gone: Codex hangs up as soon as it has seen the last event.
            if exchange and showing:
                showing.cancel()
                self._record(exchange, response, kept)
        return response

    async def _ask_until_taken(
        self,
        request: web.Request,
        url: URL,
        proxy: NetworkProxy | None,
        body: _Body,
        exchange: Exchange | None,
    ) -> tuple[aiohttp.ClientResponse, list[bytes]]:
        """The first answer that is no refusal, or else the last, with what has been read of its body."""
        while True:
            answer = await self._ask(request, url, proxy, body, exchange)
            if not (exchange and exchange.course and answer.status in REFUSING_STATUSES):
                return answer, []
            refusal = Answer(answer.status, await answer.read(), answer.headers.get("content-encoding"))
            if not self._traffic.retreat(exchange, refusal):
                return answer, [refusal.body]

    async def _ask(
        self,
        request: web.Request,
        url: URL,
        proxy: NetworkProxy | None,
        body: _Body,
        exchange: Exchange | None,
    ) -> aiohttp.ClientResponse:
        headers, sent = _end_to_end(request.headers, _REDONE), body
        if not isinstance(body, bytes) and request.content_length:
            headers["content-length"] = str(request.content_length)
        if exchange and (rewritten := exchange.rewritten):
            sent = rewritten.body
            headers.popall("content-encoding", None)
            if rewritten.beta and rewritten.beta not in (
                betas := ",".join(headers.getall("anthropic-beta", ()))
            ):
                headers["anthropic-beta"] = f"{betas},{rewritten.beta}".lstrip(",")
        if "authorization" in headers:  # it takes the place of a password in the upstream's URL
            url = url.with_user(None)
        tunnel: CIMultiDict[str] = CIMultiDict()
        if proxy and proxy.authorization:  # for the proxy alone: never inside its tunnel
            (tunnel if url.scheme == "https" else headers)["Proxy-Authorization"] = proxy.authorization
        return await self._client.request(
            request.method,
            url,
            headers=headers,
            data=sent or None,
            allow_redirects=False,
            proxy=proxy.url if proxy else None,
            proxy_headers=tunnel or None,
        )

    def _record(self, exchange: Exchange, response: web.StreamResponse, body: bytearray) -> None:
        backlog = self._traffic.backlog
        if len(body) > MAX_BODY_BYTES:
            too_large = f"An answer of more than {MAX_BODY_BYTES >> 20} MB was relayed and not recorded."
            backlog.tell(too_large, exchange.session_id)
            return
        encoding = response.headers.get("content-encoding")
        backlog.record(exchange, Answer(response.status, bytes(body), encoding))

    def _failed(
        self, request: web.Request, response: web.StreamResponse, url: URL, failure: UpstreamFailure
    ) -> web.StreamResponse:
        if not request.transport or request.transport.is_closing():
            return response  # it was the client that left
        what = f"connection to {url.host} failed: {failure.cause}"
        self._traffic.backlog.tell(f"The {what}")
        if not response.prepared:
            return error_response(502, f"anna's {what}", lasting=failure.lasting)
        request.transport.close()  # ending the response in good order would pass half an answer off as whole
        return response


async def _call_body(request: web.Request) -> _Body:
    """Whole, unless it is too large to be held."""
    arriving = request.content.iter_any()  # `read` would copy each chunk again and again
    if (request.content_length or 0) > MAX_BODY_BYTES:
        return arriving
    chunks, size = [], 0
    async for chunk in arriving:
        chunks.append(chunk)
        if (size := size + len(chunk)) > MAX_BODY_BYTES:
            return _chained(chunks, arriving)
    return b"".join(chunks)


async def _chained(first: list[bytes], rest: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    for chunk in first:
        yield chunk
    async for chunk in rest:
        yield chunk


def _end_to_end(headers: Mapping[str, str], without: frozenset[str] = frozenset()) -> CIMultiDict[str]:
    left_out = _ONE_HOP | without
    return CIMultiDict((name, value) for name, value in headers.items() if name.lower() not in left_out)
