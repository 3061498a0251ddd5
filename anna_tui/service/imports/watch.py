"""Keeps the store up with the agents' transcripts, for as long as an interface is open."""

import asyncio
import os
import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import watchfiles
from cachetools import LRUCache

from anna_tui.display import plural
from anna_tui.errors import NewerStore, StoreError, cause_of
from anna_tui.service.derive.registry import derive
from anna_tui.service.derive.state import archive_idle
from anna_tui.service.imports.backlog import reported_backlog
from anna_tui.service.imports.importer import agent_places, is_unchanged
from anna_tui.service.imports.open_transcript import OpenTranscript
from anna_tui.service.notices import Notifier
from anna_tui.service.workspace import Workspace
from anna_tui.store import files, leases
from anna_tui.store.files import ImportedFile
from anna_tui.transcripts import discovery
from anna_tui.transcripts.discovery import Found
from anna_tui.transcripts.folders import real
from anna_tui.transcripts.format import SearchPath
from anna_tui.transcripts.transcript import NotATranscript

_FILES_KEPT_OPEN = 6
_RESCAN_SECONDS = 120.0  # for folders that appear later, and file systems that report no changes
_POLL_SECONDS = 1.0  # for single files, which may be replaced, or be a database with a log beside it


class Follower:
    """Follows a set of files and folders. Of several that are given the same set, one works at a time."""

    def __init__(self, workspace: Workspace, paths: Sequence[Path]) -> None:
        """With no paths, it follows the places where the agents keep their transcripts."""
        self._workspace = workspace
        self._named = [SearchPath(path) if path.is_file() else SearchPath(path, "*.jsonl") for path in paths]
        self._holder = uuid.uuid4().hex
        self._notifier = Notifier(workspace)
        self._open = LRUCache[Path, OpenTranscript](_FILES_KEPT_OPEN)
        self._known: dict[str, ImportedFile] = {}
        self._waiting: dict[Path, Found] = {}
        self._held: dict[Path, Found] = {}
        """Files about a session that is live on the wire. They are tried again at each heartbeat."""
        self._links: dict[Path, Path] = {}
        """What the places link to. Its changes are not reported through the link."""
        self._wake = asyncio.Event()
        self._has_lease = False

    async def run(self) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._keep_lease())
                tasks.create_task(self._watch())
                await self._work()
        except ExceptionGroup as failures:
            await self._notifier.post(f"Transcripts are no longer followed: {failures.exceptions[0]}")
            raise
        finally:
            with suppress(StoreError):  # the lease will lapse
                await leases.release(self._workspace.database, self._holder, self._workspace.clock())

    async def _keep_lease(self) -> None:
        folders = [each.path for each in self._named] or discovery.agent_folders()
        name = f"follow:{sorted(map(str, folders))!a}"
        while True:
            had = self._has_lease
            try:
                self._has_lease = await leases.claim(
                    self._workspace.database, name, self._holder, self._workspace.clock()
                )
                if self._has_lease and not had:
                    self._known = await files.imported(self._workspace.database)
                await archive_idle(self._workspace)
            except StoreError as error:
                if isinstance(error, NewerStore):
                    self._has_lease = False
                await self._notifier.post(str(error))
            for path in self._held:
                self._known.pop(str(path), None)
            self._waiting, self._held = self._held | self._waiting, {}
            self._wake.set()
            await asyncio.sleep(leases.HEARTBEAT_SECONDS)

    async def _watch(self) -> None:
        while True:
            places = self._named or await agent_places(self._workspace)
            folders = [place for place in places if place.pattern]
            with suppress(TimeoutError):
                async with asyncio.timeout(_RESCAN_SECONDS), asyncio.TaskGroup() as tasks:
                    present, links = _present(folders), self._links
                    watching = tasks.create_task(self._queue_changes(present))
                    await asyncio.sleep(0)  # the watch begins first, or a change could fall between the two
                    await self._scan(places)
                    while _present(folders) == present and self._links == links:
                        await asyncio.sleep(_POLL_SECONDS)
                        await self._scan([place for place in places if not place.pattern])
                    watching.cancel()

    async def _queue_changes(self, places: list[SearchPath]) -> None:
        folders = {*(real(place.path) for place in places), *filter(os.path.exists, self._links)}
        try:
            if folders:
                async for changes in watchfiles.awatch(*folders, watch_filter=None, debounce=300, step=100):
                    self._queue([discovery.describe_in(Path(at), places, self._links) for _, at in changes])
                    if any(map(_is_new_place, changes)):  # it may have been filled before it was watched
                        await self._scan(places)
        except (OSError, RuntimeError) as error:
            await self._notifier.post(
                f"Cannot watch transcripts for changes ({error}). Looking now and then."
            )

    async def _scan(self, places: list[SearchPath]) -> None:
        listing = await asyncio.to_thread(discovery.survey, places)
        self._links = self._links | listing.links
        self._queue(listing.transcripts)

    def _queue(self, found: Sequence[Found | None]) -> None:
        if changed := {file.path: file for file in found if file and not self._is_current(file)}:
            self._waiting |= changed
            self._wake.set()

    def _is_current(self, found: Found) -> bool:
        return is_unchanged(found, self._known.get(str(found.path)))

    async def _work(self) -> None:
        while True:
            await self._wake.wait()
            self._wake.clear()
            async with reported_backlog(self._workspace, lambda: len(self._waiting) + 1):
                while self._has_lease and (found := await self._next()):
                    await self._import(found)
            if self._has_lease:
                try:
                    await derive(self._workspace, batch=[])  # only what spans sessions is left
                except Exception as error:
                    await self._notifier.post(f"Memory is not up to date: {cause_of(error)}")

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
        before = self._known.get(str(path))
        if not transcript:
            saved = before if before and before.session_id and path not in self._held else None
            transcript = OpenTranscript(self._workspace, path, saved, waits_for_wire=True)
        self._known[str(path)] = ImportedFile(found.size, found.modified_ns, None, 0)
        try:
            imported = self._known[str(path)] = await transcript.import_new(found)
        except NotATranscript:
            return  # agents keep other logs in these folders, and a new transcript starts out empty
        except Exception as error:
            await self._notifier.post(f"Cannot import {path}: {cause_of(error)}")
            return
        self._open[path] = transcript
        if transcript.is_waiting:
            self._held[path] = found
        if transcript.file.skipped > (before.skipped_lines if before else 0):
            skipped = plural(transcript.file.skipped, "unreadable line")
            await self._notifier.post(f"Skipped {skipped} in {path}.", imported.session_id)
        for kind, warning in transcript.file.warnings.items():
            if kind != "damage":  # a document that is being rewritten is cut short for a moment
                await self._notifier.post(warning, imported.session_id)


def _is_new_place(change: tuple[watchfiles.Change, str]) -> bool:
    kind, path = change
    return kind is watchfiles.Change.added and (os.path.isdir(path) or os.path.islink(path))  # noqa: PTH112, PTH114


def _present(places: list[SearchPath]) -> list[SearchPath]:
    return [place for place in places if os.path.isdir(place.path)]  # noqa: PTH112 - it never raises
