"""States and facts as the user reads them, in the interface and on the command line."""

from collections.abc import Iterable, Iterator

from msgspec.structs import asdict

from anna_tui.display import age, day, moment, one_line, plural
from anna_tui.memory.state.brief import caught, left_undone, where
from anna_tui.memory.state.checks import essentials_of
from anna_tui.memory.state.summaries import progress_of
from anna_tui.memory.text.phrases import short_name
from anna_tui.model.findings import Line, Page, Tone
from anna_tui.model.sessions import Waiting
from anna_tui.model.states import (
    AgentPlan,
    Archive,
    Catch,
    CheckFact,
    Facts,
    PlanStepStatus,
    RecentCall,
    Remark,
    SessionState,
    Slots,
    StateFlag,
)

WAITING = {Waiting.PROMPT: "waiting for you", Waiting.ANSWER: "waiting for your answer"}
_STEPS = {
    PlanStepStatus.DONE: ("[x]", Tone.DIM),
    PlanStepStatus.ACTIVE: ("[>]", Tone.GOOD),
    PlanStepStatus.PENDING: ("[ ]", Tone.PLAIN),
    PlanStepStatus.CANCELLED: ("[-]", Tone.DIM),
}
_OUTCOMES = {True: (" (failed)", Tone.BAD), False: ("", Tone.PLAIN), None: (" (no result yet)", Tone.DIM)}


def page_of_state(found: SessionState, now: float) -> Page:
    """A session's state, without what is not known. A line's `about` is the id of its block."""
    session, state = found.session, found.state
    status = WAITING[session.waiting] if session.waiting else "archived" if found.archived_at else ""
    heading = [session.agent, state.user, f"active {age(now - state.last_active)}", status]
    lines = [Line(" · ".join(filter(None, heading)), Tone.WARNING if session.waiting else Tone.DIM)]
    for flag, evidence in state.flags.items():
        tone = Tone.BAD if flag is StateFlag.TESTS_RED else Tone.WARNING
        lines.append(Line(f"{_label(flag).upper()}  {evidence}", tone))
    if request := state.request:
        title = f"Request: {state.intent}" if state.intent else "Request"
        lines += _section(title, [Line(one_line(request.text, 300), about=request.block_id)])
    if plan := state.plan:
        lines += _section(f"Plan: {progress_of(plan)}" if plan.steps else "Plan", _plan(plan))
    if request:
        lines += _section("Slots", _slots(state.slots))
    lines += _section("Entities", _entities(asdict(state.entities)))
    lines += _section("You said", map(_said, state.messages))
    lines += _section("It replied", map(_said, state.replies))
    lines += _section("It did", map(_action, state.actions))
    lines += _section("Metadata", (Line(f"{name}: {value}") for name, value in found.metadata.items()))
    if found.archived_at:
        lines += _section(f"Archived {moment(found.archived_at)}", [Line(found.summary, Tone.DIM)])
    step = plan and plan.step and f"step {plan.step} of {len(plan.steps)}"
    flags = (_label(flag) for flag in state.flags if flag is not StateFlag.AWAITING_CONFIRMATION)
    return Page(lines, " · ".join(filter(None, [status, state.intent, step or "", *flags])))


def page_of_facts(known: Facts, *, everything: bool = False) -> Page:
    """A project's lasting facts. A line's `about` is the id of its session."""
    facts = known if everything else essentials_of(known)
    commands, undone, summaries = [], [], []
    for fact in facts.testing:
        used = f"{plural(fact.sessions, 'session')}, last on {day(fact.at)}"
        text = f"{fact.command.text}{where(fact.command)}  ({used})"
        commands.append(Line(text, about=fact.latest.session_id))
    for each in facts.unfinished:
        undone += _about(each, [one_line(each.digest.request, 160), *left_undone(each.digest)], Tone.WARNING)
    for each in facts.archives:
        summaries += _about(each, [each.digest.summary], Tone.PLAIN)
    lines = _section("Tests are run with", commands)
    others = map(_check_line, facts.checking)
    lines += _section("Other checks are run with" if commands else "Checks are run with", others)
    lines += _section("Caught by a git hook or CI", map(_catch_line, facts.catches))
    lines += _section("Left unfinished", undone)
    lines += _section("Archived sessions", summaries)
    if facts != known:
        lines = lines or [Line(), Line(f"Nothing calls for action in {facts.project}.", Tone.DIM)]
        lines += [Line(), Line("`anna facts --all` adds the rest, with the archived sessions.", Tone.DIM)]
    nothing = Line(f"No lasting facts about {facts.project} yet. They come from its sessions.", Tone.DIM)
    return Page(lines[1:] or [nothing], f"{len(facts.unfinished)} unfinished" if facts.unfinished else "")


def _check_line(fact: CheckFact) -> Line:
    used = f"{fact.kind}, {plural(fact.sessions, 'session')}, last on {day(fact.latest.at)}"
    return Line(f"{fact.command.text}{where(fact.command)}  ({used})", about=fact.latest.session_id)


def _catch_line(catch: Catch) -> Line:
    text = f"{caught(catch)}, last on {day(catch.latest.at)}."
    if command := catch.command:
        text += f" Check first with {command.text}{where(command)}"
    return Line(text, about=catch.latest.session_id)


def _section(title: str, lines: Iterable[Line]) -> list[Line]:
    inside = [Line(f"  {line.text}", line.tone, about=line.about) for line in lines]
    return [Line(), Line(title, Tone.HEADING), *inside] if inside else []


def _label(flag: StateFlag) -> str:
    return flag.replace("-", " ")


def _plan(plan: AgentPlan) -> Iterator[Line]:
    if plan.title:
        yield Line(plan.title, about=plan.block_id)
    for step in plan.steps:
        mark, tone = _STEPS[step.progress]
        yield Line(f"{mark} {step.text}", tone, about=plan.block_id)


def _slots(slots: Slots) -> Iterator[Line]:
    if slots.target:
        yield Line(f"target: {', '.join(slots.target)}")
    if slots.verify:
        yield Line(f"verify: {slots.verify.text}{where(slots.verify)}")
    yield from (Line(f"constraint: {each}") for each in slots.constraints)
    if slots.open:
        yield Line(f"open: {', '.join(slots.open)}", Tone.DIM)


def _entities(kinds: dict[str, tuple[str, ...]]) -> Iterator[Line]:
    errors, kinds["tests"] = kinds.pop("errors"), tuple(map(short_name, kinds["tests"]))
    yield from (Line(f"{kind}: {', '.join(names)}") for kind, names in kinds.items() if names)
    yield from (Line(f"error: {each}", Tone.BAD) for each in errors)


def _said(said: Remark) -> Line:
    return Line(one_line(said.text, 160), about=said.block_id)


def _action(action: RecentCall) -> Line:
    outcome, tone = _OUTCOMES[action.failed]
    return Line(f"{action.tool} {action.text}{outcome}", tone, about=action.block_id)


def _about(archive: Archive, texts: list[str], tone: Tone) -> list[Line]:
    id = archive.session_id
    head = Line(f"{id[:8]}  {moment(archive.last_active)}  {archive.agent}", Tone.DIM, about=id)
    return [head, *(Line(f"  {text}", tone, about=id) for text in texts if text)]
