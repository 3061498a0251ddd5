"""One transcript file, recorded batch by batch."""

import asyncio
from collections.abc import AsyncIterator, Callable, Container
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.model.turns import Source
from anna_tui.service.imports.match_live import LiveMatcher, proxied_sessions
from anna_tui.service.imports.parse_worker import Batch, ParseWorker
from anna_tui.service.recording.recorder import Recorder
from anna_tui.service.search import INDEXED_AT_ONCE, update_index
from anna_tui.service.workspace import Workspace
from anna_tui.store import files, sessions
from anna_tui.store.files import ImportedFile
from anna_tui.transcripts.discovery import Found
from anna_tui.transcripts.transcript import Transcript

if TYPE_CHECKING:
    from anna_tui.service.imports.derive_worker import DeriveWorker

_WRITE_DELAY = 5  # seconds between the time that a store notes for a change and that of its file


class ImportWorkers(Struct, frozen=True):
    parser: ParseWorker
    deriver: "DeriveWorker"


class OpenTranscript:
    """A file that is being imported. Kept open, it reads only what is added to it."""

    def __init__(
        self,
        workspace: Workspace,
        path: Path,
        before: ImportedFile | None = None,
        waits_for_wire: bool = False,
        workers: ImportWorkers | None = None,
    ) -> None:
        """With `waits_for_wire`, the turns of a session that a proxy is relaying wait for a later call."""
        self._workspace, self._path, self._before = workspace, path, before
        self._waits_for_wire, self._workers = waits_for_wire, workers
        self._session_id = before.session_id if before else None
        self._live: set[str] = set()
        self._stored: set[str] = set()
        self._only: Container[str] | None = None
        self._passed_over = False
        self.sessions: list[str] = []
        """The sessions that the last call recorded, without the sub-agents of the file's own."""
        self._start()

    @property
    def is_waiting(self) -> bool:
        """Whether turns are held back, as for a proxy. A session without a turn only waits for its file."""
        return self._passed_over or any(step.call for steps in self._matcher.held.values() for step in steps)

    @property
    def is_left_out(self) -> bool:
        return bool(self._recorder.left_out) and not self.sessions

    async def import_new(
        self, found: Found, on_offset: Callable[[int], None] | None = None, only: Container[str] | None = None
    ) -> ImportedFile:
        """Records what is new. Of a store with many sessions, it can read `only` some."""
        self._only = only
        workspace, parents = self._workspace, dict[str, str | None]()
        async for batch in self._batches():
            self.file, steps = batch.file, await self._matcher.release(batch.steps)
            await self._recorder.record(steps)
            if self._workers:  # the index takes half the time if it gets many texts at once
                await update_index(workspace.database, leaving=INDEXED_AT_ONCE)
            parents |= {step.session.id: step.session.parent_id for step in steps}
            if self._workers and steps and not batch.is_last:  # or it would idle through a large file
                await self._workers.deriver.derive(steps[-1].session.id)
            if on_offset:
                on_offset(min(self.file.offset, found.size))
        recorded = [id for id in parents if id not in self._recorder.left_out]
        for session_id in recorded:
            await self._derive(session_id)
        self.sessions = [id for id in recorded if not parents[id]] or recorded[:1]
        is_known = self._session_id and all(map(parents.get, recorded))  # or only sub-agents have gone on
        self._session_id = self._session_id if is_known or not self.sessions else self.sessions[-1]
        skipped = self.file.skipped + 1 if self.file.torn else self.file.skipped
        imported = ImportedFile(found.size, found.modified_ns, self._session_id, skipped)
        if not (self.is_waiting or self.is_left_out or self._recorder.has_deferred):
            # Without its time it counts as changed, and is read again.
            saved = replace(imported, modified_ns=0) if self.file.lacks_start else imported
            await files.save(workspace.database, found.path, saved)
        return imported

    async def _batches(self) -> AsyncIterator[Batch]:
        if self._workers:
            while batch := await asyncio.to_thread(self._workers.parser.next_batch, self._path):
                yield batch
                if batch.is_last:
                    return
            self._start()
        await self._prepare_to_read()
        transcript, is_last = self._transcript, False
        while not is_last:
            steps = await asyncio.to_thread(transcript.read_batch)
            yield Batch(steps, transcript.file, is_last := transcript.finished)

    async def _derive(self, session_id: str) -> None:
        if self._workers:
            await self._workers.deriver.derive(session_id)
        else:
            from anna_tui.service.derive.registry import derive  # slow to load

            await derive(self._workspace, session=session_id, across_sessions=False)

    def _start(self) -> None:
        self._transcript = Transcript(self._path, self._wants)
        self.file = self._transcript.file
        self._matcher = LiveMatcher(self._workspace, self._waits_for_wire)
        self._recorder = self._new_recorder()

    def _new_recorder(self) -> Recorder:
        return Recorder(self._workspace, Source.TRANSCRIPT, indexes=not self._workers)

    async def _prepare_to_read(self) -> None:
        if not await asyncio.to_thread(self._transcript.can_resume):
            self._start()
        if await asyncio.to_thread(self._transcript.rereads_sessions):
            workspace, self._passed_over = self._workspace, False
            self._recorder = self._new_recorder()
            self._live = await proxied_sessions(workspace) if self._waits_for_wire else set()
            self._stored = {each.id for each in await sessions.newest_first(workspace.database, 0)}

    def _wants(self, session_id: str, changed: float) -> bool:
        if session_id in self._live or (self._only is not None and session_id not in self._only):
            self._passed_over = True
            return False
        read_until = self._before.modified_ns / 1e9 - _WRITE_DELAY if self._before else 0
        return session_id not in self._stored or changed >= read_until
