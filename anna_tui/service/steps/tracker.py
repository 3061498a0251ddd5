"""Takes snapshots around an agent's calls, and never fails or holds a call beyond a deadline."""

import asyncio
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.errors import cause_of
from anna_tui.model.snapshots import DEADLINE, FailureKind, Snapshot, SnapshotFailure
from anna_tui.model.steps import Call, CallSpan, Gap
from anna_tui.service.notices import Notifier
from anna_tui.service.snapshots import tidy_snapshots
from anna_tui.service.steps.journal import Journal, open_journal
from anna_tui.service.steps.worktrees import Worktree, Worktrees
from anna_tui.service.workspace import Workspace
from anna_tui.store import leases
from anna_tui.store.steps import records, snapshots, spans
from anna_tui.tools.writes import Reach

_RESULT_SECONDS = 3.0  # enough for a recorder to start
_PATIENCE = DEADLINE + 0.5  # seconds; a snapshot should give up by itself before
_TIDY_EVERY = 200  # snapshots
_UNSEEN = "The call began before anna knew of it."


class Scene(Struct, frozen=True):
    """Where calls are made."""

    session_id: str
    """The main session, also for a sub-agent's calls."""
    folder: str | None
    is_waiting: Callable[[], bool] = lambda: True
    """Whether the agent is still held. A snapshot that ends later may have half of its next change."""


