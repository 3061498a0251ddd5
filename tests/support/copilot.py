"""Writes Copilot CLI's events."""

import json
from datetime import timedelta

from tests.support.transcripts import Log

SESSION = "c0b1107a-0000-4000-8000-000000000001"
STAMP = "<current_datetime>2026-12-01T10:00:00.000+00:00</current_datetime>\n\n"


class CopilotLog(Log):
    """Events belong to `agent`, which a test sets to a sub-agent's id."""

    def __init__(self, path, folder="/srv/shop", id=SESSION, **options):
        super().__init__(path, **options)
        self.agent = None
        self.add("session.start", sessionId=id, selectedModel="gpt-5.4", context={"cwd": folder})

    def write(self, record):
        at = self.start + timedelta(seconds=len(self.records))
        self.records.append({"timestamp": at.isoformat()} | record)
        self.append(json.dumps(self.records[-1], separators=(",", ":")) + "\n")

    def add(self, type, **data):
        self.write({"type": type, "data": data} | ({"agentId": self.agent} if self.agent else {}))

    def user(self, text, appended="", **fields):
        self.add("user.message", content=text, transformedContent=STAMP + text + appended, **fields)

    def reply(self, text="", *calls, usage=None, **fields):
        serial = len(self.records)
        id, usual = f"response_number_{serial:08}", {"inputTokens": 9_000 + serial, "outputTokens": 20}
        self.add("session.usage_record", usage=(usage or usual) | {"interactionType": "conversation-agent"})
        self.add("assistant.message", content=text, toolRequests=list(calls), **{"apiCallId": id} | fields)

    def call(self, name, arguments):
        id, is_custom = f"call_{len(self.records)}", isinstance(arguments, str)
        id, type = (f"custom_{id}", "custom") if is_custom else (id, "function")
        self.reply("", {"toolCallId": id, "name": name, "arguments": arguments, "type": type})
        return id

    def result(self, id, output, failed=False):
        outcome = {"error": {"message": output}} if failed else {"result": {"content": output}}
        self.add("tool.execution_complete", toolCallId=id, success=not failed, **outcome)

    def tool(self, name, arguments, output, failed=False):
        self.result(id := self.call(name, arguments), output, failed)
        return id

    def shell(self, command, output="", code=0, appended=""):
        footer = f"\n<shellId: 0 completed with exit code {code}>"
        return self.tool("bash", {"command": command}, output + footer + appended)
