"""The name under which like tool calls are counted: `npm ls` for `cd web && npm ls --all | head`."""

from collections.abc import Sequence

from anna_tui.model.blocks import Activity, BlockFeatures
from anna_tui.model.privacy import WITHHELD
from anna_tui.model.tools import ToolKind
from anna_tui.regexes import Regex
from anna_tui.tools.catalog import kind_of
from anna_tui.tools.checks.commands import check_in
from anna_tui.tools.edits.git import subcommand
from anna_tui.tools.shell import Command, commands_in

_PREAMBLE = Regex(r"cd|pushd|popd|export|source|\.|set|unset|trap|echo|printf|sleep|for|read|\[\[?")
_PROGRAM = Regex(r"[A-Za-z_][\w.+-]{0,39}")
_SUBCOMMAND = Regex(r"(?:run )?[a-z][a-z:_-]{0,24}(?= |$)")
_HAS_SUBCOMMANDS = Regex(
    "git|gh|npm|pnpm|yarn|bun|deno|cargo|go|pip3?|uv|poetry|docker|podman|kubectl|helm|terraform|make|just|mise"
    "|dotnet|mvn|gradlew?|mix|bundle|apt|apt-get|brew|systemctl|ruff|anna|pixi|pdm|hatch"
)


def name_of(tool: str | None, call: BlockFeatures) -> str:
    """A stored call's name: that of its command, or else its tool's."""
    if call.command_name:
        return call.command_name
    is_shell_tool = kind_of(tool) is ToolKind.SHELL
    if is_shell_tool and call.activity is Activity.EDIT and label_of(call):
        return "apply_patch"
    # A block that an earlier release stored has only the start of its command, as its label.
    is_command = call.activity is Activity.SHELL or (is_shell_tool and call.activity is not Activity.OTHER)
    return (is_command and command_name(commands_in(label_of(call), ""))) or tool or "tool"


def label_of(features: BlockFeatures) -> str:
    """Its label, or nothing if the user keeps no text."""
    return "" if features.label == WITHHELD else features.label


def command_name(commands: Sequence[Command]) -> str | None:
    """A script's name: that of its test run, or else of the first command that does more than prepare."""
    for command in commands:
        if (check := check_in(command)) and check.certain:
            return _name(command.task_words if check.task else command.words)
    if not (named := [command for command in commands if command.words]):
        return None
    main = next((each for each in named if not _PREAMBLE.fullmatch(each.program)), named[-1])
    if "find" in main.wrappers:
        return "find"
    return _name(["git", *subcommand(main).words] if main.program == "git" else main.words)


def _name(words: list[str]) -> str | None:
    if not _PROGRAM.fullmatch(program := words[0].rpartition("/")[2].partition("@")[0]):
        return None
    rest = words[3:5] if words[1:2] == ["-C"] else words[1:3]
    verb = _HAS_SUBCOMMANDS.fullmatch(program) and _SUBCOMMAND.match(" ".join(rest))
    return f"{program} {verb[0]}" if verb else program
