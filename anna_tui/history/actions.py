"""Pairs tool calls with their results, and makes an action of each, with its outcome and duration."""

from msgspec.structs import replace

from anna_tui.display import one_line
from anna_tui.model.actions import Action, ActionOutcome, ActionType, BlockHeader
from anna_tui.model.blocks import Activity, BlockFeatures
from anna_tui.model.parts import Kind, Role
from anna_tui.model.tools import Stop, ToolKind
from anna_tui.regexes import Regex
from anna_tui.tools.catalog import kind_of, stop_in
from anna_tui.tools.edits.errors import PATCH_FAILURE
from anna_tui.tools.names import label_of, name_of
from anna_tui.tools.outcome import read_result

_EXIT_CODE = Regex(r'(?:Exit code:?|exited with code|"exit_code":) ?-?[1-9]|^Script failed')
_WALL_TIME = Regex(r"Wall time:? (\d{1,6}(?:\.\d+)?) seconds")
_COMPLAINT = Regex(r"(?i)error|fail|fatal|panic|denied|not found|no such")
_ERROR_TAG = Regex(r"</?tool_use_error>")
_SHORT = 400
_LONGEST_WAIT = 300  # blocks that may pass before a call is taken to have no result


def tool_calls(
    found: list[BlockHeader], session_id: str, agent: str, user: str | None
) -> tuple[list[Action], bool]:
    """An action for each tool call among the blocks, and whether the user spoke after a reply."""
    calls: list[BlockHeader] = []
    waiting: dict[str | None, int] = {}
    results: dict[int, BlockHeader] = {}
    prompt = answered_prompt = -1
    has_replied = was_answered = False
    for block in found:
        if block.kind == Kind.TOOL_RESULT:
            if (number := waiting.pop(block.call_id, None)) is not None:
                results[number] = block
        elif block.role == Role.USER:
            prompt, was_answered = block.number, was_answered or has_replied
        elif block.role == Role.ASSISTANT:
            answered_prompt, has_replied = prompt, True
            if block.kind == Kind.TOOL_CALL:
                calls.append(block)
                waiting[block.call_id] = block.number
    given_up = max(answered_prompt, found[-1].number - _LONGEST_WAIT if found else 0)
    made = []
    for call in calls:
        features, result = call.features, results.get(call.number)
        outcome = _outcome_of(features, result) if result else _outcome_without_result(call, given_up)
        error = _error_of(result) if result and outcome is ActionOutcome.FAILURE else None
        items = features.edited_files or ((features.path,) if features.path else ())
        made.append(Action(
            call.at, session_id, ActionType(features.activity or "other"), call.number, agent, user,
            name_of(call.tool, features), label_of(features), outcome,
            _duration_of(call, result) if result else None, error, items, call.id,
        ))  # fmt: skip
    return made, was_answered


def with_red_runs(made: list[Action], found: list[BlockHeader], red: dict[str, str | None]) -> list[Action]:
    """The actions, failed where their tests were red, which a pipe can hide. `red` is by call id."""
    errors = {
        block.id: one_line(f"Failed: {red[block.call_id] or 'tests'}")
        for block in found
        if block.call_id and block.call_id in red
    }
    return [
        replace(action, outcome=ActionOutcome.FAILURE, error=errors[action.block_id])
        if action.block_id and action.block_id in errors and action.outcome is ActionOutcome.SUCCESS
        else action
        for action in made
    ]


def _outcome_without_result(call: BlockHeader, given_up: int) -> ActionOutcome:
    if kind_of(call.tool) is ToolKind.HOSTED:
        return ActionOutcome.SUCCESS
    return ActionOutcome.CANCELLED if call.number < given_up else ActionOutcome.PENDING


def _outcome_of(call: BlockFeatures, result: BlockHeader) -> ActionOutcome:
    features = result.features
    # An earlier release stored no stop, but the label has the start of the result.
    if stop := features.stop or stop_in(features.label):
        return ActionOutcome.FAILURE if stop is Stop.REFUSED else ActionOutcome.CANCELLED
    # A file that was read may well hold a traceback, and that is no failure of the reading.
    shows_failure = (features.error or features.label.startswith("Script failed")) and (
        call.activity in (Activity.SHELL, Activity.EDIT)
        or result.flagged
        or bool(_EXIT_CODE.search(features.label))
        or (len(result.ending) < _SHORT and not features.numbered)
    )
    is_failure = shows_failure or _patch_failure(features.label)
    return ActionOutcome.FAILURE if is_failure else ActionOutcome.SUCCESS


def _error_of(result: BlockHeader) -> str | None:
    """The line that says what went wrong. Tools sum their failures up last."""
    if failure := _patch_failure(result.features.label):  # the lines that it could not find come after this
        return failure
    ending = read_result(result.ending, True)
    output = ending.output.strip() or (f"Exit code {ending.exit_code}" if ending.exit_code else "")
    lines = _ERROR_TAG.sub("", output.replace("\\n", "\n")).strip().splitlines()
    line = next(filter(_COMPLAINT.search, reversed(lines)), lines[-1] if lines else result.features.label)
    return one_line(line.strip("= ")) or None


def _patch_failure(label: str) -> str | None:
    found = PATCH_FAILURE.match(label.rpartition("Script error: ")[2])
    return found[0] if found else None


def _duration_of(call: BlockHeader, result: BlockHeader) -> float | None:
    """The seconds that the source tells, or else those between the call's request and the result's."""
    if result.features.seconds is not None:
        return result.features.seconds
    if stated := _WALL_TIME.search(result.features.label):
        return float(stated[1])
    return round(result.at - call.at, 3) if result.at > call.at else None
