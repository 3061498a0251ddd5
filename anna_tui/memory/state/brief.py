"""States and facts as an agent is told them in a brief."""

from collections.abc import Iterable, Iterator

from anna_tui.agents.profile import CompactionRule, Kept
from anna_tui.display import day, one_line, plural
from anna_tui.memory.briefs.items import tokens_in
from anna_tui.memory.state.entities import LONGEST_CONSTRAINT
from anna_tui.memory.state.summaries import progress_of, steps_left
from anna_tui.memory.text.intents import Intent, intent_of
from anna_tui.memory.text.phrases import listed, quoted, short_name
from anna_tui.memory.text.statements import request_in, shortened
from anna_tui.model.briefs import Item
from anna_tui.model.checks import CheckKind
from anna_tui.model.sessions import Waiting
from anna_tui.model.states import (
    AgentPlan,
    Archive,
    Catch,
    Digest,
    PlanStep,
    Remark,
    StateFlag,
    SuiteCommand,
    TestingFact,
    WorkingState,
)

MOST_TOKENS = 600
_REQUEST, _MESSAGE = 400, 300  # bytes
_PROMPTS = ("request", "since")
_MOST_FOLLOW_UPS = 3  # after more, a talk has often drifted from its request


def where(command: SuiteCommand) -> str:
    return f" in {command.folder}" if command.folder else ""


def left_undone(digest: Digest) -> list[str]:
    parts = []
    if steps := digest.steps_left:
        parts.append(f"{plural(len(steps), 'step')} of its plan not done: {_some(steps, 3, 90)}")
    if digest.cut_short:
        parts.append(f"it stopped before its reply, having last edited {digest.edited[0]}")
    if digest.failing:
        parts.append(f"still failing: {listed(map(short_name, digest.failing), 3)}")
    return parts


def unfinished_item(archive: Archive) -> Item:
    digest = archive.digest
    asked = f" on the request {_quoted(digest.request, 110)}" if digest.request else ""
    text = f"{_lead(archive)} work{asked} was left unfinished; {'; '.join(left_undone(digest))}."
    return Item(f"unfinished {archive.session_id}", text, archive.session_id)


def testing_item(fact: TestingFact) -> Item:
    command = fact.command
    text = f"{_lead(fact.latest)} the tests were run with {quoted(command.text, 200)}{where(command)}."
    return Item(f"tests {command.text}", text, fact.latest.session_id)


def caught(catch: Catch) -> str:
    gate = "CI" if catch.gate is CheckKind.CI else "A git hook"
    return f"{gate} failed at {quoted(catch.step, 60)} in {plural(catch.sessions, 'session')}"


def catch_item(catch: Catch) -> Item:
    text = f"[{catch.breakage_id}] {day(catch.latest.at)}, {catch.latest.agent}: {caught(catch)}."
    if command := catch.command:
        text += f" It can be checked first with {quoted(command.text, 200)}{where(command)}."
    key = f"check {command.text}" if command else f"caught {catch.gate} {catch.step}"
    return Item(key, text, catch.breakage_id)


def state_items(
    state: WorkingState, session_id: str, metadata: dict[str, str], rule: CompactionRule | None
) -> list[Item]:
    """The items of a session's state, the most needed first, as many as fit.

    `rule` says what the agent keeps over a compaction by itself, which is no news to it.
    """
    lines = dict(_state_lines(state, metadata))
    if rule and rule.keeps is Kept.PROMPTS:
        lines = {name: text for name, text in lines.items() if name not in _PROMPTS}
    if rule and rule.keeps is Kept.TASK_IN_SUMMARY and lines.keys() <= {*_PROMPTS, "plan"}:
        return []
    items: list[Item] = []
    room = MOST_TOKENS
    for name, text in lines.items():
        line = text if items else f"[session {session_id[:8]}] {day(state.last_active)}, its state: {text}"
        if (cost := tokens_in(f"- {line}\n")) <= room:
            items.append(Item(f"state {name}", line, session_id))
            room -= cost
    return items


