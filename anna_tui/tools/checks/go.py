"""`go test`: plain, with -v or -json, and through gotestsum."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace

from anna_tui.model.checks import Failure
from anna_tui.regexes import Regex
from anna_tui.tools.checks.lines import excerpt, first, matches, sections
from anna_tui.tools.checks.runner import Operands, Runner, RunnerOptions, RunnerOutput
from anna_tui.tools.javascript import json_value

_RESULT = Regex(r"\s*+--- (FAIL|PASS|SKIP): (\S++)(?: \([\d.]++s\))?$")
_RUNNING = Regex(r"=== (?:RUN|CONT|NAME|PAUSE) ++(\S++)")
_PACKAGE = Regex(r"(ok|FAIL|\?)\s++(\S++)\s++(?=[\d.]++s\b|\(cached\)|\[(?:no test|\w++ failed))(.*)")
_HEADING = Regex(r"# \[?([\w.][^\s\]]*+)\]?(?: \[\S+\])?$")
_DIAGNOSTIC = Regex(r"(?:vet: )?([^\s:]+\.go):\d++:\d++: (?!warning)")
_AFTER_DIAGNOSTICS = Regex(r"(?:ok|FAIL|PASS|\?|===|---|DONE)(?:\s|$)|$")
_TOOL_ERROR = Regex(
    r"go: (?!downloading|finding|found|added|upgraded|warning)|no Go files in "
    r"|named files must |pattern \S+: "
)
_CRASH = Regex(r"panic: |fatal error: |fork/exec |flag provided but not defined")
_TIMED_OUT = Regex(r"\t\t((?:Test|Example|Fuzz)\S*+) \(\w[\w.]*+\)$")
_TEST_FILE = Regex(r"\s*+(?:\S*/)?([^\s/:]+_test\.go):\d")
_FRAME = Regex(r"\s++\S+\.go:\d++(?: \+0x\w++)?$")
_LIBRARY_FRAME = Regex(r"/src/(?:runtime|testing|reflect|time|sync)/|/pkg/mod/|_testmain\.go")
_LOG = Regex(r"\s*+\S+\.go:\d++:")
_COMPLAINT = Regex(r"(?i)want|expect|\bgot\b|should|error|fail|missing|mismatch|must")
_EVENT_FIELD = Regex(r'"(Package|ImportPath|Output)":("(?:[^"\\]++|\\.)*+)')
_SUM_RESULT = Regex(r"=== (FAIL|SKIP): (\S*+) (\S*+)(?: \(re-run \d++\))? \(")
_SUM_PACKAGE = Regex(r"([✓✖∅])  (\S++)(?: \(.*)?$")
_SUM_DONE = Regex(r"DONE (?:\d++ runs, )?(\d{1,9}) tests?(?:, \d++ skipped)?(?:, (\d{1,9}) failures?)?")
_SUM_END = Regex(r"=== (?:Failed|Errors|Skipped)|DONE \d")


def _read(printed: Sequence[str]) -> RunnerOutput:
    lines = list(_without_json(printed))
    found = RunnerOutput()
    builds = _build_failures(lines)
    if any(_SUM_RESULT.match(line) or _SUM_DONE.match(line) for line in lines):
        _read_gotestsum(lines, found)
    else:
        _read_packages(lines, builds, found)
    built = {*found.passed, *found.idle, *(failure.group for failure in found.failures if failure.name)}
    found.failures[:0] = [failure for package, failure in builds.items() if package not in built]
    if not found.is_recognised and (errors := list(filter(_TOOL_ERROR.match, lines))):
        found.failures.append(Failure(text=excerpt(errors)))
    if not found.is_recognised and (errors := list(filter(_DIAGNOSTIC.match, lines))):
        found.failures.append(Failure(text=excerpt(errors), file=first(_DIAGNOSTIC, errors)))
    return found


def _read_packages(lines: Sequence[str], builds: dict[str, Failure], found: RunnerOutput) -> None:
    """Read each package's verdict, and the output of its tests, which comes before it."""
    start = 0
    for index, line in enumerate(lines):
        if not (verdict := _PACKAGE.match(line)):
            continue
        mark, package, remark = verdict.groups()
        own, start, before = lines[start:index], index + 1, len(found.failures)
        _read_tests(own, package, found)
        found.finished = True
        if mark != "FAIL":
            found.passes += mark == "ok"
            if "[no test" in remark:
                found.idle.append(package)
            else:
                found.passed.insert(0, package)
        elif "failed]" in remark:
            cause = builds.get(package) or next(iter(builds.values()), Failure(text=line))
            found.failures.append(replace(cause, group="" if package.startswith(".") else package))
        elif len(found.failures) == before and (crash := _crash_in(own)):
            found.failures.append(Failure(text=excerpt(crash), group=package))
        else:
            found.fails += max(1, len(found.failures) - before)
    rest = lines[start:]
    _read_tests(rest, "", found)
    if any(_RESULT.match(line) or _RUNNING.match(line) for line in rest):  # no package's verdict follows
        found.finished = "PASS" in rest or "FAIL" in rest
        found.passes += "PASS" in rest
    is_go = found.is_recognised or set(lines) <= {"FAIL", ""}
    if is_go and "FAIL" in lines and not found.failures and not builds:
        found.fails = max(found.fails, 1)


