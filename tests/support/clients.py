"""Scripted clients that behave on the wire as agents do, one for each format."""

import copy
import json
import uuid

from anna_tui.model.directives import Position
from anna_tui.service.context.view import view_context
from anna_tui.service.sessions import get_session, turns_of
from anna_tui.service.steering import changes, pins
from tests.support.answers import Say

KEY = "sk-ant-" + "test0123456789" * 3
SYSTEM = "You mend code.\nWorking directory: /srv/shop"


def noise(tag, lines=40):
    return "\n".join(f"{tag} {number}: total = add({number}, {number * 3})" for number in range(lines))


class Client:
    def __init__(self, proxy, *, named=True, stream=True):
        self.proxy = proxy
        self.id = str(uuid.uuid4())
        self.named = named
        self.stream = stream
        self.history = []
        self.open_call = None
        self.compactions = 0

    async def send(self, history, say=None, *, headers=None, path=None, **fields):
        """One request, whatever becomes of it. Returns what the provider received."""
        self.proxy.provider.script = lambda _: say or Say("Done.")
        self.sent = json.dumps(self.body(history) | {"stream": self.stream} | fields, indent=1).encode()
        self.response, self.answer = await self.proxy.post(
            path or self.path, self.sent, self.headers() | (headers or {})
        )
        return self.proxy.provider.received[-1]

    async def turn(self, say, headers=None):
        received = await self.send(self.history, say, headers=headers)
        assert self.response.status == 200, self.answer
        self.history += self.echo(received.reply)
        self.open_call = received.call_id if say.call else None
        return received

    async def ask(self, text, command=None, reply="Done."):
        self.history.append(self.user(text))
        return await self.turn(self._say(command, reply))

    async def give(self, output, command=None):
        self.history.append(self.result(self.open_call, output))
        return await self.turn(self._say(command, "Done."))

    async def work(self, *outputs):
        """A prompt, and a tool call for each output. Returns the calls' ids."""
        await self.ask(f"Look into item {len(self.history)}.", "cat first.txt")
        calls = []
        for number, output in enumerate(outputs, 1):
            calls.append(self.open_call)
            await self.give(output, f"cat file{len(self.history)}.txt" if number < len(outputs) else None)
        return calls

    async def compact(self):
        self.compactions += 1
        summary = f"In round {self.compactions}, some files were read and nothing was changed."
        await self.send(
            [*self.history, self.user("Summarise the work.")], Say(summary), headers=self.summarising
        )
        self.history = [self.user(summary)]
        return await self.turn(Say("Carrying on."), self.compacted)

    async def view(self, turn=None):
        return await view_context(self.proxy.workspace, self.id, turn)

    async def turns(self):
        return await turns_of(self.proxy.workspace, await get_session(self.proxy.workspace, self.id))

    async def result_block(self, call_id):
        blocks = (entry.block for entry in (await self.view()).entries)
        return next(block for block in blocks if block.call_id == call_id and block.kind == "tool_result")

    async def pin(self, call_id, position=Position.PRIMACY_BOTTOM):
        block = await self.result_block(call_id)
        await pins.pin(self.proxy.workspace, [block], position)
        return block

    async def drop(self, *call_ids, lesson=None, waits=False):
        blocks = [await self.result_block(call_id) for call_id in call_ids]
        proposal = await changes.propose_drop(self.proxy.workspace, blocks, lesson)
        await changes.commit(self.proxy.workspace, proposal, waits=waits)
        return proposal

    async def session(self):
        return await get_session(self.proxy.workspace, self.id)

    async def pin_text(self, text, position=Position.PRIMACY_BOTTOM):
        session = await get_session(self.proxy.workspace, self.id)
        return (await pins.pin_text(self.proxy.workspace, session, text, position)).blocks[0]

    def user(self, text):
        return {"role": "user", "content": text}

    def _say(self, command, reply):
        return Say(call=("Bash", {"command": command})) if command else Say(reply)


