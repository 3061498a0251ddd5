"""Who sent a request, for which session, and why."""

import math
import re
from collections.abc import Mapping, Sequence

from msgspec import Struct

from anna_tui.agents import markers
from anna_tui.agents.profile import HeaderPattern, Profile, TurnTest
from anna_tui.agents.registry import PROFILES, UNKNOWN, profile_of
from anna_tui.jsonio import as_name, as_object, as_text, object_in
from anna_tui.model.limits import Trigger, trigger_named
from anna_tui.model.parts import Kind, Role
from anna_tui.model.routes import AGENT_HEADER, SESSION_HEADER, UNTYPED_HEADER
from anna_tui.model.turns import Purpose
from anna_tui.wire.keys import in_conversation
from anna_tui.wire.request import Request

Headers = Mapping[str, str]
"""A request's headers, with names in lower case."""

_SPECIFIC_FIRST = sorted(PROFILES, key=lambda profile: profile.headers.session_is_generic)
_LARGE_WINDOW = HeaderPattern("anthropic-beta", "context-1m")
_UNIQUE_ID_LENGTH = 12


class Caller(Struct, frozen=True):
    agent: str
    session_id: str | None = None
    parent_id: str | None = None
    purpose: Purpose | None = None
    """Why the request was made, if the agent states it."""
    compacted: bool = False
    """The agent states that this is its first request since it compacted."""
    window: int | None = None
    """The context window, if the request states it, or asks for a larger one than the model usually has."""
    is_headless: bool = False
    """It was given one task to do, as by `claude -p` or `codex exec`."""
    trigger: Trigger | None = None
    """What it states to have set off the compaction before this request."""
    is_subagent: bool = False
    """Its headers say so, and do not say which."""
    untyped: frozenset[str] = frozenset()
    """The hashes in `UNTYPED_HEADER`."""

    @property
    def profile(self) -> Profile:
        return profile_of(self.agent)


def caller_of(headers: Headers) -> Caller:
    """Identifies a request by its headers alone, so that one which needs no rewrite need not be parsed."""
    # The route's own agent goes first, since one may send another's headers to a provider that wants them.
    for profile in (profile_of(headers.get(AGENT_HEADER, "")), *_SPECIFIC_FIRST):
        if session := _first_of(profile.headers.session, headers):
            return _caller_in_session(profile, session, headers)
    user_agent = headers.get("user-agent", "")
    named = (each for each in PROFILES if any(text in user_agent for text in each.headers.user_agents))
    agent = as_name(headers.get(AGENT_HEADER)) or next(named, UNKNOWN).name
    profile = profile_of(agent)
    return Caller(
        agent,
        as_name(headers.get(SESSION_HEADER)),
        purpose=_stated_purpose(profile, headers),
        is_subagent=bool(profile.session_line and _has(profile.session_line.subagent, headers)),
    )


def _caller_in_session(profile: Profile, session: str, headers: Headers) -> Caller:
    known = profile.headers
    parent = _first_of(known.parent, headers)
    if child := _first_of(known.subagent, headers):
        session, parent = subagent_id(session, child), session
    return Caller(
        profile.name,
        session,
        parent if parent != session else None,
        _stated_purpose(profile, headers),
        compacted=_has(known.compacted, headers),
        window=_window(known.window, headers),
        is_headless=_has(known.headless, headers),
        trigger=trigger_named(headers.get(known.compacted.name)) if known.compacted else None,
        untyped=frozenset(headers.get(UNTYPED_HEADER, "").split()),
    )


def _window(name: str | None, headers: Headers) -> int | None:
    if name and (stated := headers.get(name, "")).isdecimal():
        return int(stated)
    return 1_000_000 if _has(_LARGE_WINDOW, headers) else None


def _stated_purpose(profile: Profile, headers: Headers) -> Purpose | None:
    return next((purpose for header, purpose in profile.headers.purposes if _has(header, headers)), None)


def _first_of(names: Sequence[str], headers: Headers) -> str | None:
    return as_name(next(filter(None, map(headers.get, names)), None))


def _has(header: HeaderPattern | None, headers: Headers) -> bool:
    if not header or (value := headers.get(header.name)) is None:
        return False
    text = as_text(object_in(value).get(header.field)) if header.field else value
    return bool(re.search(header.pattern, text))


def agent_of(request: Request, caller: Caller) -> str:
    """The agent's name, once the request is parsed: one that no header shows may be known by its prompt."""
    return request.agent or caller.agent


def timeout_of(headers: Headers) -> float:
    """The seconds after which the client gives up on a request, as the official SDKs state it."""
    stated = headers.get("x-stainless-timeout", "").partition(".")[0]
    return float(stated) if stated.isdecimal() else math.inf


def subagent_id(parent_id: str, agent_id: str) -> str:
    """A sub-agent's session id. A short id, as in older transcripts, is only unique within its parent."""
    return agent_id if len(agent_id) >= _UNIQUE_ID_LENGTH else f"{agent_id}-{parent_id[:8]}"


def purpose_of(request: Request, caller: Caller, by_path: Purpose) -> Purpose:
    if by_path is not Purpose.TURN:
        return by_path
    if caller.purpose:
        return caller.purpose
    if _triggers_compaction(request):
        return Purpose.COMPACTION
    match caller.profile.turn_test:
        case TurnTest.PROMPT:
            return _purpose_by_prompt(request)
        case TurnTest.TOOLS:
            return _purpose_by_tools(request)
        case TurnTest.INSTRUCTIONS:
            return Purpose.TURN if request.agent else Purpose.SIDE
        case TurnTest.NONE:
            return Purpose.TURN


def _purpose_by_prompt(request: Request) -> Purpose:
    last = next((part for part in reversed(request.parts) if in_conversation(part)), None)
    prompt = last.text if last and last.role is Role.USER and last.kind is not Kind.TOOL_RESULT else ""
    if markers.asks_for_summary(prompt):
        return Purpose.COMPACTION
    return Purpose.SIDE if markers.is_side_question(prompt) or _is_helper_call(request) else Purpose.TURN


def _triggers_compaction(request: Request) -> bool:
    """Whether the request ends in a trigger item. That has no parts, so no other message is decoded."""
    ends_without_parts = request.starts[-1:] == [len(request.parts)]
    return ends_without_parts and request.ending()[-1].get("type") == "compaction_trigger"


def _purpose_by_tools(request: Request) -> Purpose:
    """The purpose by the tools on offer: a turn has the agent's own, and a web search just one."""
    if sum(part.kind is Kind.TOOL_DEFINITION for part in request.parts) > 1:
        return Purpose.TURN
    instructions = (part.text for part in request.parts if part.kind is Kind.SYSTEM)
    return Purpose.COMPACTION if any(map(markers.instructs_to_summarise, instructions)) else Purpose.SIDE


def _is_helper_call(request: Request) -> bool:
    """Whether it asks for a title, probes a quota or the like, and so has no tools and no history."""
    if any(part.kind is Kind.TOOL_DEFINITION or part.kind is Kind.TOOL_CALL for part in request.parts):
        return False
    return (
        "tools" in request.fields
        or "metadata" in request.fields
        or "format" in as_object(request.field("output_config"))
    )
