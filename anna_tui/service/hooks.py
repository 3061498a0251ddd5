"""What anna answers an agent's hooks. Their payloads are ahead of the store, and never enter it."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.errors import NewerStore, cause_of
from anna_tui.memory.briefs import items
from anna_tui.memory.briefs.triggers import signal_in
from anna_tui.model.briefs import Brief, BriefTrigger, Channel, Occasion, ToolUse
from anna_tui.service.briefs.hook_pins import HookText, note_compacted, note_delivered, pins_due
from anna_tui.service.briefs.inherited import InheritedBriefs
from anna_tui.service.briefs.select import brief_for, note_given
from anna_tui.service.derive.registry import derive
from anna_tui.service.imports.tail import Tail
from anna_tui.service.notices import Notifier
from anna_tui.service.recording.privacy import is_excluded, keeps_text
from anna_tui.service.sessions import project_at
from anna_tui.service.state.queries import note_permission_prompt
from anna_tui.service.workspace import Workspace
from anna_tui.steering.hook_text import fits_a_hook

_CATCHING_UP_SECONDS = 0.1  # of the 0.3 after which a hook gives up
_REHEARSAL = ToolUse("Bash", {"command": "sed -i s/a/b/ a.py; pytest"}, "FAILED a.py::test\n1 failed in 1s")


class HookEvent(Struct, frozen=True):
    name: str
    """The event's name, as the agent has it."""
    cue: BriefTrigger
    transcript: str | None = None
    is_subagent: bool = False
    is_fork: bool = False
    asks_permission: bool = False


HandOver = Callable[[str], Awaitable[bool]]
"""Gives the agent a text, and says whether it got there in time."""


