"""Finds why a job failed in its log, as `gh run view --log` or `gh api` prints it."""

from collections.abc import Iterator, Sequence
from itertools import islice

from anna_tui.model.checks import Failure
from anna_tui.regexes import Regex
from anna_tui.tools.checks.diagnostics import failures_in
from anna_tui.tools.checks.lines import complaints_in, excerpt, lines_of
from anna_tui.tools.checks.registry import runners
from anna_tui.tools.outcome import ToolResult

_LINE = Regex(r"(?:\d++[:-])?(?:([^\t]++)\t([^\t]++)\t)?\ufeff?\d{4}-[\d-]++T[\d:.]++Z ?(.*)")
_JOB_NAME = "Complete job name: "  # the API's log names its job only here
_SCRIPT_LINE = "\x1b[36;1m"  # the colour in which a step's script is shown before it runs
_STEP_START, _HEADING_END = "##[group]Run ", "##[endgroup]"
_STEP_FAILED = Regex(r"##\[error\](?:Process completed with exit code|Final attempt failed)")
_UNNAMED = "UNKNOWN STEP"
_MOST_JOBS = 10
_MOST_LINES = 1000
_CLOSING_LINES = 15


def failures_by_job(lines: Sequence[str]) -> dict[str, Failure]:
    logs: dict[str, list[str]] = {}
    steps: dict[str, str] = {}
    for job, step, said in _entries(lines):
        if not said.startswith(_SCRIPT_LINE):
            logs.setdefault(job, []).extend(lines_of(said))
        if _STEP_FAILED.match(said):
            steps.setdefault(job, _last_started(logs[job]) if step == _UNNAMED else command_of_step(step))
    failures = (
        Failure(job, _error(log), step=steps.get(job, "")) for job, log in islice(logs.items(), _MOST_JOBS)
    )
    return {each.name: each for each in failures if each.text or each.step}


def command_of_step(name: str) -> str:
    """GitHub names a step that has no name after its command."""
    return name.removeprefix("Run ")


def _entries(lines: Sequence[str]) -> Iterator[tuple[str, str, str]]:
    """Each line's job, step and words. Where the agent cut the output, any step may have begun."""
    job = ""
    for line in lines:
        if job and ToolResult(line).lacks_middle:
            yield job, _UNNAMED, _STEP_START + _UNNAMED
        elif found := _LINE.match(line):
            said = found[3].replace("^[", "\x1b")  # gh spells out control characters
            job = found[1] or (said.removeprefix(_JOB_NAME) if said.startswith(_JOB_NAME) else job)
            if job:
                yield job, found[2] or _UNNAMED, said


def _last_started(log: list[str]) -> str:
    """The last step's command, if its heading is whole. A search of the log may have dropped steps."""
    marks = [line for line in log if line.startswith((_STEP_START, _HEADING_END))]
    start = max((at for at, line in enumerate(marks) if line.startswith(_STEP_START)), default=len(marks))
    return marks[start].removeprefix(_STEP_START).removeprefix(_UNNAMED) if marks[start + 1 :] else ""


def _error(log: list[str]) -> str:
    """A failed test or a diagnostic of the step that failed, or else the complaints that it ends with."""
    end = next((at for at, line in enumerate(log) if _STEP_FAILED.match(line)), len(log))
    start = max((at for at in range(end) if log[at].startswith(_STEP_START)), default=0)
    step = [line.removeprefix("##[error]") for line in log[start:end][-_MOST_LINES:]]
    tests = [each for runner in runners().values() for each in runner.read(step).failures if each.name]
    if known := next((each for each in (*tests, *failures_in(step)) if each.text), None):
        return known.text
    return excerpt(complaints_in(step[-_CLOSING_LINES:])) if end < len(log) else ""
