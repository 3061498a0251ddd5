"""Plays both the agent and the provider, so that pins made in the demo change its requests for real."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from os.path import commonprefix

from msgspec.structs import replace

from anna_tui.demo import material, story
from anna_tui.demo.story import ScriptedTurn
from anna_tui.jsonio import Json, encode
from anna_tui.model.allowances import Gauge, Reading
from anna_tui.model.directives import Position
from anna_tui.service.context.view import view_context
from anna_tui.service.live.exchange import Answer
from anna_tui.service.live.pipeline import RequestPipeline, open_pipeline
from anna_tui.service.sessions import set_budget
from anna_tui.service.steering import pins
from anna_tui.service.workspace import Workspace
from anna_tui.wire.allowances import CLAUDE

SESSION_ID = "demo"
GREETING = (
    "This session is made up, and is about to compact. Pin a row with p and watch anna restate it,"
    " or see with d what dropping one would cost."
)
_BUDGET = 23_000
_SECONDS_PER_TURN = 3.0
_BYTES_PER_TOKEN = 2.6
_HOUR = 3_600


class Player:
    def __init__(self, workspace: Workspace, pipeline: RequestPipeline, session_id: str = SESSION_ID) -> None:
        self._session_id = session_id
        self._workspace = workspace
        self._pipeline = pipeline
        self._messages: list[Json] = []
        self._unsent: list[Json] = [_text(material.PROJECT_RULES)]
        self._turn = 0
        self._last_prompt = ""
        self._began = workspace.clock()

    async def play_opening(self) -> None:
        for turn in story.OPENING:
            await self.play(turn)
        view = await view_context(self._workspace, SESSION_ID)
        rule = [entry.block for entry in view.entries if entry.block.features.label == story.RULE]
        await pins.pin(self._workspace, rule, Position.PRIMACY_BOTTOM)
        await set_budget(self._workspace, view.session, _BUDGET)

    async def play(self, turn: ScriptedTurn) -> None:
        self._turn += 1
        if turn.compacts:
            self._messages, self._unsent = [], [_text(material.PROJECT_RULES), _text(story.SUMMARY)]
        prompt = [_text(turn.prompt)] if turn.prompt else []
        self._messages.append({"role": "user", "content": self._unsent + prompt})
        reply, self._unsent = [_text(turn.says)] if turn.says else [], []
        if turn.tool:
            call_id = f"toolu_{self._session_id}{self._turn:02}"
            reply.append({"type": "tool_use", "id": call_id, "name": turn.tool, "input": turn.arguments})
            self._unsent = [{"type": "tool_result", "tool_use_id": call_id, "content": turn.result}]
        await self._exchange(reply, turn.web_searches)
        self._messages.append({"role": "assistant", "content": reply})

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


async def play_earlier(workspace: Workspace) -> None:
    """Plays the project's earlier sessions, each on a day of its own."""
    for day, (session_id, turns) in enumerate(story.EARLIER.items()):
        days_ago = len(story.EARLIER) - day
        then = replace(workspace, clock=partial(_before, workspace, days_ago * 24 * _HOUR))
        async with open_pipeline(then, folder=material.FOLDER) as pipeline:
            player = Player(then, pipeline, session_id)
            for turn in turns:
                await player.play(turn)


def _before(workspace: Workspace, seconds: float) -> float:
    return workspace.clock() - seconds


@asynccontextmanager
async def playing(workspace: Workspace) -> AsyncIterator[None]:
    """Plays the opening at once, and then the rest in the background, a turn at a time."""

    async def play_on(player: Player) -> None:
        for turn in story.LIVE:
            await asyncio.sleep(_SECONDS_PER_TURN)
            await player.play(turn)

    await play_earlier(workspace)
    async with open_pipeline(workspace, folder=material.FOLDER) as pipeline:
        await (player := Player(workspace, pipeline)).play_opening()
        task = asyncio.create_task(play_on(player))
        try:
            yield
        finally:
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task


def _text(text: str) -> Json:
    return {"type": "text", "text": text}
