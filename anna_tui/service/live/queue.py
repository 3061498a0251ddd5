"""The queue of what has yet to be recorded or told, worked off behind the requests."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from anna_tui.errors import AnnaError
from anna_tui.machine.heap import return_free_memory
from anna_tui.service.live.exchange import Answer, Exchange
from anna_tui.service.live.jobs import NO_SESSION, Job, Jobs, Work
from anna_tui.service.live.worker import RecordingWorker

_URGENT_BYTES, _MOST_QUEUED_BYTES = 64 * 2**20, 256 * 2**20
_DERIVE_AFTER = 0.3  # seconds; by then the agent's next request is often with the model, and is covered too
_PATIENCE = 1.0


class RecordingQueue:
    def __init__(self, filing: RecordingWorker) -> None:
        self._filing = filing
        self._jobs = Jobs(lambda error, job: filing.note_failure(error, job.session_id or None))
        self._queued_bytes = 0
        self._unstarted: dict[int, tuple[Job, Answer | None]] = {}
        """By the identity of their exchanges."""
        self._underived: dict[str, asyncio.TimerHandle | None] = {}
        """None once the job is in the queue."""

    def record(self, exchange: Exchange, answer: Answer | None) -> Job | None:
        """Without an answer, shows the request's blocks while the model works on it."""
        if id(exchange) in self._unstarted:
            job = self._unstarted[id(exchange)][0]
        elif self._queued_bytes > _MOST_QUEUED_BYTES:
            self.tell("Recording is too far behind, and is leaving requests out.", exchange.session_id)
            return None
        else:
            self._queued_bytes += len(exchange.body)
            job = self._add(lambda: self._record(exchange), exchange.session_id, not exchange.is_shown)
        self._unstarted[id(exchange)] = job, answer
        return job

    def tell(self, text: str, session_id: str | None = None) -> None:
        self._add(lambda: self._filing.notify(text, session_id))

    def prepare_memory(self, folder: str) -> None:
        self._add(lambda: self._filing.prepare(folder), None, is_needed_next=True)

    def give_way(self) -> None:
        """A request has come, and needs the processor for a moment. Losing a turn would be worse, though."""
        if self._queued_bytes < _URGENT_BYTES:
            self._jobs.pause()

    async def recorded(self) -> None:
        """Waits until everything so far is in the store, with all that follows from it."""
        with self._jobs.hurried():
            while self._underived or self._jobs.unfinished():
                for session_id in self._underived:
                    self._queue_derivation(session_id)
                await self._jobs.unfinished()[-1].done.wait()

    async def nearly_derived(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.recorded(), _PATIENCE)

    async def nearly_recorded(self, session_id: str | None = None) -> None:
        """Waits a while for the exchanges so far, or for the edits and test runs of one session's."""
        jobs = [job for job in self._jobs.unfinished() if job.session_id != NO_SESSION]
        if session_id:
            jobs = [job for job in jobs if job.is_needed_next and job.session_id in (session_id, None)]
        if jobs:
            with self._jobs.hurried(session_id), suppress(TimeoutError):  # earlier turns will then have to do
                async with asyncio.timeout(_PATIENCE):
                    for job in jobs:
                        await job.done.wait()

    async def record_now(self, exchange: Exchange) -> None:
        """Raises rather than hold the request for as long as another program holds the store."""
        job = self.record(exchange, None)
        with self._jobs.hurried():
            while job:
                with suppress(TimeoutError):
                    await asyncio.wait_for(job.done.wait(), 0.5)
                    return
                if self._filing.is_locked_out:
                    raise AnnaError("another program has locked the store")

    def _add(
        self, start: Callable[[], Work], session_id: str | None = NO_SESSION, is_needed_next: bool = False
    ) -> Job:
        async def work() -> None:
            try:
                await self._filing.skip_locks_if_closing()
            finally:
                await start()  # it keeps the counts by which the exit knows that all is done

        return self._jobs.add(Job(work, session_id, is_needed_next))

    async def _record(self, exchange: Exchange) -> None:
        _, answer = self._unstarted.pop(id(exchange))
        exchange.is_shown = True
        try:
            session_id = await self._filing.record(exchange, answer)
        finally:
            self._queued_bytes -= len(exchange.body)
        if not session_id:
            return
        if not self._has_later_request(session_id):  # when recording is behind, once will do for them all
            await self._filing.remember(session_id, is_answered=bool(answer))
        if session_id not in self._underived:
            loop = asyncio.get_running_loop()
            self._underived[session_id] = loop.call_later(_DERIVE_AFTER, self._queue_derivation, session_id)

    def _has_later_request(self, session_id: str) -> bool:
        return any(job.session_id == session_id and job.is_needed_next for job, _ in self._unstarted.values())

    def _queue_derivation(self, session_id: str) -> None:
        async def derive() -> None:
            del self._underived[session_id]
            await self._filing.derive(session_id)
            if not self._underived and not self._queued_bytes:
                return_free_memory()  # it takes a millisecond, so only in a lull

        if timer := self._underived[session_id]:
            timer.cancel()
            self._underived[session_id] = None
            self._add(derive)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """The queue is drained on the way out."""
        beating = self._filing.beat(lambda: bool(self._queued_bytes))
        tasks = [asyncio.create_task(self._jobs.work()), asyncio.create_task(beating)]
        try:
            yield
        finally:
            self._filing.is_closing = True
            await self.recorded()
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await self._filing.end()
