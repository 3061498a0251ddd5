"""Logs each use of a command, once it has done its work: its name and flags, and never a value."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import dropwhile, takewhile
from typing import TYPE_CHECKING, Any

from anna_tui import paths
from anna_tui.cli.terminal import say

if TYPE_CHECKING:
    from anna_tui.model.actions import CommandUse

_ASIDES = {"--help", "-h", "--version", "--line"}  # a status bar asks for its line all day


@contextmanager
def logging_use(arguments: Sequence[str]) -> Iterator[None]:
    started, exit_code = time.time(), 1
    try:
        yield
        exit_code = 0
    except SystemExit as ending:
        exit_code = ending.code if isinstance(ending.code, int) else 0 if ending.code is None else 1
        raise
    finally:
        log_use(begin_use(arguments, started), exit_code)


def begin_use(arguments: Sequence[str], started: float | None = None) -> "CommandUse | None":
    """The entry for a command line, but for how it ends. None for one that is not logged."""
    words = list(dropwhile("--system".__eq__, takewhile("--".__ne__, arguments)))
    if _ASIDES.intersection(words) or not (found := _command_in(words)):
        return None
    from anna_tui.model.actions import CommandUse

    name, flags = found
    is_interactive = bool(sys.stdin and not sys.stdin.closed and sys.stdin.isatty())
    return CommandUse(started or time.time(), name, "cli", flags, interactive=is_interactive)


def log_use(use: "CommandUse | None", exit_code: int) -> None:
    try:
        if use and paths.store_file().exists():
            _store(use, exit_code)
    except Exception as error:  # the command's own outcome stands, whatever is wrong with the store
        if not exit_code and sys.stderr.isatty():
            say(f"This use of anna was not added to the history: {error}.")


def _store(use: "CommandUse", exit_code: int) -> None:
    import asyncio

    from msgspec.structs import replace

    from anna_tui.store.history.usage import add_without_waiting

    ended = replace(use, exit_code=exit_code, duration=round(time.time() - use.at, 3))
    asyncio.run(add_without_waiting(paths.store_file(), ended))


def _command_in(words: list[str]) -> tuple[str, str] | None:
    """The command's name and flags. Only words that the command itself defines are kept."""
    if not words:
        return "open", ""
    from anna_tui.cli.registry import LazyCommands  # the end of a run logs too, and has no use for typer

    command: Any = LazyCommands().get_command(None, words[0])
    if not command:
        return None
    name = words[0]
    if inner := getattr(command, "commands", {}).get(words[1] if words[1:] else None):
        command, name = inner, f"{name} {words[1]}"
    given = {word.partition("=")[0] for word in words}
    defined = {flag for option in command.params for flag in (*option.opts, *option.secondary_opts)}
    return name, " ".join(sorted(flag for flag in given & defined if flag.startswith("-")))
