"""Which worktree a call is watched in, and each worktree's first snapshot, for which no agent waits."""

import asyncio
import os
import threading
import time
from pathlib import Path

from msgspec import Struct

from anna_tui.machine.projects import worktree_of
from anna_tui.machine.repositories import name_of
from anna_tui.model.snapshots import FIRST_DEADLINE, FailureKind, SnapshotFailure
from anna_tui.redact import encodable
from anna_tui.service.notices import Notifier
from anna_tui.service.projects.identity import place_of
from anna_tui.service.snapshots import object_store, snapshots_are_on
from anna_tui.service.workspace import Workspace
from anna_tui.store import forgotten
from anna_tui.tools.writes import Reach

_GRACE_SECONDS = 0.25  # enough for a small tree's first snapshot
_LASTING = (FailureKind.REFUSED, FailureKind.TOO_LARGE)


class Worktree(Struct, frozen=True):
    project: str
    top: Path

    @property
    def name(self) -> str:
        return name_of(self.top)

    def files_of(self, reach: Reach) -> tuple[str, ...] | None:
        """Those of a call's files that are in it, as a step names them. None stands for any."""
        if reach.files is None:
            return None
        named = (Path(os.path.realpath(encodable(file).replace("\0", ""))) for file in reach.files)
        return tuple(str(file.relative_to(self.name)) for file in named if file.is_relative_to(self.name))


class Worktrees:
    def __init__(self, workspace: Workspace, folder: str) -> None:
        """`folder` is where the agent was started."""
        self._workspace, self._folder = workspace, folder
        self._notifier = Notifier(workspace)
        self._homes: dict[str, str] = {}
        """The folder in which each session was first seen."""
        self._warmers: dict[Worktree, threading.Thread] = {}
        self._graces: dict[Worktree, float] = {}
        """Until when calls may wait for the snapshot in the background, from the first that did."""
        self._failures: dict[Worktree, SnapshotFailure] = {}
        """Why the latest snapshot in the background failed."""
        self._given_up: set[Worktree] = set()

    async def prepare(self) -> None:
        """Does what is slow the first time, while the agent starts."""
        if worktree := await self.of("", None):
            self._warm_up(worktree)

    async def of(self, session_id: str, folder: str | None) -> Worktree | None:
        """The worktree of a session's call, or None if it is not to be watched.

        A session can move to another worktree of its project. A visit to another repository is no move.
        """
        await self._workspace.refresh_settings()
        database, now = self._workspace.database, self._workspace.clock()
        folder = folder if folder and os.path.isdir(folder) else self._folder  # noqa: PTH112 - it does not raise
        home = self._homes.setdefault(session_id, folder)
        place = await place_of(database, home)
        if folder != home and (await place_of(database, folder)).project.id != place.project.id:
            folder = home
        worktree = Worktree(place.project.id, Path(worktree_of(folder)))
        is_wanted = (
            place.site.repository
            and worktree not in self._given_up
            and await snapshots_are_on(self._workspace, folder)
            and not await forgotten.covers(database, [session_id], [], now)
        )
        return worktree if is_wanted else None

    async def expect_warm(self, worktree: Worktree) -> None:
        """Raises unless the worktree has had its first snapshot, and starts that if need be."""
        store = object_store(self._workspace, worktree.project)
        if not store.is_warm(worktree.top):
            failure = self._failures.pop(worktree, None)
            if not (failure and failure.kind in _LASTING):
                warmer, now = self._warm_up(worktree), time.monotonic()
                grace = self._graces.setdefault(worktree, now + _GRACE_SECONDS)
                await asyncio.to_thread(warmer.join, max(0, grace - now))
                failure = self._failures.pop(worktree, None)
            if not store.is_warm(worktree.top):
                raise failure or SnapshotFailure(
                    FailureKind.WARMING, "The first snapshot was still being taken."
                )

    async def note_failure(self, worktree: Worktree, failure: SnapshotFailure) -> None:
        if failure.kind is FailureKind.LATE:  # so that the next one has less to do
            self._warm_up(worktree)
        elif failure.kind in _LASTING:
            self._given_up.add(worktree)
            await self._notifier.post(f"No steps are recorded in {worktree.name}. {failure}")

    def _warm_up(self, worktree: Worktree) -> threading.Thread:
        """Takes a snapshot that only fills the object store, since a call may write while it is taken."""

        def take() -> None:
            try:
                object_store(self._workspace, worktree.project).take(worktree.top, FIRST_DEADLINE)
            except SnapshotFailure as failure:
                self._failures[worktree] = failure

        if not ((thread := self._warmers.get(worktree)) and thread.is_alive()):
            self._graces.pop(worktree, None)
            # A daemon, so that anna's exit does not wait for it.
            thread = self._warmers[worktree] = threading.Thread(target=take, daemon=True)
            thread.start()
        return thread