class ClaudeCode(Client):
    path = "/v1/messages?beta=true"
    marker = {"type": "ephemeral"}
    fields = {}
    summarising = {"x-claude-code-request-class": "compaction"}
    compacted = {"x-claude-code-context-compacted": "auto"}

    def headers(self):
        return {"x-api-key": KEY} | ({"x-claude-code-session-id": self.id} if self.named else {})

    def body(self, history):
        *earlier, last = history
        last = copy.deepcopy(last)
        if isinstance(last["content"], str):
            last["content"] = [{"type": "text", "text": last["content"]}]
        last["content"][-1]["cache_control"] = self.marker
        tools = [{"name": name, "input_schema": {"type": "object"}} for name in ("Bash", "Paint")]
        return {
            "model": "claude-opus-5-6",
            "system": SYSTEM,
            "tools": tools,
            "messages": [*earlier, last],
        } | self.fields

    def result(self, call_id, output):
        return self.user([{"type": "tool_result", "tool_use_id": call_id, "content": output}])

    def echo(self, reply):
        return [{"role": "assistant", "content": reply["content"]}]


class Codex(Client):
    path = "/v1/responses"
    summarising = {"x-codex-turn-metadata": '{"request_kind": "compaction"}'}
    compacted = None

    def headers(self):
        return {"authorization": f"Bearer {KEY}"} | ({"thread-id": self.id} if self.named else {})

    def body(self, history):
        tools = [
            {
                "type": "namespace",
                "name": "functions",
                "tools": [{"type": "function", "name": name} for name in ("Bash", "Paint")],
            }
        ]
        preamble = [
            {"type": "additional_tools", "role": "developer", "tools": tools},
            {"role": "developer", "content": SYSTEM},
        ]
        return {"model": "gpt-5.6", "input": preamble + history}

    def user(self, text):
        opening = "Another language model started this. " if text.startswith("In round") else ""
        return {
            "type": "message",
            "role": "user",
            "content": [{"type": "input_text", "text": opening + text}],
        }

    def result(self, call_id, output):
        return {"type": "function_call_output", "call_id": call_id, "output": output}

    def echo(self, reply):
        return reply["output"]


class ChatScript(Client):
    """A script on an SDK. It names no session, so its id is whatever anna gives it."""

    path = "/v1/chat/completions"
    summarising = compacted = None

    async def turn(self, say, headers=None):
        database = self.proxy.workspace.database
        received = await super().turn(say, headers)
        self.id = await database.value(
            "SELECT session_id FROM turns WHERE message_id = ?", received.reply["id"]
        )
        return received

    def headers(self):
        return {"authorization": f"Bearer {KEY}"}

    def body(self, history):
        tools = [{"type": "function", "function": {"name": name}} for name in ("Bash", "Paint")]
        return {
            "model": "gpt-4o",
            "tools": tools,
            "messages": [{"role": "system", "content": SYSTEM}, *history],
        }

    def result(self, call_id, output):
        return {"role": "tool", "tool_call_id": call_id, "content": output}

    def echo(self, reply):
        return [reply["choices"][0]["message"]]


class GeminiCli(Client):
    """It names no session, and makes up ids for calls that come without."""

    path = "/v1beta/models/gemini-3-pro-preview:streamGenerateContent?alt=sse"
    summarising = compacted = None

    async def turn(self, say, headers=None):
        received = await super().turn(say, headers)
        self.id = await self.proxy.workspace.database.value(
            "SELECT session_id FROM turns WHERE message_id = ?", received.reply["responseId"]
        )
        return received

    def headers(self):
        return {"x-goog-api-key": KEY, "user-agent": "GeminiCLI/0.72.0"}

    def body(self, history):
        return {
            "systemInstruction": {"parts": [{"text": SYSTEM}]},
            "tools": [{"functionDeclarations": [{"name": name} for name in ("Bash", "Paint")]}],
            "contents": history,
        }

    def user(self, text):
        return {"role": "user", "parts": [{"text": text}]}

    def result(self, call_id, output):
        function = {"id": call_id, "name": "Bash", "response": {"output": output}}
        return {"role": "user", "parts": [{"functionResponse": function}]}

    def echo(self, reply):
        content = copy.deepcopy(reply["candidates"][0]["content"])
        for part in content["parts"]:
            if "functionCall" in part:
                part["functionCall"]["id"] = reply["responseId"].replace("gen-", "call_")
        return [content]


CLIENTS = [ClaudeCode, Codex, ChatScript, GeminiCli]
