"""Serves MCP on standard input and output, or on the socket that `client.py` calls."""

import asyncio
import os
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress

from anna_tui.errors import AnnaError
from anna_tui.mcp.calls import ToolCalls
from anna_tui.mcp.protocol import answer
from anna_tui.service.sessions import project_at
from anna_tui.service.workspace import Workspace


async def serve(calls: ToolCalls) -> None:
    """Answers each line of standard input, until that ends."""
    while line := await asyncio.to_thread(sys.stdin.buffer.readline):
        sys.stdout.buffer.write(await answer(line, calls))
        sys.stdout.buffer.flush()


@asynccontextmanager
async def answering(workspace: Workspace, listener: socket.socket) -> AsyncIterator[None]:
    """Answers one message on each connection."""

    async def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(ConnectionError, AnnaError):  # `anna mcp` will then say what is wrong
            folder, _, line = (await reader.read()).partition(b"\0")
            calls = ToolCalls(workspace, await project_at(workspace, os.fsdecode(folder)))
            writer.write(await answer(line, calls) + b"\0")
            await writer.drain()

    with closing(await asyncio.start_server(accept, sock=listener)):
        yield
