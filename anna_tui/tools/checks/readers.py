"""Turns a call's commands and result into a report on each check that it ran, of every kind."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec import Struct

from anna_tui.model.checks import CheckKind, Report
from anna_tui.tools.checks.commands import check_in
from anna_tui.tools.checks.report import report_of
from anna_tui.tools.outcome import ToolResult
from anna_tui.tools.shell import Command


class Reader(Struct, frozen=True):
    """Reads one family of checks."""

    kind_of: Callable[[Command], CheckKind | None]
    """The kind of check that a command may be, before its output is known."""
    read: Callable[[Sequence[Command], ToolResult, str], Iterable[tuple[int, Report]]]
    """Given the checkout's root too. Each report comes with the index of the command that ran it."""


def _test_kind(command: Command) -> CheckKind | None:
    return CheckKind.TEST if check_in(command) else None


def _test_reports(commands: Sequence[Command], result: ToolResult, root: str) -> Iterator[tuple[int, Report]]:
    if report := report_of(commands, result, root):
        yield next(at for at, command in enumerate(commands) if check_in(command)), report


_READERS = (Reader(_test_kind, _test_reports),)


def runs_checks(commands: Sequence[Command]) -> bool:
    """Whether any of the commands may be a check. Only its output can tell that it was."""
    return any(reader.kind_of(command) for command in commands for reader in _READERS)


def reports_of(commands: Sequence[Command], result: ToolResult, root: str) -> list[Report]:
    """The reports in the order of their commands. All the tests of a call are one report."""
    readers = [reader for reader in _READERS if any(map(reader.kind_of, commands))]
    found = [each for reader in readers for each in reader.read(commands, result, root)]
    return [report for _, report in sorted(found, key=lambda each: each[0])]
