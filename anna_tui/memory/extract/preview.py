"""Reads a tool's result that is ahead of the store, just as memory will read it once it has arrived."""

from anna_tui.memory.extract.cursor import Extracted, ExtractorState, PendingToolCall
from anna_tui.memory.extract.extractor import Extractor
from anna_tui.model.briefs import ToolUse
from anna_tui.model.memory import Origin
from anna_tui.tools.call import read_call
from anna_tui.tools.outcome import ToolResult, read_result


def foresee(bookmark: ExtractorState, use: ToolUse, origin: Origin) -> tuple[Extracted, Origin]:
    """Also returns the call's origin: the recorded one if there is one, and otherwise the one given."""
    noticer = Extractor(bookmark)
    if not (call := _recorded(bookmark, use)):
        noticer.call(origin, use.tool, use.arguments)
        call = bookmark.waiting[origin.call_id or ""]
    # Calls of one reply run in order, and their results are only recorded together.
    for earlier in list(bookmark.waiting.values()):
        if earlier.origin.at == call.origin.at and earlier.origin < call.origin:
            noticer.result(earlier.origin.call_id or "", ToolResult())
    noticer.result(call.origin.call_id or "", read_result(use.output, use.failed))
    return noticer.findings, call.origin


def _recorded(bookmark: ExtractorState, use: ToolUse) -> PendingToolCall | None:
    """A hook reports each command within a script under an id of its own."""
    if use.call_id in bookmark.waiting:
        return bookmark.waiting[use.call_id]
    script = read_call(use.tool, use.arguments, bookmark.folder).script
    calls = reversed(bookmark.waiting.values()) if script else ()
    return next((c for c in calls if script in read_call(c.tool, c.arguments, c.folder).script), None)
