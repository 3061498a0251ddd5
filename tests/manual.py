"""Writes the pages of the manual that are made from the code.

usage: python -m tests.manual
"""

from pathlib import Path

import typer

from anna_tui.cli.main import app
from anna_tui.ui.keymap import SCREENS

DOCS = Path(__file__).parents[1] / "docs"
REFERENCE = DOCS / "reference"
MARK = "<!-- The rest is written by `python -m tests.manual`. -->\n"


def row(*cells):
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def spelling(parameter, command):
    """An argument or option, spelled as in the command's help."""
    if parameter.param_type_name == "argument":
        name = (parameter.metavar or parameter.name.upper()).replace("...", "")
        name = name[1:-1] if name.startswith("[") else name
        if parameter.nargs == -1:
            name += "…"
        return name if parameter.required else f"[{name}]"
    return parameter.get_help_record(typer.Context(command))[0]


def command_rows(name, command):
    inner = getattr(command, "commands", {})
    if not inner or command.invoke_without_command:
        arguments = [spelling(each, command) for each in command.params if each.param_type_name == "argument"]
        options = [
            f"`{spelling(each, command)}`" for each in command.params if each.param_type_name == "option"
        ]
        summary = " ".join((command.help or "").split("\n\n")[0].split())
        yield row(f"`{' '.join([name, *arguments])}`", summary, ", ".join(options))
    for verb, each in inner.items():
        yield from command_rows(f"{name} {verb}", each)


def commands():
    group = typer.main.get_group(app)
    yield from ("", row("Command", "Does", "Options"), "|---|---|---|")
    for name in group.list_commands(None):
        yield from command_rows(f"anna {name}", group.get_command(None, name))


def keys():
    first, *others = SCREENS.values()
    shared = [action for action in first if all(action in actions for actions in others)]
    own = {
        f"The {name} screen": [each for each in table if each not in shared]
        for name, table in SCREENS.items()
    }
    for heading, actions in {"Every screen": shared, **own}.items():
        yield from ("", f"## {heading}", "", row("Keys", "Does", "Action"), "|---|---|---|")
        for action in actions:
            yield row(" ".join(f"`{key}`" for key in action.keys), action.help, f"`{action.id}`")


def pages():
    for name, lines in (("commands.md", commands()), ("keys.md", keys())):
        written = (REFERENCE / name).read_text().partition(MARK)[0]
        yield REFERENCE / name, written + MARK + "\n".join(lines) + "\n"


if __name__ == "__main__":
    for file, text in pages():
        file.write_text(text)
