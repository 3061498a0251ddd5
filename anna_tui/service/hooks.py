"""What anna answers an agent's hooks. Their payloads are ahead of the store, and never enter it."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct, field
from msgspec.structs import replace

from anna_tui.errors import NewerStore, cause_of
from anna_tui.memory.briefs import items
from anna_tui.memory.briefs.triggers import signal_in
from anna_tui.model.briefs import Brief, BriefTrigger, Channel, Occasion, ToolUse
from anna_tui.service.briefs.collisions import has_company
from anna_tui.service.briefs.hook_pins import HookText, note_compacted, note_delivered, pins_due
from anna_tui.service.briefs.inherited import InheritedBriefs
from anna_tui.service.briefs.select import brief_for, note_given
from anna_tui.service.derive.registry import derive
from anna_tui.service.notices import Notifier
from anna_tui.service.recording.introductions import Introductions
from anna_tui.service.recording.privacy import is_excluded, keeps_text
from anna_tui.service.recording.prompts import PermissionPrompts
from anna_tui.service.recording.signals import HookStatus, note_status
from anna_tui.service.sessions import project_at
from anna_tui.service.steps.hooked import HookedCall, HookedCalls
from anna_tui.service.steps.tracker import Scene, Tracker
from anna_tui.service.workspace import Workspace
from anna_tui.steering.insertions import fits_a_hook

if TYPE_CHECKING:
    from anna_tui.service.imports.tail import Tail

RECORDING_TIMEOUT = 0.1  # seconds, of the 0.3 after which a hook gives up
AGENT_START_SECONDS = 0.5
"""For so long, work that the agent's first request does not need leaves it the processors."""
_SAMPLE_PROMPT = "Fix test_one in a.py."
_SAMPLE_USE = ToolUse("Bash", {"command": "sed -i s/a/b/ a.py; pytest"}, "FAILED a.py::test\n1 failed in 1s")


class HookEvent(Struct, frozen=True):
    name: str
    """The event's name, as the agent has it."""
    trigger: BriefTrigger
    transcript: str | None = None
    is_subagent: bool = False
    is_fork: bool = False
    asks_permission: bool = False
    main_session_id: str = ""
    """The trigger's session or, for a sub-agent, its parent."""
    call: HookedCall | None = None
    submitted: str | None = None
    """A prompt's whole text, whoever wrote it."""
    takes_text: bool = True
    """What anna answers can reach the model."""
    status: HookStatus | None = None


Send = Callable[[str], Awaitable[bool]]
"""Gives the agent a text, and says whether it got there in time."""


class _HookSession(Struct):
    """What one session's hooks have left for the next."""

    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    owed: BriefTrigger | None = None
    """A start or a compaction that was answered too late. The next hook makes up for it."""
    lacks_pins: bool = False
    """It has compacted, and has yet to get all of its pins back."""
    inherited: InheritedBriefs | None = None


