"""Node's own runner, with the TAP or the spec reporter. Both list a suite as failing along with its tests."""
# ruff: noqa: RUF001

from collections.abc import Sequence
from itertools import pairwise

from anna_tui.model.checks import Failure
from anna_tui.regexes import Regex
from anna_tui.tools.checks.javascript import explanation, outermost_file
from anna_tui.tools.checks.lines import first, matches, sections
from anna_tui.tools.checks.runner import Runner, RunnerOptions, RunnerOutput

_TAP = Regex(r" *+(?P<mark>ok|not ok) \d++ - (?P<name>.*?)(?P<skip> # (?:SKIP|TODO).*)?$")
_TAP_END = Regex(r" *+(?:\.\.\.$|# Subtest: )")
_TAP_NOISE = Regex(r" *+(?:---$|(?:duration_ms|type|location|failureType|code|name|operator|stack): )")
_TAP_ERROR = Regex(r"^ *+error: (?:\|-)?")
_SPEC = Regex(r" *+(?P<mark>[✔✖﹣⚠]) (?P<name>\S.*?) \([\d.]++ms\)(?P<skip> # .*)?$")
_SPEC_END = Regex(r" *+[▶ℹ] |test at |✖ failing tests:")
_SUITE = Regex(r" *+▶ (.*)")
_LOCATION = Regex(r"(?: *+location: '|test at )(?:file://)?(.+):\d++:\d++'?$")
_COUNT = Regex(r"[#ℹ] (pass|fail|cancelled|duration_ms) (\d{1,9})")
_IS_FILE = Regex(r"\S+\.[cm]?[jt]sx?$")
_THROWN = Regex(r"(?:# )?\w*Error\b")


def _read(lines: Sequence[str]) -> RunnerOutput:
    found = RunnerOutput()
    suites = {suite[1] for suite in matches(_SUITE, lines)}
    declared = {
        test["name"]: place[1]
        for above, line in pairwise(lines)
        if (place := _LOCATION.match(above)) and (test := _SPEC.match(line))
    }
    for test, body in [*sections(lines, _TAP, _TAP_END), *sections(lines, _SPEC, _SPEC_END)]:
        name = test["name"]
        if test["skip"] or test["mark"] in "﹣⚠":
            found.skipped.append(name)
        elif test["mark"] in ("ok", "✔"):
            found.passed.append(name)
        elif _IS_FILE.match(name):
            found.failures.append(Failure(text=_load_error(lines), file=name))
        elif name not in suites and not any("'subtestsFailed'" in line for line in body):
            said = [_TAP_ERROR.sub("", line) for line in body if not _TAP_NOISE.match(line)]
            file = declared.get(name) or first(_LOCATION, body) or outermost_file(body)
            if any(said) or name not in declared:  # else it is explained at the end
                found.failures.append(Failure(name, explanation(said), name, file))
    for count in matches(_COUNT, lines):
        found.finished |= count[1] == "duration_ms"
        if count[1] == "pass":
            found.passes += int(count[2])
        elif count[1] in ("fail", "cancelled"):
            found.fails += int(count[2])
    found.fails = max(0, found.fails - len({failure.file for failure in found.failures if not failure.name}))
    return found


def _load_error(lines: Sequence[str]) -> str:
    """Why a file did not load, which its process printed somewhere before the result."""
    at = next((index for index, line in enumerate(lines) if _THROWN.match(line)), None)
    if at is None:
        return ""
    frames = [line for line in lines[at + 1 : at + 15] if "    at " in line]
    said = [lines[at], *lines[max(0, at - 4) : at], *frames]
    return explanation([line.removeprefix("# ") for line in said])


RUNNER = Runner(
    "node",
    "javascript",
    RunnerOptions(
        commands=("node --test", "tsx --test"),
        names="--test-name-pattern=",
        skips="--test-skip-pattern=",
        subsets="--test-only --test-shard=",
        others="--test-reporter= --import= --require= -r= --loader= --env-file=",
    ),
    _read,
)
