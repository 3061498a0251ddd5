"""What the proxy asks of anna: steer a request now, and record it afterwards."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from anna_tui.context.models import encoding_of
from anna_tui.machine import tokenizer
from anna_tui.machine.price_list import window_of
from anna_tui.model.directives import Controls
from anna_tui.model.turns import Purpose
from anna_tui.service.admitting import Admission
from anna_tui.service.exchanges import Answer, Exchange
from anna_tui.service.holding import wait_while_held
from anna_tui.service.notices import Notifier
from anna_tui.service.observing import Observer
from anna_tui.service.planning import fly, shorten_oversized
from anna_tui.service.presence import Presence
from anna_tui.service.recognising import Recogniser
from anna_tui.service.steering import Steering
from anna_tui.service.workspace import Workspace, open_workspace
from anna_tui.steering.budgeting import may_be_oversized
from anna_tui.store import directives, leases
from anna_tui.store.database import StoreError
from anna_tui.wire.callers import Headers, caller_of, patience_of, purpose_of
from anna_tui.wire.endpoints import endpoint_of
from anna_tui.wire.jsonio import Unreadable
from anna_tui.wire.request import RequestReader

_STEERING_PATIENCE = 5.0
_SHARE_OF_PATIENCE = 0.5  # the rest of the agent's time limit is the provider's
_MOST_QUEUED_BYTES = 256 * 2**20


class Traffic:
    """None of its methods raises: whatever goes wrong, the request goes out and the user is told."""

    def __init__(self, recording: Workspace, steering: Workspace, one_agent: bool) -> None:
        self._reader, recogniser = RequestReader(), Recogniser()
        self._workspace = recording
        self._in_path = steering
        self._observer = Observer(recording, self._reader, recogniser)
        self._admission = Admission(steering, self._reader, recogniser, self._caught_up, self._record_now)
        self._steering = Steering(steering, self._reader)
        self._notifier = Notifier(recording)
        self._queue: asyncio.Queue[tuple[Exchange, Answer | None] | tuple[str, str | None]] = asyncio.Queue()
        self._queued_bytes = 0
        self._presence = Presence(recording, one_agent)

    async def begin(self, path: str, headers: Headers, body: bytes) -> Exchange | None:
        """None for a request that is no call to a model."""
        if not (endpoint := endpoint_of(path)):
            return None
        exchange = Exchange(
            endpoint, caller_of(headers), self._workspace.clock(), body, headers.get("content-encoding")
        )
        try:
            if session_id := await self._admission.admit(exchange):
                marker, controls = await directives.glance(self._in_path.database, session_id)
                if await self._pause(session_id, exchange, controls, patience_of(headers)):
                    marker, _ = await directives.glance(self._in_path.database, session_id)
                await self._steering.steer(session_id, marker, exchange)
        except Unreadable:
            return exchange  # recording will fail on it too, and say so
        except Exception as error:
            self.tell(f"New directives were not applied to a request: {error}", exchange.session_id)
            self._repeat_last_rewrite(exchange)
        return exchange

    def retreat(self, exchange: Exchange) -> bool:
        """After a 400: whether the request has new changes, and is now ready to go again without them."""
        if not exchange.can_retreat or exchange.retreated:
            return False
        exchange.retreated = True
        self._repeat_last_rewrite(exchange)
        return True

    async def accepted(self, exchange: Exchange) -> None:
        """Before the answer is relayed, since the agent's next request depends on which history it got."""
        if not exchange.on_trial:
            return
        try:
            await self._steering.settle(exchange)
        except Exception as error:
            self.tell(f"The outcome of a change was not stored: {error}", exchange.session_id)
        if exchange.retreated:
            verbs = " and ".join(sorted({rewrite.verb for rewrite in exchange.on_trial if rewrite.verb}))
            self.tell(
                f"The provider refused a request with your {verbs}, which is suspended."
                " It went through without.",
                exchange.session_id,
            )

    async def _pause(self, session_id: str, exchange: Exchange, controls: Controls, patience: float) -> bool:
        """Whether the request was stopped, for autopilot or the user to change its blocks before they go."""
        config, has_autopilot = (
            self._workspace.config,
            controls.has_autopilot(self._workspace.config.autopilot),
        )
        if not controls.hold and not has_autopilot:
            return False
        request = exchange.parsed(self._reader)
        is_oversized = has_autopilot and may_be_oversized(request, config.oversized_tokens)
        if (
            not (controls.hold or is_oversized)
            or purpose_of(request, exchange.caller, exchange.endpoint.purpose) is not Purpose.TURN
        ):
            return False
        await self._record_now(exchange)  # directives need its blocks to be in the store
        if is_oversized:
            await shorten_oversized(self._in_path, session_id)
        if controls.hold:
            seconds = min(config.hold_seconds, patience * _SHARE_OF_PATIENCE)
            if not await wait_while_held(self._in_path, session_id, exchange.at, seconds):
                self.tell(
                    f"A request was held for {seconds:.0f} s, so anna sent it and ended the hold"
                    " before the agent gave up.",
                    session_id,
                )
        exchange.at = self._workspace.clock()
        return True

    def _repeat_last_rewrite(self, exchange: Exchange) -> None:
        try:
            self._steering.repeat_last_rewrite(exchange)
        except Exception as error:
            exchange.rewritten = None
            self.tell(f"A request went out without anna's changes: {error}", exchange.session_id)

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

    async def _record_now(self, exchange: Exchange) -> None:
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
            self._queue.task_done()

    async def _observe(self, exchange: Exchange, answer: Answer | None) -> None:
        try:
            if session_id := await self._observer.observe(exchange, answer):
                await self._presence.note(session_id, is_subagent=bool(exchange.caller.parent_id))
                if answer:
                    await fly(self._workspace, session_id)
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
                await self._presence.renew()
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


@asynccontextmanager
async def open_traffic(workspace: Workspace, *, one_agent: bool = False) -> AsyncIterator[Traffic]:
    """With `one_agent`, the traffic is all from one agent that is known to be running."""
    # Both hold the GIL while they load, which would stall a response if it happened later.
    tokenizer.counter(encoding_of(""))
    window_of("")
    # Steering has a connection of its own, so that it never queues behind recording.
    store, config, clock = workspace.database.path, workspace.config, workspace.clock
    async with open_workspace(store, config, clock, _STEERING_PATIENCE) as steering:
        traffic = Traffic(workspace, steering, one_agent)
        async with traffic.running():
            yield traffic
