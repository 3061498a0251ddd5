"""Reads what `gh` says of CI. One failed job makes it red, and until then a pending one leaves it unknown."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto

from msgspec import Struct

from anna_tui.model.checks import CheckKind, Failure, Report, RunStatus
from anna_tui.regexes import Regex
from anna_tui.tools.checks.ci_logs import command_of_step, failures_by_job
from anna_tui.tools.checks.ci_states import (
    STEP_FAILED,
    JobState,
    formatted_states,
    json_states,
    listed_states,
)
from anna_tui.tools.checks.incomplete import losses_of
from anna_tui.tools.checks.lines import lines_of
from anna_tui.tools.checks.pipes import filters_of, pipeline_starts
from anna_tui.tools.options import arguments_of
from anna_tui.tools.outcome import ToolResult
from anna_tui.tools.shell import Command

_VALUED = (
    "-R --repo --json -q --jq -t --template -b --branch -w --workflow -L --limit -i --interval -j --job"
    " -s --status -c --commit -e --event -a --attempt -H --head --header -X --method"
)
_STATE_FIELD = Regex(r"conclusion|status|jobs")
_API_CHECKS = Regex(
    r".*/(?:check-runs|commits/[^/]++/status|actions/(?:runs/\d++(?:/jobs)?|jobs/\d++))(?:\?|$)"
)
_API_LOG = Regex(r".*/actions/jobs/[^/]++/logs$")
_MOST_NAMES = 100


class _View(Enum):
    CHECKS = auto()  # all those of a pull request or a commit
    RUN = auto()
    HISTORY = auto()  # runs, the newest first
    LOG = auto()


class _Query(Struct, frozen=True):
    view: _View
    subject: str = ""
    """The pull request or the branch, if it is named."""
    is_formatted: bool = False
    is_watch: bool = False
    is_narrowed: bool = False
    """It asks for some of the jobs only, or for runs in one state."""


def ci_kind(command: Command) -> CheckKind | None:
    return CheckKind.CI if _query(command) else None


def ci_reports(commands: Sequence[Command], result: ToolResult, root: str) -> Iterator[tuple[int, Report]]:
    """One report for all that the call asked."""
    queries = {at: query for at, command in enumerate(commands) if (query := _query(command))}
    if result.never_ran:
        return
    lines, asked = lines_of(result.output), list(queries.values())
    logs = failures_by_job(lines)
    states = _states(asked, lines, result.output, is_alone=_is_alone(commands))
    at = min(queries)
    if queries[at].view is _View.HISTORY and _lacks_newest(commands, at, result, lines):
        states = []
    if not states:  # a log says why a job failed, but not that it still does
        if logs or any(query.view is not _View.LOG for query in asked):
            jobs = [Report("gh", RunStatus.UNKNOWN, (each,)) for each in logs.values()]
            yield at, Report("gh", RunStatus.UNKNOWN, parts=tuple(jobs), kind=CheckKind.CI)
        return
    red = [state for state in states if state.status is RunStatus.FAILED]
    named = {state.name: state.detail for state in [each for each in red if not each.is_run] or red}
    passed = dict.fromkeys(state.name for state in states if state.status is RunStatus.PASSED)
    subjects = {query.subject for query in asked} - {""}
    report = Report(
        "gh",
        _status(states, is_cut=_is_cut(commands, at, result, lines)),
        tuple(_failure(name, detail, logs.get(name)) for name, detail in named.items())[:_MOST_NAMES],
        passed=tuple(name for name in passed if name and name not in named)[:_MOST_NAMES],
        targets=tuple(subjects) if len(subjects) == 1 else (),
        partial=all(query.view is not _View.CHECKS or query.is_narrowed for query in asked),
        kind=CheckKind.CI,
    )
    yield at, report


def _failure(job: str, detail: str, logged: Failure | None) -> Failure:
    step = command_of_step(detail.removeprefix(STEP_FAILED)) if detail.startswith(STEP_FAILED) else ""
    logged = logged or Failure()
    return Failure(job, logged.text or detail, step=logged.step or step)


def _query(command: Command) -> _Query | None:
    if command.program != "gh":
        return None
    given = arguments_of(command.words[1:], _VALUED)
    fields, subject = given.value("--json"), ""
    match given.operands:
        case _ if given.has("--help", "--web"):
            return None
        case ["pr", verb, *rest] if verb == "checks" or "statusCheckRollup" in fields:
            view, subject = _View.CHECKS, "".join(rest[:1]).rpartition("/pull/")[2]
        case ["run", "view", *_] if given.has("--log", "--log-failed"):
            view = _View.LOG
        case ["run", "view" | "watch", *_] if not fields or _STATE_FIELD.search(fields):
            view = _View.RUN
        case ["run", "list" | "ls", *_] if not fields or _STATE_FIELD.search(fields):
            view, subject = _View.HISTORY, given.value("-b", "--branch")
        case ["api", path, *_] if _API_LOG.match(path):
            view = _View.LOG
        case ["api", path, *_] if _API_CHECKS.match(path):
            view = _View.RUN if "/actions/" in path else _View.CHECKS
        case _:
            return None
    return _Query(
        view,
        "" if "$" in subject else subject,
        is_formatted=bool(fields) or given.operands[0] == "api",
        is_watch=given.operands[1] == "watch" or ("--watch", "") in given.options,
        is_narrowed="select(" in given.value("-q", "--jq") or given.has("--required", "-s", "--status"),
    )


def _is_alone(commands: Sequence[Command]) -> bool:
    """Whether all of the output is CI's states, however they were filtered."""
    return all(
        each.program in ("cd", "sleep") or ((query := _query(each)) and query.view is not _View.LOG)
        for each in pipeline_starts(commands)
    )


def _states(asked: list[_Query], lines: Sequence[str], output: str, *, is_alone: bool) -> list[JobState]:
    if all(query.view is _View.LOG for query in asked):
        return []
    states = listed_states(lines)
    if any(query.is_formatted for query in asked):
        states += json_states(output)
        if not states and is_alone and not output.lstrip().startswith(("{", "[")):
            states = formatted_states(lines)
    if any(query.is_watch for query in asked):  # it prints them again and again
        states = list({(state.name, state.is_run): state for state in states}.values())
        decided = [state for state in states if state.status is not RunStatus.UNKNOWN]
        return decided if any(state.is_run for state in decided) else states
    if states and all(query.view in (_View.HISTORY, _View.LOG) for query in asked):
        latest = {state.name: state for state in reversed(states) if state.branch == states[0].branch}
        return list(latest.values())
    return states


def _status(states: list[JobState], *, is_cut: bool) -> RunStatus:
    statuses = {state.status for state in states}
    if RunStatus.FAILED in statuses:
        return RunStatus.FAILED
    is_whole = not is_cut or any(state.is_run for state in states)
    return RunStatus.PASSED if statuses == {RunStatus.PASSED} and is_whole else RunStatus.UNKNOWN


def _is_cut(commands: Sequence[Command], at: int, result: ToolResult, lines: Sequence[str]) -> bool:
    """Whether a failed job may be missing from the output. jq is taken to reshape it, and no more."""
    losses = losses_of(commands, at, result, lines)
    is_reshaped = [each.program for each in filters_of(commands, at)] == ["jq"] and not result.lacks_middle
    return losses.end or (losses.middle and not (is_reshaped or losses.keeps_failures))


def _lacks_newest(commands: Sequence[Command], at: int, result: ToolResult, lines: Sequence[str]) -> bool:
    is_tailed = any(each.program == "tail" for each in filters_of(commands, at))
    return is_tailed and losses_of(commands, at, result, lines).middle
