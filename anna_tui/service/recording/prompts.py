"""Follows an agent's permission prompts. A hook tells when one opens, but none when it closes."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from msgspec import Struct

from anna_tui.errors import StoreError
from anna_tui.machine.processes import NewProcesses
from anna_tui.model.board import LiveStatus
from anna_tui.model.briefs import BriefTrigger, Occasion
from anna_tui.model.signals import Cue
from anna_tui.presence.registry import presences, session_variable
from anna_tui.service.recording.signals import note_cue, subject_of
from anna_tui.service.workspace import Workspace
from anna_tui.store import signals

_POLL_SECONDS = 0.25
_BURST_SECONDS = 1.0  # within which the calls of one reply begin, and their commands start


class _Prompt(Struct, frozen=True):
    session_id: str
    main_id: str
    subject: str
    at: float


class PermissionPrompts:
    """Keeps the store up with one agent's process, which shows the prompts of a session one by one."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._open: list[_Prompt] = []
        self._begun: list[tuple[float, BriefTrigger]] = []
        """The calls that have just begun and have asked for nothing."""
        self._main_id: str | None = None
        self._watch: asyncio.Task[None] | None = None

    async def note_prompt(self, trigger: BriefTrigger, main_id: str) -> None:
        subject = _subject(trigger)
        self._begun = [(at, call) for at, call in self._begun if _subject(call) != subject]
        self._open.append(_Prompt(trigger.session_id, main_id, subject, self._workspace.clock()))
        if not self._watch or self._watch.done():
            variable = session_variable(trigger.agent)
            self._watch = asyncio.create_task(self._watch_for_answers(variable, NewProcesses()))
        await self._store(trigger.session_id)

    def note_call_begun(self, trigger: BriefTrigger) -> None:
        self._begun = [*self._lately_begun(), (time.monotonic(), trigger)]

    async def note_hook(self, trigger: BriefTrigger, main_id: str) -> None:
        """Takes any other hook: a call's end closes its own prompt, and a new turn all of the session's."""
        session_id = trigger.session_id
        if trigger.occasion is Occasion.TOOL:
            if self._open:
                ended = session_id, _subject(trigger)
                await self._close_first(lambda prompt: (prompt.session_id, prompt.subject) == ended)
            return
        self._open = [prompt for prompt in self._open if prompt.session_id != session_id]
        await signals.remove(self._workspace.database, session_id, Cue.ASKING, Cue.LEFT)
        if session_id == main_id:
            left, self._main_id = self._main_id, main_id
            if left and left != main_id:
                await note_cue(self._workspace, left, left, Cue.LEFT, by_hook=True)

    async def close(self) -> None:
        if self._watch:
            self._watch.cancel()
            await asyncio.wait([self._watch])

    async def _watch_for_answers(self, variable: str | None, started: NewProcesses) -> None:
        while self._open:
            await asyncio.sleep(_POLL_SECONDS)
            with suppress(StoreError):  # the session's next turn puts the store right
                await self._close_by_reports()
                for session_id in list(started.values_of(variable)) if variable else ():
                    await self._close_by_command(session_id)

    async def _close_by_command(self, session_id: str) -> None:
        """A command that starts has been allowed, unless it may be one that needed no permission."""
        if not self._lately_begun():
            await self._close_first(lambda prompt: prompt.session_id == session_id)

    async def _close_by_reports(self) -> None:
        """Closes the prompts after which the agent's own files have said that it went on, or stopped."""
        present = presences()
        for prompt in list(self._open):
            presence = present.get(prompt.session_id) or present.get(prompt.main_id)
            if not (report := presence and presence.report) or report.since <= prompt.at:
                continue
            if report.status in (LiveStatus.WORKING, LiveStatus.DONE, LiveStatus.ERROR):
                await self._close(prompt)
            if report.status is LiveStatus.DONE:
                await note_cue(self._workspace, prompt.session_id, prompt.main_id, Cue.STOPPED, by_hook=True)

    async def _close_first(self, is_closed: Callable[[_Prompt], bool]) -> None:
        if prompt := next(filter(is_closed, self._open), None):
            await self._close(prompt)

    async def _close(self, prompt: _Prompt) -> None:
        self._open = [each for each in self._open if each is not prompt]
        await self._store(prompt.session_id)

    async def _store(self, session_id: str) -> None:
        if shown := next((each for each in self._open if each.session_id == session_id), None):
            await note_cue(
                self._workspace, session_id, shown.main_id, Cue.ASKING, shown.subject, by_hook=True
            )
        else:
            await signals.remove(self._workspace.database, session_id, Cue.ASKING)

    def _lately_begun(self) -> list[tuple[float, BriefTrigger]]:
        return [(at, call) for at, call in self._begun if time.monotonic() - at < _BURST_SECONDS]


def _subject(trigger: BriefTrigger) -> str:
    """What a call is about. Its hooks share no id, so this is also what they are matched by."""
    use = trigger.use
    return subject_of(use.tool, use.arguments, trigger.folder) if use else ""
