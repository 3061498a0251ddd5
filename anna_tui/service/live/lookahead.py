"""Looks at a reply's tool calls while the agent runs them, so that their results hold up no request."""

from collections.abc import Callable

from cachetools import FIFOCache

from anna_tui.memory.extract.cursor import PendingToolCall
from anna_tui.model.briefs import ToolUse
from anna_tui.service.briefs.warnings import harmless_calls
from anna_tui.service.workspace import Workspace

_MOST_CALLS = 256


class Lookahead:
    def __init__(self, is_needed: Callable[[], bool]) -> None:
        self._is_needed = is_needed
        self._harmless: FIFOCache[str | None, PendingToolCall] = FIFOCache(_MOST_CALLS)

    async def look(self, workspace: Workspace, session_id: str) -> None:
        """Notes which calls of the session's last reply bring no brief. Memory must have read that reply."""
        if self._is_needed():
            for call in await harmless_calls(workspace, session_id):
                self._harmless[call.origin.call_id] = call

    def clears(self, use: ToolUse) -> bool:
        """Whether it is known to bring no brief. Some servers reuse ids, so the whole call has to match."""
        call = self._harmless.pop(use.call_id, None)
        return call is not None and (call.tool, call.arguments) == (use.tool, use.arguments)
