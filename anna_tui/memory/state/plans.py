"""An agent's plan or to-do list, from the calls by which it keeps one."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from anna_tui.display import one_line
from anna_tui.jsonio import Json, as_object, as_objects, as_text
from anna_tui.memory.state.dialogue import PROPOSING_TOOLS, Use
from anna_tui.model.states import AgentPlan, PlanStep, PlanStepStatus
from anna_tui.tools.javascript import tool_calls_in

_WHOLE_LISTS = {"todowrite", "write_todos", "update_plan"}  # Claude Code and OpenCode; Gemini CLI; Codex
TOOLS = _WHOLE_LISTS | PROPOSING_TOOLS | {"taskcreate", "taskupdate"}
_MOST_STEPS = 50
_ABANDONED_AFTER = 4  # requests; agents seldom clear a list that they have moved on from
_PROGRESS = {progress.value: progress for progress in PlanStepStatus}
_TASK_NUMBER = re.compile(r"#(\w+)")


def plan_in(uses: Sequence[Use], requests: Sequence[int]) -> AgentPlan | None:
    """`requests` are the block numbers of the user's."""
    steps: dict[str, PlanStep] = {}
    title, last = None, None
    for use in _since_last_list([use for use in uses if not use.failed]):
        for tool, fields in _calls(use):
            if tool == "taskcreate" and _is_over(steps):
                title, steps = None, {}
            if tool in PROPOSING_TOOLS:
                title, steps = one_line(as_text(fields.get("plan")).lstrip("# \n").partition("\n")[0]), {}
            elif tool in _WHOLE_LISTS:
                listed = as_objects(fields.get("todos") or fields.get("plan"))
                steps = {f"listed {index}": _step(each) for index, each in enumerate(listed)}
            elif tool == "taskcreate":
                number = _TASK_NUMBER.search(use.output, 0, 40)
                steps[number[1] if number else use.call.id] = _step(fields)
            elif not _update(steps, fields):
                continue
            last = use.call
    kept = tuple(step for step in steps.values() if step.text)[-_MOST_STEPS:]
    if not last or not (kept or title):
        return None
    since = sum(number > last.number for number in requests)
    return AgentPlan(last.id, title or None, kept, since) if since < _ABANDONED_AFTER else None


def _since_last_list(uses: list[Use]) -> list[Use]:
    """A whole list replaces all before it, so those need not be read."""
    return uses[max((i for i, use in enumerate(uses) if use.tool in _WHOLE_LISTS), default=0) :]


def _calls(use: Use) -> Iterator[tuple[str, Json]]:
    arguments = use.arguments
    calls = tool_calls_in(arguments) if isinstance(arguments, str) else [(use.tool, arguments)]
    return ((tool, as_object(given)) for tool, given in calls if tool in TOOLS and given)


def _step(fields: Json) -> PlanStep:
    texts = (as_text(fields.get(name)) for name in ("content", "step", "subject", "description"))
    progress = _PROGRESS.get(as_text(fields.get("status")), PlanStepStatus.PENDING)
    return PlanStep(one_line(next(filter(None, texts), ""), 160), progress)


def _update(steps: dict[str, PlanStep], fields: Json) -> bool:
    """Whether it is about a known step. A team shares its list, so another session may have made it."""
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
