"""An agent's plan or to-do list, from the calls by which it keeps one."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.display import one_line
from anna_tui.jsonio import Json, as_text
from anna_tui.memory.state.dialogue import Use
from anna_tui.model.states import AgentPlan, PlanStep, PlanStepStatus
from anna_tui.model.tools import ToolKind
from anna_tui.regexes import Regex
from anna_tui.tools.call import Invocation, invocations_in
from anna_tui.tools.catalog import tools_for

_PLANNING = (ToolKind.SET_STEPS, ToolKind.ADD_STEP, ToolKind.UPDATE_STEP, ToolKind.PROPOSE_PLAN)
TOOLS = tools_for(*_PLANNING)
_MOST_STEPS = 50
_ABANDONED_AFTER = 4  # requests; agents seldom clear a list that they have moved on from
_PROGRESS = {progress.value: progress for progress in PlanStepStatus}
_TASK_NUMBER = Regex(r"#(\w+)")


class Planning(Struct, frozen=True):
    plan: AgentPlan
    first: int
    """The number of the call that began the plan, as `last` is of the one that last changed it."""
    last: int


def planning_in(uses: Sequence[Use], requests: Sequence[int], completed: int) -> Planning | None:
    """The plan that the calls leave, unless it was abandoned.

    `requests` are the block numbers of prompts, and `completed` that of the last report that all was done.
    """
    steps: dict[str, PlanStep] = {}
    title, first, last = None, 0, None
    for use in (each for each in uses if not each.failed):
        calls = invocations_in(use.call.tool, use.arguments)
        for call in (each for each in calls if each.kind in _PLANNING and each.arguments):
            kind, fields = call.kind, call.fields
            if kind is ToolKind.ADD_STEP and _is_over(steps):
                title, steps = None, {}
            known = {step.text for step in steps.values()}
            if kind is ToolKind.PROPOSE_PLAN:
                title, steps = one_line(as_text(fields.get("plan")).lstrip("# \n").partition("\n")[0]), {}
            elif kind is ToolKind.SET_STEPS:
                steps = {f"listed {index}": step for index, step in enumerate(_steps(call))}
                title = None
            elif kind is ToolKind.ADD_STEP:
                number = _TASK_NUMBER.search(use.output, 0, 40)
                steps[number[1] if number else use.call.id] = _steps(call)[0]
            elif not _update(steps, fields):
                continue
            if known.isdisjoint(step.text for step in steps.values()):
                first = use.call.number
            last = use.call
    kept = tuple(step for step in steps.values() if step.text)[-_MOST_STEPS:]
    if not last or not (kept or title):
        return None
    since = sum(number > last.number for number in requests)
    plan = AgentPlan(last.id, title or None, kept, since)
    is_dropped = since >= _ABANDONED_AFTER or (plan.remaining and completed > last.number)
    return None if is_dropped else Planning(plan, first, last.number)


def _steps(call: Invocation) -> list[PlanStep]:
    return [
        PlanStep(one_line(text, 160), _PROGRESS.get(status, PlanStepStatus.PENDING))
        for text, status in call.steps
    ]


def _update(steps: dict[str, PlanStep], fields: Json) -> bool:
    """Updates a step, if it is known. A team shares its list, so another session may have made it."""
    key, status = str(fields.get("taskId")), as_text(fields.get("status"))
    if not (step := steps.get(key)):
        return False
    text = one_line(as_text(fields.get("subject")), 160) or step.text
    steps[key] = replace(step, text=text, progress=_PROGRESS.get(status, step.progress))
    if status == "deleted":
        del steps[key]
    return True


def _is_over(steps: dict[str, PlanStep]) -> bool:
    return bool(steps) and all(
        s.progress in (PlanStepStatus.DONE, PlanStepStatus.CANCELLED) for s in steps.values()
    )
