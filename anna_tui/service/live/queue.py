"""The queue of what has yet to be recorded or posted, worked off behind the requests.

A request stays here, in the proxy's memory, until it is stored. So a recorder that dies loses nothing, and
no text waits on disk before it is redacted.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from weakref import WeakSet

from anna_tui.errors import AnnaError
from anna_tui.service.live.exchange import Captured, Identity, Incoming
from anna_tui.service.live.jobs import NO_SESSION, Job, Jobs, Work
from anna_tui.service.live.worker import RecordingWorker

RECORDING_TIMEOUT = 1.0
"""The seconds for which a request waits for recording that it would gain from, but can do without."""
DERIVE_DELAY = 0.3
"""Seconds. By then the agent's next request is often with the model, and is covered too."""
_MOST_QUEUED_BYTES = 256 * 2**20


class RecordingQueue:
    def __init__(self, worker: RecordingWorker) -> None:
        self._worker = worker
        self._jobs = Jobs(lambda error, job: worker.note_failure(error, job.session_id or None))
        self._queued_bytes = 0
        self._unstarted: dict[Incoming, tuple[Job, Captured]] = {}
        """For each request that is waiting, the latest that is known of it."""
        self._started: WeakSet[Incoming] = WeakSet()
        self._underived: dict[str, asyncio.TimerHandle | None] = {}
        """For each session with new turns, the timer for its derivation. None once that is queued."""

    def record(self, captured: Captured) -> Job | None:
        """Queues a request. Without its answer, that shows its blocks while the model works on it."""
        incoming = captured.incoming
        if incoming in self._unstarted:
            job, _ = self._unstarted[incoming]
        elif self._queued_bytes > _MOST_QUEUED_BYTES:
            self.post_notice("Recording is too far behind, and is leaving requests out.", captured.session_id)
            return None
        else:
            self._queued_bytes += len(incoming.body)
            is_first = incoming not in self._started
            job = self._add(lambda: self._record(incoming), captured.session_id, is_needed_next=is_first)
        self._unstarted[incoming] = job, captured
        return job

    def post_notice(self, text: str, session_id: str | None = None) -> None:
        self._add(lambda: self._worker.post_notice(text, session_id))

    def note_accepted(self, session_id: str) -> None:
        self._add(lambda: self._worker.note_accepted(session_id))

    def prepare_memory(self, folder: str) -> None:
        self._add(lambda: self._worker.prepare_memory(folder), None, is_needed_next=True)

    async def recorded(self) -> None:
        """Waits until everything so far is in the store, with all that follows from it."""
        while self._underived or self._jobs.unfinished():
            for session_id in self._underived:
                self._queue_derivation(session_id)
            await self._jobs.unfinished()[-1].done.wait()

    async def nearly_derived(self) -> None:
        """Like `recorded`, but gives up after a while."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self.recorded(), RECORDING_TIMEOUT)

    async def nearly_recorded(self, session_id: str | None = None, seconds: float | None = None) -> None:
        """Waits a while for the requests so far, or for the edits and test runs of one session's."""
        jobs = [job for job in self._jobs.unfinished() if job.session_id != NO_SESSION]
        if session_id:
            jobs = [job for job in jobs if job.is_needed_next and job.session_id in (session_id, None)]
        if jobs:
            with self._jobs.hurried(session_id), suppress(TimeoutError):  # earlier turns will then have to do
                async with asyncio.timeout(seconds or RECORDING_TIMEOUT):
                    for job in jobs:
                        await job.done.wait()

    async def record_now(self, captured: Captured) -> Identity | None:
        """Records a request, and returns its session. It raises if another program has locked the store."""
        job = self.record(captured)
        while job and not job.done.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(job.done.wait(), 0.5)
            if self._worker.is_locked_out and not job.done.is_set():
                raise AnnaError("another program has locked the store")
        return self._worker.identity_of(captured.incoming)

    def _add(
        self, start: Callable[[], Work], session_id: str | None = NO_SESSION, is_needed_next: bool = False
    ) -> Job:
        return self._jobs.add(Job(start, session_id, is_needed_next))

    async def _record(self, incoming: Incoming) -> None:
        _, captured = self._unstarted.pop(incoming)
        self._started.add(incoming)
        try:
            session_id = await self._worker.record(captured)
        finally:
            self._queued_bytes -= len(incoming.body)
        if not session_id:
            return
        if not self._has_later_request(session_id):  # when recording is behind, once will do for them all
            await self._worker.update_memory(session_id, is_answered=bool(captured.answer))
        if session_id not in self._underived:
            loop = asyncio.get_running_loop()
            self._underived[session_id] = loop.call_later(DERIVE_DELAY, self._queue_derivation, session_id)

    def _has_later_request(self, session_id: str) -> bool:
        return any(job.session_id == session_id and job.is_needed_next for job, _ in self._unstarted.values())

    def _queue_derivation(self, session_id: str) -> None:
        async def derive() -> None:
            del self._underived[session_id]
            await self._worker.derive(session_id)

        if timer := self._underived[session_id]:
            timer.cancel()
            self._underived[session_id] = None
            self._add(derive)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Works off the queue in the background, and drains it on the way out."""
        beating = self._worker.heartbeat(lambda: bool(self._queued_bytes))
        tasks = [asyncio.create_task(self._jobs.work()), asyncio.create_task(beating)]
        try:
            yield
        finally:
            self._worker.is_closing = True
            await self.recorded()
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await self._worker.end()
