"""The shared recorder's process. It ends when its last client has left."""

import asyncio
import gc
import os
import signal
import socket
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from anna_tui.context.models import encoding_of
from anna_tui.errors import AnnaError
from anna_tui.machine import tokenizer
from anna_tui.recorder.lease import release
from anna_tui.recorder.server import serving
from anna_tui.service.history.maintenance import running_maintenance
from anna_tui.service.workspace import PROXY_LOCK_TIMEOUT, open_workspace

_JOBS = ("anna_tui.service.live.worker", "anna_tui.service.imports.tail")


def record(lease_file: Path, listener: socket.socket) -> NoReturn:
    signal.pthread_sigmask(signal.SIG_SETMASK, ())  # a restarted server passes on its supervisor's mask
    gc.disable()
    for module in _JOBS:  # now, so that an upgrade cannot mix two versions in this process
        import_module(module)
    with suppress(AnnaError):  # each job that needs it will say what is wrong
        tokenizer.counter(encoding_of(""))
    gc.freeze()
    gc.enable()
    asyncio.run(_serve(lease_file, listener))
    os._exit(0)  # the last client may be waiting, and Python would first free the vocabulary word by word


async def _serve(lease_file: Path, listener: socket.socket) -> None:
    address, is_idle = Path(listener.getsockname()), asyncio.Event()

    def retire() -> None:
        if not is_idle.is_set():
            release(lease_file, address)
            is_idle.set()

    try:
        async with (
            open_workspace(lock_timeout=PROXY_LOCK_TIMEOUT) as workspace,
            running_maintenance(workspace),
            serving(workspace, listener, retire),
        ):
            await is_idle.wait()
    finally:
        retire()
