"""A provider that takes no time, and the least that a relay can do.

usage: python -m tests.benchmarks.speed.servers PORT [UPSTREAM]
"""

import asyncio
import json
import re
import sys

import aiohttp
from aiohttp import web

from tests.benchmarks.speed.material import MODEL, step

PAUSE_HEADER = "x-pause-seconds"
_DUE = re.compile(rb'"user_id": ?"(\w+) (\d+)"')
_PIECES = 20


def events(reply, prompt_tokens):
    usage = {"input_tokens": prompt_tokens, "output_tokens": 1}
    message = {"id": f"msg_{reply[-1]['id']}", "type": "message", "role": "assistant", "model": MODEL}
    yield "message_start", {"message": message | {"content": [], "usage": usage}}
    for index, block in enumerate(reply):
        if block["type"] == "text":
            empty, kind, field, text = {"text": ""}, "text_delta", "text", block["text"]
        else:
            empty, kind, field = {"input": {}}, "input_json_delta", "partial_json"
            text = json.dumps(block["input"])
        yield "content_block_start", {"index": index, "content_block": block | empty}
        for piece in range(_PIECES):
            part = text[len(text) * piece // _PIECES : len(text) * (piece + 1) // _PIECES]
            yield "content_block_delta", {"index": index, "delta": {"type": kind, field: part}}
        yield "content_block_stop", {"index": index}
    yield "message_delta", {"delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 80}}
    yield "message_stop", {}


async def answer(request):
    """The first event goes at once. The others follow together, or with the pause asked for before each."""
    body, pause = await request.read(), float(request.headers.get(PAUSE_HEADER, 0))
    session, number = _DUE.match(body, body.rfind(b'"user_id"')).groups()
    stream = (
        f"event: {name}\ndata: {json.dumps({'type': name} | fields)}\n\n".encode()
        for name, fields in events(step(session.decode(), int(number)).reply, len(body) // 4)
    )
    response = web.StreamResponse(headers={"content-type": "text/event-stream"})
    await response.prepare(request)
    await response.write(next(stream))
    await asyncio.sleep(0.005)  # with few cores, making the rest would keep the first from its reader
    for event in stream if pause else [b"".join(stream)]:
        await asyncio.sleep(pause)
        await response.write(event)
    return response


async def serve(port, upstream):
    async def relay(request):
        headers = {PAUSE_HEADER: request.headers.get(PAUSE_HEADER, "0")}
        async with client.post(upstream + request.path, data=await request.read(), headers=headers) as source:
            response = web.StreamResponse(headers={"content-type": source.content_type})
            await response.prepare(request)
            async for chunk in source.content.iter_any():
                await response.write(chunk)
        return response

    if not upstream:
        step("warm", 0)
    application = web.Application(client_max_size=2**26)
    application.router.add_post("/v1/messages", relay if upstream else answer)
    await (runner := web.AppRunner(application, access_log=None)).setup()
    async with aiohttp.ClientSession() as client:
        await web.TCPSite(runner, "127.0.0.1", port).start()
        await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(serve(int(sys.argv[1]), "".join(sys.argv[2:])))
