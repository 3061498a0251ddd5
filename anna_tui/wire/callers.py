"""Who sent a request, for which session, and why."""

import math
from collections.abc import Mapping, Sequence
from itertools import chain

from msgspec import Struct

from anna_tui.agents import markers
from anna_tui.jsonio import as_name, as_object, as_text, object_in
from anna_tui.model.parts import Kind, Part, Role
from anna_tui.model.routes import AGENT_HEADER, SESSION_HEADER
from anna_tui.model.turns import Purpose
from anna_tui.wire import environment
from anna_tui.wire.keys import in_conversation
from anna_tui.wire.request import Request

Headers = Mapping[str, str]
"""With names in lower case."""

CLAUDE_CODE, CODEX, UNKNOWN_AGENT = "claude-code", "codex", "unknown"
OPENCODE, GEMINI_CLI, AIDER = "opencode", "gemini-cli", "aider"
_CLAUDE_CLASSES = {"compaction": Purpose.COMPACTION, "auxiliary": Purpose.SIDE}
_AGENTS_BY_NAME = {"claude-cli": CLAUDE_CODE, "GeminiCLI": GEMINI_CLI, "proxy_client=geminicli": GEMINI_CLI}
_FOLDER_READERS = {
    OPENCODE: environment.in_env_tag,
    CLAUDE_CODE: environment.of_claude_code,
    CODEX: environment.of_codex,
    GEMINI_CLI: environment.of_gemini_cli,
}
_UNIQUE_ID_LENGTH = 12


class Caller(Struct, frozen=True):
    agent: str
    session_id: str | None = None
    parent_id: str | None = None
    purpose: Purpose | None = None
    """If the agent states it."""
    compacted: bool = False
    """The agent states that this is its first request since it compacted."""
    window: int | None = None
    """If the request asks for a larger one than the model usually has."""
    is_headless: bool = False
    """It was given one task to do, as by `claude -p` or `codex exec`."""


def caller_of(headers: Headers) -> Caller:
    """From the headers alone, so that a request which needs no rewrite is never parsed in its path."""
    if session := as_name(headers.get("x-claude-code-session-id")):
        return _claude_code(session, headers)
    if session := as_name(headers.get("x-opencode-session-id")):
        return Caller(OPENCODE, session, as_name(headers.get("x-opencode-parent-session-id")))
    if session := as_name(headers.get("thread-id") or headers.get("session-id") or headers.get("session_id")):
        return _codex(session, headers)
    named = (agent for name, agent in _AGENTS_BY_NAME.items() if name in headers.get("user-agent", ""))
    agent = as_name(headers.get(AGENT_HEADER)) or next(named, UNKNOWN_AGENT)
    return Caller(agent, as_name(headers.get(SESSION_HEADER)))


def agent_of(request: Request, caller: Caller) -> str:
    """Aider's headers are those of the SDK that it uses, so without a route only its prompt shows it."""
    return AIDER if request.is_from_aider else caller.agent


def patience_of(headers: Headers) -> float:
    """The seconds after which the client gives up on a request, as the official SDKs state it."""
    stated = headers.get("x-stainless-timeout", "").partition(".")[0]
    return float(stated) if stated.isdecimal() else math.inf


def subagent_id(parent_id: str, agent_id: str) -> str:
    """Older versions of Claude Code give ids that are only unique within the parent."""
    return agent_id if len(agent_id) >= _UNIQUE_ID_LENGTH else f"{agent_id}-{parent_id[:8]}"


def _claude_code(session: str, headers: Headers) -> Caller:
    agent = as_name(headers.get("x-claude-code-agent-id"))
    stated = headers.get("x-claude-code-request-class")
    return Caller(
        CLAUDE_CODE,
        subagent_id(session, agent) if agent else session,
        session if agent else None,
        _CLAUDE_CLASSES.get(stated, Purpose.TURN) if stated else None,
        "x-claude-code-context-compacted" in headers,
        1_000_000 if "context-1m" in headers.get("anthropic-beta", "") else None,
        is_headless="sdk-cli" in headers.get("user-agent", ""),
    )


