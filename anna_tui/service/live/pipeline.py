"""What the proxy asks of anna: steer a request now, and record it afterwards."""

import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from anna_tui.context.models import encoding_of
from anna_tui.errors import cause_of
from anna_tui.jsonio import Unreadable
from anna_tui.machine import tokenizer
from anna_tui.machine.heap import return_free_memory
from anna_tui.machine.price_list import window_of
from anna_tui.model.directives import Controls
from anna_tui.model.turns import Purpose
from anna_tui.service.live.briefs import ProxyBriefs
from anna_tui.service.live.capture import Capture
from anna_tui.service.live.exchange import Answer, Exchange
from anna_tui.service.live.fallbacks import fall_back
from anna_tui.service.live.lookahead import Lookahead
from anna_tui.service.live.queue import RecordingQueue
from anna_tui.service.live.rewrite import CannotSteer, Steering
from anna_tui.service.live.session_id import Recogniser
from anna_tui.service.live.session_start import Admission
from anna_tui.service.live.worker import RecordingWorker
from anna_tui.service.recording.liveness import Liveness
from anna_tui.service.steering.auto_compress import brings_output_of
from anna_tui.service.steering.autopilot import shorten_named, shorten_oversized
from anna_tui.service.steering.holds import wait_while_held
from anna_tui.service.workspace import Workspace, second_workspace
from anna_tui.steering.budget import may_be_oversized
from anna_tui.store import directives
from anna_tui.wire.callers import Headers, caller_of, patience_of
from anna_tui.wire.endpoints import endpoint_of
from anna_tui.wire.request import RequestReader

_STEERING_PATIENCE = 5.0
_SWITCH_SECONDS = 0.0002
_SHARE_OF_PATIENCE = 0.5  # the rest of the agent's time limit is the provider's


class RequestPipeline:
    """None of its methods raises: whatever goes wrong, the request goes out and the user is told."""

    def __init__(
        self,
        recording: Workspace,
        steering: Workspace,
        one_agent: bool,
        folder: str | None,
        has_hooks: Callable[[], bool],
    ) -> None:
        reader, recogniser = RequestReader(), Recogniser()
        observer = Capture(recording, reader, recogniser)
        foresight = Lookahead(is_needed=lambda: self._briefs.are_given)
        backlog = RecordingQueue(
            RecordingWorker(recording, observer, Liveness(recording, one_agent), foresight)
        )
        self.backlog = backlog
        self._workspace = steering
        self._reader = reader
        self._admission = Admission(steering, reader, recogniser, backlog)
        self._steering = Steering(steering, reader, backlog.tell)
        self._briefs: ProxyBriefs = ProxyBriefs(
            steering, reader, self._admission, backlog, foresight, has_hooks
        )
        self._folder = folder

    async def begin(self, path: str, headers: Headers, body: bytes) -> Exchange | None:
        """None for a request that is no call to a model."""
        if not (endpoint := endpoint_of(path)):
            return None
        exchange = Exchange(
            endpoint, caller_of(headers), self._workspace.clock(), body, headers.get("content-encoding")
        )
        exchange.folder = self._folder
        try:
            await self._admission.admit(exchange)
            await self._choose_briefs(exchange)
            if session_id := exchange.session_id:
                marker, controls = await directives.glance(self._workspace.database, session_id)
                if await self._pause(session_id, exchange, controls, patience_of(headers)):
                    marker, _ = await directives.glance(self._workspace.database, session_id)
                await self._steering.steer(session_id, marker, exchange)
        except Unreadable:
            return exchange  # recording will fail on it too, and say so
        except Exception as error:
            cause = str(error) if isinstance(error, CannotSteer) else cause_of(error)
            self.backlog.tell(f"New directives were not applied to a request: {cause}", exchange.session_id)
            self._repeat_last_rewrite(exchange)
        return exchange

    def retreat(self, exchange: Exchange, refusal: Answer) -> bool:
        """Whether a refused request is now ready to go again, with less of anna's in it."""
        try:
            return bool(exchange.course and fall_back(exchange, exchange.course, refusal, self._reader))
        except Exception as error:
            self.backlog.tell(
                f"A refused request was not tried again: {cause_of(error)}", exchange.session_id
            )
            return False

    async def accepted(self, exchange: Exchange) -> None:
        """Before the answer is relayed, since the agent's next request depends on which history it got."""
        try:
            if exchange.course:
                await self._steering.settle(exchange, exchange.course)
            if exchange.briefs:
                await self._briefs.settle(exchange)
        except Exception as error:
            self.backlog.tell(
                f"The outcome of a change was not stored: {cause_of(error)}", exchange.session_id
            )

    async def _choose_briefs(self, exchange: Exchange) -> None:
        """A failure here must not cost the request its directives."""
        try:
            await self._briefs.choose(exchange)
        except Unreadable:
            raise
        except Exception as error:
            self.backlog.tell(f"A brief was left out: {cause_of(error)}", exchange.session_id)

    async def _pause(self, session_id: str, exchange: Exchange, controls: Controls, patience: float) -> bool:
        """Whether the request was stopped, for autopilot or the user to change its blocks before they go."""
        config = self._workspace.config
        has_autopilot, names = controls.has_autopilot(config.autopilot), config.always_compress
        if not (controls.hold or has_autopilot or names):
            return False
        request = exchange.parsed(self._reader)
        is_oversized = has_autopilot and may_be_oversized(request, config.oversized_tokens)
        is_named = bool(names) and brings_output_of(request, names)
        if (
            not (controls.hold or is_oversized or is_named)
            or exchange.purpose(self._reader) is not Purpose.TURN
        ):
            return False
        await self.backlog.record_now(exchange)  # directives need its blocks to be in the store
        if is_named:
            await shorten_named(self._workspace, session_id, names)
        if is_oversized:
            await shorten_oversized(self._workspace, session_id)
        if controls.hold:
            seconds = min(config.hold_seconds, patience * _SHARE_OF_PATIENCE)
            if not await wait_while_held(self._workspace, session_id, exchange.at, seconds):
                self.backlog.tell(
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
            self.backlog.tell(
                f"A request went out without anna's changes: {cause_of(error)}", exchange.session_id
            )


@asynccontextmanager
async def open_traffic(
    workspace: Workspace,
    *,
    one_agent: bool = False,
    folder: str | None = None,
    has_hooks: Callable[[], bool] = lambda: False,
) -> AsyncIterator[RequestPipeline]:
    """With `one_agent`, the traffic is all from one agent that is known to be running, in `folder`.

    Requests are given briefs unless `has_hooks` says that the agent gets them another way.
    """
    # Both hold the GIL while they load, which would stall a response if it happened later.
    tokenizer.counter(encoding_of(""))
    window_of("")
    return_free_memory()
    # Recording counts tokens in a thread, for which each of a request's system calls would wait 5 ms.
    sys.setswitchinterval(_SWITCH_SECONDS)
    # Steering has a connection of its own, so that it never queues behind recording.
    async with second_workspace(workspace, _STEERING_PATIENCE) as steering:
        traffic = RequestPipeline(workspace, steering, one_agent, folder, has_hooks)
        async with traffic.backlog.running():
            yield traffic
