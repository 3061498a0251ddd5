"""Runs a command within limits, and leaves none of its processes behind."""

import asyncio
import os
import signal
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

_MOST_BYTES = 32 * 2**20
_POLL_SECONDS = 0.2


class Execution(Struct, frozen=True):
    output: str
    exit_code: int | None
    """None if it was stopped, and then `output` says why."""
    seconds: float


async def run(words: Sequence[str], folder: Path, variables: Mapping[str, str], seconds: float) -> Execution:
    began = time.monotonic()
    with tempfile.TemporaryFile() as output:  # a pipe would stay open for as long as any child lives
        process = await asyncio.create_subprocess_exec(
            *words,
            cwd=folder,
            env=variables,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            while process.returncode is None:
                if (taken := time.monotonic() - began) > seconds:
                    return Execution(f"it took more than {seconds:g} s", None, taken)
                if os.fstat(output.fileno()).st_size > _MOST_BYTES:
                    return Execution(f"it printed more than {_MOST_BYTES // 2**20} MB", None, taken)
                with suppress(TimeoutError):
                    async with asyncio.timeout(_POLL_SECONDS):
                        await process.wait()
        finally:
            with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group that has ended
                os.killpg(process.pid, signal.SIGKILL)
            await process.wait()
        output.seek(0)
        text = output.read(_MOST_BYTES).decode(errors="replace")
    return Execution(text, process.returncode, time.monotonic() - began)
