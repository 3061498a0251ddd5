"""Keeps the store up with an agent that runs without a proxy, from the transcripts that its hooks name."""

import asyncio
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import msgspec
from cachetools import LRUCache
from msgspec import Struct

from anna_tui.errors import StoreError, cause_of
from anna_tui.service.decisions.rules import pin_rules
from anna_tui.service.derive.registry import derive
from anna_tui.service.derive.state import archive_idle
from anna_tui.service.executor import Executor
from anna_tui.service.imports.open_transcript import OpenTranscript
from anna_tui.service.notices import Notifier
from anna_tui.service.recording.liveness import Liveness
from anna_tui.service.workspace import Workspace
from anna_tui.store import delivery, leases
from anna_tui.transcripts import discovery
from anna_tui.transcripts.discovery import Found
from anna_tui.transcripts.transcript import NotATranscript

_POLL_SECONDS = 0.25
_FILES_KEPT_OPEN = 6


class _Followed(Struct, frozen=True):
    transcript: str | None
    is_subagent: bool


class Tail:
    def __init__(self, workspace: Workspace, executor: Executor, state_file: Path) -> None:
        """`state_file` says what is followed, so that a restarted process carries on."""
        self._workspace = workspace
        self._executor = executor
        self._state_file = state_file
        self._notifier = Notifier(workspace)
        self._liveness = Liveness(workspace, one_agent=True, has_hooks=lambda: True)
        self._holder = uuid.uuid4().hex
        stored = state_file.read_bytes() if state_file.exists() else b"{}"
        self._followed = msgspec.json.decode(stored, type=dict[str, _Followed])
        self._active = dict(self._followed)
        """The sessions whose hooks have called since the last round."""
        self._read: dict[Path, Found] = {}
        self._renewed = 0.0
        self._wake = asyncio.Event()
        self._rounds = asyncio.Condition()
        self._is_ending = False

    def follow(self, session_id: str, transcript: str | None, *, is_subagent: bool) -> None:
        self._active[session_id] = followed = _Followed(transcript, is_subagent)
        if self._followed.get(session_id) != followed:
            self._followed[session_id], self._renewed = followed, 0
            draft = self._state_file.with_suffix(".new")
            draft.write_bytes(msgspec.json.encode(self._followed))
            draft.replace(self._state_file)

    async def next_round(self) -> None:
        """Waits for a round that starts after this call."""
        async with self._rounds:
            self._wake.set()
            await self._rounds.wait()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Follows the transcripts in the background. What the agent wrote last is read on the way out."""
        task = asyncio.create_task(self._work())
        try:
            yield
        finally:
            self._is_ending = True
            self._wake.set()
            await task
            with suppress(StoreError):  # the leases will lapse
                await self._liveness.end()
                await leases.release(self._workspace.database, self._holder, self._workspace.clock())

    async def _work(self) -> None:
        is_last = False
        while not is_last:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wake.wait(), _POLL_SECONDS)
            async with self._rounds:
                self._wake.clear()
                is_last = self._is_ending
                try:
                    await self._round()
                except Exception as error:
                    await self._notifier.post(f"A transcript was not read: {cause_of(error)}")
                self._rounds.notify_all()

    async def _round(self) -> None:
        await self._mark_live()
        named = {Path(each.transcript) for each in self._followed.values() if each.transcript}
        for found in reversed(discovery.find(filter(Path.is_file, named))):
            if found != self._read.get(found.path):
                self._read[found.path] = found
                await self._executor.call(_OpenFiles, _OpenFiles.read, found, set(self._followed))

    async def _mark_live(self) -> None:
        active, self._active, now = self._active, {}, self._workspace.clock()
        if is_due := now - self._renewed >= leases.HEARTBEAT_SECONDS:
            self._renewed = now
            await delivery.mark_unproxied(self._workspace.database, [*self._followed], self._holder, now)
        for session_id, followed in active.items():
            await self._liveness.note(session_id, is_subagent=followed.is_subagent)
        if is_due:
            await self._liveness.renew()
            await archive_idle(self._workspace)


class _OpenFiles:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._open = LRUCache[Path, OpenTranscript](_FILES_KEPT_OPEN)

    async def read(self, found: Found, followed: set[str]) -> None:
        transcript = self._open.pop(found.path, None)
        if not transcript or found.size < transcript.file.offset:
            transcript = OpenTranscript(self._workspace, found.path)
        try:
            imported = await transcript.import_new(found, only=followed)
        except NotATranscript:
            return  # a new transcript starts out empty
        self._open[found.path] = transcript
        if imported.session_id:
            await pin_rules(self._workspace, imported.session_id)
            await derive(self._workspace, session=imported.session_id)
