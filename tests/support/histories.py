"""Writes the files of OpenCode, Gemini CLI and Aider, and one piece of work in every format."""

import json
import sqlite3
from datetime import timedelta

from tests.support.copilot import CopilotLog
from tests.support.transcripts import SESSION, START, ClaudeLog, CodexLog, Log

PROMPT = "Runde die Summe, 合計を丸める"
GREEN = "3 passed in 0.02s\n"
RED = "FAILED tests/test_cart.py::test_total - assert 1 == 2\n1 failed, 2 passed in 0.02s\n"
OLD, NEW = "return total", "return round(total)"


class GeminiLog(Log):
    def __init__(self, path, session=SESSION, start=START, **header):
        super().__init__(path, start)
        self.write({"sessionId": session, "projectHash": "0" * 64, "kind": "main"} | header)
        self.messages = {}

    def message(self, type, content, **fields):
        id = fields.pop("id", f"m{len(self.records)}")
        self.write({"id": id, "type": type, "content": content} | fields)
        self.messages[id] = self.records[-1]
        return id

    def user(self, text):
        return self.message("user", [{"text": text}])

    def reply(self, text, **fields):
        tokens = {"input": 9_000 + 100 * len(self.messages), "output": 20, "cached": 500, "thoughts": 5}
        return self.message("gemini", text, **{"tokens": tokens, "model": "gemini-3-flash"} | fields)

    def tool(self, name, arguments, output, field="output"):
        """The reply is logged three times, and the result twice."""
        id = self.reply("")
        call = {"id": f"{name}__{name}_{len(self.records)}", "name": name, "args": arguments}
        result = [{"functionResponse": {"id": call["id"], "name": name, "response": {field: output}}}]
        for logged in (call, call | {"result": result}):
            self.reply("", id=id, tokens=self.messages[id]["tokens"], toolCalls=[logged])
        self.message("user", result)

    def document(self):
        return self.records[0] | {"messages": list(self.messages.values())}


class OpenCodeSession:
    def __init__(self, id="ses_one", folder="/srv/shop", start=START, **info):
        self.now = int(start.timestamp() * 1000)
        self.info = {"id": id, "directory": folder, "title": "New session - today"} | info
        self.info["time"] = {"created": self.now}
        self.messages = []

    def message(self, role, *parts, done=True, **info):
        self.now += 1_000
        time = {"created": self.now} | ({"completed": self.now + 500} if done and role != "user" else {})
        id = f"msg_{self.info['id']}_{len(self.messages):04}"
        self.messages.append({"info": {"id": id, "role": role, "time": time} | info, "parts": list(parts)})
        return id

    def user(self, text):
        return self.message("user", {"type": "text", "text": text})

    def reply(self, *parts, **info):
        tokens = {"input": 100 * len(self.messages), "output": 20, "reasoning": 5, "cache": {"read": 9_000}}
        parts = [{"type": "text", "text": part} if isinstance(part, str) else part for part in parts]
        return self.message("assistant", *parts, **{"modelID": "gpt-5.4", "tokens": tokens} | info)

    def tool(self, name, arguments, output, status="completed", **metadata):
        state = {"status": status, "input": arguments, "output" if status == "completed" else "error": output}
        call = {"type": "tool", "tool": name, "callID": f"call_{len(self.messages)}"}
        self.reply(call | {"state": state | {"metadata": metadata}})

    def export(self, path):
        path.write_text(json.dumps({"info": self.info, "messages": self.messages}, indent=2))
        return path


