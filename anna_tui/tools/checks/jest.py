"""Jest's default and verbose reporters."""
# ruff: noqa: RUF001

from collections.abc import Sequence

from anna_tui.model.checks import Failure
from anna_tui.regexes import Regex
from anna_tui.tools.checks.javascript import Outline, explanation, outermost_file
from anna_tui.tools.checks.lines import counts_in, matches, sections
from anna_tui.tools.checks.runner import Operands, Runner, RunnerOptions, RunnerOutput

_FILE = Regex(r" ?(PASS|FAIL) ++(?:[\w@/-]++ ++)?(\S+\.[cm]?[jt]sx?)(?: \([\d.]++ ?m?s.*\))?$")
_FAILED = Regex(r"  ● (?!Console$|Cannot log after)(.*)")
_END = Regex(r"  ● |Test Suites: |Summary of all failing tests|-{5,}+\|")
_TEST = Regex(r" ++(?:([✓√])|([✕×])|○ skipped|✎ todo) (.*?)(?: \(\d++ ?m?s\))?$")
_TOTAL = Regex(r"(Test Suites|Tests): ++(.*\d total)$")
_NO_START = Regex(r"No tests found, exiting with code 1|● Validation Error")
_NOT_LOADED = "Test suite failed to run"


def _read(lines: Sequence[str]) -> RunnerOutput:
    found = RunnerOutput()
    starts = [index for index, line in enumerate(lines) if _FILE.match(line)]
    for start, end in zip([0, *starts], [*starts, len(lines)], strict=True):
        if end > start:
            _read_file(lines[start:end], found)
    totals = matches(_TOTAL, lines)
    found.lacks_start = all(total[1] == "Tests" for total in totals)
    for total in totals:
        counts = counts_in(total[2])
        if total[1] == "Tests":
            found.finished = True
            found.passes += counts["passed"]
            found.fails += counts["failed"]
        else:
            found.stopped |= counts["failed"] > len({failure.file for failure in found.failures})
    if not totals and not found.failures:  # a search may leave only the files' lines
        found.fails = sum(file[1] == "FAIL" for file in matches(_FILE, lines))
    if found.stopped and found.finished and not found.fails and not found.failures:
        found.failures.append(Failure(text=totals[0].string))
    for index, line in enumerate(lines):
        if not found.failures and _NO_START.match(line):
            found.failures.append(Failure(text=explanation(lines[index : index + 6])))
    return found


def _read_file(lines: Sequence[str], found: RunnerOutput) -> None:
    heading = _FILE.match(lines[0])
    file = heading[2] if heading else ""
    if heading and heading[1] == "PASS":
        found.passed_files.append(file)
    explained = []
    for failed, body in sections(lines, _FAILED, _END):
        advice = next((index for index, line in enumerate(body) if line.strip() == "Details:"), -1)
        name = "" if failed[1] == _NOT_LOADED else failed[1]
        explained.append(_failure(name, body[advice + 1 :], file or outermost_file(body)))
    found.failures += explained
    outline = Outline()
    for line in lines[1:] if heading else ():
        if not line or _END.match(line):
            break
        test = _TEST.match(line)
        name = " › ".join(outline.path_to(line, test[3] if test else line.strip()))
        if test and not test[2]:
            (found.passed if test[1] else found.skipped).append(name)
        elif test and not explained:
            found.failures.append(_failure(name, [], file))


def _failure(name: str, body: Sequence[str], file: str) -> Failure:
    return Failure(name, explanation(body), name.rpartition(" › ")[2], file)


RUNNER = Runner(
    "jest",
    "javascript",
    RunnerOptions(
        commands=("jest", "jest.js"),
        operands=Operands.FRAGMENTS,
        names="-t= --testNamePattern=",
        skips="--testPathIgnorePatterns=",
        subsets="--testPathPattern= --testPathPatterns= --selectProjects= --config= -c= --shard="
        " --onlyChanged -o --findRelatedTests",
        reruns="--onlyFailures",
        folders="--rootDir=",
        bails="--bail -b",
        dry="--listTests --showConfig --clearCache --init",
        others="--reporters= --env= --maxWorkers= --outputFile= --coverageDirectory= --collectCoverageFrom=",
    ),
    _read,
    remnant=Regex(r" ++(?:✕ |Expected: |Received: )"),
    loads_files_apart=True,
)
