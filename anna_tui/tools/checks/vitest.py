"""Vitest's default, verbose and dot reporters."""
# ruff: noqa: RUF001

from collections.abc import Sequence

from anna_tui.model.checks import Failure
from anna_tui.regexes import Regex
from anna_tui.tools.checks.javascript import explanation, outermost_file
from anna_tui.tools.checks.lines import counts_in, first, matches, sections
from anna_tui.tools.checks.runner import Operands, Runner, RunnerOptions, RunnerOutput

_PROJECT = r"(?:\|[^|]++\| | [\w@/-]++  )?"
_FILE = r"(?P<file>[^\s>]+\.(?:[cm]?[jt]sx?|vue|svelte))"
_FAILED = Regex(rf" ?FAIL  {_PROJECT}(?P<name>{_FILE}(?: > .*+|(?= \[ )))")
_UNHANDLED = Regex(r"⎯++ (?:Unhandled (?:Error|Rejection)|Uncaught Exception|Startup Error) ⎯")
_RULE = Regex(r"⎯{3}| *+Test Files  ")
_TEST = Regex(rf" *+(?P<mark>[✓×↓]) {_PROJECT}(?P<name>{_FILE} > .*?)(?: \d++ms| \[.*\])?$")
_FILE_RESULT = Regex(rf" *+(?P<mark>[✓❯↓]) {_PROJECT}{_FILE} ++\(\d++(?: tests?|\))(?P<counts>.*)")
_NESTED = Regex(r" {2,}+(?P<mark>[×↓]) (?P<name>.*?)(?: \d++ms)?$")
_TOTAL = Regex(r" *+(Test Files|Tests|Errors)  (\d++ [a-z].*|no tests)")
_BASE = Regex(r" *+(?:RUN|DEV)  v\d\S*+ (\S.*)")
_NO_FILES = Regex(r"No test files found, exiting with code 1")


def _read(lines: Sequence[str]) -> RunnerOutput:
    found = RunnerOutput(base=first(_BASE, lines))
    body: list[str] = []
    for heading, own in reversed(list(sections(lines, _FAILED, _RULE))):
        body = own or body  # tests that fail alike share one explanation
        is_test = heading["name"] != heading["file"]
        found.failures.append(_failure(heading["name"] if is_test else "", heading["file"], body))
    found.failures.reverse()
    _read_progress(lines, found)
    for _, body in sections(lines, _UNHANDLED, _RULE):
        found.failures.append(Failure(text=explanation(body), file=outermost_file(body)))
    found.failures += [Failure(text=line) for line in lines if _NO_FILES.match(line)]
    totals = matches(_TOTAL, lines)
    found.lacks_start = all(total[1] != "Test Files" for total in totals)
    for total in totals:
        counts = counts_in(total[2])
        if total[1] == "Tests":
            found.finished = True
            found.passes += counts["passed"]
            found.fails += counts["failed"]
        elif counts.keys() & {"failed", "error", "errors"} and not found.failures:
            found.stopped = True
    if found.stopped and not found.fails and found.finished:
        found.failures.append(Failure(text=explanation([total.string for total in totals])))
    return found


def _read_progress(lines: Sequence[str], found: RunnerOutput) -> None:
    """Read the list of results, and its failures too if the output ends before they are explained."""
    is_explained, file = any(failure.name for failure in found.failures), ""
    for line, below in zip(lines, [*lines[1:], ""], strict=False):
        if result := _FILE_RESULT.match(line):
            file = result["file"]
            if result["mark"] == "✓":
                found.passed_files.append(file)
            elif result["mark"] == "↓":
                found.idle.append(file)
        elif test := _TEST.match(line) or (file and _NESTED.match(line)):
            file = test.groupdict().get("file", file)
            name = test["name"] if test.re is _TEST.compiled else f"{file} > {test['name']}"
            if test["mark"] != "×":
                (found.passed if test["mark"] == "✓" else found.skipped).append(name)
            elif not is_explained:
                found.failures.append(_failure(name, file, [below.partition("→ ")[2]]))


def _failure(name: str, file: str, body: Sequence[str]) -> Failure:
    return Failure(name, explanation(body), name.rpartition(" > ")[2], file)


RUNNER = Runner(
    "vitest",
    "javascript",
    RunnerOptions(
        commands=("vitest run", "vitest watch", "vitest", "vitest.mjs run", "vitest.mjs"),
        operands=Operands.FRAGMENTS,
        names="-t= --testNamePattern=",
        skips="--exclude=",
        subsets="--project= --changed --shard= --config= -c=",
        folders="--root= -r=",
        bails="--bail",
        dry="list init",
        others="--reporter= --environment= --pool= --outputFile= --mode= --dir=",
    ),
    _read,
    remnant=Regex(r"AssertionError: | ++× \S"),
    loads_files_apart=True,
)
