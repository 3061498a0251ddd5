"""Does the recording queue's jobs through an executor, and posts a notice of whatever goes wrong."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from weakref import WeakKeyDictionary

from cachetools import FIFOCache
from msgspec.structs import replace

from anna_tui.errors import LockedStore, StoreError, cause_of
from anna_tui.jsonio import Unreadable
from anna_tui.memory.extract.cursor import PendingToolCall
from anna_tui.model.briefs import ToolUse
from anna_tui.model.sessions import SessionFacts
from anna_tui.model.signals import Cue
from anna_tui.service.briefs.warnings import harmless_calls
from anna_tui.service.derive.registry import derive
from anna_tui.service.derive.state import archive_idle
from anna_tui.service.executor import Executor
from anna_tui.service.live.capture import Capture
from anna_tui.service.live.exchange import Captured, Identity, Incoming
from anna_tui.service.live.session_id import SessionFinder
from anna_tui.service.notices import Notifier
from anna_tui.service.recording.liveness import Liveness
from anna_tui.service.sessions import project_at
from anna_tui.service.steering.autopilot import run_autopilot
from anna_tui.service.workspace import Workspace
from anna_tui.store import leases, signals

_MOST_CALLS = 256
_MEMORY_FAILURE = "Memory is not up to date"


class Lookahead:
    """Looks at a reply's tool calls while the agent runs them, so that their results hold up no request."""

    def __init__(self, is_needed: Callable[[], bool]) -> None:
        self._is_needed = is_needed
        self._harmless: FIFOCache[str | None, PendingToolCall] = FIFOCache(_MOST_CALLS)

    async def look(self, executor: Executor, session_id: str) -> None:
        """Notes which calls of the session's last reply bring no brief. Memory must have read that reply."""
        if self._is_needed():
            for call in await executor.run(harmless_calls, session_id):
                self._harmless[call.origin.call_id] = call

    def clears(self, use: ToolUse) -> bool:
        """Whether it is known to bring no brief. Some servers reuse ids, so the whole call has to match."""
        call = self._harmless.pop(use.call_id, None)
        return call is not None and (call.tool, call.arguments) == (use.tool, use.arguments)


class RecordingWorker:
    def __init__(
        self,
        workspace: Workspace,
        executor: Executor,
        finder: SessionFinder,
        liveness: Liveness,
        lookahead: Lookahead,
    ) -> None:
        self._workspace = workspace
        self._executor = executor
        self._finder = finder
        self._liveness = liveness
        self._lookahead = lookahead
        self._notifier = Notifier(workspace)
        self._identities: WeakKeyDictionary[Incoming, Identity] = WeakKeyDictionary()
        self.is_closing = False
        self.is_locked_out = False

    async def record(self, captured: Captured) -> str | None:
        """Records a request, and returns the id of the session that it has advanced."""
        async with self._reporting("A request was not recorded", captured.session_id):
            if session := await self._record_despite_locks(captured):
                await self._liveness.note(session.id, is_subagent=bool(session.parent_id))
                if captured.answer:
                    async with self._reporting("Autopilot did not run", session.id):
                        await self._executor.run(run_autopilot, session.id)
                return session.id
        return None

    def identity_of(self, incoming: Incoming) -> Identity | None:
        """The session that recording found for a request."""
        return self._identities.get(incoming)

    async def note_accepted(self, session_id: str) -> None:
        """Ends a run of failures as soon as an answer begins, since it may stream for minutes."""
        async with self._reporting("A session's status is not up to date", session_id):
            await signals.remove(self._workspace.database, session_id, Cue.FAILED)

    async def update_memory(self, session_id: str, *, is_answered: bool) -> None:
        """Derives as much as the brief for the session's next request can depend on."""
        await self.derive(session_id, only="memory")
        if is_answered:
            async with self._reporting(_MEMORY_FAILURE, session_id):
                await self._lookahead.look(self._executor, session_id)

    async def derive(self, session_id: str, only: str | None = None) -> None:
        async with self._reporting(_MEMORY_FAILURE, session_id):
            await self._give_up_if_locked()
            await self._executor.run(derive, session=session_id, only=only)

    async def prepare_memory(self, folder: str) -> None:
        async with self._reporting(_MEMORY_FAILURE):
            await self._give_up_if_locked()
            await self._executor.run(derive, project=await project_at(self._workspace, folder))

    async def _record_despite_locks(self, captured: Captured) -> SessionFacts | None:
        """Tries until another program's lock has passed. The queue keeps what comes meanwhile."""
        while True:
            try:
                await self._give_up_if_locked()
                session = await self._capture(captured)
            except Unreadable as error:
                name = captured.incoming.endpoint.format.name
                notice = f"A call to {name} was relayed untouched and not recorded: {error}"
                self._notifier.announce(notice, captured.session_id)
                session = None
            except LockedStore:
                if self.is_closing:
                    raise
                self.is_locked_out = True
                self._notifier.announce("Another program has locked the store. Recording waits for it.")
                await asyncio.sleep(0.1)
                continue
            self.is_locked_out = False
            await self._notifier.store()
            return session

    async def _capture(self, captured: Captured) -> SessionFacts | None:
        known = replace(captured, identity=captured.identity or self.identity_of(captured.incoming))
        recorded = await self._executor.call(Capture, Capture.record, known, self._finder.clues)
        self._finder.clues = recorded.clues
        if recorded.identity:
            self._identities[captured.incoming] = recorded.identity
        return recorded.session

    async def _give_up_if_locked(self) -> None:
        """At the exit, one wait for another program's lock is enough. The executor would wait again."""
        if self.is_closing and self.is_locked_out:
            async with self._workspace.database.transaction():
                pass

    @asynccontextmanager
    async def _reporting(self, failure: str, session_id: str | None = None) -> AsyncIterator[None]:
        try:
            yield
        except Exception as error:
            self.is_locked_out = isinstance(error, LockedStore)
            if self.is_locked_out and self.is_closing:
                self._workspace.database.set_lock_timeout(0)
            await self.post_notice(f"{failure}: {cause_of(error)}", session_id)

    def note_failure(self, error: BaseException, session_id: str | None) -> None:
        """Reports an error that escaped a job. The next heartbeat, or the exit, stores the notice."""
        self._notifier.announce(f"Something was not recorded: {cause_of(error)}", session_id)

    async def post_notice(self, text: str, session_id: str | None) -> None:
        if self._notifier.announce(text, session_id) and not self.is_locked_out:
            await self._notifier.store()

    async def heartbeat(self, is_behind: Callable[[], bool]) -> None:
        while True:
            await asyncio.sleep(leases.HEARTBEAT_SECONDS)
            if self.is_closing or (self.is_locked_out and is_behind()):
                continue  # recording will tell when the lock has passed
            async with self._reporting("Sessions are not shown as live"):
                await self._liveness.renew()
                await archive_idle(self._workspace)
                if not is_behind():  # or recording may have met the lock while this waited its turn
                    self.is_locked_out = False
                if not self.is_locked_out:
                    await self._notifier.store()

    async def end(self) -> None:
        if not self.is_locked_out:
            await self._notifier.store()
        with suppress(StoreError):  # the leases will lapse
            await self._liveness.end()
