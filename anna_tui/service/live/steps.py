"""Snapshots for an agent without hooks: before an answer's calls are released, and at its next request."""

import asyncio
import uuid
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from msgspec import Struct

from anna_tui.model.parts import Kind, Part, Role
from anna_tui.model.snapshots import DEADLINE
from anna_tui.model.steps import Call
from anna_tui.model.turns import Purpose
from anna_tui.service.live.answers import StreamedAnswer, writers_among
from anna_tui.service.live.exchange import Incoming, Outgoing
from anna_tui.service.live.queue import RecordingQueue
from anna_tui.service.live.session_id import SessionFinder
from anna_tui.service.steps.tracker import Scene, Tracker
from anna_tui.service.workspace import Workspace
from anna_tui.tools.writes import Reach
from anna_tui.wire.keys import in_conversation

_EDIT_POLL_SECONDS = 0.5


class _Release(Struct):
    """An answer that has set the agent to work."""

    scene: Scene
    call: Call
    """It stands for all the answer's calls, whose ids are not known yet."""
    answer: StreamedAnswer
    stamps: dict[Path, int | None]
    """When each file that its text edits was last written."""

    def is_applied(self) -> bool:
        return any(_stamp(file) != stamp for file, stamp in self.stamps.items())


class ProxySteps:
    def __init__(
        self,
        tracker: Tracker,
        workspace: Workspace,
        queue: RecordingQueue,
        finder: SessionFinder,
    ) -> None:
        self._tracker, self._workspace = tracker, workspace
        self._queue, self._finder = queue, finder
        self._releases: dict[str, _Release] = {}
        self._waits: set[asyncio.Task[None]] = set()

    async def before_release(self, outgoing: Outgoing, answer: StreamedAnswer) -> None:
        """Takes the snapshot on which an answer's calls will run."""
        if not await self._tracker.watches(answer.folder):
            return
        if not (identity := outgoing.identity):  # recording finds it, or gives a new session its id
            identity = await asyncio.wait_for(self._queue.record_now(outgoing.captured()), DEADLINE)
            if not identity:
                return
        session_id, parent_id = identity.session_id, self._parent_of(outgoing.incoming)
        await self._close(session_id, ())
        scene, call = (
            Scene(parent_id or session_id, answer.folder),
            Call(session_id, f"answer-{uuid.uuid4()}"),
        )
        stamps = {file: _stamp(file) for file in answer.edited_files()}
        release = self._releases[session_id] = _Release(scene, call, answer, stamps)
        await self._tracker.begin(scene, call, Reach())
        if stamps:
            self._waits.add(wait := asyncio.create_task(self._close_once_applied(release)))
            wait.add_done_callback(self._waits.discard)

    async def note_results(self, incoming: Incoming) -> str | None:
        """Takes the snapshot that the calls before a request have left. Returns their session, if any."""
        if not self._releases or incoming.purpose is not Purpose.TURN:
            return None
        if not incoming.caller.session_id:
            await self._queue.nearly_recorded()  # the reply that this request continues may be in it
        identity = await self._finder.identify(self._workspace.database, incoming)
        if not identity or identity.is_new:
            return None
        await self._close(identity.session_id, list(filter(in_conversation, incoming.request.parts)))
        return identity.session_id

    def note_prompt(self, incoming: Incoming, session_id: str) -> None:
        """Starts a snapshot if the request brings a prompt."""
        if incoming.purpose is Purpose.TURN and not self._parent_of(incoming):
            last = next(filter(in_conversation, reversed(incoming.request.parts)), None)
            if last and last.kind is Kind.MESSAGE:
                self._tracker.prompted(Scene(session_id, incoming.agent_folder), last.text)

    def _parent_of(self, incoming: Incoming) -> str | None:
        delegation = incoming.caller.profile.delegation
        return (
            self._finder.parent_of(delegation, incoming.request) if delegation else incoming.caller.parent_id
        )

    async def close(self) -> None:
        """Names the calls that no request has followed."""
        for session_id in list(self._releases):
            await self._close(session_id, ())
        await asyncio.gather(*self._waits)

    async def _close(self, session_id: str, said: Sequence[Part]) -> None:
        """Ends a session's calls. Unless their results are the news, nobody knows when they ended."""
        if not (release := self._releases.pop(session_id, None)):
            return
        answer, news = release.answer, _since_reply(said)
        answered = {part.call_id for part in news if part.kind is Kind.TOOL_RESULT}
        # The request has the ids that count, since an agent may make its own.
        writers = writers_among([part for part in said if part.call_id in answered], answer.folder)
        writers = writers or answer.writers()
        await self._tracker.rename(release.call, [(Call(session_id, id), to) for id, to in writers.items()])
        calls = [Call(session_id, id, reach.detaches) for id, reach in writers.items()] or [release.call]
        if release.is_applied() or (answered and news[-1].kind is not Kind.MESSAGE):
            await self._tracker.end(release.scene, calls)
        else:
            await self._tracker.abandon(calls)

    async def _close_once_applied(self, release: _Release) -> None:
        """An agent without tools edits, and then waits for the user, whose own edits are not the reply's."""
        session_id, is_applied = release.call.session_id, False
        while self._releases.get(session_id) is release:
            if is_applied:  # a pause ago, so all of its files have been written
                await self._close(session_id, ())
            is_applied = release.is_applied()
            await asyncio.sleep(_EDIT_POLL_SECONDS)


def _since_reply(said: Sequence[Part]) -> list[Part]:
    return list(takewhile(lambda part: part.role is not Role.ASSISTANT, reversed(said)))[::-1]


def _stamp(file: Path) -> int | None:
    with suppress(OSError, ValueError):
        return file.stat().st_mtime_ns
    return None
