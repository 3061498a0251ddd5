"""Logs each use of a command, once it has done its work: its name and flags, and never a value."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import dropwhile, takewhile
from typing import Any

from anna_tui import paths
from anna_tui.cli.registry import LazyCommands
from anna_tui.cli.terminal import say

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
        try:
            words = dropwhile("--system".__eq__, takewhile("--".__ne__, arguments))
            _log(list(words), started, exit_code)
        except Exception as error:  # the command's own outcome stands, whatever is wrong with the store
            if not exit_code and sys.stderr.isatty():
                say(f"This use of anna was not added to the history: {error}.")


def _log(words: list[str], started: float, exit_code: int) -> None:
    if _ASIDES.intersection(words) or not (store := paths.store_file()).exists():
        return
    if not (found := _command_in(words)):
        return
    import asyncio

    from anna_tui.model.actions import CommandUse
    from anna_tui.store.history.usage import add_without_waiting

    name, flags = found
    is_interactive = bool(sys.stdin and not sys.stdin.closed and sys.stdin.isatty())
    use = CommandUse(started, name, "cli", flags, exit_code, round(time.time() - started, 3), is_interactive)
    asyncio.run(add_without_waiting(store, use))


def _command_in(words: list[str]) -> tuple[str, str] | None:
    """The command's name and flags. Only words that the command itself defines are kept."""
    if not words:
        return "open", ""
    command: Any = LazyCommands().get_command(None, words[0])
    if not command:
        return None
    name = words[0]
    if inner := getattr(command, "commands", {}).get(words[1] if words[1:] else None):
        command, name = inner, f"{name} {words[1]}"
    given = {word.partition("=")[0] for word in words}
    defined = {flag for option in command.params for flag in (*option.opts, *option.secondary_opts)}
    return name, " ".join(sorted(flag for flag in given & defined if flag.startswith("-")))
