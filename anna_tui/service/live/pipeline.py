"""What the proxy asks of anna: steer a request now, and record it afterwards."""

import dataclasses
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress

from msgspec.structs import astuple, replace

from anna_tui import paths
from anna_tui.config import Config
from anna_tui.errors import StoreError, cause_of
from anna_tui.jsonio import Unreadable
from anna_tui.model.directives import Controls
from anna_tui.model.turns import Purpose
from anna_tui.service.executor import Executor
from anna_tui.service.live.answers import StreamedAnswer
from anna_tui.service.live.briefs import BriefSignals, ProxyBriefs
from anna_tui.service.live.compaction import CompactionDetector
from anna_tui.service.live.exchange import Answer, Captured, Identity, Incoming, Outgoing
from anna_tui.service.live.fallbacks import next_try
from anna_tui.service.live.queue import RecordingQueue
from anna_tui.service.live.rewrite import Steering, with_last_rewrite
from anna_tui.service.live.session_id import SessionFinder, is_opening
from anna_tui.service.live.session_start import may_be_steered, start_session
from anna_tui.service.live.sessions import LiveSessions
from anna_tui.service.live.steering_state import load_state
from anna_tui.service.live.steps import ProxySteps
from anna_tui.service.live.worker import Lookahead, RecordingWorker
from anna_tui.service.recording.introductions import Introductions
from anna_tui.service.recording.liveness import Liveness
from anna_tui.service.steering.autopilot import brings_output_of, shorten_named, shorten_oversized
from anna_tui.service.steering.holds import wait_while_held
from anna_tui.service.steps.tracker import Tracker
from anna_tui.service.workspace import Settings, Workspace, second_workspace
from anna_tui.steering.budget import may_be_oversized
from anna_tui.store import directives
from anna_tui.store.database import in_memory
from anna_tui.wire.callers import Headers, caller_of, timeout_of
from anna_tui.wire.endpoints import endpoint_of
from anna_tui.wire.request import RequestReader

STEERING_LOCK_TIMEOUT = 5.0
"""The seconds for which a request waits for another program's lock on the store."""
_SHARE_OF_TIMEOUT = 0.5  # for a hold; the rest of the agent's time limit is the provider's

BeforeRelease = Callable[[], Awaitable[None]]


