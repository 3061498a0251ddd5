"""Plays both an agent and its provider, so that pins made in the demo change its requests for real."""

import json
from os.path import commonprefix

from anna_tui.demo import material, story
from anna_tui.demo.calls import CallResult, carry_out
from anna_tui.demo.script import ScriptedTurn
from anna_tui.demo.stage import DemoStage
from anna_tui.jsonio import Json, encode
from anna_tui.model.allowances import Gauge, Reading
from anna_tui.model.steps import Call
from anna_tui.service.live.exchange import Answer
from anna_tui.service.steps.tracker import Scene
from anna_tui.tools.writes import reach_of
from anna_tui.wire.allowances import CLAUDE

_BYTES_PER_TOKEN = 2.6
_HOUR = 3_600


class Player:
    def __init__(self, stage: DemoStage, session_id: str) -> None:
        self._stage, self._session_id = stage, session_id
        self._workspace, self._pipeline = stage.workspace, stage.pipeline
        self._messages: list[Json] = []
        self._unsent: list[Json] = [_text(material.PROJECT_RULES)]
        self._turn = 0
        self._last_prompt = ""
        self._began = stage.workspace.clock()

    async def play(self, turn: ScriptedTurn) -> None:
        self._turn += 1
        if turn.compacts:
            self._messages, self._unsent = [], [_text(material.PROJECT_RULES), _text(story.SUMMARY)]
        prompt = [_text(turn.prompt)] if turn.prompt else []
        self._messages.append({"role": "user", "content": self._unsent + prompt})
        reply, self._unsent = [_text(turn.says)] if turn.says else [], []
        call = Call(self._session_id, f"toolu_{self._session_id}{self._turn:02}")
        if turn.tool:
            reply.append({"type": "tool_use", "id": call.id, "name": turn.tool, "input": turn.arguments})
        await self._exchange(reply, turn.web_searches)
        self._messages.append({"role": "assistant", "content": reply})
        if turn.tool:
            made_up = CallResult(turn.result) if turn.result else None
            result = made_up or await self._call(call, turn.tool, turn.arguments)
            outcome = {"content": result.text, "is_error": result.is_error}
            self._unsent = [{"type": "tool_result", "tool_use_id": call.id, **outcome}]

    async def _call(self, call: Call, tool: str, arguments: dict[str, str]) -> CallResult:
        """Carries a call out. One that may write is reported to the tracker, as an agent's hooks would."""
        project, tracker = self._stage.project, self._stage.tracker
        if not (reach := reach_of(tool, arguments, str(project))):
            return await carry_out(project, tool, arguments)
        scene = Scene(self._session_id, str(project))
        await tracker.begin(scene, call, reach)
        result = await carry_out(project, tool, arguments)
        await tracker.end(scene, [call], reach)
        await tracker.settled()
        return result

    async def _exchange(self, reply: list[Json], web_searches: int) -> None:
        request = {
            "model": "claude-opus-5-6",
            "system": material.SYSTEM_PROMPT,
            "tools": material.TOOLS,
            "messages": self._messages,
            "cache_control": {"type": "ephemeral"},
        }
        headers = {"x-claude-code-session-id": self._session_id, "x-claude-code-request-class": "main"}
        if outgoing := await self._pipeline.begin("/v1/messages", headers, encode(request)):
            usage = self._usage((outgoing.rewritten or outgoing.incoming).body, reply)
            usage["server_tool_use"] = {"web_search_requests": web_searches}
            message = {"id": f"msg_{self._session_id}{self._turn:02}", "content": reply, "usage": usage}
            await self._pipeline.accepted(outgoing)
            answer = Answer(200, json.dumps(message).encode(), reading=self._reading())
            self._pipeline.queue.record(outgoing.captured(answer))
            await self._pipeline.queue.recorded()

    def _reading(self) -> Reading:
        """Makes up a subscription, of which some was used before the session began."""
        gauges = (
            Gauge("5h", 5 * _HOUR, (48 + self._turn) / 100, self._began + 2 * _HOUR),
            Gauge("7d", 168 * _HOUR, (27 + self._turn // 4) / 100, self._began + 90 * _HOUR),
        )
        return Reading(self._workspace.clock(), CLAUDE, gauges)

    def _usage(self, body: bytes, reply: list[Json]) -> Json:
        """Makes up a usage. What the request shares with the last one counts as read from the cache."""
        prompt = json.dumps([json.loads(body)[field] for field in ("tools", "system", "messages")])
        read = len(commonprefix([prompt, self._last_prompt]))  # noqa: RUF071
        self._last_prompt = prompt
        sizes = {
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": len(prompt) - read,
            "output_tokens": len(json.dumps(reply)),
        }
        return {name: round(size / _BYTES_PER_TOKEN) for name, size in sizes.items()}


def _text(text: str) -> Json:
    return {"type": "text", "text": text}
