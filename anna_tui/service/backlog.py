"""The queue of what has yet to be recorded or told, worked off behind the requests."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from anna_tui.errors import AnnaError, cause_of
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
from anna_tui.store.standby import is_locked, stop_waiting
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
        self._is_closing = False
        self._is_locked_out = False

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
        """Raises rather than hold the request for as long as another program holds the store."""
        self.record(exchange, None)
        while True:
            with suppress(TimeoutError):
                return await asyncio.wait_for(self.recorded(), 0.5)
            if self._is_locked_out:
                raise AnnaError("another program has locked the store")

    async def _work(self) -> None:
        while True:
            item = await self._queue.get()
            if self._is_closing and await self._is_locked():
                await stop_waiting(self._workspace.database)
            match item:
                case (str(text), str() | None as session_id):
                    await self._notify(text, session_id)
                case (Exchange() as exchange, Answer() | None as answer):
                    await self._observe(exchange, answer)
                    self._queued_bytes -= len(exchange.body)
                case str(folder):
                    await self._prepare(folder)
            self._queue.task_done()

    async def _observe(self, exchange: Exchange, answer: Answer | None) -> None:
        try:
            if session_id := await self._observe_patiently(exchange, answer):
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
            await self._report("A request was not recorded", error, exchange.session_id)

    async def _observe_patiently(self, exchange: Exchange, answer: Answer | None) -> str | None:
        """A lock will pass, and the queue can keep what comes meanwhile."""
        while True:
            try:
                session_id = await self._observer.observe(exchange, answer)
            except Exception as error:
                self._is_locked_out = is_locked(error)
                if self._is_locked_out and not self._is_closing:
                    self._notifier.say("Another program has locked the store. Recording waits for it.")
                    await asyncio.sleep(0.1)
                    continue
                if self._is_locked_out:
                    await stop_waiting(self._workspace.database)
                raise
            self._is_locked_out = False
            await self._notifier.store()
            return session_id

    async def _is_locked(self) -> bool:
        try:
            async with self._workspace.database.transaction():
                return False
        except StoreError as error:
            return is_locked(error)

    async def _prepare(self, folder: str) -> None:
        try:
            await prepare(self._workspace, folder)
        except Exception as error:
            await self._report("Memory is not up to date", error)

    async def _follow_up(
        self, failure: str, job: Callable[[Workspace, str], Awaitable[object]], session_id: str
    ) -> None:
        try:
            await job(self._workspace, session_id)
        except Exception as error:
            await self._report(failure, error, session_id)

    async def _report(self, failure: str, error: Exception, session_id: str | None = None) -> None:
        self._is_locked_out = is_locked(error)
        await self._notify(f"{failure}: {cause_of(error)}", session_id)

    async def _notify(self, text: str, session_id: str | None) -> None:
        if self._notifier.say(text, session_id) and not self._is_locked_out:
            await self._notifier.store()

    async def _beat(self) -> None:
        while True:
            await asyncio.sleep(leases.HEARTBEAT_SECONDS)
            if self._is_closing or (self._is_locked_out and self._queued_bytes):
                continue  # its own wait for the lock would come between any two statements of recording
            try:
                await self._presence.renew()
                await archive_idle(self._workspace)
                self._is_locked_out = False
                await self._notifier.store()
            except Exception as error:
                await self._report("Sessions are not shown as live", error)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """The queue is drained on the way out."""
        tasks = [asyncio.create_task(self._work()), asyncio.create_task(self._beat())]
        try:
            yield
        finally:
            self._is_closing = True
            await self._queue.join()
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            with suppress(StoreError):  # the leases will lapse
                await self._presence.end()