class RequestPipeline:
    """Takes each call to a model through `begin`, any number of `retry`, `accepted`, and then the `queue`.

    None of its methods raises: whatever goes wrong, the request goes out and the user is told.
    """

    def __init__(
        self,
        recording: Workspace,
        steering: Workspace,
        lookups: Workspace,
        executor: Executor,
        one_agent: bool,
        folder: str | None,
        has_hooks: Callable[[], bool],
        tracker: Tracker | None = None,
        keeps_briefs: bool = False,
    ) -> None:
        """`lookups` is a direct connection, for the small queries that most requests make."""
        self.workspace = steering
        self._lookups = lookups
        self._executor = executor
        self._folder = folder
        self._reader = RequestReader()
        self._finder = SessionFinder()
        self.introductions = Introductions()
        self._sessions = LiveSessions()
        self._compactions = CompactionDetector()

        def are_briefs_given() -> bool:
            return any(astuple(steering.config.briefs)) and (keeps_briefs or not has_hooks())

        lookahead = Lookahead(is_needed=are_briefs_given)
        liveness = Liveness(recording, one_agent, has_hooks)
        self.queue = RecordingQueue(RecordingWorker(recording, executor, self._finder, liveness, lookahead))
        self._briefs = ProxyBriefs(
            steering, lookups, self.queue, lookahead, self._compactions, are_briefs_given
        )
        self._steering = Steering(steering, self.queue, self._compactions)
        self._has_hooks = has_hooks
        self.steps = ProxySteps(tracker, steering, self.queue, self._finder) if tracker else None

    async def begin(self, path: str, headers: Headers, body: bytes) -> Outgoing | None:
        """The first try at sending a request. None for one that is no call to a model."""
        if not endpoint_of(path):
            return None
        caller, at, encoding = caller_of(headers), self.workspace.clock(), headers.get("content-encoding")
        incoming = self._with_session(Incoming(path, caller, at, body, encoding, self._reader, self._folder))
        if not self.steps or self._has_hooks():
            return await self._first_try(incoming, headers)
        session_id = incoming.caller.session_id
        with self._posting_step_failure(session_id):  # before a hold, during which the user may edit
            session_id = await self.steps.note_results(incoming)
        outgoing = await self._first_try(incoming, headers)
        if session_id := outgoing.session_id or session_id:
            with self._posting_step_failure(session_id):
                self.steps.note_prompt(incoming, session_id)
        return outgoing

    def watch(self, outgoing: Outgoing, encoding: str | None, body: bytearray) -> BeforeRelease | None:
        """What to await whenever the answer's `body` has grown, if the proxy has to take the snapshots."""
        steps, answer = self.steps, StreamedAnswer(outgoing.incoming, encoding, body)
        if not steps or self._has_hooks():
            return None

        async def before_release() -> None:
            with self._posting_step_failure(outgoing.session_id):
                if answer.starts_to_write():
                    await steps.before_release(outgoing, answer)

        return before_release

    def _with_session(self, incoming: Incoming) -> Incoming:
        """The request with the session that its body names, for an agent whose headers name none."""
        caller = incoming.caller
        if (line := caller.profile.session_line) and not caller.session_id:
            with suppress(Unreadable):
                caller = self.introductions.named(caller, incoming.request, line.pattern)
                return dataclasses.replace(incoming, caller=caller)
        return incoming

    async def _first_try(self, incoming: Incoming, headers: Headers) -> Outgoing:
        caller, at = incoming.caller, incoming.at
        # Whichever step fails, this is the request as far as it has got.
        outgoing = Outgoing(incoming, Identity(caller.session_id) if caller.session_id else None, at)
        try:
            await self._lookups.refresh_settings()
            signals = await self._signals_in(incoming)
            if not (identity := await self._identify(incoming, signals)):
                return outgoing
            outgoing, session = replace(outgoing, identity=identity), self._sessions[identity.session_id]
            has_stored = await start_session(
                self.workspace, self.queue, self._finder, incoming, identity, session
            )

            compaction = None
            if signals:
                with self._posting_failure("A brief was left out", session.id):
                    compaction = self._compactions.detect(incoming, identity, session)
                    briefs = await self._briefs.choose(incoming, session, signals, compaction)
                    outgoing = replace(outgoing, briefs=briefs)
            opens = signals and is_opening(incoming.request.parts)
            if identity.is_new and not (opens or has_stored or outgoing.briefs):
                # Recording may just be behind, and know the session once it gets to this request.
                self._sessions.pop(session.id, None)
                return replace(outgoing, identity=None)

            marker, controls = await directives.marker_and_controls(self._lookups.database, session.id)
            if await self._pause(incoming, identity, controls, timeout_of(headers)):
                outgoing = replace(outgoing, at=self.workspace.clock())
                marker, _ = await directives.marker_and_controls(self._lookups.database, session.id)
            return await self._steering.steer(outgoing, session, marker, compaction)
        except Unreadable:
            return outgoing  # recording will fail on it too, and say so
        except Exception as error:
            notice = f"New directives were not applied to a request: {cause_of(error)}"
            self.queue.post_notice(notice, outgoing.session_id)
            return await self._with_last_rewrite(outgoing)

    def retry(self, refused: Outgoing, refusal: Answer) -> Outgoing | None:
        """The next try at a refused request, with less of anna's in it. None if there is no other."""
        with self._posting_failure("A refused request was not tried again", refused.session_id):
            return next_try(refused, refusal)
        return None

    async def accepted(self, outgoing: Outgoing) -> None:
        """Stores which try the provider took. The agent's next request depends on it, so the answer waits."""
        if not outgoing.session_id:
            return
        session = self._sessions[outgoing.session_id]
        with self._posting_failure("The outcome of a change was not stored", session.id):
            await self._steering.note_accepted(outgoing, session)
            if outgoing.briefs:
                await self._briefs.note_accepted(outgoing, session)

    async def _signals_in(self, incoming: Incoming) -> BriefSignals | None:
        named = incoming.caller.session_id
        with self._posting_failure("A brief was left out", named), suppress(Unreadable):
            return await self._briefs.signals_in(incoming, self._sessions[named] if named else None)
        return None

    async def _identify(self, incoming: Incoming, signals: BriefSignals | None) -> Identity | None:
        """The request's session. Finding it by history can mean a wait, so that is done only if needed."""
        if not incoming.caller.session_id:
            if not ((signals and signals.is_due) or await may_be_steered(self.workspace, incoming)):
                return None
            await self.queue.nearly_recorded()  # the reply that this request continues may be in it
        return await self._finder.identify(self.workspace.database, incoming)

    async def _pause(
        self, incoming: Incoming, identity: Identity, controls: Controls, agent_timeout: float
    ) -> bool:
        """Stops a request so that autopilot or the user can change its blocks. Returns whether it did."""
        workspace, config, session_id = self.workspace, self.workspace.config, identity.session_id
        has_autopilot, names = controls.has_autopilot(config.autopilot), config.always_compress
        is_oversized = has_autopilot and may_be_oversized(incoming.request, config.oversized_tokens)
        is_named = bool(names) and brings_output_of(incoming.request, names)
        if not (controls.hold or is_oversized or is_named) or incoming.purpose is not Purpose.TURN:
            return False
        await self.queue.record_now(Captured(incoming, identity, incoming.at))  # directives need its blocks
        if is_named:
            await self._executor.run(shorten_named, session_id, names)
        if is_oversized:
            await self._executor.run(shorten_oversized, session_id)
        seconds = min(config.hold_seconds, agent_timeout * _SHARE_OF_TIMEOUT)
        if controls.hold and not await wait_while_held(workspace, session_id, incoming.at, seconds):
            self.queue.post_notice(
                f"A request was held for {seconds:.0f} s, so anna sent it and ended the hold"
                " before the agent gave up.",
                session_id,
            )
        return True

    async def _with_last_rewrite(self, outgoing: Outgoing) -> Outgoing:
        if outgoing.session_id:
            session = self._sessions[outgoing.session_id]
            with self._posting_failure("A request went out without anna's changes", session.id):
                # After an eviction or a restart it is not in memory, but a locked store can still be read.
                with suppress(StoreError):
                    session.state = session.state or await load_state(self.workspace, session.id)
                return with_last_rewrite(outgoing, session)
        return outgoing

    @contextmanager
    def _posting_step_failure(self, session_id: str | None) -> Iterator[None]:
        with self._posting_failure("A step was not recorded", session_id), suppress(Unreadable):
            yield

    @contextmanager
    def _posting_failure(self, what: str, session_id: str | None) -> Iterator[None]:
        """Turns an error into a notice, so that the request goes on."""
        try:
            yield
        except Exception as error:
            self.queue.post_notice(f"{what}: {cause_of(error)}", session_id)


