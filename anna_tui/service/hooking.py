"""What anna answers an agent's hooks. Their payloads are ahead of the store, and never enter it."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.errors import cause_of
from anna_tui.memory.cues import may_matter
from anna_tui.model.briefs import Brief, Channel, Cue, Occasion, ToolUse
from anna_tui.service.handing import MOST_BYTES, Handover, note_compacted, note_handed, pins_due
from anna_tui.service.memory.briefing import brief_for, note_given, prepare
from anna_tui.service.notices import Notifier
from anna_tui.service.privacy import is_excluded, keeps_text
from anna_tui.service.tailing import Tail
from anna_tui.service.workspace import Workspace
from anna_tui.wire.jsonio import encode

_CATCHING_UP_SECONDS = 0.1  # of the 0.3 after which a hook gives up
_REHEARSAL = ToolUse("Bash", {"command": "sed -i s/a/b/ a.py; pytest"}, "FAILED a.py::test\n1 failed in 1s")


class Event(Struct, frozen=True):
    name: str
    """As the agent calls it."""
    cue: Cue
    transcript: str | None = None
    is_subagent: bool = False


HandOver = Callable[[str], Awaitable[bool]]
"""Gives the agent a text, and says whether it got there in time."""


class Hooks:
    """With a proxy they bring briefs alone. Without one they also bring pins, and name the transcripts."""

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
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._owed: dict[str, Cue] = {}
        """A start or a compaction that was answered too late. The next hook makes up for it."""
        self._compacted: set[str] = set()
        """The sessions that have yet to get all of their pins back."""

    def are_heard(self) -> bool:
        """Agents skip hooks without a word: untrusted ones, or all of them where a policy says so."""
        return self._heard

    async def warm_up(self, folder: str) -> None:
        """Does once, with nobody waiting, whatever is slow the first time."""
        try:
            await prepare(self._workspace, folder)
            start = Cue(Occasion.START, "", "", folder)
            prompt = replace(start, occasion=Occasion.PROMPT, prompt="Fix test_one in a.py.")
            for cue in (start, prompt, replace(start, occasion=Occasion.TOOL, use=_REHEARSAL)):
                await brief_for(self._workspace, cue)
        except Exception as error:
            await self.tell(f"Memory is not up to date: {cause_of(error)}")

    async def tell(self, text: str) -> None:
        await self._notifier.tell(text)

    async def answer(self, event: Event, hand_over: HandOver) -> None:
        cue = event.cue
        if not self._heard:
            self._heard = True
            self._witness.touch()
        if is_excluded(self._workspace, cue.folder):
            return
        if self._tail:
            self._tail.follow(cue.session_id, event.transcript, is_subagent=event.is_subagent)
        if cue.use and not (keeps_text(self._workspace) and may_matter(cue.use, cue.folder or "")):
            cue = replace(cue, use=None)
        if cue.use or cue.occasion is Occasion.COMPACTION:
            await self._nearly_caught_up()
        async with self._turns[cue.session_id]:  # or the hooks of parallel calls would all say the same
            if cue.occasion is Occasion.COMPACTION and self._tail:
                self._compacted.add(cue.session_id)
                await note_compacted(self._workspace, cue.session_id)
            if cue.occasion in (Occasion.START, Occasion.COMPACTION):
                self._owed[cue.session_id] = cue
            if event.is_subagent and cue.occasion is Occasion.START:
                await self._skip_inherited(cue, event.transcript)
            await self._deliver(cue, hand_over)

    async def _skip_inherited(self, cue: Cue, transcript: str | None) -> None:
        """A sub-agent of Codex usually starts with its parent's history, which its own transcript shows."""
        if not transcript or cue.session_id not in (file := Path(transcript)).name or not file.is_file():
            return
        history = await asyncio.to_thread(file.read_bytes)

        def is_held(text: str) -> bool:
            return encode(text)[1:-1] in history

        if (brief := await brief_for(self._workspace, cue)) and is_held(brief.text):
            del self._owed[cue.session_id]
        if self._tail and is_held((pins := await pins_due(self._workspace, cue, compacted=False)).text):
            await note_handed(self._workspace, cue.session_id, pins)

    async def _nearly_caught_up(self) -> None:
        """The edit that broke a test, or the work that a compaction ends, may not be in the store yet."""
        waiting = asyncio.ensure_future(self._caught_up())
        await asyncio.wait([waiting], timeout=_CATCHING_UP_SECONDS)
        waiting.cancel()

    async def _deliver(self, cue: Cue, hand_over: HandOver) -> None:
        owed = self._owed.get(cue.session_id)
        compacted = cue.session_id in self._compacted
        pins = await pins_due(self._workspace, cue, compacted=compacted) if self._tail else Handover()
        own = await brief_for(self._workspace, cue) if cue.use or cue.prompt else None
        overdue = await brief_for(self._workspace, owed) if owed else None
        texts, given = [pins.text] * bool(pins.text), list[Brief]()
        for brief in filter(None, (overdue, own)):
            told = {item for each in given for item in each.items}
            if told.isdisjoint(brief.items) and len("\n".join([*texts, brief.text]).encode()) <= MOST_BYTES:
                texts.append(brief.text)
                given.append(brief)
        if texts and not await hand_over("\n".join(texts)):
            return
        for brief in given:
            await note_given(self._workspace, brief, Channel.HOOK)
        await note_handed(self._workspace, cue.session_id, pins)
        if not pins.has_more:
            self._compacted.discard(cue.session_id)
        if not overdue or overdue in given:
            self._owed.pop(cue.session_id, None)
