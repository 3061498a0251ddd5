"""What the proxy asks of anna: steer a request now, and record it afterwards."""

import asyncio
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from anna_tui.context.models import encoding_of
from anna_tui.machine import tokenizer
from anna_tui.machine.windows import window_of
from anna_tui.service.exchanges import Answer, Exchange
from anna_tui.service.notices import Notifier
from anna_tui.service.observing import Observer
from anna_tui.service.recognising import Recogniser
from anna_tui.service.steering import Steering
from anna_tui.service.workspace import Workspace, open_workspace
from anna_tui.store import leases
from anna_tui.store.database import StoreError
from anna_tui.wire.callers import Headers, caller_of
from anna_tui.wire.endpoints import endpoint_of
from anna_tui.wire.jsonio import Unreadable
from anna_tui.wire.request import RequestReader

_STEERING_PATIENCE = 5.0
_MOST_QUEUED_BYTES = 256 * 2**20


class Traffic:
    """None of its methods raises: whatever goes wrong, the request goes out and the user is told."""

    def __init__(self, recording: Workspace, steering: Workspace, live_seconds: float) -> None:
        reader, recogniser = RequestReader(), Recogniser()
        self._workspace = recording
        self._observer = Observer(recording, reader, recogniser)
        self._steering = Steering(steering, reader, recogniser, self._caught_up)
        self._notifier = Notifier(recording)
        self._queue: asyncio.Queue[tuple[Exchange, Answer | None] | tuple[str, str | None]] = asyncio.Queue()
        self._queued_bytes = 0
        self._holder = uuid.uuid4().hex
        self._live_seconds = live_seconds
        self._last_seen: dict[str, float] = {}

    async def begin(self, path: str, headers: Headers, body: bytes) -> Exchange | None:
        """None for a request that is no call to a model."""
        if not (endpoint := endpoint_of(path)):
            return None
        exchange = Exchange(
            endpoint, caller_of(headers), self._workspace.clock(), body, headers.get("content-encoding")
        )
        try:
            await self._steering.steer(exchange)
        except Unreadable:
            return exchange  # recording will fail on it too, and say so
        except Exception as error:
            self.tell(f"Pins were not brought up to date in a request: {error}", exchange.session_id)
            try:
                self._steering.fall_back(exchange)
            except Exception as second:
                self.tell(f"A request went out without its pins: {second}", exchange.session_id)
        return exchange

    def record(self, exchange: Exchange, answer: Answer | None) -> None:
        """Without an answer, shows the request's blocks while the model works on it."""
        if self._queued_bytes > _MOST_QUEUED_BYTES:
            return self.tell("Recording is too far behind, and is leaving requests out.", exchange.session_id)
        self._queued_bytes += len(exchange.body)
        return self._queue.put_nowait((exchange, answer))

    def tell(self, text: str, session_id: str | None = None) -> None:
        self._queue.put_nowait((text, session_id))

    async def recorded(self) -> None:
        """Waits until everything so far is in the store."""
        await self._queue.join()

    async def _caught_up(self) -> None:
        with suppress(TimeoutError):  # the history's earlier turns will then have to do
            await asyncio.wait_for(self.recorded(), 1.0)

    async def _work(self) -> None:
        while True:
            match await self._queue.get():
                case (str(text), str() | None as session_id):
                    await self._notifier.tell(text, session_id)
                case (Exchange() as exchange, Answer() | None as answer):
                    await self._observe(exchange, answer)
                    self._queued_bytes -= len(exchange.body)
            self._queue.task_done()

    async def _observe(self, exchange: Exchange, answer: Answer | None) -> None:
        try:
            if session_id := await self._observer.observe(exchange, answer):
                was_live = session_id in self._last_seen
                self._last_seen[session_id] = self._workspace.clock()
                if not was_live:
                    await self._renew_leases()
        except Unreadable as error:
            name = exchange.endpoint.format.name
            await self._notifier.tell(
                f"A call to {name} was relayed untouched and not recorded: {error}", exchange.session_id
            )
        except Exception as error:
            await self._notifier.tell(
                f"A request was not recorded: {type(error).__name__}: {error}", exchange.session_id
            )

    async def _beat(self) -> None:
        while True:
            await asyncio.sleep(leases.HEARTBEAT_SECONDS)
            try:
                await self._renew_leases()
            except StoreError as error:
                await self._notifier.tell(str(error))

    async def _renew_leases(self) -> None:
        now = self._workspace.clock()
        self._last_seen = {s: seen for s, seen in self._last_seen.items() if now - seen < self._live_seconds}
        await leases.mark_live(self._workspace.database, self._last_seen, self._holder, now)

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
            await leases.release(self._workspace.database, self._holder, self._workspace.clock())


@asynccontextmanager
async def open_traffic(workspace: Workspace, live_seconds: float = float("inf")) -> AsyncIterator[Traffic]:
    """A session is live until `live_seconds` after its last request, or until this closes."""
    # Both hold the GIL while they load, which would stall a response if it happened later.
    tokenizer.counter(encoding_of(""))
    window_of("")
    # Steering has a connection of its own, so that it never queues behind recording.
    store, config, clock = workspace.database.path, workspace.config, workspace.clock
    async with open_workspace(store, config, clock, _STEERING_PATIENCE) as steering:
        traffic = Traffic(workspace, steering, live_seconds)
        async with traffic.running():
            yield traffic
