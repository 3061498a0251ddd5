"""Reads a tool call's commands and output as one report on its tests."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from anna_tui.model.checks import Failure, Report, RunStatus
from anna_tui.tools.checks.commands import CheckCommand, as_run_by, check_in, echoed_runner
from anna_tui.tools.checks.condensed import read_condensed
from anna_tui.tools.checks.incomplete import Losses, losses_of, start_failures, without_line_numbers
from anna_tui.tools.checks.lines import complaints_in, excerpt, lines_of
from anna_tui.tools.checks.registry import runners
from anna_tui.tools.checks.runner import Runner, RunnerOutput
from anna_tui.tools.outcome import ToolResult
from anna_tui.tools.paths import absolute, from_root
from anna_tui.tools.shell import Command

_MOST_NAMES = 400
_MOST_CHECKS = 12
_WORST_FIRST = (RunStatus.FAILED, RunStatus.ERROR, RunStatus.UNKNOWN, RunStatus.PASSED)


def runs_tests(commands: Sequence[Command]) -> bool:
    return any(map(check_in, commands))


def report_of(commands: Sequence[Command], result: ToolResult, root: str) -> Report | None:
    """The report on the tests that the commands ran, or None if they ran none."""
    checks = [(at, check) for at, command in enumerate(commands) if (check := check_in(command))]
    if not checks:
        return None
    lines = without_line_numbers(commands, lines_of(result.output))
    return report_on(checks[:_MOST_CHECKS], commands, lines, result, root)


def report_on(
    checks: Sequence[tuple[int, CheckCommand]],
    commands: Sequence[Command],
    lines: Sequence[str],
    result: ToolResult,
    root: str,
) -> Report | None:
    """The report on these checks, each of which comes with the index of its command."""
    report = _recognised(checks, commands, lines, result, root) or _pieced(
        checks, commands, lines, result, root
    )
    if report and report.is_red and not any(failure.text for failure in report.failures):
        return replace(report, complaint=excerpt(complaints_in(lines)))
    return report


def _recognised(
    checks: Sequence[tuple[int, CheckCommand]],
    commands: Sequence[Command],
    lines: Sequence[str],
    result: ToolResult,
    root: str,
) -> Report | None:
    asked = {check.runner for _, check in checks}
    findings = {
        runner: runner.read(lines) for runner in runners().values() if runner in asked or None in asked
    }
    findings = _without_repeats(findings, asked)
    parts = []
    for at, check in checks:
        losses = losses_of(commands, at, result, lines)
        for runner, found in findings.items():
            is_its = check.runner is runner or (not check.runner and (check.certain or runner not in asked))
            if is_its and found.is_recognised and (check.certain or _shows_tests(found)):
                part = _report(as_run_by(runner, check, lines), found, losses, root)
                if part.status is RunStatus.PASSED and _is_contradicted(commands, at, result):
                    part = replace(part, status=RunStatus.UNKNOWN, partial=True)
                parts.append(part)
    return _merged(list(dict.fromkeys(parts))) if parts else None


def _pieced(
    checks: Sequence[tuple[int, CheckCommand]],
    commands: Sequence[Command],
    lines: Sequence[str],
    result: ToolResult,
    root: str,
) -> Report | None:
    """What can be said of a run that shows neither its runner's summary nor a failure."""
    at, check = next(((at, check) for at, check in checks if check.certain), checks[0])
    if not check.certain or result.never_ran:
        return None
    if told := check.runner or echoed_runner(lines):
        check = as_run_by(told, check, lines)
    losses = losses_of(commands, at, result, lines)
    if (found := read_condensed(lines)).finished:
        report = _report(check, found, Losses(False, False, False), root)
        # The summary counts no file that failed to load.
        is_wrong = report.status is RunStatus.PASSED and result.is_error
        return replace(report, status=RunStatus.UNKNOWN, partial=True) if is_wrong else report
    found = told.read(lines) if told else RunnerOutput()
    if told and told.remnant and losses.middle and any(map(told.remnant.match, lines)):
        found.fails = 1
    elif not found.passed and not result.jobs:
        found.failures = start_failures(lines)
    if _is_announced(commands, at, lines):
        found = RunnerOutput(passes=1, finished=True)
    return _report(check, found, losses, root)