class Hooks:
    """Answers hooks with briefs. Without a proxy they also bring pins, and name the transcripts."""

    def __init__(
        self, workspace: Workspace, witness: Path, caught_up: Callable[[], Awaitable[None]], tail: Tail | None
    ) -> None:
        """The file `witness` is made once a hook has called, so that a restarted process knows it too."""
        self._workspace = workspace
        self._witness = witness
        self._caught_up = caught_up
        self._tail = tail
        self._notifier = Notifier(workspace)
        self._heard = witness.exists()
        self._is_outdated = False
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._owed: dict[str, BriefTrigger] = {}
        """A start or a compaction that was answered too late. The next hook makes up for it."""
        self._compacted: set[str] = set()
        """The sessions that have yet to get all of their pins back."""
        self._heritages: dict[str, InheritedBriefs] = {}
        self._asking: str | None = None
        """The session whose agent is showing a permission prompt."""

    def are_heard(self) -> bool:
        """Agents skip hooks without a word: untrusted ones, or all of them where a policy says so."""
        return self._heard

    async def warm_up(self, folder: str) -> None:
        """Does once, with nobody waiting, whatever is slow the first time."""
        try:
            await derive(self._workspace, project=await project_at(self._workspace, folder))
            start = BriefTrigger(Occasion.START, "", "", folder)
            prompt = replace(start, occasion=Occasion.PROMPT, prompt="Fix test_one in a.py.")
            for cue in (start, prompt, replace(start, occasion=Occasion.TOOL, use=_REHEARSAL)):
                await brief_for(self._workspace, cue)
        except Exception as error:
            await self.tell(f"Memory is not up to date: {cause_of(error)}")

    async def tell(self, text: str) -> None:
        await self._notifier.tell(text)

    async def answer(self, event: HookEvent, hand_over: HandOver) -> None:
        """Raises NewerStore once, for the user to be told, and answers nothing from then on."""
        if not self._heard:
            self._heard = True
            self._witness.touch()
        if self._is_outdated:
            return
        try:
            await self._workspace.database.check_format()  # a brief that cannot be noted would be repeated
            await self._workspace.refresh_settings()
            await self._answer(event, hand_over)
        except NewerStore:
            self._is_outdated = True
            raise

    async def _answer(self, event: HookEvent, hand_over: HandOver) -> None:
        cue = event.cue
        if is_excluded(self._workspace, cue.folder):
            return
        await self._note_asking(cue.session_id if event.asks_permission else None)
        if event.asks_permission:
            return
        if self._tail:
            self._tail.follow(cue.session_id, event.transcript, is_subagent=event.is_subagent)
        if cue.use and not (keeps_text(self._workspace) and signal_in(cue.use, cue.folder or "")):
            cue = replace(cue, use=None)
        if cue.use or cue.occasion is Occasion.COMPACTION:
            await self._nearly_caught_up()
        async with self._turns[cue.session_id]:  # or the hooks of parallel calls would all say the same
            if cue.occasion is Occasion.COMPACTION and self._tail:
                self._compacted.add(cue.session_id)
                await note_compacted(self._workspace, cue.session_id)
            if cue.occasion in (Occasion.START, Occasion.COMPACTION):
                self._owed[cue.session_id] = cue
            await self._take_stock(event)
            await self._deliver(cue, hand_over)

    async def _note_asking(self, session_id: str | None) -> None:
        """Records that a permission prompt has opened or closed. Any other hook means that it has closed."""
        if session_id or self._asking:
            concerned, self._asking = session_id or self._asking or "", session_id
            await note_permission_prompt(self._workspace, concerned, is_open=bool(session_id))

    async def _take_stock(self, event: HookEvent) -> None:
        cue = event.cue
        if cue.occasion is Occasion.COMPACTION:
            self._heritages.pop(cue.session_id, None)
        elif cue.occasion is Occasion.START:
            self._heritages[cue.session_id] = InheritedBriefs(is_fork=event.is_fork)
        if not (heritage := self._heritages.get(cue.session_id)) or heritage.is_known:
            return
        await heritage.read(cue, event.transcript, self._workspace.clock())
        if self._tail and (event.is_subagent or event.is_fork):
            pins = await pins_due(self._workspace, cue, compacted=False)
            if pins.text in heritage.frames:
                await note_delivered(self._workspace, cue.session_id, pins)

    async def _brief(self, cue: BriefTrigger) -> Brief | None:
        brief, heritage = await brief_for(self._workspace, cue), self._heritages.get(cue.session_id)
        return heritage.news_in(brief) if brief and heritage else brief

    async def _nearly_caught_up(self) -> None:
        """Waits a moment for recording, which may have the edit that broke a test or the work so far."""
        waiting = asyncio.ensure_future(self._caught_up())
        await asyncio.wait([waiting], timeout=_CATCHING_UP_SECONDS)
        waiting.cancel()

    async def _deliver(self, cue: BriefTrigger, hand_over: HandOver) -> None:
        heritage = self._heritages.get(cue.session_id)
        owed = None if heritage and not heritage.is_known else self._owed.get(cue.session_id)
        compacted = cue.session_id in self._compacted
        pins = await pins_due(self._workspace, cue, compacted=compacted) if self._tail else HookText()
        own = await self._brief(cue) if cue.use or cue.prompt else None
        overdue = await self._brief(owed) if owed else None
        overdue = items.without(overdue, pins.rule_ids) if overdue else None
        texts, given = [pins.text] * bool(pins.text), list[Brief]()
        for offered in filter(None, (overdue, own)):
            brief = items.without(offered, {item.key for each in given for item in each.items})
            if brief and fits_a_hook("\n".join([*texts, brief.text])):
                texts.append(brief.text)
                given.append(brief)
        if texts and not await hand_over("\n".join(texts)):
            return
        for brief in given:
            await note_given(self._workspace, brief, Channel.HOOK)
        await note_delivered(self._workspace, cue.session_id, pins)
        if not pins.has_more:
            self._compacted.discard(cue.session_id)
        if owed and (not overdue or overdue in given):
            self._owed.pop(cue.session_id, None)
