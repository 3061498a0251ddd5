"""Maven's Surefire and Failsafe. A test is named `Class.method`, as in their summary."""

from collections.abc import Sequence

from anna_tui.model.checks import Failure
from anna_tui.regexes import Regex
from anna_tui.tools.checks import jvm
from anna_tui.tools.checks.lines import excerpt, matches, sections
from anna_tui.tools.checks.runner import Operands, Runner, RunnerOptions, RunnerOutput

_COUNTS = Regex(
    r"(?:\[\w++\] )?Tests run: (\d{1,9}), Failures: (\d{1,9}), Errors: (\d{1,9}), Skipped: (\d{1,9})"
    r"(?P<timed>, Time elapsed(?:.* in (?P<class>\S++))?)?"
)
_FAILED = Regex(r"(?:\[ERROR\] )?+(?!Tests run)(?>(\S.*?) (?:--| )? ?Time elapsed: ).*<<< (?:FAILURE|ERROR)!")
_OLD_NAME = Regex(r"([^.(]++)\(([\w$]++\.[\w.$]++|(?=\w*Test)\w++)\)$")
_NAME = Regex(r"(?:[a-z_]\w*+\.)*+([\w$]++)(?:\.(.*))?")
_LOG = Regex(r"\[(?:INFO|ERROR|WARNING)\]|Results ?:|Running ")
_LISTED = Regex(r"\[ERROR\]   ([A-Z][\w$]*+)(?:>[\w$]++)?\.([\w$]++(?:\([^)]*+\))?(?:\[[^\]]*+\])?)([: ].*)")
_BUILD = Regex(r"\[INFO\] BUILD (SUCCESS|FAILURE)")
_NO_TESTS = Regex(r"\[INFO\] (?:Tests are skipped|No tests to run)")
_GAVE_UP = Regex(r"\[ERROR\] (?:Failed to execute goal|.*there is no POM|.*could not be resolved)")
_MODULE_SKIPPED = Regex(r"\[INFO\] .* SKIPPED$")


def _read(lines: Sequence[str]) -> RunnerOutput:
    found = RunnerOutput(stopped=any(map(_MODULE_SKIPPED.match, lines)))
    explained = [_failure(heading[1].strip(), body) for heading, body in sections(lines, _FAILED, _LOG)]
    listed = [
        jvm.failure_of(f"{row[1]}.{row[2]}", row[1], row[2], [row[0][7:]]) for row in matches(_LISTED, lines)
    ]
    known = {(failure.group, failure.title) for failure in explained}
    found.failures = explained + [each for each in listed if (each.group, each.title) not in known]
    for counts in matches(_COUNTS, lines):
        run, failed, errors, skipped = map(int, counts.groups()[:4])
        if not counts["timed"]:
            found.finished = True
            found.passes += run - skipped
            found.fails += failed + errors
        elif counts["class"] and run > skipped and not failed + errors:
            found.passed.append(counts["class"].rpartition(".")[2])
    builds = {build[1] for build in matches(_BUILD, lines)}
    if builds == {"SUCCESS"} and not found.fails:
        found.failures = []  # they passed when tried again
        if not found.finished:
            found.finished = found.implied = True
            found.passes = not any(map(_NO_TESTS.match, lines))
    elif not found.failures and not found.fails:
        _read_why_it_failed(lines, found)
    return found


def _read_why_it_failed(lines: Sequence[str], found: RunnerOutput) -> None:
    said = [line for line in lines if _GAVE_UP.match(line)]
    if any("test failures" in line for line in said):
        found.fails = 1
    elif said or any(line.startswith("[ERROR] COMPILATION") for line in lines):
        found.failures = jvm.build_failures(lines) or [Failure(text=excerpt(said))]


def _failure(heading: str, trace: Sequence[str]) -> Failure:
    if old := _OLD_NAME.match(heading):
        heading = f"{old[2]}.{old[1]}"
    test_class, method = name.groups("") if (name := _NAME.match(heading)) else (heading, "")
    return jvm.failure_of(f"{test_class}.{method}" if method else test_class, test_class, method, trace)


RUNNER = Runner(
    "maven",
    "jvm",
    RunnerOptions(
        commands=tuple(f"{program} {goal}" for program in ("mvn", "mvnw") for goal in ("*test", "verify")),
        builds=tuple(f"{program} {goal}" for program in ("mvn", "mvnw") for goal in ("package", "install")),
        operands=Operands.GOALS,
        names="-Dtest= -Dit.test=",
        subsets="-pl= --projects= -Dgroups= -DexcludedGroups=",
        extras="-P=",
        folders="-f= --file=",
        dry="-DskipTests -Dmaven.test.skip",
    ),
    _read,
    sums_up=False,
)
