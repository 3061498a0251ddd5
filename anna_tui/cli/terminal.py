"""Writing to a terminal or a pipe. Whatever comes from outside is made harmless here."""

import json
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from anna_tui.display import columns, printable
from anna_tui.errors import AnnaError

if TYPE_CHECKING:
    from anna_tui.model.findings import Line

_TONES = {"dim": 2, "error": 31, "success": 32, "warning": 33, "accent": 1}
"""Each tone's SGR code, so that the terminal's own colours apply."""


def say(*messages: str) -> None:
    """Prints errors or asides, a line each, on standard error: out of a command's output."""
    for message in messages:
        print(f"anna: {' '.join(printable(message).splitlines())}", file=sys.stderr, flush=True)


def confirm(question: str, *, without_terminal: str = "") -> bool:
    """Asks a question of yes or no. With no terminal it is no, or else the error `without_terminal`."""
    if sys.stdin and sys.stdin.isatty():
        import typer  # the workers print through this module too, and have no use for it

        return typer.confirm(printable(question), err=True)
    if without_terminal:
        raise AnnaError(without_terminal)
    return False


def print_text(text: str) -> None:
    print(printable(text))


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def print_prose(text: str, tone: str = "", margin: int | None = None) -> None:
    """Prints text, wrapped and coloured in a terminal. `margin` indents the rest of a long line."""
    if not (width := terminal_width()):
        return print_text(text)
    from anna_tui.cli import tables

    has_color = tone in _TONES and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    for line in printable(text).split("\n"):
        for piece in tables.wrapped(line, width, margin):
            print(f"\x1b[{_TONES[tone]}m{piece}\x1b[0m" if has_color else piece)
    return None


def print_lines(*paragraphs: Iterable["Line"], empty: str = "") -> None:
    for place, lines in enumerate(paragraphs):
        if place:
            print()
        for line in lines:
            print_prose(line.text, line.tone)
    if not paragraphs:
        print_prose(empty, margin=0)


def print_table(
    headings: Sequence[str],
    rows: Sequence[Sequence[object]],
    *,
    empty: str,
    spare: Sequence[str] = (),
    wraps: bool = False,
) -> None:
    """Prints a table. A narrow terminal loses the `spare` columns, and cuts the last unless it `wraps`."""
    if not rows:
        print_prose(empty, margin=0)
    elif width := terminal_width():
        from anna_tui.cli import tables

        print("\n".join(tables.table(headings, rows, width, spare, wraps)))
    else:
        print("\n".join(columns(headings, rows)))


def terminal_width() -> int | None:
    """The width of standard output, or None for a pipe or a file."""
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else None


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    """Yields the function that moves an import's bar, or None if standard error is no terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

    columns = ("Importing", BarColumn(), DownloadColumn(), TimeRemainingColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task("", total=None)
        yield lambda done, total: progress.update(task, completed=done, total=total)