class Hooks:
    """Answers hooks with briefs. Without a proxy they also bring pins, and name the transcripts."""

    def __init__(
        self,
        workspace: Workspace,
        marker: Path,
        recorded: Callable[[], Awaitable[None]],
        tail: "Tail | None",
        tracker: Tracker,
        introductions: Introductions | None = None,
    ) -> None:
        """The file `marker` is made once a hook has called, since agents may skip hooks without a word."""
        self.notifier = Notifier(workspace)
        self._workspace = workspace
        self._marker = marker
        self._recorded = recorded
        self._tail = tail
        self._tracker = tracker
        self._introductions = introductions
        self._calls = HookedCalls(tracker)
        self._has_been_called = False
        self._has_answered = asyncio.Event()
        self._is_outdated = False
        self._sessions: defaultdict[str, _HookSession] = defaultdict(_HookSession)
        self._prompts = PermissionPrompts(workspace)
        self._warming: asyncio.Task[None] | None = None

    async def warm_up(self, folder: str) -> None:
        """Does once, with nobody waiting, whatever is slow the first time."""
        start = BriefTrigger(Occasion.START, "", "", folder)
        async with self._reporting_failure():
            await derive(self._workspace, project=await project_at(self._workspace, folder))
            await brief_for(self._workspace, start)
        self._warming = asyncio.create_task(self._warm_up_the_rest(start))

    async def _warm_up_the_rest(self, start: BriefTrigger) -> None:
        """Prepares for a prompt while the agent takes in its first brief, and then for a tool call."""
        await self._has_answered.wait()
        async with self._reporting_failure():
            await brief_for(self._workspace, replace(start, occasion=Occasion.PROMPT, prompt=_SAMPLE_PROMPT))
            await asyncio.sleep(AGENT_START_SECONDS)
            await brief_for(self._workspace, replace(start, occasion=Occasion.TOOL, use=_SAMPLE_USE))

    @asynccontextmanager
    async def _reporting_failure(self) -> AsyncIterator[None]:
        try:
            yield
        except Exception as error:
            await self.notifier.post(f"Memory is not up to date: {cause_of(error)}")

    async def take_snapshot(self, event: HookEvent, is_waiting: Callable[[], bool]) -> None:
        """Takes the snapshot that an event calls for, if any. It comes before the answer."""
        if self._is_outdated:
            return
        scene = Scene(event.main_session_id, event.trigger.folder, is_waiting)
        if event.call:
            await self._calls.note(scene, event.call)
        elif event.submitted is not None and not event.is_subagent:
            self._calls.note_prompt(Scene(scene.session_id, scene.folder), event.submitted)

    async def answer(self, event: HookEvent, send: Send) -> None:
        """Answers one hook. It raises NewerStore once, for the user to be told, and then falls silent."""
        if not self._has_been_called:
            self._has_been_called = True
            self._marker.touch()
        if self._introductions and event.is_subagent and event.submitted:
            self._introductions.note_subagent(
                event.trigger.session_id, event.main_session_id, event.submitted
            )
        if event.call and not event.call.has_returned:
            self._prompts.note_call_begun(event.trigger)
            return
        if self._is_outdated or not event.trigger.session_id:
            return
        try:
            await self._workspace.database.check_format()  # a brief that cannot be noted would be repeated
            await self._workspace.refresh_settings()
            await self._answer(event, send)
        except NewerStore:
            self._is_outdated = True
            raise
        self._has_answered.set()

    async def close(self) -> None:
        if self._warming:
            self._warming.cancel()
            await asyncio.wait([self._warming])
        await self._prompts.close()

    async def _answer(self, event: HookEvent, send: Send) -> None:
        trigger = event.trigger
        if is_excluded(self._workspace, trigger.folder):
            return
        if event.status:
            await note_status(self._workspace, trigger, event.main_session_id, event.status)
            return
        if event.asks_permission:
            await self._prompts.note_prompt(trigger, event.main_session_id)
            return
        await self._prompts.note_hook(trigger, event.main_session_id)
        if self._tail:
            self._tail.follow(trigger.session_id, event.transcript, is_subagent=event.is_subagent)
        if trigger.use and not (keeps_text(self._workspace) and signal_in(trigger.use, trigger.folder or "")):
            trigger = replace(trigger, use=None)
        if event.takes_text and (trigger.use or trigger.occasion is Occasion.COMPACTION):
            await self._wait_for_recording()
        session = self._sessions[trigger.session_id]
        async with session.lock:  # or the hooks of parallel calls would all say the same
            if trigger.occasion is Occasion.COMPACTION:
                session.owed, session.inherited = trigger, None
                if self._tail:
                    session.lacks_pins = True
                    await note_compacted(self._workspace, trigger.session_id)
            elif trigger.occasion is Occasion.START:
                session.owed, session.inherited = trigger, InheritedBriefs(is_fork=event.is_fork)
            if session.inherited and not session.inherited.is_known:
                await self._read_inherited(event, session.inherited)
            if event.takes_text:
                await self._deliver(trigger, session, send)

    async def _read_inherited(self, event: HookEvent, inherited: InheritedBriefs) -> None:
        """Finds which briefs and pins a session's history has from the one that it came from."""
        trigger = event.trigger
        await inherited.read(trigger, event.transcript, self._workspace.clock())
        if self._tail and (event.is_subagent or event.is_fork):
            pins = await pins_due(self._workspace, trigger, compacted=False)
            if pins.text in inherited.frames:
                await note_delivered(self._workspace, trigger.session_id, pins)

    async def _brief(self, trigger: BriefTrigger, session: _HookSession) -> Brief | None:
        brief = await brief_for(self._workspace, trigger)
        return session.inherited.news_in(brief) if brief and session.inherited else brief

    async def _may_have_collided(self, trigger: BriefTrigger) -> bool:
        return trigger.occasion is Occasion.TOOL and await has_company(self._workspace, trigger.folder)

    async def _wait_for_recording(self) -> None:
        """Waits a moment for recording, which may have the edit that broke a test or the work so far."""
        waits = [asyncio.ensure_future(each()) for each in (self._recorded, self._tracker.settled)]
        await asyncio.wait(waits, timeout=RECORDING_TIMEOUT)
        for wait in waits:
            wait.cancel()

    async def _deliver(self, trigger: BriefTrigger, session: _HookSession, send: Send) -> None:
        owed = None if session.inherited and not session.inherited.is_known else session.owed
        pins = (
            await pins_due(self._workspace, trigger, compacted=session.lacks_pins)
            if self._tail
            else HookText()
        )
        is_due = trigger.use or trigger.prompt or await self._may_have_collided(trigger)
        own = await self._brief(trigger, session) if is_due else None
        overdue = await self._brief(owed, session) if owed else None
        overdue = items.without(overdue, pins.rule_ids) if overdue else None
        texts, given = [pins.text] if pins.text else [], list[Brief]()
        for offered in filter(None, (overdue, own)):
            brief = items.without(offered, {item.key for each in given for item in each.items})
            if brief and fits_a_hook("\n".join([*texts, brief.text])):
                texts.append(brief.text)
                given.append(brief)
        if texts and not await send("\n".join(texts)):
            return
        for brief in given:
            await note_given(self._workspace, brief, Channel.HOOK)
        await note_delivered(self._workspace, trigger.session_id, pins)
        if not pins.has_more:
            session.lacks_pins = False
        if owed and (not overdue or overdue in given):
            session.owed = None
