"""Writing to a terminal or a pipe. Whatever comes from outside is made harmless here."""

import json
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from anna_tui.display import columns, printable


def say(message: str) -> None:
    """For errors and asides, which stay out of a command's output."""
    print(f"anna: {' '.join(printable(message).splitlines())}", file=sys.stderr, flush=True)


def print_text(text: str) -> None:
    print(printable(text))


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def print_table(headings: Sequence[str], rows: Sequence[Sequence[object]], *, empty: str) -> None:
    limit = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    for line in columns(headings, rows) if rows else [empty]:
        print(line[:limit])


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
