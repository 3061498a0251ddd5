"""The plans and sub-agents that an agent picks for a request."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.display import one_line, plural
from anna_tui.jsonio import Json
from anna_tui.memory.briefs.items import mentions_in
from anna_tui.memory.text.ids import call_name
from anna_tui.memory.text.intents import intent_of
from anna_tui.memory.text.phrases import quoted
from anna_tui.memory.text.statements import prose_of, request_in, sentences_of
from anna_tui.memory.text.words import looks_like_code
from anna_tui.model.decisions import DecisionType, Draft, PendingLink, Relation, RoutingDetails
from anna_tui.model.memory import Task
from anna_tui.model.tools import ToolKind
from anna_tui.regexes import Regex
from anna_tui.tools.call import Invocation, first_text, invocations_in
from anna_tui.tools.catalog import tools_for

WRITTEN_PLAN, _DECLINED_PLAN = "written plan", "declined plan"
TOOLS = tools_for(ToolKind.DELEGATE, ToolKind.PROPOSE_PLAN, ToolKind.SET_STEPS, ToolKind.ADD_STEP)
SCRIPTED = ("update_plan", "spawn_agent")
"""The tools that Codex may call from a script."""

_MOST_STEPS, _MOST_NAMES, _MOST_ALTERNATIVES = 12, 8, 3
_SCANNED = 8_000
_FILE = Regex(r"\w\w\.(?!com$|org$|io$)[a-z]{1,4}$")
_HEADING = Regex(r"^#{1,3} +(.+)", re.MULTILINE)
_NUMBERED = Regex(r"^\d+[.)] +(.+)", re.MULTILINE)
_STAGE = Regex(r"^#{2,4} +(?:[A-Z][a-z]+ )?\d+(?:[.:)]| [-\u2013\u2014]) +(.+)", re.MULTILINE)
_SECTION_START = Regex(r"^(?=#{1,2} )|^(?=### (?:Verif|Test))", re.MULTILINE)
_NOT_WORK = Regex(
    r"(?i)#+ +(?:verif\w+|validation|test(?:ing| plan)|how to (?:test|verify)|acceptance|context|background"
    r"|risks?|open questions|out of scope|non-goals)\b"
)
_ALTERNATIVE = Regex(
    r"\b(?:alternative(?:ly|s)?|another (?:option|approach)|option [a-d1-4]|ruled out"
    r"|(?:I|we) (?:considered|could also)"
    r"|(?:I|we|let me|let's)\b[^.]{0,160}?\b(?:instead of|rather than))\b",
    re.IGNORECASE,
)
_CONFIDENCE = Regex(
    r"\b(?:\d{1,3} ?% (?:sure|confident|certain)|confidence(?: is|:)? (?:high|medium|low|\d{1,3} ?%|0\.\d+)"
    r"|(?:high|medium|low) confidence"
    r"|(?:(?<=I.m )|(?<=I am ))(?:(?:not|fairly|very|quite|pretty) )?(?:confident|certain|sure))",
    re.IGNORECASE,
)


class RoutingCall(Struct, frozen=True):
    number: int
    block_id: str
    at: float
    call_id: str | None
    tool: str
    """The tool's name in lower case."""
    arguments: Any
    said: str
    """The agent's last words before it."""
    is_declined: bool = False

    @property
    def name(self) -> str:
        return call_name(self.call_id, self.block_id)


def drafts_of(task: Task, calls: Sequence[RoutingCall]) -> list[Draft]:
    """A request's routing decisions: one for each sub-agent and written plan, and one for its to-do list."""
    unpacked = [inner for call in calls for inner in _unpacked(call)]
    drafts = [
        draft_of(task, call, used.fields)
        for kind, draft_of in ((ToolKind.DELEGATE, _delegation), (ToolKind.PROPOSE_PLAN, _written_plan))
        for call, used in unpacked
        if used.kind is kind
    ]
    return [draft for draft in (*drafts, _to_do_list(task, unpacked)) if draft]


def delegation_key(parent_id: str, request: str) -> str:
    """What a call and the sub-agent's session that it starts have in common."""
    return f"{parent_id} {request[:200]}"