class Tracker:
    """Watches the calls of one `anna run`. What other processes need to know of them is in the store."""

    def __init__(self, workspace: Workspace, folder: str) -> None:
        self._workspace, self._database = workspace, workspace.database
        self._now = workspace.clock
        self._notifier = Notifier(workspace)
        self._worktrees = Worktrees(workspace, folder)
        self._lease = f"steps:{uuid.uuid4()}"
        self._running: dict[tuple[str, ...], Worktree] = {}
        self._visited: dict[Worktree, str] = {}
        """The worktrees in which calls were made, each with the latest session to make one."""
        self._jobs: set[str] = set()
        """The calls whose jobs the agent manages. A prompt will name each when its job ends."""
        self._tasks: set[asyncio.Task[None]] = set()
        self._snapshots = 0
        self._is_untidy = asyncio.Event()
        self.nearly_recorded: Callable[[str, float], Awaitable[None]] | None = None
        """Waits some seconds at most for a session's requests to be recorded, where a proxy relays them."""

    @asynccontextmanager
    async def running(self) -> AsyncIterator["Tracker"]:
        chores = [asyncio.create_task(self._keep_lease()), asyncio.create_task(self._keep_store())]
        try:
            yield self
        finally:
            for chore in chores:
                chore.cancel()
            await asyncio.gather(*chores, return_exceptions=True)
            await self.settled()
            await self._guarded(self._finish())

    async def settled(self) -> None:
        """Waits for what is still being recorded. To cancel the wait does not stop that."""
        if self._tasks:
            await asyncio.wait(self._tasks)

    async def watches(self, folder: str) -> bool:
        return bool(await self._worktrees.of("", folder))

    async def begin(self, scene: Scene, call: Call, reach: Reach) -> None:
        """Returns once the call may run."""
        await self._hold(lambda taken: self._begin(scene, call, reach, taken))

    async def end(self, scene: Scene, calls: Sequence[Call], reach: Reach | None = None) -> None:
        """Returns once the agent may go on. A hook, which reports one call, also gives its `reach`."""
        await self._hold(lambda taken: self._end(scene, calls, reach, taken))

    async def abandon(self, calls: Sequence[Call]) -> None:
        """Notes that calls have ended, at a time that nobody saw. The next snapshot has what they left."""
        for call in calls:
            self._running.pop(call.key, None)
            await self._guarded(spans.abandon(self._database, call))

    def prompted(self, scene: Scene, text: str) -> None:
        """Notes, in the background, what changed before a prompt. The session's calls are over by then."""
        self._start(self._prompted(scene, text, self._now()))

    async def rename(self, provisional: Call, calls: Sequence[tuple[Call, Reach]]) -> None:
        """Gives a call that was begun under a made-up id the ids of the calls that it stood for."""
        if calls and (worktree := self._running.pop(provisional.key, None)):
            with suppress(TimeoutError):  # it may have yet to be stored
                await asyncio.wait_for(self.settled(), DEADLINE)
            self._running |= {call.key: worktree for call, _ in calls}
            named = {call: worktree.files_of(reach) for call, reach in calls}
            await self._guarded(spans.rename(self._database, provisional, named, self._lease))

    async def _begin(self, scene: Scene, call: Call, reach: Reach, taken: asyncio.Event) -> None:
        worktree = await self._worktrees.of(scene.session_id, scene.folder)
        if not worktree or (files := worktree.files_of(reach)) == ():
            return
        self._running[call.key], self._visited[worktree] = worktree, scene.session_id
        span = CallSpan(call, worktree.project, worktree.name, self._now(), files=files)
        try:
            async with self._snapshot(scene, worktree, taken) as (journal, snapshot, at):
                await journal.record(snapshot, scene.session_id, at)
                await self._watch(replace(span, began=at, before=snapshot))
        except SnapshotFailure as failure:
            await self._note_gap(scene, span, "before", failure)

    async def _end(
        self, scene: Scene, calls: Sequence[Call], reach: Reach | None, taken: asyncio.Event
    ) -> None:
        begun = [self._running.pop(call.key, None) for call in calls]
        worktree = begun[0] or await self._worktrees.of(scene.session_id, scene.folder)
        if not worktree or (files := worktree.files_of(reach or Reach())) == ():
            return
        self._visited[worktree] = scene.session_id
        self._jobs.update(call.id for call in calls if call.is_background and reach)
        if reach and reach.detaches:
            calls = [replace(call, is_background=True) for call in calls]
        await self._wait_for_results(calls[0].session_id)
        unseen = [CallSpan(call, worktree.project, worktree.name, self._now(), files=files) for call in calls]
        try:
            async with self._snapshot(scene, worktree, taken) as (journal, snapshot, at):
                for span in unseen:
                    await self._ensure_watched(scene, span)
                await journal.record(snapshot, scene.session_id, at, calls)
        except SnapshotFailure as failure:
            for span in unseen:
                ended = replace(await self._ensure_watched(scene, span), call=span.call, ended=self._now())
                await self._note_gap(scene, ended, "after", failure)

    async def _wait_for_results(self, session_id: str) -> None:
        """Lets recording catch up if a call is still open. Only its result shows that it was refused."""
        if self.nearly_recorded and any(session == session_id for session, *_ in self._running):
            await self.nearly_recorded(session_id, _RESULT_SECONDS)

    async def _ensure_watched(self, scene: Scene, unseen: CallSpan) -> CallSpan:
        """A returning call's span. Its beginning may have been missed, or it may have been given up on."""
        if not (span := await spans.of_part(self._database, unseen.call)):
            await self._note_gap(scene, unseen, "before", SnapshotFailure(FailureKind.LATE, _UNSEEN))
        elif span.ended is not None:
            await self._watch(span)
        return span or unseen

    async def _prompted(self, scene: Scene, text: str, at: float) -> None:
        if not (worktree := await self._worktrees.of(scene.session_id, scene.folder)):
            return
        for span in await spans.unsettled(self._database, worktree.name):
            call = span.call
            goes_on = span.began > at or (call.id in self._jobs and call.id not in text)
            if call.session_id == scene.session_id and not goes_on:
                await self.abandon([call])
        await self._catch_up(scene, worktree)

    async def _finish(self) -> None:
        """Records what calls that never reported their end have left."""
        if self._visited:
            await leases.release(self._database, self._lease, self._now())
        for worktree, session_id in self._visited.items():
            if await spans.unsettled(self._database, worktree.name):
                await self._catch_up(Scene(session_id, None), worktree)

    async def _catch_up(self, scene: Scene, worktree: Worktree) -> None:
        with suppress(SnapshotFailure):  # no call depends on it, and the next snapshot makes up for it
            async with self._snapshot(scene, worktree, asyncio.Event()) as (journal, snapshot, at):
                await journal.record(snapshot, scene.session_id, at)

    @asynccontextmanager
    async def _snapshot(
        self, scene: Scene, worktree: Worktree, taken: asyncio.Event
    ) -> AsyncIterator[tuple[Journal, Snapshot, float]]:
        """A snapshot and its time, under the journal's lock."""
        loop = asyncio.get_running_loop()
        deadline = loop.time() + DEADLINE
        try:
            await self._worktrees.expect_warm(worktree)
            async with open_journal(self._workspace, str(worktree.top), DEADLINE) as journal:
                snapshot = await journal.take(round(deadline - loop.time(), 1))
                if not scene.is_waiting():
                    raise SnapshotFailure(FailureKind.LATE, "The agent did not wait for the snapshot.")
                taken.set()
                yield journal, snapshot, self._now()
        except SnapshotFailure as failure:
            taken.set()
            await self._worktrees.note_failure(worktree, failure)
            raise
        self._snapshots += 1
        if self._snapshots % _TIDY_EVERY == 0:
            self._is_untidy.set()

    async def _watch(self, span: CallSpan) -> None:
        async with self._database.transaction():
            await leases.take_over(self._database, [self._lease], self._lease, self._now())
            await spans.save(self._database, span, self._lease)

    async def _note_gap(
        self, scene: Scene, span: CallSpan, side: Literal["before", "after"], failure: SnapshotFailure
    ) -> None:
        call, at = span.call, self._now()
        await self._watch(span)
        async with self._database.transaction():
            await records.add_gap(
                self._database, Gap(span.project, call.session_id, at, call.id, side, str(failure))
            )
            await snapshots.set_first(self._database, span.project, span.worktree, scene.session_id, at, None)

    async def _keep_store(self) -> None:
        await self._guarded(self._worktrees.prepare())
        while True:
            await self._guarded(tidy_snapshots(self._workspace))
            await self._is_untidy.wait()
            self._is_untidy.clear()

    async def _keep_lease(self) -> None:
        while True:
            await asyncio.sleep(leases.HEARTBEAT_SECONDS)
            await self._guarded(self._renew_lease())

    async def _renew_lease(self) -> None:
        if self._visited and await spans.is_watching(self._database, self._lease):
            await leases.take_over(self._database, [self._lease], self._lease, self._now())

    async def _hold(self, work: Callable[[asyncio.Event], Awaitable[None]]) -> None:
        """Waits for the work's snapshot. The rest goes on in the background, under the journal's lock."""
        task = self._start(work(taken := asyncio.Event()))
        task.add_done_callback(lambda _: taken.set())
        with suppress(TimeoutError):
            await asyncio.wait_for(taken.wait(), _PATIENCE)

    def _start(self, work: Awaitable[None]) -> asyncio.Task[None]:
        self._tasks.add(task := asyncio.create_task(self._guarded(work)))
        task.add_done_callback(self._tasks.discard)
        return task

    async def _guarded(self, work: Awaitable[None]) -> None:
        try:
            await work
        except Exception as error:
            await self._notifier.post(f"A step was not recorded: {cause_of(error)}")
