"""Adds snapshots to a worktree's record, one at a time across all processes."""

import asyncio
import fcntl
import time
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import msgspec
import xxhash
from msgspec.structs import replace

from anna_tui.display import first_few
from anna_tui.machine.projects import worktree_of
from anna_tui.machine.repositories import name_of
from anna_tui.memory.text.ids import short_id
from anna_tui.model.snapshots import (
    DEADLINE,
    FIRST_DEADLINE,
    FailureKind,
    Snapshot,
    SnapshotFailure,
    SnapshotGone,
    TreeChange,
)
from anna_tui.model.steps import Actor, Call, CallSpan, Gap, Step
from anna_tui.model.tools import Stop
from anna_tui.service.derive.call_ids import is_unnamed, recorded_call
from anna_tui.service.projects.identity import ensure_stored, place_of
from anna_tui.service.snapshots import object_store
from anna_tui.service.steps.attribution import attributed
from anna_tui.service.steps.files import from_elsewhere, step_files
from anna_tui.service.steps.revert_notes import BegunRevert, mark_of, tell
from anna_tui.service.workspace import Workspace
from anna_tui.snapshots.moves import move_between
from anna_tui.store import sessions
from anna_tui.store.steps import records, snapshots, spans

_LOCK_POLL_SECONDS = 0.003
_NEVER_STARTED = (Stop.REFUSED, Stop.SKIPPED)


