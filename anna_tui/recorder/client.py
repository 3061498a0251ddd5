"""Hands jobs to the shared recorder, and again to its successor if it dies."""

import asyncio
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing, suppress
from itertools import count
from typing import Any, Concatenate

from anna_tui.recorder.messages import BEAT_SECONDS, JobCall, JobOutcome, receive, send
from anna_tui.service.executor import Arguments, Executor, Owner, Result
from anna_tui.service.workspace import Workspace

SILENCE_SECONDS = 6 * BEAT_SECONDS
"""After that long without a word, a recorder counts as stalled."""
MOST_TRIES = 5

Connect = Callable[[], Awaitable[socket.socket]]
"""Reaches a recorder, starting one if need be. It raises OSError if there can be none."""


class _Link:
    """One connection to one recorder. Any number of jobs can be on their way."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._writer = writer
        self._numbers = count()
        self._awaited: dict[int, asyncio.Future[JobOutcome | OSError]] = {}
        self.listening = asyncio.create_task(self._listen(reader))

    async def run(self, *job: Any) -> JobOutcome:
        """Raises ConnectionError if the recorder dies, and TimeoutError if it stalls."""
        call = JobCall(next(self._numbers), *job)
        send(self._writer, call)
        self._awaited[call.number] = asyncio.Future()
        if isinstance(outcome := await self._awaited[call.number], OSError):
            raise outcome
        return outcome

    async def close(self) -> None:
        with suppress(OSError):
            self._writer.write_eof()
        await self.listening

    async def _listen(self, reader: asyncio.StreamReader) -> None:
        try:
            with closing(self._writer):
                while True:
                    async with asyncio.timeout(SILENCE_SECONDS):
                        outcome = await receive(reader)
                    if outcome:
                        self._settle(outcome.number, outcome)
        except OSError as error:
            for number in list(self._awaited):
                self._settle(number, error)

    def _settle(self, number: int, outcome: JobOutcome | OSError) -> None:
        if not (awaited := self._awaited.pop(number)).cancelled():
            awaited.set_result(outcome)


class RecorderClient(Executor):
    """Where no recorder can start, or it stalls or keeps dying, the jobs run in this process from then on."""

    def __init__(self, workspace: Workspace, connect: Connect) -> None:
        super().__init__(workspace)
        self._connect = connect
        self._link: _Link | None = None
        self._linking = asyncio.Lock()
        self.is_on_its_own = False

    async def call(
        self,
        kind: Callable[[Workspace], Owner],
        method: Callable[Concatenate[Owner, Arguments], Awaitable[Result]],
        /,
        *arguments: Arguments.args,
        **options: Arguments.kwargs,
    ) -> Result:
        if self.is_on_its_own or not (outcome := await self._hand_over(kind, method, arguments, options)):
            self.is_on_its_own = True
            return await super().call(kind, method, *arguments, **options)
        if outcome.error:
            raise outcome.error
        result: Result = outcome.result
        return result

    async def _hand_over(self, *job: Any) -> JobOutcome | None:
        for _ in range(MOST_TRIES):
            try:
                return await (await self._linked()).run(*job)
            except ConnectionError:
                continue  # it died, and the next try starts another
            except OSError:
                break
        return None

    async def _linked(self) -> _Link:
        async with self._linking:
            if not self._link or self._link.listening.done():
                reader, writer = await asyncio.open_connection(sock=await self._connect())
                send(writer, dict(self._workspace.launched))
                self._link = _Link(reader, writer)
            return self._link

    @asynccontextmanager
    async def connected(self, *, after_seconds: float = 0) -> AsyncIterator["RecorderClient"]:
        """Keeps a recorder running, so that it is ready when the first job comes."""

        async def link() -> None:
            await asyncio.sleep(after_seconds)
            with suppress(OSError):
                await self._linked()

        linking = asyncio.create_task(link())
        try:
            yield self
        finally:
            linking.cancel()
            await asyncio.wait([linking])
            if self._link:
                await self._link.close()
