"""Passes one request on, and its response back, byte for byte and as the bytes come."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from functools import lru_cache

import aiohttp
from aiohttp import web
from multidict import CIMultiDict
from yarl import URL

from anna_tui.model.routes import RUN_HEADERS
from anna_tui.proxy.failures import UpstreamFailure, error_response, failure_of
from anna_tui.proxy.network import NetworkProxy, network_proxy
from anna_tui.proxy.router import Destination
from anna_tui.service.live.exchange import Answer, Outgoing
from anna_tui.service.live.pipeline import RequestPipeline
from anna_tui.steering.fallbacks import REFUSING_STATUSES
from anna_tui.wire.allowances import read_headers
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
"""A request's body: whole, or to be passed on as it arrives, however large it is."""


class Relay:
    def __init__(self, pipeline: RequestPipeline, client: aiohttp.ClientSession) -> None:
        self._pipeline = pipeline
        self._queue = pipeline.queue
        self._client = client
        self._network_proxy = lru_cache(network_proxy)

    async def pass_on(self, request: web.Request, destination: Destination) -> web.StreamResponse:
        """Relays a request. Only the agent's calls to a model are steered and recorded."""
        url = destination.url
        if not destination.is_agents or request.method != "POST" or not endpoint_of(request.path):
            is_small = not request.body_exists or (request.content_length or _SMALL_BYTES) < _SMALL_BYTES
            upload = await request.read() if is_small else request.content.iter_any()
            return await self._forward(request, url, upload, None)
        if (request.content_length or 0) > MAX_CALL_BYTES:
            refusal = (
                f"anna takes calls to a model of up to {MAX_CALL_BYTES >> 20} MB, and this one is larger."
            )
            self._queue.post_notice(refusal)
            return error_response(413, f"{refusal} Compact the conversation, or attach less.")
        if not isinstance(body := await _call_body(request), bytes):
            self._queue.post_notice(
                f"A request of more than {MAX_BODY_BYTES >> 20} MB went out without anna's changes,"
                " and was not recorded."
            )
            return await self._forward(request, url, body, None)
        seen = CIMultiDict(request.headers)
        seen.update(destination.hints)
        return await self._forward(request, url, body, await self._pipeline.begin(request.path, seen, body))

    async def _forward(
        self, request: web.Request, url: URL, body: _Body, outgoing: Outgoing | None
    ) -> web.StreamResponse:
        proxy = self._network_proxy(url.scheme, (url.host or "").lower(), url.port or 0)
        response, kept, reading = web.StreamResponse(status=502), bytearray(), None
        failure, is_whole = None, False

        def show_request() -> None:
            if outgoing:
                self._queue.record(outgoing.captured())

        showing = asyncio.get_running_loop().call_later(_SHOW_REQUEST_AFTER, show_request)
        try:
            while True:  # until an answer is no refusal, or there is nothing left to try
                answer, already_read = await self._ask(request, url, proxy, body, outgoing), []
                if not (outgoing and outgoing.pending and answer.status in REFUSING_STATUSES):
                    break
                already_read = [await answer.read()]
                refusal = Answer(answer.status, already_read[0], answer.headers.get("content-encoding"))
                if not (next_try := self._pipeline.retry(outgoing, refusal)):
                    break
                outgoing = next_try
            async with answer:
                reading = read_headers(request.headers, answer.headers, self._pipeline.workspace.clock())
                before_release = None
                if outgoing and answer.status < 300:
                    if outgoing.session_id:
                        self._queue.note_accepted(outgoing.session_id)
                    await self._pipeline.accepted(outgoing)
                    before_release = self._pipeline.watch(
                        outgoing, answer.headers.get("content-encoding"), kept
                    )
                headers = _end_to_end(answer.headers)
                response = web.StreamResponse(status=answer.status, reason=answer.reason, headers=headers)
                await response.prepare(request)
                async for chunk in _chained(already_read, answer.content.iter_any()):
                    if outgoing and len(kept) <= MAX_BODY_BYTES:
                        kept += chunk
                        if before_release:
                            await before_release()
                    await response.write(chunk)
            is_whole = True
        except (aiohttp.ClientError, TimeoutError, ConnectionError) as error:
            if request.transport and not request.transport.is_closing():  # or it was the client that left
                failure = failure_of(error, proxy)
                return self._failed(request.transport, response, url, failure)
        finally:
            # Also when the client has gone: Codex hangs up as soon as it has seen the last event.
            showing.cancel()
            if outgoing and len(kept) > MAX_BODY_BYTES:
                too_large = f"An answer of more than {MAX_BODY_BYTES >> 20} MB was relayed and not recorded."
                self._queue.post_notice(too_large, outgoing.session_id)
            elif outgoing:
                encoding, cause = response.headers.get("content-encoding"), failure.cause if failure else ""
                ended = Answer(
                    response.status, bytes(kept), encoding, reading, cause, not (is_whole or cause)
                )
                self._queue.record(outgoing.captured(ended))
        return response

    async def _ask(
        self,
        request: web.Request,
        url: URL,
        proxy: NetworkProxy | None,
        body: _Body,
        outgoing: Outgoing | None,
    ) -> aiohttp.ClientResponse:
        ours = {name.lower() for name in request.headers if name.lower().startswith(RUN_HEADERS)}
        headers, sent = _end_to_end(request.headers, _REDONE | ours), body
        if not isinstance(body, bytes) and request.content_length:
            headers["content-length"] = str(request.content_length)
        if outgoing and (rewritten := outgoing.rewritten):
            sent = rewritten.body
            headers.popall("content-encoding", None)
            betas = ",".join(headers.getall("anthropic-beta", ()))
            if rewritten.beta and rewritten.beta not in betas:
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

    def _failed(
        self, client: asyncio.Transport, response: web.StreamResponse, url: URL, failure: UpstreamFailure
    ) -> web.StreamResponse:
        what = f"connection to {url.host} failed: {failure.cause}"
        self._queue.post_notice(f"The {what}")
        if not response.prepared:
            return error_response(502, f"anna's {what}", lasting=failure.lasting)
        client.close()  # ending the response in good order would pass half an answer off as whole
        return response


async def _call_body(request: web.Request) -> _Body:
    """Reads the body of a call to a model, unless it is too large to be held."""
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
