"""Turns a call's commands and result into a report on each check that it ran, of every kind."""

from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.model.checks import CheckKind, Report, RunStatus
from anna_tui.tools.checks.ci import ci_kind, ci_reports
from anna_tui.tools.checks.commands import check_in
from anna_tui.tools.checks.hooks import hook_kind, hook_reports
from anna_tui.tools.checks.report import report_of
from anna_tui.tools.checks.static import StaticChecks
from anna_tui.tools.checks.static_commands import static_check_in
from anna_tui.tools.outcome import ToolResult
from anna_tui.tools.shell import Command


class Reader(Struct, frozen=True):
    """Reads one family of checks."""

    kind_of: Callable[[Command], CheckKind | None]
    """The kind of check that a command may be, before its output is known."""
    read: Callable[[Sequence[Command], ToolResult, str], Iterable[tuple[int, Report]]]
    """Given the checkout's root too. Each report comes with the index of the command that ran it."""


def _direct_kind(command: Command) -> CheckKind | None:
    if check := static_check_in(command):
        return check.kinds[0] if check.kinds else CheckKind.LINT
    return CheckKind.TEST if check_in(command) else None


def _direct_reports(commands: Sequence[Command], result: ToolResult, root: str) -> list[tuple[int, Report]]:
    """Tests and static checks are read together, since they print the same compilers' errors."""
    if not any(map(static_check_in, commands)):
        return _test_reports(commands, result, root)
    static = StaticChecks(commands, result)
    started = [Command(each.folder) if static.is_prevented(at) else each for at, each in enumerate(commands)]
    tests = _test_reports(started, replace(result, output=static.other_output()), root)
    others = list(static.reports(root))
    for at, report in tests:
        if report.is_red:
            others = [each for each in others if not static.is_explained_by_tests(*each, tests_at=at)]
        if report.status is RunStatus.ERROR and any(each.failed for index, each in others if index == at):
            return others  # a task that stopped before its tests
    return others + tests


def _test_reports(commands: Sequence[Command], result: ToolResult, root: str) -> list[tuple[int, Report]]:
    if not (report := report_of(commands, result, root)):
        return []
    return [(next(at for at, command in enumerate(commands) if check_in(command)), report)]


_READERS = (
    Reader(_direct_kind, _direct_reports),
    Reader(hook_kind, hook_reports),
    Reader(ci_kind, ci_reports),
)


def runs_checks(commands: Sequence[Command]) -> bool:
    """Whether any of the commands may be a check. Only its output can tell that it was."""
    return any(reader.kind_of(command) for command in commands for reader in _READERS)


def reports_of(commands: Sequence[Command], result: ToolResult, root: str) -> list[Report]:
    """The reports in the order of their commands. All the tests of a call are one report."""
    readers = [reader for reader in _READERS if any(map(reader.kind_of, commands))]
    found = [each for reader in readers for each in reader.read(commands, result, root)]
    return [report for _, report in sorted(found, key=lambda each: each[0])]
