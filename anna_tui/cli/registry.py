"""Where each command lives. Only the module of the one that is asked for is imported."""

from difflib import get_close_matches
from functools import cache
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperGroup

_SECTIONS = {
    "Start": {"interface": "demo open keys", "board": "board", "run": "run serve", "imports": "import"},
    "Read a context": {"context": "sessions turns blocks show breakdown"},
    "Steer a session": {
        "pins": "pin unpin pins move",
        "steer": "drop trim compress edit keep note undo redo plan",
        "controls": "budget hold send release autopilot receipt audit",
    },
    "Check an agent's work": {
        "steps": "steps",
        "reverts": "revert",
        "proofs": "prove",
        "reviews": "review",
    },
    "Ask a project's memory": {
        "memory": "broke edits tests checks tried why patterns rates task correct rebuild",
        "pitfalls": "pitfalls",
    },
    "Carry things forward to agents": {
        "decisions": "decide decisions lineage confirm withdraw",
        "rules": "rules",
        "state": "state facts",
        "briefs": "brief",
        "handoff": "handoff",
        "run": "mcp token",
    },
    "Look across projects": {
        "search": "search",
        "history": "history",
        "statistics": "stats",
        "habits": "habits advice",
    },
    "Look after anna and your data": {
        "habits": "prefs",
        "data": "export restore forget",
        "doctor": "doctor",
        "context": "notices",
    },
}
"""Under each heading of the help, the commands by their modules."""
_DAILY = "run board review prove revert broke pin drop decide search"
"""The help leads with these, and lists them again among their kin."""
_MODULE_OF = {
    name: module
    for section in _SECTIONS.values()
    for module, names in section.items()
    for name in names.split()
}
_WHOLE_SENTENCE = 200


class LazyCommands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(_MODULE_OF)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        return _commands_in(_MODULE_OF[cmd_name]).get(cmd_name) if cmd_name in _MODULE_OF else None

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, _MODULE_OF))
        by_purpose = {heading: " ".join(section.values()) for heading, section in _SECTIONS.items()}
        for heading, names in {"Every day": _DAILY, **by_purpose}.items():
            with formatter.section(heading):
                formatter.write_dl(
                    [
                        (name.ljust(width), self.get_command(ctx, name).get_short_help_str(_WHOLE_SENTENCE))
                        for name in names.split()
                    ]
                )

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] == "help":
            if not (names := [word for word in args[1:] if word != "help" and not word.startswith("-")]):
                print(ctx.get_help())
                raise typer.Exit
            has_verbs = hasattr(self.get_command(ctx, names[0]), "commands")
            args = [*names[: 2 if has_verbs else 1], "--help"]
        if args[0] not in _MODULE_OF and (near := get_close_matches(args[0], _MODULE_OF)):
            ctx.fail(f"No such command {args[0]!r}. Did you mean {' or '.join(near)}?")
        return super().resolve_command(ctx, args)


@cache
def _commands_in(module: str) -> dict[str, Any]:
    plain = typer.Typer(rich_markup_mode=None)
    plain.add_typer(import_module(f"anna_tui.cli.{module}").app)
    return dict(typer.main.get_group(plain).commands)
