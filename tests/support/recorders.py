"""A recorder in the test's own event loop, so that it has the test's clock, reached through a real socket."""

import socket
from contextlib import asynccontextmanager

from anna_tui.recorder.client import RecorderClient
from anna_tui.recorder.server import serving
from anna_tui.service.workspace import second_workspace


@asynccontextmanager
async def recorder_for(workspace):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = listener.getsockname()

        async def connect():
            return socket.create_connection(address)

        async with (
            second_workspace(workspace, workspace.database.lock_timeout) as own,
            serving(own, listener, lambda: None),
            RecorderClient(workspace, connect).connected() as client,
        ):
            yield client
