"""The name under which like tool calls are counted: `npm ls` for `cd web && npm ls --all | head`."""

import re

from anna_tui.model.blocks import Activity, BlockFeatures
from anna_tui.model.privacy import WITHHELD

_SHELL_TOOLS = {"bash", "shell", "exec", "exec_command", "shell_command", "local_shell", "run_shell_command"}
_PREAMBLE = re.compile(
    r"(?:[({]\s*|(?:cd|export|source|\.|set|unset|echo|sleep) [^;&|]*(?:&&|;)\s*"
    r"""|\w+=(?:"[^"]*"|'[^']*'|[^\s;$]*)(?: &&|;)? |timeout \d\S* |(?:sudo|env|time|nice|nohup) (?!-)"""
    r"|(?:\S*/)?python[\d.]* -m |(?:uv|poetry|pipenv) run (?!-)|(?:bundle|pnpm) exec |(?:npx|bunx) (?!-))*+"
)
_PROGRAM = re.compile(r"(?:[^\s=]*/)?([A-Za-z_][\w.+-]{0,39})(?:[\s;|&]|$)(?:-C \S+ |--no-pager )*")
_SUBCOMMAND = re.compile(r"(?:run )?[a-z][a-z:_-]{0,24}(?=[\s;|&]|$)")
_HAS_SUBCOMMANDS = re.compile(
    "git|gh|npm|pnpm|yarn|bun|deno|cargo|go|pip3?|uv|poetry|docker|podman|kubectl|helm|terraform|make|just|mise"
    "|dotnet|mvn|gradlew?|mix|bundle|apt|apt-get|brew|systemctl|ruff|anna"
)


def name_of(tool: str | None, call: BlockFeatures) -> str:
    """A call without a label, as when only metadata is stored, goes by its tool."""
    is_shell_tool = (tool or "").lower() in _SHELL_TOOLS
    if is_shell_tool and call.activity is Activity.EDIT:
        return "apply_patch"
    is_command = call.activity is Activity.SHELL or (is_shell_tool and call.activity is not Activity.OTHER)
    return (is_command and command_name(label_of(call))) or tool or "tool"


def label_of(traits: BlockFeatures) -> str:
    return "" if traits.label == WITHHELD else traits.label


def command_name(command: str) -> str | None:
    preamble = _PREAMBLE.match(command)
    if not (program := _PROGRAM.match(command, preamble.end() if preamble else 0)):
        return None
    subcommand = _HAS_SUBCOMMANDS.fullmatch(program[1]) and _SUBCOMMAND.match(command, program.end())
    return f"{program[1]} {subcommand[0]}" if subcommand else program[1]
