"""Writes transcripts in the shapes that the agents use."""

import json
from datetime import UTC, datetime, timedelta

from anna_tui.service.context.view import view_context
from anna_tui.service.imports.importer import import_session

SESSION = "5e55104a-0000-4000-8000-000000000001"
START = datetime(2026, 12, 1, 10, tzinfo=UTC)


class Log:
    def __init__(self, path, start=START):
        self.path = path
        self.start = start
        self.records = []
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()

    def write(self, record):
        stamp = (self.start + timedelta(seconds=len(self.records))).isoformat().replace("+00:00", "Z")
        self.records.append({"timestamp": stamp} | record)
        self.append(json.dumps(self.records[-1]) + "\n")

    def append(self, text):
        with self.path.open("a", encoding="utf-8") as file:
            file.write(text)

    async def view(self, workspace, turn=None):
        session_id, self.report = await import_session(workspace, self.path)
        return await view_context(workspace, session_id, turn)


class ClaudeLog(Log):
    def __init__(self, path, session=SESSION, start=START, **common):
        super().__init__(path, start)
        self.common = {"sessionId": session, "cwd": "/srv/shop"} | common
        self.last = None
        self.tokens = 15_000

    def add(self, type, **fields):
        """Returns the record's uuid."""
        uuid = f"{self.path.stem}-{len(self.records)}"
        self.write(self.common | {"type": type, "uuid": uuid, "parentUuid": self.last} | fields)
        self.last = uuid
        return uuid

    def user(self, content, **fields):
        return self.add("user", message={"role": "user", "content": content}, **fields)

    def reply(self, *blocks, id=None, output=50, model="claude-opus-4-6", **fields):
        """A record for each block, as Claude Code writes them."""
        self.tokens += 0 if id else 400
        usage = {"input_tokens": 3, "cache_read_input_tokens": self.tokens - 3, "output_tokens": output}
        message = {
            "id": id or f"msg_{self.path.stem}_{len(self.records)}",
            "role": "assistant",
            "model": model,
            "usage": usage,
        }
        for block in blocks:
            content = {"type": "text", "text": block} if isinstance(block, str) else block
            self.add("assistant", message=message | {"content": [content]}, **fields)
        return message["id"]

    def tool(self, name, arguments, result, failed=False):
        call_id = f"toolu_{len(self.records)}"
        self.reply(tool_use(call_id, name, arguments))
        self.user([{"type": "tool_result", "tool_use_id": call_id, "content": result, "is_error": failed}])
        return call_id

    def chat(self, turns):
        for _ in range(turns):
            self.user(f"Question {len(self.records)}?")
            self.reply(f"Answer {len(self.records)}.")

    def compact(self, summary="We looked at the shop.", **metadata):
        self.add("system", subtype="compact_boundary", parentUuid=None, compactMetadata=metadata)
        self.user(summary, isCompactSummary=True)
        self.tokens = 15_000


def tool_use(call_id, name, arguments):
    return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}


class CodexLog(Log):
    def __init__(self, path, session=SESSION, start=START, cwd="/srv/shop", **meta):
        super().__init__(path, start)
        self.total = 0
        self.add("session_meta", id=session, cwd=cwd, **meta)
        self.add("turn_context", model="gpt-5.4")

    def add(self, record_type, **payload):
        self.write({"type": record_type, "ordinal": len(self.records), "payload": payload})

    def item(self, **item):
        self.add("response_item", **item)

    def message(self, role, text):
        self.item(**message(role, text))

    def call(self, call_id, command):
        self.item(
            type="function_call", call_id=call_id, name="exec_command", arguments=json.dumps({"cmd": command})
        )

    def output(self, call_id, output):
        self.item(type="function_call_output", call_id=call_id, output=output)

    def usage(self, prompt, *, again=False, reasoning=0):
        self.total += 0 if again else prompt
        last = {
            "input_tokens": prompt,
            "cached_input_tokens": 100,
            "output_tokens": 30 + reasoning,
            "reasoning_output_tokens": reasoning,
        }
        info = {
            "total_token_usage": {"input_tokens": self.total},
            "last_token_usage": last,
            "model_context_window": 258_400,
        }
        self.add("event_msg", type="token_count", info=info)


def message(role, text):
    return {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}


def labels(view):
    return [entry.block.features.label for entry in view.entries if entry.block.kind != "unseen"]


def entry_for(view, call_id, kind="tool_result"):
    return next(entry for entry in view.entries if (entry.block.call_id, entry.block.kind) == (call_id, kind))
