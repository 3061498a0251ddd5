"""Finds why a job failed in its log, as `gh run view --log` prints it."""

import re
from collections.abc import Sequence

from anna_tui.tools.checks.diagnostics import failures_in
from anna_tui.tools.checks.lines import complaints_in, excerpt, lines_of, matches
from anna_tui.tools.checks.registry import runners

_LINE = re.compile(r"(?:\d++[:-])?([^\t]++)\t[^\t]++\t\ufeff?\d{4}-[\d-]++T[\d:.]++Z ?(.*)")
_SCRIPT_LINE = "\x1b[36;1m"  # the colour in which a step's script is shown before it runs
_STEP_START = "##[group]Run "
_STEP_FAILED = re.compile(r"##\[error\](?:Process completed with exit code|Final attempt failed)")
_MOST_JOBS = 10
_MOST_LINES = 1000
_CLOSING_LINES = 15


def errors_by_job(lines: Sequence[str]) -> dict[str, str]:
    logs: dict[str, list[str]] = {}
    for line in matches(_LINE, lines):
        said = line[2].replace("^[", "\x1b")  # gh spells out control characters
        if not said.startswith(_SCRIPT_LINE):
            logs.setdefault(line[1], []).extend(lines_of(said))
    return {job: error for job, log in list(logs.items())[:_MOST_JOBS] if (error := _error(log))}


def _error(log: list[str]) -> str:
    """A failed test or a diagnostic of the step that failed, or else the complaints that it ends with."""
    end = next((at for at, line in enumerate(log) if _STEP_FAILED.match(line)), len(log))
    start = max((at for at in range(end) if log[at].startswith(_STEP_START)), default=0)
    step = [line.removeprefix("##[error]") for line in log[start:end][-_MOST_LINES:]]
    tests = [each for runner in runners().values() for each in runner.read(step).failures if each.name]
    if known := next((each for each in (*tests, *failures_in(step)) if each.text), None):
        return known.text
    return excerpt(complaints_in(step[-_CLOSING_LINES:])) if end < len(log) else ""
