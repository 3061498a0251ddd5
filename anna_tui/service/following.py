"""Keeps the store up with the agents' transcripts, for as long as an interface is open."""

import asyncio
import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import watchfiles

from anna_tui.display import plural
from anna_tui.service.deriving import connect_sessions
from anna_tui.service.importing import OpenTranscript, is_unchanged
from anna_tui.service.notices import Notifier
from anna_tui.service.workspace import Workspace
from anna_tui.store import files, leases
from anna_tui.store.database import StoreError
from anna_tui.store.files import ImportedFile
from anna_tui.transcripts import discovery
from anna_tui.transcripts.discovery import Found
from anna_tui.transcripts.transcript import NotATranscript

_FILES_KEPT_OPEN = 6
_RESCAN_SECONDS = 30.0  # for folders that appear later, and file systems that report no changes


class Follower:
    """Follows a set of files and folders. Of several that are given the same set, one works at a time."""

    def __init__(self, workspace: Workspace, places: Sequence[Path]) -> None:
        self._workspace = workspace
        self._places = list(places) or discovery.agent_folders()
        self._holder = uuid.uuid4().hex
        self._notifier = Notifier(workspace)
        self._open: dict[Path, OpenTranscript] = {}
        self._known: dict[str, ImportedFile] = {}
        self._waiting: dict[Path, Found] = {}
        self._wake = asyncio.Event()
        self._has_lease = False

    async def run(self) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._keep_lease())
                tasks.create_task(self._watch())
                await self._work()
        except ExceptionGroup as failures:
            await self._notifier.tell(f"Transcripts are no longer followed: {failures.exceptions[0]}")
            raise
        finally:
            await leases.release(self._workspace.database, self._holder, self._workspace.clock())

    async def _keep_lease(self) -> None:
        name = f"follow:{sorted(map(str, self._places))!a}"
        while True:
            had = self._has_lease
            try:
                self._has_lease = await leases.claim(
                    self._workspace.database, name, self._holder, self._workspace.clock()
                )
                if self._has_lease and not had:
                    self._known = await files.imported(self._workspace.database)
            except StoreError as error:
                await self._notifier.tell(str(error))
            self._wake.set()
            await asyncio.sleep(leases.HEARTBEAT_SECONDS)

    async def _watch(self) -> None:
        while True:
            present = [place for place in self._places if place.exists()]
            self._queue(await asyncio.to_thread(discovery.find, present))
            with suppress(TimeoutError):
                async with asyncio.timeout(
                    _RESCAN_SECONDS if present == self._places else leases.HEARTBEAT_SECONDS
                ):
                    await self._queue_changes(present)

    async def _queue_changes(self, places: list[Path]) -> None:
        try:
            if places:
                async for changes in watchfiles.awatch(*places, watch_filter=None, debounce=300, step=100):
                    self._queue([discovery.describe(Path(path).resolve()) for _, path in changes])
        except (OSError, RuntimeError) as error:
            await self._notifier.tell(
                f"Cannot watch transcripts for changes ({error}). Looking now and then."
            )
        await asyncio.Future()

    def _queue(self, found: Sequence[Found | None]) -> None:
        self._waiting |= {file.path: file for file in found if file and not self._is_current(file)}
        self._wake.set()

    def _is_current(self, found: Found) -> bool:
        return is_unchanged(found, self._known.get(str(found.path)))

    async def _work(self) -> None:
        while True:
            await self._wake.wait()
            self._wake.clear()
            while self._has_lease and (found := await self._next()):
                await self._import(found)
            if self._has_lease:
                await self._trace()

    async def _trace(self) -> None:
        try:
            await connect_sessions(self._workspace)
        except Exception as error:
            await self._notifier.tell(f"Memory is not up to date: {type(error).__name__}: {error}")

    async def _next(self) -> Found | None:
        """The newest changed file. A live session's waits, since the wire already tells its turns."""
        self._waiting = {path: file for path, file in self._waiting.items() if not self._is_current(file)}
        if not self._waiting:
            return None
        live = tuple(await leases.live_sessions(self._workspace.database, self._workspace.clock()))
        ready = (file for path, file in self._waiting.items() if not path.stem.endswith(live))
        newest = max(ready, key=lambda file: file.modified_ns, default=None)
        return self._waiting.pop(newest.path) if newest else None

    async def _import(self, found: Found) -> None:
        path, transcript = found.path, self._open.pop(found.path, None)
        if not transcript or found.size < transcript.offset:
            transcript = OpenTranscript(self._workspace, path)
        before = self._known.get(str(path))
        self._known[str(path)] = ImportedFile(found.size, found.modified_ns, None, 0)
        try:
            imported = self._known[str(path)] = await transcript.catch_up(found)
        except NotATranscript:
            return  # agents keep other logs in these folders, and a new transcript starts out empty
        except Exception as error:
            await self._notifier.tell(f"Cannot import {path}: {error}")
            return
        self._open[path] = transcript
        if len(self._open) > _FILES_KEPT_OPEN:
            del self._open[next(iter(self._open))]
        if transcript.damaged_lines > (before.skipped_lines if before else 0):
            skipped = plural(transcript.damaged_lines, "unreadable line")
            await self._notifier.tell(f"Skipped {skipped} in {path}.", imported.session_id)
