"""A tool call, in one shape for every agent's tools."""

import shlex
from typing import Any

from msgspec import Struct

from anna_tui.jsonio import Json, as_object, as_objects, as_text
from anna_tui.model.tools import ToolKind
from anna_tui.regexes import Regex
from anna_tui.tools.catalog import kind_of
from anna_tui.tools.javascript import texts_of_field, tool_calls_in
from anna_tui.tools.paths import absolute
from anna_tui.tools.shell import Command, commands_in

_PATH_FIELDS = ("file_path", "filePath", "notebook_path", "absolute_path", "dir_path", "path")
_FOLDER_FIELDS = ("workdir", "dir_path", "directory")
_JOB_FIELDS = ("session_id", "cell_id", "bash_id", "task_id", "shellId")
_ESCALATIONS = {
    "sandbox_permissions": "require_escalated",
    "with_escalated_permissions": True,
    "dangerouslyDisableSandbox": True,
}
_JOB_LOG = Regex(r"/([\w-]{1,100}+)\.output\b")


class Invocation(Struct, frozen=True):
    """One use of one tool. A call is a single one, unless it is a script that uses tools."""

    kind: ToolKind
    arguments: Any

    @property
    def fields(self) -> Json:
        return as_object(self.arguments)

    @property
    def steps(self) -> list[tuple[str, str]]:
        """The text and the status of each step that it puts on the agent's to-do list."""
        fields = self.fields
        listed = [fields] if self.kind is ToolKind.ADD_STEP else fields.get("todos") or fields.get("plan")
        return [
            (
                first_text(each, "content", "step", "subject", "description").strip(),
                first_text(each, "status"),
            )
            for each in as_objects(listed)
        ]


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
    is_escalated: bool = False
    """It asks to run outside the agent's sandbox."""

    @property
    def kind(self) -> ToolKind:
        return kind_of(self.tool)

    @property
    def is_javascript(self) -> bool:
        """Whether a program runs its commands, and so chooses what to print of their output and status."""
        return bool(self.commands) and not self.fields

    @property
    def path(self) -> str:
        """The file or folder that its arguments name, as they spell it."""
        return first_text(self.fields, *_PATH_FIELDS)


def read_call(tool: str | None, arguments: Json | str, folder: str) -> ToolCall:
    """Read a call that was made in this folder. Its shell commands are parsed here, and nowhere else."""
    fields = as_object(arguments)
    commands: list[Command] = []
    scripts, patches, polls = [], [], []
    is_escalated = False
    for each in _with_listed_commands(invocations_in(tool, arguments), as_text(arguments)):
        if each.kind is ToolKind.PATCH:
            patches.append(as_text(each.arguments) or first_text(each.fields, "input", "patch", "patchText"))
        elif each.kind is ToolKind.POLL:
            polls += [str(each.fields[field]) for field in _JOB_FIELDS if field in each.fields]
        elif script := _script_of(each.fields.get("command") or each.fields.get("cmd")):
            scripts.append(script)
            is_escalated |= any(each.fields.get(name) == value for name, value in _ESCALATIONS.items())
            commands += commands_in(script, absolute(first_text(each.fields, *_FOLDER_FIELDS), folder))
    script = "\n".join(scripts)
    polls += _JOB_LOG.findall(script or as_text(fields.get("file_path")))
    return ToolCall(
        (tool or "").lower(),
        folder,
        fields,
        tuple(commands),
        tuple(patches),
        script,
        tuple(polls),
        is_escalated,
    )


def invocations_in(tool: str | None, arguments: Any) -> list[Invocation]:
    """The call itself, or each use of a tool within it if it is JavaScript."""
    if isinstance(arguments, str) and not arguments.lstrip().startswith("*** Begin Patch"):
        return [Invocation(kind_of(name), given) for name, given in tool_calls_in(arguments)]
    return [Invocation(kind_of(tool), arguments)]


def first_text(fields: Json, *names: str) -> str:
    """The first of these fields that holds any text. Agents name the same argument differently."""
    return next((fields[name] for name in names if name in fields and as_text(fields[name])), "")


def _with_listed_commands(found: list[Invocation], source: str) -> list[Invocation]:
    """A script may list its commands first, and then run them in a loop."""
    if not any(each.kind is ToolKind.SHELL and each.arguments is None for each in found):
        return found
    known = {as_text(each.fields.get("cmd")) for each in found}
    listed = (text for text in texts_of_field(source, "cmd") if text not in known)
    return found + [Invocation(ToolKind.SHELL, {"cmd": text}) for text in listed]


def _script_of(command: Any) -> str:
    if not isinstance(command, list):
        return as_text(command)
    words = list(map(str, command))
    return words[-1] if words[1:2] in (["-lc"], ["-c"]) or words[-2:-1] == ["-Command"] else shlex.join(words)