def _read_tests(lines: Sequence[str], package: str, found: RunnerOutput) -> None:
    """Read one package's tests. With -v a test's output comes before its result, and otherwise after."""
    output: dict[str, list[str]] = {}
    failed: list[str] = []
    current = ""
    for line in lines:
        if running := _RUNNING.match(line):
            current = running[1]
        elif result := _RESULT.match(line):
            outcome, current = result.groups()
            if outcome == "FAIL":
                failed.append(current)
            elif outcome == "SKIP":
                found.skipped.append(current)
            elif "/" not in current:
                found.passed.append(current)
        elif line not in ("FAIL", "PASS") and not line.startswith("exit status"):
            output.setdefault(current, []).append(line)
    if crash := _crash_in(lines):
        stuck = [test[1] for test in matches(_TIMED_OUT, lines)]
        has_died = package and not failed and any(map(_RUNNING.match, lines))
        culprits = stuck or failed[-1:] or ([current] if has_died else [])
        found.stopped |= bool(culprits)
        for name in culprits:
            output[name] = crash + [line for line in output.get(name, []) if _LOG.match(line)]
        failed += [name for name in culprits if name not in failed]
    for name in reversed(failed):  # a parent that says nothing itself fails for its subtests' reasons
        output.setdefault(name.rpartition("/")[0], output.get(name, []))
    if failed and not any(map(output.get, failed)):  # the line that says whose output it is was cut off
        output |= dict.fromkeys(failed[:1], _logged(output.get("", [])))
    found.failures += [_failure(name, output.get(name, []), package) for name in failed]


def _logged(lines: list[str]) -> list[str]:
    return [line for line in lines if line.startswith("    ")]


def _failure(name: str, output: Sequence[str], package: str) -> Failure:
    said = _complaints_first(output)
    return Failure(name, excerpt(said), name.partition("/")[0], first(_TEST_FILE, said), package)


def _complaints_first(output: Sequence[str]) -> list[str]:
    """A test's output, with the entries that look like complaints first.

    t.Log and t.Error print alike. Helpers log at length, while a test complains from its own file.
    """
    entries: list[list[str]] = [[]]
    for line in output:
        if _LOG.match(line):
            entries.append([])
        entries[-1].append(line)
    crash = entries.pop(0) if entries[0] and _CRASH.match(entries[0][0]) else []
    entries.sort(
        key=lambda entry: (
            not entry or not _TEST_FILE.match(entry[0]),
            not _COMPLAINT.search(" ".join(entry[:4])),
        )
    )
    return crash + [line for entry in entries for line in entry]


def _crash_in(lines: Sequence[str]) -> list[str]:
    """A crash's message, and the frames that are the project's own."""
    start = next((index for index, line in enumerate(lines) if _CRASH.match(line)), len(lines))
    crash = list(lines[start : start + 1])
    for call, place in pairwise(lines[start:]):
        if _FRAME.match(place) and not _LIBRARY_FRAME.search(place):
            crash += [call, place]
    return crash


def _build_failures(lines: Sequence[str]) -> dict[str, Failure]:
    failures = {}
    refused = {verdict[2] for verdict in matches(_PACKAGE, lines) if "failed]" in verdict[3]}
    for heading, body in sections(lines, _HEADING, _AFTER_DIAGNOSTICS):
        package = heading[1].removesuffix("_test") if "[" in heading[0] else heading[1]
        file = first(_DIAGNOSTIC, body)
        if file or (body and package in refused):
            group = "" if package[0] == "." else package
            failures[package] = Failure(text=excerpt(body), file=file, group=group)
        elif refused and any(line.startswith("compile: ") for line in body):
            failures.setdefault("", Failure(text=excerpt(body)))
    return failures


def _read_gotestsum(lines: Sequence[str], found: RunnerOutput) -> None:
    for heading, body in sections(lines, _SUM_RESULT, _SUM_END):
        outcome, package, name = heading.groups()
        output = _crash_in(body) or [line for line in body if not _RESULT.match(line)]
        found.stopped |= any(map(_CRASH.match, body))
        if outcome == "SKIP":
            found.skipped.append(name)
        else:
            found.failures.append(_failure(name, output, package.removeprefix(".")))
    for package in matches(_SUM_PACKAGE, lines):
        if package[1] != "✖":
            (found.passed if package[1] == "✓" else found.idle).append(package[2])
    for done in matches(_SUM_DONE, lines):
        found.finished, found.passes = True, int(done[1])
        found.stopped |= " error" in done.string
        if done[2] and not found.failures:
            found.fails = int(done[2])


def _without_json(lines: Sequence[str]) -> Iterator[str]:
    """The lines, with JSON events turned into their text and sorted by package: packages run at once."""
    by_package: dict[str, list[str]] = {}
    for line in lines:
        if not line.startswith(('{"Time":', '{"Action":', '{"ImportPath":')):
            yield line
            continue
        event = {name: json_value(f'{literal}"') for name, literal in _EVENT_FIELD.findall(line)}
        if "Output" in event:
            by_package.setdefault(event.get("Package", ""), []).append(event["Output"].rstrip())
    for output in by_package.values():
        yield from output


RUNNER = Runner(
    "go",
    "go",
    RunnerOptions(
        commands=("go test", "gotestsum", "go tool gotestsum", "richgo test", "gotest"),
        operands=Operands.PACKAGES,
        names="-run= --run= -test.run=",
        skips="-skip=",
        subsets="-short",
        extras="-tags= --tags=",
        folders="-C=",
        bails="-failfast",
        dry="-c -list",
        others="-timeout= -bench= -benchtime= -fuzz= -fuzztime= -coverprofile= -coverpkg= -covermode= -o="
        " -mod= -ldflags= -gcflags= -cpu= -shuffle= -vet= -exec= -cpuprofile= -memprofile="
        " --format= -f= --junitfile=",
    ),
    _read,
    sums_up=False,
)
