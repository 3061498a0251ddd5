"""Reads a tool's result that is ahead of the store, just as memory will read it once it has arrived."""

from collections.abc import Collection

from anna_tui.memory.extract.cursor import Extracted, ExtractorState, PendingToolCall
from anna_tui.memory.extract.extractor import Extractor
from anna_tui.memory.extract.steps import StepRecord
from anna_tui.model.briefs import ToolUse
from anna_tui.model.memory import Origin
from anna_tui.tools.call import read_call
from anna_tui.tools.outcome import ToolResult, read_result


def preview(
    state: ExtractorState,
    use: ToolUse,
    origin: Origin,
    roots: Collection[str] = (),
    record: StepRecord | None = None,
) -> tuple[Extracted, Origin]:
    """What memory will find in a result, and the call's origin: the recorded one, or else the one given."""
    extractor = Extractor(state, roots, record)
    extractor.read_steps()
    if not (call := _recorded(state, use)):
        extractor.on_call(origin, use.tool, use.arguments)
        call = state.waiting[origin.call_id or ""]
    # Calls of one reply run in order, and their results are only recorded together.
    for earlier in list(state.waiting.values()):
        if earlier.origin.at == call.origin.at and earlier.origin < call.origin:
            extractor.on_result(earlier.origin.call_id or "", ToolResult())
    extractor.on_result(call.origin.call_id or "", read_result(use.output, use.failed))
    return extractor.findings, call.origin


def _recorded(state: ExtractorState, use: ToolUse) -> PendingToolCall | None:
    """The recorded call that a use belongs to. A hook gives each command in a script an id of its own."""
    if use.call_id in state.waiting:
        return state.waiting[use.call_id]
    script = read_call(use.tool, use.arguments, state.folder).script
    calls = reversed(state.waiting.values()) if script else ()
    return next((c for c in calls if script in read_call(c.tool, c.arguments, c.folder).script), None)