class OpenCodeStore:
    """It stays open, as OpenCode's does while it runs."""

    def __init__(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path, self.connection = path, sqlite3.connect(path, isolation_level=None)
        self.connection.executescript("""
            PRAGMA journal_mode = WAL;
            CREATE TABLE session (
                id PRIMARY KEY, parent_id, directory, title, revert, time_created, time_updated
            );
            CREATE TABLE message (id PRIMARY KEY, session_id, time_created, time_updated, data);
            CREATE TABLE part (id PRIMARY KEY, message_id, data);
            CREATE INDEX message_by_session ON message (session_id, time_created, id);
            CREATE INDEX part_by_message ON part (message_id, id);
        """)

    def save(self, session):
        run, info = self.connection.execute, session.info
        run("BEGIN")
        row = (
            info["id"],
            info.get("parentID"),
            info["directory"],
            info["title"],
            json.dumps(info.get("revert")),
        )
        run("REPLACE INTO session VALUES (?, ?, ?, ?, ?, ?, ?)", (*row, *[info["time"]["created"]] * 2))
        for message in session.messages:
            id, times = message["info"]["id"], message["info"]["time"].values()
            row = (id, info["id"], min(times), max(times), json.dumps(message["info"]))
            run("REPLACE INTO message VALUES (?, ?, ?, ?, ?)", row)
            for index, part in enumerate(message["parts"]):
                run("REPLACE INTO part VALUES (?, ?, ?)", (f"{id}_{index:03}", id, json.dumps(part)))
        run("COMMIT")


class PiLog(Log):
    """Each entry follows `leaf`, which a test moves to start a branch."""

    def __init__(self, path, folder="/srv/shop", id="0199a1b2-7c3d-7e4f-8a5b-6c7d8e9f0a1b", **options):
        super().__init__(path, **options)
        self.write({"type": "session", "version": 3, "id": id, "cwd": folder})
        self.leaf = None

    def add(self, type, **fields):
        parent, self.leaf = self.leaf, f"{len(self.records):08x}"
        self.write({"type": type, "id": self.leaf, "parentId": parent, **fields})
        return self.leaf

    def message(self, role, content, **fields):
        parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
        return self.add("message", message={"role": role, "content": parts, **fields})

    def user(self, text):
        return self.message("user", text)

    def reply(self, content, **fields):
        serial = len(self.records)
        usual = {"model": "claude-sonnet-4-5", "responseId": f"msg_{serial}", "stopReason": "stop"}
        return self.message(
            "assistant", content, **usual | {"usage": {"input": 9_000 + serial, "output": 20}} | fields
        )

    def tool(self, name, arguments, output, failed=False):
        id = f"call_{len(self.records)}"
        self.reply([{"type": "toolCall", "id": id, "name": name, "arguments": arguments}])
        return self.message("toolResult", output, toolCallId=id, toolName=name, isError=failed)


class AiderLog(Log):
    def begin(self, *notes, later=0):
        started = (self.start + timedelta(seconds=later)).astimezone()
        self.append(f"\n# aider chat started at {started:%Y-%m-%d %H:%M:%S}\n\n")
        self.note("Aider v0.86.2", "Main model: gpt-4o with diff edit format", *notes)

    def note(self, *notes):
        self.append("".join(f"> {note.strip()}  \n" for note in notes))

    def user(self, text):
        self.append("\n" + "".join(f"#### {line}  \n" for line in text.split("\n")))

    def reply(self, text, usage="2.6k sent, 32 received"):
        self.append(f"\n{text.strip()}\n\n")
        if usage:
            self.note(f"Tokens: {usage}. Cost: $0.0067 message, $0.01 session.")


def replacement(file, old, new):
    return f"{file}\n```python\n<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n```\n"


def _claude_code(path, folder, file):
    log = ClaudeLog(path, cwd=folder)
    log.user(PROMPT)
    log.tool("Bash", {"command": "pytest -q"}, GREEN)
    log.tool("Edit", {"file_path": file, "old_string": OLD, "new_string": NEW}, "The file has been updated.")
    log.tool("Bash", {"command": "pytest -q"}, RED)


def _codex(path, folder, file):
    log = CodexLog(path, cwd=folder)
    log.message("user", PROMPT)
    patch = f"*** Begin Patch\n*** Update File: {file}\n@@\n-{OLD}\n+{NEW}\n*** End Patch"
    for id, output in (("a", GREEN), ("b", "Success. Updated the following files:"), ("c", RED)):
        if id == "b":
            log.item(type="custom_tool_call", call_id=id, name="apply_patch", input=patch)
        else:
            log.call(id, "pytest -q")
        log.usage(9_000 + len(log.records))
        log.output(id, output)


def _gemini_lines(path, folder, file):
    log = GeminiLog(path)
    log.user(f"<session_context>\n- **Workspace Directories:**\n  - {folder}\n</session_context>")
    log.user(PROMPT)
    log.tool("run_shell_command", {"command": "pytest -q"}, f"Output: {GREEN}Process Group PGID: 7")
    log.tool("replace", {"file_path": file, "old_string": OLD, "new_string": NEW}, "Successfully modified")
    log.tool("run_shell_command", {"command": "pytest -q"}, f"Output: {RED}Exit Code: 1")
    return log


def _gemini_document(path, folder, file):
    path.write_text(json.dumps(_gemini_lines(path, folder, file).document(), indent=2))


def opencode_work(folder="/srv/shop", file="cart.py", **info):
    session = OpenCodeSession(folder=folder, **info)
    session.user(PROMPT)
    session.tool("bash", {"command": "pytest -q"}, GREEN, exit=0)
    session.tool("edit", {"filePath": file, "oldString": OLD, "newString": NEW}, "Edit applied successfully.")
    session.tool("bash", {"command": "pytest -q"}, RED, exit=1)
    return session


def _pi(path, folder, file):
    log = PiLog(path, folder)
    log.user(PROMPT)
    log.tool("bash", {"command": "pytest -q"}, GREEN)
    log.tool("edit", {"path": file, "edits": [{"oldText": OLD, "newText": NEW}]}, "Replaced one block.")
    log.tool("bash", {"command": "pytest -q"}, f"{RED}\n\nCommand exited with code 1", failed=True)


def _copilot(path, folder, file):
    log = CopilotLog(path, folder)
    log.user(PROMPT)
    log.shell("pytest -q", GREEN)
    log.tool("edit", {"path": file, "old_str": OLD, "new_str": NEW}, "File updated with changes.")
    log.shell("pytest -q", RED, code=1)


def _aider(path, folder, file):
    log, separator = AiderLog(path), file[len(folder)]
    log.begin(f"Git repo: {folder}{separator}.git with 2 files")
    log.user("/run pytest -q")
    log.note(f"...\n{GREEN}", "Add the output to the chat? y")
    log.user(PROMPT)
    log.reply("Which file?")
    log.note("Add file to the chat? y")
    log.reply("Like so.\n\n" + replacement(name := file[len(folder) + 1 :], OLD, NEW))
    log.note(f"Applied edit to {name}", "Commit 1a2b3c4 fix: round")
    log.user("/test pytest -q")
    log.note(RED)
    log.reply("I see.")


def _request(path, folder, file):
    messages = [
        {"role": "system", "content": f"Working directory: {folder}"},
        {"role": "user", "content": PROMPT},
    ]
    test, edit = (
        ("bash", {"command": "pytest -q"}),
        ("edit", {"path": file, "oldString": OLD, "newString": NEW}),
    )
    for id, (name, arguments), output in zip("abc", (test, edit, test), (GREEN, "Done.", RED), strict=True):
        call = {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
        messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": id, "content": output})
    path.write_text(json.dumps({"model": "gpt-5.4", "messages": messages}))


WRITERS = {
    "claude-code": _claude_code,
    "codex": _codex,
    "gemini lines": _gemini_lines,
    "gemini document": _gemini_document,
    "opencode": lambda path, folder, file: opencode_work(folder, file).export(path),
    "pi": _pi,
    "copilot": _copilot,
    "aider": _aider,
    "request": _request,
}


def work_in(format, path, folder="/srv/shop", separator="/"):
    """Three turns, in which tests pass, `src/cart.py` is edited and a test fails."""
    WRITERS[format](path, folder, separator.join([folder, "src", "cart.py"]))
    return path


async def remembered(workspace):
    """The edits and the test runs."""
    return (
        await workspace.database.rows("SELECT file, diff FROM edits ORDER BY at"),
        [status for (status,) in await workspace.database.rows("SELECT status FROM test_runs ORDER BY at")],
    )
