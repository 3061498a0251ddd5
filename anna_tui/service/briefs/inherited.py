"""The briefs that a fork or a sub-agent already has, from the history that it started with."""

import asyncio
import math
from pathlib import Path

from anna_tui.memory.briefs import items
from anna_tui.model.briefs import Brief, BriefTrigger, Occasion
from anna_tui.transcripts.hook_text import frames_in, holds_a_reply

_WRITTEN_WITHIN = 5.0  # seconds after the first prompt; a fork that has no file by then is keeping none


class InheritedBriefs:
    """The briefs that one context held when it began. The store only knows those given under its own id."""

    def __init__(self, *, is_fork: bool = False) -> None:
        self.is_known = False
        self.frames: set[str] = set()
        self._is_fork = is_fork
        self._prompted_at = math.inf

    async def read(self, trigger: BriefTrigger, transcript: str | None, now: float) -> None:
        """Looks for earlier briefs in the session's transcript, once it is there.

        Claude Code writes a fork's history a moment after its first prompt, when more hooks may have run.
        To a sub-agent it names the parent's file.
        """
        file = Path(transcript or "")
        is_own = trigger.session_id in str(file) and file.is_file()
        if trigger.occasion is not Occasion.START:
            self._prompted_at = min(self._prompted_at, now)
        is_awaited = self._is_fork and now - self._prompted_at < _WRITTEN_WITHIN
        if is_awaited and not (is_own and await asyncio.to_thread(holds_a_reply, file)):
            return
        self.is_known = True
        if is_own:
            self.frames = await asyncio.to_thread(frames_in, file)

    def news_in(self, brief: Brief) -> Brief | None:
        if not self.is_known:
            return None
        held = {line for frame in self.frames for line in frame.split("\n")}
        known = {item.key for item in brief.items if held.issuperset(items.text_of([item]).split("\n"))}
        return items.without(brief, known)
