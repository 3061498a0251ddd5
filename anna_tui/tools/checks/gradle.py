"""Gradle, which by default says nothing of the tests that pass."""

from collections.abc import Sequence

from anna_tui.model.checks import Failure
from anna_tui.regexes import Regex
from anna_tui.tools.checks import jvm
from anna_tui.tools.checks.lines import excerpt, matches, sections
from anna_tui.tools.checks.runner import Operands, Runner, RunnerOptions, RunnerOutput

_PROGRAMS = ("gradle", "gradlew")
_TEST = Regex(r"(\w[^>]*+> .*) (FAILED|PASSED|SKIPPED)$")
_UNINDENTED = Regex(r"\S")
_COUNTS = Regex(r"\d++ tests? completed, (\d{1,9}) failed")
_BUILD = Regex(r"BUILD (SUCCESSFUL|FAILED) in \d")
_TASK = Regex(
    r"(?:> Task )?:(?:[\w-]++:)*+(?:test(?!\w*(?:Classes|Fixtures))\w*+"
    r"|(?!compile)[a-z]\w*Test\b)(?: (\S++))?"
)
_WENT_WRONG = Regex(r"\* What went wrong:")
_NEXT_PART = Regex(r"\* |BUILD ")


def _read(lines: Sequence[str]) -> RunnerOutput:
    found = RunnerOutput(fails=sum(int(counts[1]) for counts in matches(_COUNTS, lines)))
    for test, trace in sections(lines, _TEST, _UNINDENTED):
        name, outcome = test.groups()
        if outcome == "FAILED":
            path = name.split(" > ")
            found.failures.append(jvm.failure_of(name, path[0], path[-1], trace))
        else:
            (found.passed if outcome == "PASSED" else found.skipped).append(name)
    builds = {build[1] for build in matches(_BUILD, lines)}
    tasks = [task[1] for task in matches(_TASK, lines)]
    why = [line for _, body in sections(lines, _WENT_WRONG, _NEXT_PART) for line in body]
    found.finished, found.implied = bool(builds), not tasks and not found.passed
    found.passes = builds == {"SUCCESSFUL"} and not (tasks and set(tasks) <= {"NO-SOURCE", "SKIPPED"})
    if any("There were failing tests" in line for line in why):
        found.fails = max(found.fails, 1)
    elif not found.failures and not found.fails and not any(line.startswith("[ERROR]") for line in lines):
        found.failures = jvm.build_failures(lines) or ([Failure(text=excerpt(why))] if why else [])
    return found


RUNNER = Runner(
    "gradle",
    "jvm",
    RunnerOptions(
        commands=tuple(f"{name} {task}" for name in _PROGRAMS for task in ("test", "*:test", "*[a-z]Test")),
        builds=tuple(f"{name} {task}" for name in _PROGRAMS for task in ("*check", "*build")),
        operands=Operands.GOALS,
        names="--tests=",
        subsets="-x= --exclude-task=",
        folders="-p= --project-dir=",
        bails="--fail-fast",
        dry="--dry-run -m",
    ),
    _read,
    sums_up=False,
)
