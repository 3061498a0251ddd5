"""How each of the made-up agents talks to its provider."""

import json

from anna_tui.agents.profile import Profile
from anna_tui.demo import material
from anna_tui.demo.calls import CallResult
from anna_tui.demo.script import ScriptedTurn
from anna_tui.jsonio import Json
from anna_tui.model.routes import AGENT_HEADER, SESSION_HEADER


class ClaudeDialect:
    """Anthropic's Messages, as Claude Code sends them."""

    path = "/v1/messages"
    is_on_plan = True

    def headers(self, session_id: str) -> dict[str, str]:
        return {"x-claude-code-session-id": session_id, "x-claude-code-request-class": "main"}

    def preamble(self) -> list[Json]:
        """What comes before the first prompt."""
        return [self.text(material.PROJECT_RULES)]

    def text(self, text: str) -> Json:
        return {"type": "text", "text": text}

    def sent(self, pieces: list[Json]) -> list[Json]:
        """What the history gains by some texts and results."""
        return [{"role": "user", "content": pieces}]

    def reply(self, turn: ScriptedTurn, call_id: str) -> list[Json]:
        """What the history gains by the model's turn."""
        call = {"type": "tool_use", "id": call_id, "name": turn.tool, "input": turn.arguments}
        content = [*([self.text(turn.says)] if turn.says else []), *([call] if turn.tool else [])]
        return [{"role": "assistant", "content": content}]

    def result(self, call_id: str, result: CallResult) -> Json:
        outcome = {"content": result.text, "is_error": result.is_error}
        return {"type": "tool_result", "tool_use_id": call_id, **outcome}

    def request(self, history: list[Json]) -> Json:
        return {
            "model": "claude-opus-5-6",
            "system": material.SYSTEM_PROMPT,
            "tools": material.TOOLS,
            "messages": history,
            "cache_control": {"type": "ephemeral"},
        }

    def prompt_in(self, request: Json) -> str:
        """A request in the order in which its provider caches it."""
        return json.dumps([request[field] for field in ("tools", "system", "messages")])

    def answer(self, reply: list[Json], turn: ScriptedTurn, cached: int, fresh: int, output: int) -> Json:
        usage = {
            "cache_read_input_tokens": cached,
            "cache_creation_input_tokens": fresh,
            "output_tokens": output,
            "server_tool_use": {"web_search_requests": turn.web_searches},
        }
        return {"content": reply[0]["content"], "usage": usage}


class ApiKeyDialect(ClaudeDialect):
    """The same, from another agent with an API key."""

    is_on_plan = False

    def __init__(self, agent: Profile) -> None:
        self._agent = agent

    def headers(self, session_id: str) -> dict[str, str]:
        return {AGENT_HEADER: self._agent.name, (*self._agent.headers.session, SESSION_HEADER)[0]: session_id}

    def preamble(self) -> list[Json]:
        return []


class CodexDialect:
    """OpenAI's Responses, as Codex sends them. Its one tool applies a patch of whole lines."""

    path = "/v1/responses"
    is_on_plan = False

    def headers(self, session_id: str) -> dict[str, str]:
        return {"thread-id": session_id, "x-codex-turn-metadata": '{"request_kind": "turn"}'}

    def preamble(self) -> list[Json]:
        return []

    def text(self, text: str) -> Json:
        return {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}

    def sent(self, pieces: list[Json]) -> list[Json]:
        return pieces

    def reply(self, turn: ScriptedTurn, call_id: str) -> list[Json]:
        said = {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": turn.says}],
        }
        if not turn.tool:
            return [said]
        patch = _patch(
            turn.arguments["file_path"], turn.arguments["old_string"], turn.arguments["new_string"]
        )
        return [said, {"type": "custom_tool_call", "call_id": call_id, "name": "apply_patch", "input": patch}]

    def result(self, call_id: str, result: CallResult) -> Json:
        output = (
            f"apply_patch verification failed: {result.text}"
            if result.is_error
            else f"Success. {result.text}"
        )
        return {"type": "custom_tool_call_output", "call_id": call_id, "output": output}

    def request(self, history: list[Json]) -> Json:
        tools = [{"type": "custom", "name": "apply_patch", "description": "Change files with a patch."}]
        return {"model": "gpt-5.6", "instructions": material.SYSTEM_PROMPT, "tools": tools, "input": history}

    def prompt_in(self, request: Json) -> str:
        return json.dumps([request[field] for field in ("tools", "instructions", "input")])

    def answer(self, reply: list[Json], turn: ScriptedTurn, cached: int, fresh: int, output: int) -> Json:
        usage = {
            "input_tokens": cached + fresh,
            "input_tokens_details": {"cached_tokens": cached},
            "output_tokens": output,
        }
        return {"object": "response", "status": "completed", "output": reply, "usage": usage}


Dialect = ClaudeDialect | CodexDialect


def _patch(path: str, old: str, new: str) -> str:
    lines = (*(f"-{line}" for line in old.splitlines()), *(f"+{line}" for line in new.splitlines()))
    return "\n".join(("*** Begin Patch", f"*** Update File: {path}", "@@", *lines, "*** End Patch"))
