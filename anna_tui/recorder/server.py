"""Runs the jobs that the recorder's clients send."""

import asyncio
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress

from msgspec.structs import replace

from anna_tui.recorder.messages import BEAT_SECONDS, JobCall, JobOutcome, portable, receive, send
from anna_tui.service.executor import Executor
from anna_tui.service.workspace import Workspace

_BUFFER_BYTES = 2**22


@asynccontextmanager
async def serving(
    workspace: Workspace, listener: socket.socket, on_idle: Callable[[], None]
) -> AsyncIterator[None]:
    """Serves any number of clients. As the last one leaves, it calls `on_idle` and serves no more."""
    clients: set[asyncio.StreamWriter] = set()

    async def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer):
            if not server.is_serving():  # it came as the last one left
                return
            clients.add(writer)
            try:
                await _serve(workspace, reader, writer)
            finally:
                clients.remove(writer)
                if not clients:
                    on_idle()
                    server.close()

    server = await asyncio.start_server(accept, sock=listener, limit=_BUFFER_BYTES, start_serving=False)
    with closing(server):
        await server.start_serving()
        yield


async def _serve(workspace: Workspace, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """Serves one client. What it has sent is done even if it is killed."""
    async with asyncio.TaskGroup() as jobs:
        beats = jobs.create_task(_beat(writer))
        with suppress(ConnectionError):
            executor = Executor(replace(workspace, launched=await receive(reader)))
            while True:
                jobs.create_task(_run(executor, await receive(reader), writer))
        beats.cancel()


async def _run(executor: Executor, call: JobCall, writer: asyncio.StreamWriter) -> None:
    try:
        result = await executor.call(call.kind, call.method, *call.arguments, **call.options)
        send(writer, JobOutcome(call.number, result))
    except asyncio.CancelledError:  # the recorder is ending, and the client will send the job to the next
        raise
    except BaseException as error:  # a Rust library's panic is no Exception
        send(writer, JobOutcome(call.number, error=portable(error)))


async def _beat(writer: asyncio.StreamWriter) -> None:
    while True:
        await asyncio.sleep(BEAT_SECONDS)
        send(writer, None)
