"""The queue of what has yet to be recorded or told, worked off behind the requests."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from anna_tui.service.deriving import derive_live
from anna_tui.service.exchanges import Answer, Exchange
from anna_tui.service.memory.briefing import prepare
from anna_tui.service.notices import Notifier
from anna_tui.service.observing import Observer
from anna_tui.service.planning import fly
from anna_tui.service.presence import Presence
from anna_tui.service.state.updating import archive_idle
from anna_tui.service.workspace import Workspace
from anna_tui.store import leases
from anna_tui.store.database import StoreError
from anna_tui.wire.jsonio import Unreadable

_MOST_QUEUED_BYTES = 256 * 2**20


class Backlog:
    def __init__(self, workspace: Workspace, observer: Observer, presence: Presence) -> None:
        self._workspace = workspace
        self._observer = observer
        self._presence = presence
        self._notifier = Notifier(workspace)
        self._queue: asyncio.Queue[tuple[Exchange, Answer | None] | tuple[str, str | None] | str] = (
            asyncio.Queue()
        )
        self._queued_bytes = 0

    def record(self, exchange: Exchange, answer: Answer | None) -> None:
        """Without an answer, shows the request's blocks while the model works on it."""
        if self._queued_bytes > _MOST_QUEUED_BYTES:
            return self.tell("Recording is too far behind, and is leaving requests out.", exchange.session_id)
        self._queued_bytes += len(exchange.body)
        return self._queue.put_nowait((exchange, answer))

    def tell(self, text: str, session_id: str | None = None) -> None:
        self._queue.put_nowait((text, session_id))

    def prepare_memory(self, folder: str) -> None:
        self._queue.put_nowait(folder)

    async def recorded(self) -> None:
        """Waits until everything so far is in the store."""
        await self._queue.join()

    async def nearly_recorded(self) -> None:
        with suppress(TimeoutError):  # the history's earlier turns will then have to do
            await asyncio.wait_for(self.recorded(), 1.0)

    async def record_now(self, exchange: Exchange) -> None:
        self.record(exchange, None)
        await self.recorded()

    async def _work(self) -> None:
        while True:
            match await self._queue.get():
                case (str(text), str() | None as session_id):
                    await self._notifier.tell(text, session_id)
                case (Exchange() as exchange, Answer() | None as answer):
                    await self._observe(exchange, answer)
                    self._queued_bytes -= len(exchange.body)
                case str(folder):
                    await self._prepare(folder)
            self._queue.task_done()

    async def _observe(self, exchange: Exchange, answer: Answer | None) -> None:
        try:
            if session_id := await self._observer.observe(exchange, answer):
                await self._presence.note(session_id, is_subagent=bool(exchange.caller.parent_id))
                if answer:
                    await self._follow_up("Autopilot did not run", fly, session_id)
                await self._follow_up("Memory is not up to date", derive_live, session_id)
        except Unreadable as error:
            name = exchange.endpoint.format.name
            await self._notifier.tell(
                f"A call to {name} was relayed untouched and not recorded: {error}", exchange.session_id
            )
        except Exception as error:
            await self._notifier.tell(
                f"A request was not recorded: {type(error).__name__}: {error}", exchange.session_id
            )

    async def _prepare(self, folder: str) -> None:
        try:
            await prepare(self._workspace, folder)
        except Exception as error:
            await self._notifier.tell(f"Memory is not up to date: {type(error).__name__}: {error}")

    async def _follow_up(
        self, failure: str, job: Callable[[Workspace, str], Awaitable[object]], session_id: str
    ) -> None:
        try:
            await job(self._workspace, session_id)
        except Exception as error:
            await self._notifier.tell(f"{failure}: {type(error).__name__}: {error}", session_id)

    async def _beat(self) -> None:
        while True:
            await asyncio.sleep(leases.HEARTBEAT_SECONDS)
            try:
                await self._presence.renew()
                await archive_idle(self._workspace)
            except StoreError as error:
                await self._notifier.tell(str(error))

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """The queue is drained on the way out."""
        tasks = [asyncio.create_task(self._work()), asyncio.create_task(self._beat())]
        try:
            yield
        finally:
            await self._queue.join()
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await self._presence.end()
