"""A fork or a sub-agent can start with another session's history, and so with the briefs that are in it."""

import asyncio
from pathlib import Path

from anna_tui.memory import briefs
from anna_tui.model.briefs import Brief
from anna_tui.transcripts.handed import frames_in


class Heritage:
    """What one context held when it began. The store only knows what was given under its own id."""

    def __init__(self, *, is_fork: bool = False) -> None:
        self.is_known = False
        self.frames: set[str] = set()
        self._is_fork = is_fork

    async def read(self, session_id: str, transcript: str | None, *, has_replied: bool) -> None:
        """Claude Code writes a fork's file after its first prompt, and names the parent's to a sub-agent."""
        file = Path(transcript or "")
        if session_id in file.name and file.is_file():
            self.is_known = True
            self.frames = await asyncio.to_thread(frames_in, file)
        else:
            self.is_known = has_replied or not self._is_fork

    def news_in(self, brief: Brief) -> Brief | None:
        if not self.is_known:
            return None
        held = {line for frame in self.frames for line in frame.split("\n")}
        told = {item.key for item in brief.items if held.issuperset(briefs.text_of([item]).split("\n"))}
        return briefs.without(brief, told)
