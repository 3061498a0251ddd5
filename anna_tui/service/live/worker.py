"""Does the backlog's jobs. What goes wrong is told to the user."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from anna_tui.errors import StoreError, cause_of
from anna_tui.jsonio import Unreadable
from anna_tui.service.derive.registry import derive
from anna_tui.service.derive.state import archive_idle
from anna_tui.service.live.capture import Capture
from anna_tui.service.live.exchange import Answer, Exchange
from anna_tui.service.live.lookahead import Lookahead
from anna_tui.service.notices import Notifier
from anna_tui.service.recording.liveness import Liveness
from anna_tui.service.sessions import project_at
from anna_tui.service.steering.autopilot import fly
from anna_tui.service.workspace import Workspace
from anna_tui.store import leases
from anna_tui.store.faults import is_locked

_MEMORY_FAILURE = "Memory is not up to date"


class RecordingWorker:
    def __init__(
        self, workspace: Workspace, observer: Capture, presence: Liveness, foresight: Lookahead
    ) -> None:
        self._workspace = workspace
        self._observer = observer
        self._presence = presence
        self._foresight = foresight
        self._notifier = Notifier(workspace)
        self.is_closing = False
        self.is_locked_out = False

    async def record(self, exchange: Exchange, answer: Answer | None) -> str | None:
        """Returns the session that it has advanced."""
        try:
            if session_id := await self._observe_patiently(exchange, answer):
                await self._presence.note(session_id, is_subagent=bool(exchange.caller.parent_id))
                if answer:
                    await self._follow_up("Autopilot did not run", fly, session_id)
                return session_id
        except Unreadable as error:
            name = exchange.endpoint.format.name
            await self._notifier.tell(
                f"A call to {name} was relayed untouched and not recorded: {error}", exchange.session_id
            )
        except Exception as error:
            await self._report("A request was not recorded", error, exchange.session_id)
        return None

    async def remember(self, session_id: str, *, is_answered: bool) -> None:
        """As much of memory as the brief for the session's next request can depend on."""
        await self._derive(session_id, only="memory")
        if is_answered:
            await self._follow_up(_MEMORY_FAILURE, self._foresight.look, session_id)

    async def derive(self, session_id: str) -> None:
        await self._derive(session_id)

    async def _derive(self, session_id: str, only: str | None = None) -> None:
        try:
            await derive(self._workspace, session=session_id, only=only)
        except Exception as error:
            await self._report(_MEMORY_FAILURE, error, session_id)

    async def _observe_patiently(self, exchange: Exchange, answer: Answer | None) -> str | None:
        """A lock will pass, and the queue can keep what comes meanwhile."""
        while True:
            try:
                session_id = await self._observer.observe(exchange, answer)
            except Exception as error:
                self.is_locked_out = is_locked(error)
                if self.is_locked_out and not self.is_closing:
                    self._notifier.say("Another program has locked the store. Recording waits for it.")
                    await asyncio.sleep(0.1)
                    continue
                if self.is_locked_out:
                    self._workspace.database.set_lock_timeout(0)
                raise
            self.is_locked_out = False
            await self._notifier.store()
            return session_id

    async def skip_locks_if_closing(self) -> None:
        if self.is_closing:
            try:
                async with self._workspace.database.transaction():
                    pass
            except StoreError as error:
                if is_locked(error):
                    self._workspace.database.set_lock_timeout(0)

    async def prepare(self, folder: str) -> None:
        try:
            await derive(self._workspace, project=await project_at(self._workspace, folder))
        except Exception as error:
            await self._report(_MEMORY_FAILURE, error)

    async def _follow_up(
        self, failure: str, job: Callable[[Workspace, str], Awaitable[object]], session_id: str
    ) -> None:
        try:
            await job(self._workspace, session_id)
        except Exception as error:
            await self._report(failure, error, session_id)

    async def _report(self, failure: str, error: Exception, session_id: str | None = None) -> None:
        self.is_locked_out = is_locked(error)
        await self.notify(f"{failure}: {cause_of(error)}", session_id)

    def note_failure(self, error: BaseException, session_id: str | None) -> None:
        """Tells of an error that escaped a job. The next heartbeat, or the exit, stores the notice."""
        self._notifier.say(f"Something was not recorded: {cause_of(error)}", session_id)

    async def notify(self, text: str, session_id: str | None) -> None:
        if self._notifier.say(text, session_id) and not self.is_locked_out:
            await self._notifier.store()

    async def beat(self, is_behind: Callable[[], bool]) -> None:
        while True:
            await asyncio.sleep(leases.HEARTBEAT_SECONDS)
            if self.is_closing or (self.is_locked_out and is_behind()):
                continue  # its own wait for the lock would come between any two statements of recording
            try:
                await self._presence.renew()
                await archive_idle(self._workspace)
                if not is_behind():  # or recording may have met the lock while this waited its turn
                    self.is_locked_out = False
                if not self.is_locked_out:
                    await self._notifier.store()
            except Exception as error:
                await self._report("Sessions are not shown as live", error)

    async def end(self) -> None:
        if not self.is_locked_out:
            await self._notifier.store()
        with suppress(StoreError):  # the leases will lapse
            await self._presence.end()
