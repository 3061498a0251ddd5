"""A tool call and its result, in one shape for every agent's tools."""

import json
import re
import shlex
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.jsonio import Json, as_object, as_text
from anna_tui.tools.javascript import tool_calls_in
from anna_tui.tools.literals import without_escapes
from anna_tui.tools.shell import Command, absolute, commands_in

_POLLING_TOOLS = {"write_stdin", "wait", "bashoutput", "taskoutput"}
_JOB_FIELDS = ("session_id", "cell_id", "bash_id", "task_id")
_FOLDER_FIELDS = ("workdir", "dir_path", "directory")
_HEADER = re.compile(
    r"(?:(?:Chunk ID:|Wall time|Original token count:|Total output lines:|Process (?:exited|running) with"
    r"|Script (?:completed|failed|running|terminated)|Exit code)[^\n]{0,60}(?:\n|\Z))++(?:Output:\n?)?"
)
_EXIT_CODE = re.compile(r"(?:Exit code:?|exited with code) (-?\d{1,4})")
_POLLED_EXIT_CODE = re.compile(r"<exit_code>(-?\d{1,4})<")
_JOB = re.compile(r"running with (?:session|cell) ID (\S+)|in background with ID: ([\w-]+)")
_JOB_LOG = re.compile(r"/tasks/([\w-]+)\.output")
_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_RESULT_FIELD = re.compile(rf'"(output|stdout|stderr|exit_code|session_id)": ?({_STRING}|-?\d{{1,12}})')
_UNTRUSTED = re.compile(r"\s*<untrusted_context[^>\n]*>\n?(.*)</untrusted_context>", re.DOTALL)
_GEMINI_HEADER = re.compile(r"(?:Command: .*?\nDirectory: [^\n]*\n)?Output: (?:\(empty\))?", re.DOTALL)
_GEMINI_FOOTER = re.compile(r"(?:Error|Exit Code|Signal|Background PIDs|Process Group PGID): (.*)")


class ToolResult(Struct, frozen=True):
    output: str = ""
    """Without the lines that the agent puts around it."""
    exit_code: int | None = None
    failed: bool = False
    """The agent marked the call as an error."""
    jobs: tuple[str, ...] = ()
    """What later calls will ask for, while it is still running."""


class ToolCall(Struct, frozen=True):
    tool: str
    """In lower case."""
    folder: str
    fields: Json
    """Its arguments, if they are an object."""
    commands: tuple[Command, ...] = ()
    patches: tuple[str, ...] = ()
    """Given to a patch tool. A patch that a command is given is that command's."""
    script: str = ""
    """Its commands as they were typed."""
    polls: tuple[str, ...] = ()
    """The jobs whose output it asks for."""


def invocation_of(tool: str | None, arguments: Json | str, folder: str) -> ToolCall:
    name, fields = (tool or "").lower(), as_object(arguments)
    is_script = isinstance(arguments, str) and not arguments.lstrip().startswith("*** Begin Patch")
    commands: list[Command] = []
    scripts, patches, polls = [], [], []
    for inner_name, given in tool_calls_in(as_text(arguments)) if is_script else [(name, arguments)]:
        inner = as_object(given)
        if inner_name in ("apply_patch", "patch"):
            patches.append(as_text(given) or _first_text(inner, "input", "patch", "patchText"))
        elif inner_name in _POLLING_TOOLS:
            polls += [str(inner[field]) for field in _JOB_FIELDS if field in inner]
        elif script := _script_of(inner.get("command") or inner.get("cmd")):
            scripts.append(script)
            commands += commands_in(script, absolute(_first_text(inner, *_FOLDER_FIELDS), folder))
    script = "\n".join(scripts)
    polls += _JOB_LOG.findall(script or as_text(fields.get("file_path")))
    return ToolCall(name, folder, fields, tuple(commands), tuple(patches), script, tuple(polls))


def result_in(text: str, raw: Any) -> ToolResult:
    """Of a stored block, whose JSON may say more than its text."""
    fields = as_object(raw)
    response = as_object(as_object(fields.get("functionResponse")).get("response"))
    result = result_of(text, bool(fields.get("is_error") or response.get("error")))
    return replace(result, exit_code=code) if isinstance(code := fields.get("exit_code"), int) else result


def result_of(text: str, failed: bool) -> ToolResult:
    if wrapped := _UNTRUSTED.match(text):
        text = wrapped[1]
    if (opening := _GEMINI_HEADER.match(text)) and (result := _from_gemini(text[opening.end() :], failed)):
        return result
    header = found[0] if (found := _HEADER.match(text)) else ""
    output, code = text[len(header) :], _EXIT_CODE.search(header) or _POLLED_EXIT_CODE.search(text, 0, 400)
    exit_code = int(code[1]) if code else None
    jobs = [session or task for session, task in _JOB.findall(header or text[:200])]
    if header.startswith("Script") and '"output":' in output:  # a script printed a command's whole result
        values = [(name, _value_of(literal)) for name, literal in _RESULT_FIELD.findall(output)]
        output = "\n".join(value for _, value in values if isinstance(value, str))
        exit_code = max((value for name, value in values if name == "exit_code"), key=bool, default=None)
        jobs += [str(value) for name, value in values if name == "session_id"]
    if "<status>running</status>" in text[:200]:
        jobs.append("")  # whichever was asked for
    return ToolResult(output, exit_code, failed or header.startswith("Script failed"), tuple(jobs))


def _from_gemini(text: str, failed: bool) -> ToolResult | None:
    """Its shell puts what it knows after the output. Current versions leave out an exit code of 0."""
    lines, facts = text.rstrip().split("\n"), {}
    while len(lines) > 1 and (fact := _GEMINI_FOOTER.fullmatch(lines[-1])):
        name = fact[0].partition(":")[0]
        if name in facts or (name == "Error" and fact[1] != "(none)"):  # the command's own words
            break
        facts[name] = fact[1]
        lines.pop()
    if not facts:
        return None
    code = facts.get("Exit Code", "" if "Signal" in facts else "0")
    return ToolResult(
        "\n".join(lines) + "\n", int(code) if code.isdecimal() and len(code) < 12 else None, failed
    )


def _value_of(literal: str) -> Any:
    try:
        return json.loads(literal, strict=False)
    except ValueError:  # cut off in the middle
        return without_escapes(literal.strip('"'))


def _script_of(command: Any) -> str:
    if not isinstance(command, list):
        return as_text(command)
    words = list(map(str, command))
    return words[-1] if words[1:2] in (["-lc"], ["-c"]) or words[-2:-1] == ["-Command"] else shlex.join(words)


def _first_text(fields: Json, *names: str) -> str:
    return next(filter(None, (as_text(fields.get(name)) for name in names)), "")
