"""What is new at the end of a request, as a hook would have reported it."""

from collections.abc import Sequence
from enum import Enum, auto

from anna_tui.agents.markers import typed_in
from anna_tui.memory.extract.cursor import ExtractorState
from anna_tui.memory.extract.preview import preview
from anna_tui.model.briefs import ToolUse
from anna_tui.model.memory import Checkout, Origin
from anna_tui.model.parts import Kind, Part, Role
from anna_tui.tools.call import read_call

_NOWHERE = Origin(0, "", 0, "", "", 0, "", "")
_LONGEST_OUTPUT = 200_000


class ResultSignal(Enum):
    """What a tool's result may show that is worth a brief."""

    EDIT = auto()
    MISTAKE = auto()
    FAILURE = auto()


def new_prompt(parts: Sequence[Part]) -> str:
    """What the user has said since the model's last reply, or the summary."""
    said: list[str] = []
    for part in reversed(parts):
        if part.role is Role.ASSISTANT or part.kind is Kind.SUMMARY:
            break
        if part.kind is Kind.MESSAGE and part.role is Role.USER:
            said.insert(0, typed_in(part.text))
    return "\n".join(said)


def new_uses(parts: Sequence[Part]) -> list[ToolUse]:
    """The calls of the model's last reply, with their results."""
    results: dict[str | None, Part] = {}
    uses: list[ToolUse] = []
    for part in reversed(parts):
        if part.kind is Kind.TOOL_RESULT and not uses:
            results[part.call_id] = part
        elif part.kind is Kind.TOOL_CALL and (result := results.pop(part.call_id, None)):
            uses.insert(0, ToolUse(part.tool or "", part.arguments, result.text, result.failed, part.call_id))
        if part.role is Role.ASSISTANT and not results:
            break
    return uses


def signal_in(use: ToolUse, folder: str) -> ResultSignal | None:
    """Whether a result may be worth a brief, told without the store. Most show no edit and no failure."""
    if len(use.output) > _LONGEST_OUTPUT or read_call(use.tool, use.arguments, folder).polls:
        return ResultSignal.FAILURE
    findings, _ = preview(ExtractorState(Checkout("", "/"), folder), use, _NOWHERE)
    if findings.has_failing_tests:
        return ResultSignal.FAILURE
    if findings.commands.stumbles:
        return ResultSignal.MISTAKE
    return ResultSignal.EDIT if findings.edits else None
