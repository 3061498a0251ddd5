"""Pairs tool calls with their results, and makes an action of each."""

from msgspec.structs import replace

from anna_tui.display import one_line
from anna_tui.history.outcomes import duration_of, error_of, outcome_of
from anna_tui.model.actions import Action, ActionOutcome, ActionType, BlockHeader
from anna_tui.model.parts import Kind, Role
from anna_tui.model.tools import ToolKind
from anna_tui.tools.catalog import kind_of
from anna_tui.tools.names import label_of, name_of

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
    made = [_action(call, results.get(call.number), given_up, session_id, agent, user) for call in calls]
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


def _action(
    call: BlockHeader,
    result: BlockHeader | None,
    given_up: int,
    session_id: str,
    agent: str,
    user: str | None,
) -> Action:
    traits = call.traits
    if result:
        outcome = outcome_of(traits, result)
    elif kind_of(call.tool) is ToolKind.HOSTED:
        outcome = ActionOutcome.SUCCESS
    else:
        outcome = ActionOutcome.CANCELLED if call.number < given_up else ActionOutcome.PENDING
    duration = duration_of(call, result) if result else None
    items = traits.edited_files or ((traits.path,) if traits.path else ())
    return Action(
        call.at, session_id, ActionType(traits.activity or "other"), call.number, agent, user,
        name_of(call.tool, traits), label_of(traits), outcome, duration,
        error_of(result) if result and outcome is ActionOutcome.FAILURE else None, items, call.id,
    )  # fmt: skip