def _state_lines(state: WorkingState, metadata: dict[str, str]) -> Iterator[tuple[str, str]]:
    slots, plan = state.slots, state.plan
    is_open, steps = _has_open_work(state), _open_steps(state)
    if is_open and (request := state.request) and _still_stands(request, state):
        yield "request", f"It had been asked {_quoted(request.text, _REQUEST)}."
    if slots.constraints:
        whole = (quoted(each, LONGEST_CONSTRAINT) for each in slots.constraints)
        yield "constraints", f"The user had said {listed(whole, 3)}."
    if is_open and (later := _said_since_request(state)) and later.text not in slots.constraints:
        but = "" if later is state.messages[-1] else ", apart from telling it to go on,"
        yield "since", f"The user's latest message{but} was {_quoted(later.text, _MESSAGE)}."
    if plan and steps:
        yield "plan", _plan_line(plan, steps)
    if red := state.flags.get(StateFlag.TESTS_RED):
        said = "".join(f", with {quoted(error, 90)}" for error in state.entities.errors[:1] if state.failing)
        yield "red", f"Tests were red: {one_line(red, 160)}{said}."
    if is_open and (verify := slots.verify) and (red or not state.shipped):
        when = ", before the latest edit" if state.edited_since_tests else ""
        yield "verify", f"Tests were last run with {quoted(verify.text, 200)}{where(verify)}{when}."
    if loop := state.flags.get(StateFlag.LOOPING):
        yield "loop", f"Work was going in circles: {quoted(loop)}"
    if is_open and state.uncommitted:
        yield "edited", f"Files edited, latest first: {listed(state.uncommitted, 4)}."
    if metadata:
        yield "metadata", f"The user noted {_some([f'{k}: {v}' for k, v in metadata.items()], 4, 80)}."


def _plan_line(plan: AgentPlan, steps: list[PlanStep]) -> str:
    left = _some((step.text for step in steps), 4, 70)
    if plan.edits_since:
        edits = plural(plan.edits_since, "edit")
        return f"Its plan was last updated {edits} ago, so some of its open steps may be done: {left}."
    return f"Its plan had {progress_of(plan)}. Not ticked off: {left}."


def _still_stands(request: Remark, state: WorkingState) -> bool:
    """Whether it is the work in hand. A question ends with its answer, and a change once it ships."""
    if not state.requests_since:
        return True
    is_question = request.text.endswith("?") and intent_of(request.text) in (Intent.UNKNOWN, Intent.EXPLAIN)
    is_over = is_question or state.shipped or state.moved_on
    return not is_over and state.requests_since <= _MOST_FOLLOW_UPS


def _has_open_work(state: WorkingState) -> bool:
    """Whether the agent is at work, has a question on unshipped work, or has left some undone."""
    has_finished = _has_replied(state) and (state.waiting is Waiting.PROMPT or state.shipped)
    return not has_finished or StateFlag.TESTS_RED in state.flags or bool(_open_steps(state))


def _has_replied(state: WorkingState) -> bool:
    return state.waiting is not None and not state.cut_short


def _open_steps(state: WorkingState) -> list[PlanStep]:
    """All unticked steps while the agent is working through them, and afterwards only the sure ones."""
    if not (plan := state.plan) or plan.shipped_since:  # the work has overtaken the list
        return []
    return steps_left(state) if plan.requests_since or _has_replied(state) else plan.remaining


def _said_since_request(state: WorkingState) -> Remark | None:
    last = next((each for each in reversed(state.messages) if request_in(each.text)), None)
    return last if last and state.request and last.block_id != state.request.block_id else None


def _some(texts: Iterable[str], most: int, limit: int) -> str:
    return listed((_quoted(text, limit) for text in texts), most)


def _quoted(text: str, size: int) -> str:
    """Quotes a text cut by bytes, as tokens are reckoned, so that no script crowds out the rest."""
    limit = len(text.encode(errors="replace")[:size].decode(errors="ignore"))
    return quoted(shortened(text, limit), limit)


def _lead(archive: Archive) -> str:
    return f"[session {archive.session_id[:8]}] {day(archive.last_active)}, {archive.agent}:"
