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

    async def read(self, session_id: str, transcript: str | None) -> None:
        """Claude Code writes a fork's transcript late, and gives a sub-agent's hooks the parent's."""
        file = Path(transcript or "")
        if session_id in file.name and file.is_file():
            self.is_known = True
            self.frames = await asyncio.to_thread(frames_in, file)
        else:
            self.is_known = not self._is_fork

    def news_in(self, brief: Brief) -> Brief | None:
        held = {line for frame in self.frames for line in frame.split("\n")}
        told = {item.key for item in brief.items if held.issuperset(briefs.text_of([item]).split("\n"))}
        return briefs.without(brief, told)