def _codex(thread: str, headers: Headers) -> Caller:
    metadata = object_in(headers.get("x-codex-turn-metadata"))
    kind = metadata.get("request_kind")
    purpose = None
    if kind == "compaction":
        purpose = Purpose.COMPACTION
    elif kind:
        is_turn = kind == "turn" and metadata.get("thread_source") != "thread_title"
        purpose = Purpose.TURN if is_turn else Purpose.SIDE
    parent = as_name(headers.get("x-codex-parent-thread-id") or headers.get("session-id"))
    is_headless = headers.get("originator") == "codex_exec"
    return Caller(CODEX, thread, parent if parent != thread else None, purpose, is_headless=is_headless)


def session_in_body(request: Request) -> str | None:
    """Versions of Claude Code from before its session header name the session in `metadata`."""
    user = as_text(as_object(request.field("metadata")).get("user_id"))
    return as_name(object_in(user).get("session_id") or user.partition("_session_")[2])


def purpose_of(request: Request, caller: Caller, by_path: Purpose) -> Purpose:
    if by_path is not Purpose.TURN:
        return by_path
    if caller.purpose:
        return caller.purpose
    last = next((part for part in reversed(request.parts) if in_conversation(part)), None)
    prompt = last.text if last and last.role is Role.USER and last.kind is not Kind.TOOL_RESULT else ""
    if _triggers_compaction(request):
        return Purpose.COMPACTION
    if caller.agent == AIDER:
        return Purpose.TURN if request.is_from_aider else Purpose.SIDE
    if caller.agent in (OPENCODE, GEMINI_CLI):
        return _purpose_by_tools(request)
    if caller.agent not in (CLAUDE_CODE, CODEX):
        return Purpose.TURN
    if markers.asks_for_summary(prompt):
        return Purpose.COMPACTION
    return Purpose.SIDE if markers.is_side_question(prompt) or _is_helper_call(request) else Purpose.TURN


def _triggers_compaction(request: Request) -> bool:
    """The item comes last and has no parts, so no other message needs decoding."""
    ends_without_parts = request.starts[-1:] == [len(request.parts)]
    return ends_without_parts and request.ending()[-1].get("type") == "compaction_trigger"


def _purpose_by_tools(request: Request) -> Purpose:
    """Only a turn offers the agent's own tools. A web search offers one of the provider's."""
    if sum(part.kind is Kind.TOOL_DEFINITION for part in request.parts) > 1:
        return Purpose.TURN
    instructions = (part.text for part in request.parts if part.kind is Kind.SYSTEM)
    return Purpose.COMPACTION if any(map(markers.instructs_to_summarise, instructions)) else Purpose.SIDE


def _is_helper_call(request: Request) -> bool:
    """Titles, quota probes and the like: they have no tools, and no history."""
    if any(part.kind is Kind.TOOL_DEFINITION or part.kind is Kind.TOOL_CALL for part in request.parts):
        return False
    return (
        "tools" in request.fields
        or "metadata" in request.fields
        or "format" in as_object(request.field("output_config"))
    )


def working_folder(
    parts: Sequence[Part], agent: str = UNKNOWN_AGENT, started_in: str | None = None
) -> str | None:
    """Where the agent runs. `anna run` started it in `started_in`, but a flag can send it elsewhere."""
    if agent == AIDER or (started_in and agent not in _FOLDER_READERS):
        return started_in
    readers = [_FOLDER_READERS[agent]] if agent in _FOLDER_READERS else _FOLDER_READERS.values()
    stated = [folder for read in readers for folder in read(parts)]
    if started_in and (started_in in stated or not stated):
        return started_in
    return as_name(next(chain(stated, environment.in_first_paragraph(parts)), None))