class Journal:
    """A worktree's record of steps, while its lock is held. `open_journal` gives one."""

    def __init__(self, workspace: Workspace, project: str, top: Path, lock: Path) -> None:
        self.project, self.worktree = project, name_of(top)
        self._workspace, self._database, self._top = workspace, workspace.database, top
        self._store = object_store(workspace, project)
        self._begun = lock
        """The lock's file is empty, unless a revert has begun and is not on record."""

    async def take(self, seconds: float = FIRST_DEADLINE) -> Snapshot:
        return await asyncio.to_thread(self._store.take, self._top, seconds)

    async def catch_up(self, session_id: str) -> Snapshot:
        """Takes a snapshot, and records what has changed since the last."""
        await self.record(snapshot := await self.take(), session_id, self._workspace.clock())
        return snapshot

    def expect(self, revert: BegunRevert) -> None:
        """Has the next snapshot record what this revert writes, in case `record_own` is never reached."""
        self._begun.write_bytes(msgspec.json.encode(revert))

    async def record_own(
        self, session_id: str, summary: str, reverts: Sequence[str] = (), written: Sequence[TreeChange] = ()
    ) -> Step | None:
        """Records what has changed since `catch_up` as anna's own step.

        If `written` says what anna changed, then what others changed meanwhile is a step before it.
        """
        snapshot = await self.take()
        if written:
            entries = {change.path: change.before for change in written}
            others = await asyncio.to_thread(self._store.with_entries, snapshot.tree, entries)
            await self._record(replace(snapshot, tree=others), session_id, self._workspace.clock())
        return await self._record_own(snapshot, session_id, self._workspace.clock(), summary, reverts)

    async def _record_own(
        self, snapshot: Snapshot, session_id: str, at: float, summary: str, reverts: Sequence[str]
    ) -> Step | None:
        step = await self._difference(snapshot, session_id, at)
        step = step and replace(step, by=Actor.ANNA, summary=summary, reverts=tuple(reverts))
        async with self._database.transaction():
            await self._save(step, snapshot, session_id, at)
        self._begun.write_bytes(b"")
        return step

    async def record(
        self, snapshot: Snapshot, session_id: str, at: float, ending: Collection[Call] = ()
    ) -> None:
        """Records the difference from the last snapshot as a step of the calls that ran meanwhile.

        `session_id` is the main session in which it was taken. The calls in `ending` have just returned.
        """
        if begun := self._begun.read_bytes():
            with suppress(SnapshotGone, msgspec.DecodeError):  # it may have been killed in `expect`
                await self._record_begun(msgspec.json.decode(begun, type=BegunRevert), snapshot)
            self._begun.write_bytes(b"")
        await self._record(snapshot, session_id, at, ending)

    async def _record_begun(self, revert: BegunRevert, now: Snapshot) -> None:
        """Records the files that are as a revert meant to leave them, and tells the agents of those."""
        latest = await snapshots.latest(self._database, self.project, self.worktree)
        if not (latest and await sessions.get(self._database, revert.session_id, revert.at)):
            return
        before = latest[0]
        changes = await asyncio.to_thread(self._store.changes, before, now)
        if not (written := {each.path: each.after for each in changes if mark_of(each) in revert.marks}):
            return
        after = replace(before, tree=await asyncio.to_thread(self._store.with_entries, before.tree, written))
        is_whole = len(written) == len(revert.marks)
        summary = f"Took back {'' if is_whole else 'part of '}{first_few(revert.step_ids, 3)}"
        reverts = revert.step_ids if is_whole else ()
        if step := await self._record_own(after, revert.session_id, revert.at, summary, reverts):
            await tell(self._workspace, revert.to_tell, "earlier changes", step.files, step)

    async def _record(
        self, snapshot: Snapshot, session_id: str, at: float, ending: Collection[Call] = ()
    ) -> None:
        watchers = await spans.live_watchers(self._database, self.worktree, self._workspace.clock())
        ended, ran = {call.key: call for call in ending}, []
        for span in await spans.unsettled(self._database, self.worktree):
            if (call := ended.get(span.call.key)) and span.call.is_background:
                watchers.pop(call.key, None)  # it is its job that has ended
                ran.append(span)
            elif call:
                ran.append(replace(span, call=call, ended=at, after=snapshot))
            elif current := await self._as_of(span, at, is_watched=span.call.key in watchers):
                ran.append(current)
        try:
            step = await self._difference(snapshot, session_id, at)
        except SnapshotGone:
            step, ran = None, [await self._without_before(span, at) for span in ran]
        if step:
            has_begun = await snapshots.has_begun(self._database, session_id, self.worktree)
            step = attributed(replace(step, precedes_session=not has_begun), ran)
        async with self._database.transaction():
            await self._save(step, snapshot, session_id, at)
            for call in ending:
                # Memory has to read it again, or to find its id.
                if is_unnamed(call) or await spans.is_on_record(self._database, call):
                    await sessions.touch(self._database, call.session_id)
            for span in ran:
                goes_on = span.ended is None or span.call.is_background
                await spans.save(self._database, span, watchers.get(span.call.key) if goes_on else None)

    async def _as_of(self, span: CallSpan, at: float, *, is_watched: bool) -> CallSpan | None:
        """A call whose end may have gone unreported, as far as is known. None if it never ran."""
        if span.ended is not None:
            return span
        result = await spans.result_of(self._database, await recorded_call(self._database, span))
        if result and result.stop in _NEVER_STARTED:
            await spans.remove(self._database, span.call)
            return None
        if result and not (result.stop or result.error or span.files):  # Codex left the command running
            return replace(span, call=replace(span.call, is_background=True), ended=at)
        return replace(span, ended=at) if result or not is_watched else span

    async def _difference(self, snapshot: Snapshot, session_id: str, at: float) -> Step | None:
        """The change since the latest snapshot, as a step outside the agent. Raises if that one is gone."""
        if not (latest := await snapshots.latest(self._database, self.project, self.worktree)):
            raise SnapshotGone
        if latest[0].tree == snapshot.tree:
            return None
        return await asyncio.to_thread(self._step, *latest, snapshot, at, session_id)

    async def _without_before(self, span: CallSpan, at: float) -> CallSpan:
        """Makes a gap of a call whose changes cannot be known, lest it seem to have made none."""
        if span.before:
            gap = Gap(self.project, span.call.session_id, at, span.call.id, "before", str(SnapshotGone()))
            await records.add_gap(self._database, gap)
        return replace(span, before=None)

    def _step(
        self, before: Snapshot, began: float, after: Snapshot, at: float, session_id: str
    ) -> Step | None:
        if not (changes := self._store.changes(before, after)):
            return None
        move = move_between(self._top, before.head, after.head)
        brought = {change.path for change in changes if move and move.explains(change)}
        older = from_elsewhere(self._store, self._top, changes, before, began)
        files = tuple(
            replace(
                file,
                git_blob=move.blob_beneath(change) if move else "",
                is_from_elsewhere=change.path in older,
            )
            for change, file in zip(changes, step_files(self._store, changes, brought), strict=True)
        )
        return Step(
            short_id("s", self.worktree, before.tree, after.tree, repr(at)),
            *(self.project, self.worktree, session_id, Actor.OUTSIDE, began, at, before, after, files),
            git_action=move.action if move and brought else None,
        )

    async def _save(self, step: Step | None, snapshot: Snapshot, session_id: str, at: float) -> None:
        await ensure_stored(self._database, self.project)
        if step:
            await records.add(self._database, step)
            if all(call.is_background for call in step.calls):  # no result will lead memory to it
                await sessions.touch(self._database, step.session_id)
        await snapshots.set_first(self._database, self.project, self.worktree, session_id, at, snapshot)
        await snapshots.set_latest(self._database, self.project, self.worktree, session_id, at, snapshot)


@asynccontextmanager
async def open_journal(
    workspace: Workspace, folder: str, seconds: float = 4 * DEADLINE
) -> AsyncIterator[Journal]:
    """Locks the record of the worktree around a folder. Agents' calls wait meanwhile, so be quick."""
    top, deadline = Path(worktree_of(folder)), time.monotonic() + seconds
    project = (await place_of(workspace.database, folder)).project.id
    locks = workspace.database.path.with_name("locks")
    locks.mkdir(mode=0o700, exist_ok=True)
    lock_file = locks / xxhash.xxh3_64_hexdigest(bytes(top))
    with lock_file.open("ab") as lock:
        while True:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise SnapshotFailure(FailureKind.LATE, "Another snapshot took too long.") from None
                await asyncio.sleep(_LOCK_POLL_SECONDS)
        yield Journal(workspace, project, top, lock_file)