@asynccontextmanager
async def open_pipeline(
    workspace: Workspace,
    executor: Executor,
    *,
    one_agent: bool = False,
    folder: str | None = None,
    has_hooks: Callable[[], bool] = lambda: False,
    keeps_briefs: bool = False,
    tracker: Tracker | None = None,
) -> AsyncIterator[RequestPipeline]:
    """A running pipeline. With `one_agent`, all requests are from one agent that is running in `folder`.

    Requests are given briefs, and with a `tracker` their calls get snapshots, unless `has_hooks`
    says that the agent gets both another way. With `keeps_briefs`, that holds only for the snapshots.
    """
    # Steering has connections of its own, so that it never queues behind recording.
    async with (
        second_workspace(workspace, STEERING_LOCK_TIMEOUT) as steering,
        second_workspace(workspace, STEERING_LOCK_TIMEOUT, is_direct=True) as lookups,
    ):
        pipeline = RequestPipeline(
            workspace, steering, lookups, executor, one_agent, folder, has_hooks, tracker, keeps_briefs
        )
        async with pipeline.queue.running():
            yield pipeline
            if pipeline.steps:
                await pipeline.steps.close()


class _Untouched(RequestPipeline):
    async def begin(self, path: str, headers: Headers, body: bytes) -> None:
        return None


@asynccontextmanager
async def bypassing() -> AsyncIterator[RequestPipeline]:
    """A pipeline that only relays, for a proxy that cannot open the store and so cannot know its settings."""
    async with in_memory(paths.store_file()) as database:
        workspace = Workspace(database, Settings(Config(), follows_file=True))
        pipeline = _Untouched(
            workspace, workspace, workspace, Executor(workspace), False, None, lambda: False
        )
        async with pipeline.queue.running():
            yield pipeline