def _is_announced(commands: Sequence[Command], at: int, lines: Sequence[str]) -> bool:
    """Whether a silenced run is known to be green, as in `go test >/dev/null && echo OK`."""
    run, *rest = commands[at : at + 2]
    if not (run.writes and run.guards and rest and rest[0].program == "echo" and rest[0].words[1:]):
        return False
    return " ".join(rest[0].words[1:]) in lines


def _without_repeats(
    findings: dict[Runner, RunnerOutput], asked: set[Runner | None]
) -> dict[Runner, RunnerOutput]:
    """The findings, less those that repeat another runner's: all that share a compiler find its errors."""
    kept: dict[Runner, RunnerOutput] = {}
    for runner, found in findings.items():
        if runner in asked or not found.failures or all(found.failures != o.failures for o in kept.values()):
            kept[runner] = found
    return kept


def _shows_tests(found: RunnerOutput) -> bool:
    return (found.finished and not found.implied) or found.status is RunStatus.FAILED


def _report(check: CheckCommand, found: RunnerOutput, losses: Losses, root: str) -> Report:
    def located(path: str) -> str:
        return from_root(absolute(path, absolute(found.base, check.folder)), root)

    def placed(failure: Failure) -> Failure:
        is_bare = failure.name and failure.group and "/" not in failure.file
        return replace(failure, file=located(failure.file)) if failure.file and not is_bare else failure

    failures = tuple(map(placed, _distinct(found.failures)))
    sums_up = bool(check.runner and check.runner.sums_up)
    is_whole = found.finished and (sums_up or not losses.end or _is_one_package(check))
    if found.lacks_start and losses.middle and not losses.keeps_failures:
        is_whole = False
    status = RunStatus.UNKNOWN if found.status is RunStatus.PASSED and not is_whole else found.status
    has_only_passes = status is RunStatus.UNKNOWN and (found.passed or found.passes) and not found.stopped
    if has_only_passes and losses.keeps_failures and not losses.end:
        status = RunStatus.PASSED  # but partial, since the closing summary is gone
    may_hide_more = check.bails or len(failures) < found.fails or (losses.middle and not sums_up)
    folder = from_root(check.folder, root)
    return Report(
        check.runner.name if check.runner else "",
        status,
        failures,
        passed=_bounded([*map(located, found.passed_files), *found.passed]),
        skipped=_bounded(found.skipped),
        idle=_bounded(found.idle),
        folder="" if folder == "." else folder,
        targets=tuple(from_root(target, root) for target in check.targets),
        filters=check.filters,
        task=check.task,
        partial=not is_whole or found.stopped or (status is not RunStatus.PASSED and may_hide_more),
    )


def _is_one_package(check: CheckCommand) -> bool:
    return len(check.targets) == 1 and not check.targets[0].endswith("...")


def _is_contradicted(commands: Sequence[Command], at: int, result: ToolResult) -> bool:
    """Whether the runner itself exited with an error. A task's exit code may be another step's."""
    is_alone = all(command.program == "cd" for command in commands[:at]) and at == len(commands) - 1
    return is_alone and bool(result.exit_code) and bool((check := check_in(commands[at])) and check.runner)


def _merged(parts: list[Report]) -> Report:
    if len(parts) == 1:
        return parts[0]
    names = [part.runner for part in parts]
    # Runs of one runner share their findings, and after a red one the next may never have started.
    parts = [replace(p, partial=True) if p.is_red and names.count(p.runner) > 1 else p for p in parts]
    ran = [part for part in parts if part.status is not RunStatus.UNKNOWN or part.partial] or parts
    worst = min(ran, key=lambda part: _WORST_FIRST.index(part.status))
    return replace(
        worst,
        failures=tuple(_distinct(failure for part in parts for failure in part.failures)),
        passed=_bounded(name for part in parts for name in part.passed),
        skipped=_bounded(name for part in parts for name in part.skipped),
        targets=_bounded(t for part in parts for t in part.targets) if all(p.targets for p in parts) else (),
        filters=_bounded(choice for part in parts for choice in part.filters),
        partial=any(part.partial for part in parts),
        parts=tuple(parts),
    )


def _distinct(failures: Iterable[Failure]) -> list[Failure]:
    """The first of each failure. Runners repeat one in their summaries, and so do retries."""
    seen: dict[tuple[str, str, str], Failure] = {}
    for failure in failures:
        seen.setdefault((failure.name, failure.file, failure.group), failure)
    return list(seen.values())


def _bounded(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))[:_MOST_NAMES]
