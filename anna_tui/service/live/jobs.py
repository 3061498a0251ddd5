"""Work that is done in order behind the requests."""

import asyncio
from collections import deque
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

Work = Coroutine[Any, Any, None]
NO_SESSION = ""


@dataclass(eq=False)
class Job:
    start: Callable[[], Work]
    session_id: str | None = NO_SESSION
    """A session's jobs keep their order. None for one that may turn out to be any session's."""
    is_needed_next: bool = False
    """The session's next request may depend on it."""
    done: asyncio.Event = field(default_factory=asyncio.Event)


class Jobs:
    def __init__(self, on_failure: Callable[[BaseException, Job], None]) -> None:
        """A job that raises counts as done, and is passed to `on_failure`."""
        self._on_failure = on_failure
        self._waiting: deque[Job] = deque()
        self._current: Job | None = None
        self._added = asyncio.Event()
        self._hurrying: list[str | None] = []
        """For each caller that waits, the session whose jobs it wants first."""

    def add(self, job: Job) -> Job:
        self._waiting.append(job)
        self._added.set()
        return job

    def unfinished(self) -> list[Job]:
        return [self._current, *self._waiting] if self._current else list(self._waiting)

    @contextmanager
    def hurried(self, session_id: str | None) -> Iterator[None]:
        """While it is open that session's jobs go before the others."""
        self._hurrying.append(session_id)
        try:
            yield
        finally:
            self._hurrying.remove(session_id)

    async def work(self) -> None:
        while True:
            while not self._waiting:
                self._added.clear()
                await self._added.wait()
            job = self._current = self._take_next()
            try:
                await job.start()
            except BaseException as error:  # a Rust library's panic is no Exception
                if _is_stop(error):
                    raise
                self._on_failure(error, job)
            finally:
                self._current = None
                job.done.set()

    def _take_next(self) -> Job:
        wanted = set(self._hurrying) - {None}
        first = (job for job in self._waiting if job.session_id is None or job.session_id in wanted)
        self._waiting.remove(job := next(first, self._waiting[0]) if wanted else self._waiting[0])
        return job


def _is_stop(error: BaseException) -> bool:
    """Whether the worker itself is to end. A job can also meet the cancellation of something it awaits."""
    if isinstance(error, asyncio.CancelledError):
        return bool((task := asyncio.current_task()) and task.cancelling())
    return isinstance(error, KeyboardInterrupt | SystemExit | GeneratorExit)