def _unpacked(call: RoutingCall) -> Iterator[tuple[RoutingCall, Invocation]]:
    """Each tool that the call uses. Those in a script get an id of their own."""
    is_script = isinstance(call.arguments, str)
    for index, each in enumerate(invocations_in(call.tool, call.arguments)):
        yield replace(call, call_id=f"{call.name} {index:016}") if is_script else call, each


def _delegation(task: Task, call: RoutingCall, fields: Json) -> Draft | None:
    prompt = _first(fields, "prompt", "message", "objective", "query")
    if not (job := _first(fields, "description", "task_name") or prompt):
        return None
    kind = one_line(_first(fields, "subagent_type", "agent_type", "agent_name") or "general-purpose", 40)
    text = f"Handed {quoted(job, 80)} to sub-agent {kind}"
    draft = _draft(task, call, f"sub-agent {kind}", text, (), prompt)
    key = delegation_key(task.origin.session_id, request_in(prompt) or "")
    link = PendingLink(key, Relation.DELEGATED_BY, False)
    return replace(draft, pending_links=(*draft.pending_links, link))


def _written_plan(task: Task, call: RoutingCall, fields: Json) -> Draft | None:
    if not (plan := _first(fields, "plan")):
        return None
    prose = prose_of(plan)
    title = next(iter(_HEADING.findall(prose)), plan)
    sections = _SECTION_START.split(prose)
    work = "".join(each for each in sections if each.startswith("# ") or not _NOT_WORK.match(each))
    steps = (
        _STAGE.findall(work) or _NUMBERED.findall(work) or [h for h in _HEADING.findall(work) if h != title]
    )
    choice, verb = (_DECLINED_PLAN, "Got no approval of") if call.is_declined else (WRITTEN_PLAN, "Proposed")
    return _draft(task, call, choice, f"{verb} the plan {quoted(title, 100)}", steps, prose, prose)


def _to_do_list(task: Task, calls: Sequence[tuple[RoutingCall, Invocation]]) -> Draft | None:
    """The decision for a to-do list. One that is mostly new supersedes the first; ticking off does not."""
    first: RoutingCall | None = None
    steps: list[str] = []
    why = ""
    for call, used in calls:
        listed = [text for text, _ in used.steps if text]
        if used.kind is ToolKind.ADD_STEP and listed:
            first, chosen, steps, why = first or call, call, [*steps, *listed], ""
        elif used.kind is ToolKind.SET_STEPS:
            is_under_way = 2 * sum(status == "completed" for _, status in used.steps) >= len(used.steps)
            if not is_under_way and 2 * len(set(listed) & set(steps)) < min(len(listed), len(steps) or 1):
                first, chosen, steps, why = first or call, call, listed, _first(used.fields, "explanation")
    if not first:
        return None
    text = f"Planned {plural(len(steps), 'step')}"
    return replace(_draft(task, chosen, "to-do list", text, steps, "\n".join(steps), why), subject=first.name)


def _draft(
    task: Task, call: RoutingCall, choice: str, text: str, steps: Sequence[str], body: str, reasons: str = ""
) -> Draft:
    names = mentions_in(f"{task.request}\n{body}")
    stated = f"{call.said[-_SCANNED:]}\n{reasons[:_SCANNED]}"
    alternatives = [one_line(each, 200) for each in sentences_of(stated) if _is_alternative(each)]
    confidence = _CONFIDENCE.search(stated)
    details = RoutingDetails(
        task.request,
        intent_of(task.request),
        choice,
        tuple(one_line(step.replace("**", ""), 160) for step in steps[:_MOST_STEPS]),
        tuple(name for name in names if _FILE.search(name))[:_MOST_NAMES],
        tuple(name for name in names if looks_like_code(name) and not _FILE.search(name))[:_MOST_NAMES],
        tuple(alternatives[:_MOST_ALTERNATIVES]),
        confidence[0] if confidence else None,
    )
    text = f"{text} for {quoted(task.request, 100)}"
    links = (PendingLink(task.id, Relation.IMPLEMENTS, False),)
    return Draft(
        call.name, DecisionType.ROUTING, task.origin.session_id, call.at, call.block_id, text, details, links
    )


def _is_alternative(sentence: str) -> bool:
    return len(sentence.split()) > 3 and bool(_ALTERNATIVE.search(sentence))  # a heading alone names none


def _first(fields: Json, *names: str) -> str:
    return first_text(fields, *names).strip()
