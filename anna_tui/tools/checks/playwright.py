"""Playwright's list, line and dot reporters."""
# ruff: noqa: RUF001

import re
from collections.abc import Sequence

from anna_tui.model.checks import Failure
from anna_tui.regexes import Regex
from anna_tui.tools.checks.javascript import explanation, outermost_file
from anna_tui.tools.checks.lines import matches, sections
from anna_tui.tools.checks.runner import Operands, Runner, RunnerOptions, RunnerOutput

_TEST = (
    r"(?:\[[^\]]++\] › )?(?P<file>[^\s:]++):\d++:\d++ › (?P<titles>.*?)"
    r"(?: \(retry #\d++\))?(?: \([\d.]++m?[sm]\))?(?: ─++)?$"
)
_RESULT = Regex(rf" ++(?P<mark>[✓✘x-]|ok) ++\d++ {_TEST}")
_EXPLAINED = Regex(rf" ++\d++\) {_TEST}")
_LISTED = Regex(rf"    {_TEST}")
_EXPLANATION_END = Regex(r" ++(?:attachment #|Error Context: |Retry #)|  \d++ [a-z]|\[\d++/\d++\] ")
_COUNT = Regex(
    r"  (\d{1,9}) (failed|flaky|skipped|interrupted|did not run|passed(?= \())(?: \([\d.]++m?[smh]\))?$"
)
_OUTDENTED = Regex(r"(?!    )")
_START = Regex(r"Running \d++ tests? using \d++ workers?")
_THROWN = Regex(r"\w*Error: ")
_NO_START = Regex(r"Error: (?:No tests found|.{0,60}config\.webServer)")


def _read(lines: Sequence[str]) -> RunnerOutput:
    found = RunnerOutput()
    results, counts = matches(_RESULT, lines), list(sections(lines, _COUNT, _OUTDENTED))
    listed = {count[2]: matches(_LISTED, body) for count, body in counts}
    bodies = list(sections(lines, _EXPLAINED, _EXPLANATION_END))
    texts = {_name(test): explanation(body) for test, body in reversed(bodies)}
    # Only the closing list tells a failure from one that passed when it was tried again.
    red = [test for test, _ in bodies] + [test for test in results if test["mark"] in "✘x"]
    for test in listed.get("failed", []) if listed.keys() & {"failed", "flaky"} else red:
        title = test["titles"].rpartition(" › ")[2]
        found.failures.append(Failure(_name(test), texts.get(_name(test), ""), title, test["file"]))
    failed = {failure.name for failure in found.failures}
    passed = [_name(test) for test in results if test["mark"] in ("✓", "ok")]
    found.passed = [name for name in passed if name not in failed]  # in any of the projects
    found.skipped = [_name(test) for test in results if test["mark"] == "-" and _name(test) not in passed]
    is_bare = all(_COUNT.match(line) for line in lines if line)
    if results or any(listed.values()) or is_bare or any(map(_START.match, lines)):
        found.finished = bool(counts)
        found.lacks_start = bool(counts and _COUNT.match(lines[0]))
        found.passes = sum(int(count[1]) for count, _ in counts if count[2] in ("passed", "flaky"))
        found.fails = sum(int(count[1]) for count, _ in counts if count[2] == "failed")
        found.stopped = bool(listed.keys() & {"interrupted", "did not run"})
    if not found.is_recognised and any(map(_NO_START.match, lines)):
        said = lines[next(index for index, line in enumerate(lines) if _THROWN.match(line)) :]
        found.failures.append(Failure(text=explanation(said), file=outermost_file(said)))
    return found


def _name(test: re.Match[str]) -> str:
    """A test's name without its line, which edits move, and without its browser."""
    return f"{test['file']} › {test['titles']}"


RUNNER = Runner(
    "playwright",
    "javascript",
    RunnerOptions(
        commands=("playwright test",),
        operands=Operands.FRAGMENTS,
        names="-g= --grep=",
        skips="--grep-invert=",
        subsets="--project= --config= -c= --shard= --only-changed",
        reruns="--last-failed",
        bails="-x --max-failures",
        dry="--list --ui",
        others="--reporter= --workers= -j= --output= --trace= --browser=",
    ),
    _read,
)
