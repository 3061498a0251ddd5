"""Where each command lives. Only the module of the one that is asked for is imported."""

from difflib import get_close_matches
from functools import cache
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperGroup

_MODULES = {
    "interface": "open demo keys",
    "proxying": "run serve",
    "storing": "import budget",
    "reading": "sessions turns blocks show breakdown notices",
    "pinning": "pin unpin pins move",
    "changing": "drop compress edit keep note undo redo plan",
    "controlling": "hold send release autopilot receipt audit",
    "remembering": "broke edits tests tried why patterns rates task correct rebuild",
    "deciding": "decide decisions lineage confirm withdraw",
    "working": "state facts",
    "briefing": "brief",
    "offering": "mcp token",
    "history": "history stats",
    "habits": "habits advice prefs",
    "searching": "search",
    "owning": "export restore forget doctor",
}
_MODULE_OF = {name: module for module, names in _MODULES.items() for name in names.split()}


class LazyCommands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(_MODULE_OF)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        return _commands_in(_MODULE_OF[cmd_name]).get(cmd_name) if cmd_name in _MODULE_OF else None

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] not in _MODULE_OF and (near := get_close_matches(args[0], _MODULE_OF)):
            ctx.fail(f"No such command {args[0]!r}. Did you mean {' or '.join(near)}?")
        return super().resolve_command(ctx, args)


@cache
def _commands_in(module: str) -> dict[str, Any]:
    plain = typer.Typer(rich_markup_mode=None)
    plain.add_typer(import_module(f"anna_tui.cli.{module}").app)
    return dict(typer.main.get_group(plain).commands)
