"""`deno test`, whose tests may have steps."""

from collections.abc import Sequence

from anna_tui.model.checks import Failure
from anna_tui.regexes import Regex
from anna_tui.tools.checks.javascript import Outline, explanation, outermost_file
from anna_tui.tools.checks.lines import counts_in, failures_by_file, matches, sections
from anna_tui.tools.checks.runner import Runner, RunnerOptions, RunnerOutput

_FILE = Regex(r"running \d++ tests? from (\S++)$")
_TEST = Regex(
    r" *+(?P<title>.+?) \.\.\.(?: (?P<mark>ok|FAILED|ignored)(?P<steps> \(due to [^)]{0,80}+\))? \(\w++\))?$"
)
_EXPLAINED = Regex(r"(?P<name>\S.*?) => (?P<file>[^\s:]++):\d++:\d++$|(?P<broken>\S++) \(uncaught error\)$")
_PART = Regex(r" (?:ERRORS|FAILURES)$|(?:ok|FAILED) \| ")
_SUMMARY = Regex(r"(?:ok|FAILED) \| (\d++ passed.*)")
_TYPE_ERROR = Regex(r"(?:error: )?TS\d++ \[ERROR\]: ")
_BLANK = Regex(r"$")
_NO_START = Regex(
    r"error: (?:No test modules found|Module not found|The module's source code could not be parsed"
    r"|Relative import path|Import ['\"])"
)


def _read(lines: Sequence[str]) -> RunnerOutput:
    found = RunnerOutput()
    summaries = matches(_SUMMARY, lines)
    if summaries or any(map(_FILE.match, lines)):
        for heading, body in sections(lines, _EXPLAINED, _PART):
            file = heading["file"] or heading["broken"]
            found.failures.append(_failure(heading["name"] or "", file, body))
    for file, body in sections(lines, _FILE, _PART):
        _read_progress(file[1], body, found)
    for summary in summaries:
        counts = counts_in(summary[1])
        found.finished = True
        found.passes += counts["passed"]
        found.fails += counts["failed"]
    found.fails = max(0, found.fails - len({each.file for each in found.failures if not each.name}))
    if not found.is_recognised:
        found.failures = _load_failures(lines)
    return found


def _read_progress(file: str, lines: Sequence[str], found: RunnerOutput) -> None:
    outline = Outline()
    for test in matches(_TEST, lines):
        name = " ... ".join(outline.path_to(test.string, test["title"]))
        if test["mark"] in ("ok", "ignored"):
            (found.passed if test["mark"] == "ok" else found.skipped).append(name)
        elif test["mark"] and not test["steps"] and all(name != each.name for each in found.failures[:400]):
            found.failures.append(_failure(name, file, []))


def _load_failures(lines: Sequence[str]) -> list[Failure]:
    errors = [[heading.string, *body] for heading, body in sections(lines, _TYPE_ERROR, _BLANK)]
    errors += [[heading.string, *body] for heading, body in sections(lines, _NO_START, _BLANK)]
    return failures_by_file(
        (file, line) for said in errors for file in [outermost_file(said)] for line in said
    )


def _failure(name: str, file: str, body: Sequence[str]) -> Failure:
    said = [line for line in body if "ext:" not in line and "jsr.io/" not in line]
    return Failure(name, explanation(said), name.rpartition(" ... ")[2], file)


RUNNER = Runner(
    "deno",
    "javascript",
    RunnerOptions(
        commands=("deno test",),
        names="--filter=",
        skips="--ignore=",
        bails="--fail-fast",
        dry="--no-run",
        others="--config= -c= --reporter= --import-map= --junit-path= --lock=",
    ),
    _read,
)
