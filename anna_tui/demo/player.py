"""Plays both an agent and its provider, so that pins made in the demo change its requests for real."""

import json
from os.path import commonprefix

from anna_tui.demo import story
from anna_tui.demo.calls import CallResult, carry_out
from anna_tui.demo.dialects import ClaudeDialect, Dialect
from anna_tui.demo.script import ScriptedTurn
from anna_tui.demo.stage import DemoStage
from anna_tui.jsonio import Json, encode
from anna_tui.model.allowances import Gauge, Reading
from anna_tui.model.briefs import ToolUse
from anna_tui.model.steps import Call
from anna_tui.service.enforcement.guard import RuleGuard
from anna_tui.service.live.exchange import Answer
from anna_tui.service.recording.signals import note_hooks
from anna_tui.service.steps.hooked import HookedCall
from anna_tui.service.steps.tracker import Scene
from anna_tui.tools.writes import reach_of
from anna_tui.wire.allowances import CLAUDE

_BYTES_PER_TOKEN = 2.6
_HOUR = 3_600


class Player:
    def __init__(self, stage: DemoStage, session_id: str, dialect: Dialect | None = None) -> None:
        self._stage, self._session_id = stage, session_id
        self._workspace, self._pipeline = stage.workspace, stage.pipeline
        self._dialect = dialect or ClaudeDialect()
        self._history: list[Json] = []
        self._unsent = self._dialect.preamble()
        self._turn = 0
        self._last_prompt = ""
        self._began = stage.workspace.clock()

    async def play(self, turn: ScriptedTurn) -> None:
        dialect = self._dialect
        self._turn += 1
        if turn.compacts:
            self._history, self._unsent = [], [*dialect.preamble(), dialect.text(story.SUMMARY)]
        prompt = [dialect.text(turn.prompt)] if turn.prompt else []
        self._history += dialect.sent(self._unsent + prompt)
        call = Call(self._session_id, f"toolu_{self._session_id}{self._turn:02}")
        reply, self._unsent = dialect.reply(turn, call.id), []
        await self._exchange(turn, reply)
        self._history += reply
        if turn.tool:
            made_up = CallResult(turn.result) if turn.result else None
            result = made_up or await self._call(call, turn.tool, turn.arguments)
            self._unsent = [dialect.result(call.id, result)]

    async def _call(self, call: Call, tool: str, arguments: dict[str, str]) -> CallResult:
        """Carries a call out. One that may write goes by the rules and the tracker, as with hooks."""
        project, tracker = self._stage.project, self._stage.tracker
        if not (reach := reach_of(tool, arguments, str(project))):
            return await carry_out(project, tool, arguments)
        scene = Scene(self._session_id, str(project))
        hooked = HookedCall("", self._session_id, ToolUse(tool, arguments, ""), has_returned=False)
        if refusal := await RuleGuard(self._workspace, tracker).before_call(scene, hooked):
            return CallResult(refusal.reason, is_error=True)
        await tracker.begin(scene, call, reach)
        result = await carry_out(project, tool, arguments)
        await tracker.end(scene, [call], reach)
        await tracker.settled()
        return result

    async def _exchange(self, turn: ScriptedTurn, reply: list[Json]) -> None:
        dialect = self._dialect
        headers, request = dialect.headers(self._session_id), dialect.request(self._history)
        if outgoing := await self._pipeline.begin(dialect.path, headers, encode(request)):
            sizes = self._sizes((outgoing.rewritten or outgoing.incoming).body, reply)
            message = {"id": f"msg_{self._session_id}{self._turn:02}", **dialect.answer(reply, turn, *sizes)}
            await self._pipeline.accepted(outgoing)
            answer = Answer(200, encode(message), reading=self._reading() if dialect.is_on_plan else None)
            self._pipeline.queue.record(outgoing.captured(answer))
            await self._pipeline.queue.recorded()
            await note_hooks(self._workspace, self._session_id)

    def _reading(self) -> Reading:
        """Makes up a subscription, of which some was used before the session began."""
        gauges = (
            Gauge("5h", 5 * _HOUR, (48 + self._turn) / 100, self._began + 2 * _HOUR),
            Gauge("7d", 168 * _HOUR, (27 + self._turn // 4) / 100, self._began + 90 * _HOUR),
        )
        return Reading(self._workspace.clock(), CLAUDE, gauges)

    def _sizes(self, body: bytes, reply: list[Json]) -> list[int]:
        """Makes up the cached, fresh and output tokens. What it shares with the last request is cached."""
        prompt = self._dialect.prompt_in(json.loads(body))
        cached = len(commonprefix([prompt, self._last_prompt]))  # noqa: RUF071
        self._last_prompt = prompt
        said = json.dumps([piece for item in reply for piece in item.get("content", [item])])
        return [round(size / _BYTES_PER_TOKEN) for size in (cached, len(prompt) - cached, len(said))]
