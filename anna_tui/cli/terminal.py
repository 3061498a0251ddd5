"""Writing to a terminal or a pipe. Whatever comes from outside is made harmless here."""

import json
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from anna_tui.display import columns, printable

if TYPE_CHECKING:
    from anna_tui.model.findings import Line

_TONES = {"dim": 2, "error": 31, "success": 32, "warning": 33, "accent": 1}
"""As SGR codes, so that the terminal's own colours apply."""


def say(message: str) -> None:
    """For errors and asides, which stay out of a command's output."""
    print(f"anna: {' '.join(printable(message).splitlines())}", file=sys.stderr, flush=True)


def print_text(text: str) -> None:
    print(printable(text))


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def print_prose(text: str, tone: str = "", margin: int | None = None) -> None:
    """In a terminal it is wrapped and coloured. `margin` indents the rest of a long line."""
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
    """A narrow terminal does without the `spare` columns. The last column is cut there, unless it `wraps`."""
    if not rows:
        print_prose(empty, margin=0)
    elif width := terminal_width():
        from anna_tui.cli import tables

        print("\n".join(tables.table(headings, rows, width, spare, wraps)))
    else:
        print("\n".join(columns(headings, rows)))


def terminal_width() -> int | None:
    """None for a pipe or a file."""
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else None


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    """On standard error, if a person is watching."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

    columns = ("Importing", BarColumn(), DownloadColumn(), TimeRemainingColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task("", total=None)
        yield lambda done, total: progress.update(task, completed=done, total=total)
