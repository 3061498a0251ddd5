"""pytest, at any verbosity and traceback style, with or without xdist."""

from collections.abc import Sequence

from anna_tui.model.checks import Failure
from anna_tui.regexes import Regex
from anna_tui.tools.checks.lines import counts_in, excerpt, first, matches, sections, without_foreign_frames
from anna_tui.tools.checks.runner import Runner, RunnerOptions, RunnerOutput

_NODE = r"[^\s:]++::[^\s\[]++(?:\[.*?\](?= |$))?"
_OUTCOME = r"PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS"
_VERBOSE = Regex(rf"(?P<node>{_NODE}) (?:<- \S++ )?(?P<outcome>{_OUTCOME})\b")
_LISTED = Regex(
    rf"(?:\[ *+\d++%\] )?(?P<outcome>{_OUTCOME}) (?P<node>{_NODE}|[^\s:]+\.py(?= - |$))(?: - (?P<why>.*))?"
)
_SUMMARY = Regex(
    r"(?:=++ )?((?:\d++ (?:failed|passed|skipped|deselected|x\w++|warnings?|errors?|rerun|subtests \w++)"
    r"(?:, )?)++|no tests ran) in [\d.]++(?:s| seconds)"
)
_PROGRESS = Regex(r"(?:\S+\.py )?([.FEsxX]++) ++\[ *+(\d++)%\]$")
_HEADING = Regex(r"_++ (ERROR collecting |ERROR at \w++ of )?([^_ ].*?|_\w.*?) _++$")
_SECTION_END = Regex(r"={3}|-{3,}+ (?:Captured|generated|coverage)|!{3}")
_LOCATION = Regex(r"(?:E?\s*+File \")?([^\s:\"]+\.py)(?::\d++:|\", line \d)")
_STOPPED = Regex(r"!++ (?:stopping after|Interrupted|KeyboardInterrupt|xdist\.|_pytest\.outcomes\.Exit)")
_NO_START = Regex(
    r"ERROR: (?:file or directory not found|not found: |usage: (?:pytest|__main__|python))|INTERNALERROR>"
    r"|\w++ while loading conftest '([^']++)"
)


def _read(lines: Sequence[str]) -> RunnerOutput:
    found = RunnerOutput(stopped=any(map(_STOPPED.match, lines)))
    red: dict[str, str] = {}
    for result in matches(_VERBOSE, lines) + matches(_LISTED, lines):
        node, outcome = result["node"], result["outcome"]
        if outcome in ("FAILED", "ERROR"):
            red[node] = result.groupdict().get("why") or ""
        else:
            (found.skipped if outcome in ("SKIPPED", "XFAIL") else found.passed).append(node)
    found.passed = [node for node in found.passed if node not in red]
    found.failures = _failures(lines, red)
    _read_counts(lines, found)
    for index, line in enumerate(lines):
        if not found.failures and (refusal := _NO_START.match(line)):
            said = lines[index : index + 30] if refusal[1] or "usage" in line else [line]
            found.failures.append(Failure(text=_text(said), file=refusal[1] or ""))
    return found


def _read_counts(lines: Sequence[str], found: RunnerOutput) -> None:
    errors = 0
    for summary in matches(_SUMMARY, lines):
        counts = counts_in(summary[1])
        found.finished = True
        found.passes += counts["passed"] + counts["xpassed"]
        found.fails += counts["failed"]
        errors += counts["error"] + counts["errors"]
    if errors and not found.failures and not found.fails:
        found.failures.append(Failure(text=excerpt(line for line in lines if line.startswith("E  "))))
    found.stopped |= len(found.failures) < found.fails + errors
    if not found.finished and (progress := matches(_PROGRESS, lines)):  # -qq prints no summary
        marks = "".join(row[1] for row in progress)
        is_last = progress[-1][2] == "100"
        found.fails, found.passes = marks.count("F"), marks.count(".")
        found.finished = is_last and "E" not in marks and not progress[0].string.count(".py ")


def _failures(lines: Sequence[str], red: dict[str, str]) -> list[Failure]:
    """The failures with their tracebacks. Those are headed `Class.test`; only the lists give a whole id."""
    tracebacks: dict[str, list[list[str]]] = {}
    failures = []
    for heading, body in sections(lines, _HEADING, _SECTION_END):
        if heading[1] == "ERROR collecting ":
            failures.append(Failure(text=_text(body), file=heading[2]))
        elif any(line.startswith("E  ") or _LOCATION.match(line) for line in body):
            tracebacks.setdefault(heading[2], []).append(body)
    for node, why in red.items():
        file, _, inside = node.partition("::")
        if inside:
            path, bracket, parameters = inside.partition("[")
            bodies = tracebacks.get(path.replace("::", ".") + bracket + parameters)
            text = _text(bodies.pop(0)) if bodies else excerpt([why])
            failures.append(Failure(node, text, path.rpartition("::")[2], file))
        else:
            failures.append(Failure(text=excerpt([why]), file=file))
    if not red:
        failures += [_from_traceback(name, body) for name, bodies in tracebacks.items() for body in bodies]
    return failures


def _from_traceback(heading: str, body: Sequence[str]) -> Failure:
    path, bracket, parameters = heading.partition("[")
    file, inside = first(_LOCATION, body), path.replace(".", "::") + bracket + parameters
    return Failure(f"{file}::{inside}" if file else heading, _text(body), path.rpartition(".")[2], file)


def _text(body: Sequence[str]) -> str:
    errors = [line for line in body if line.startswith("E  ")]
    if not errors:
        return excerpt(without_foreign_frames(body), _LOCATION)
    context = [
        line
        for above, line in zip(["", *body], body, strict=False)
        if line.startswith(">") or _LOCATION.match(line) or (_LOCATION.match(above) and ": in " in above)
    ]
    return excerpt(errors[:6] + without_foreign_frames(["-", *context])[1:] + errors[6:], _LOCATION)


RUNNER = Runner(
    "pytest",
    "python",
    RunnerOptions(
        commands=("pytest", "py.test"),
        names="-k=",
        skips="--deselect= --ignore= --ignore-glob=",
        subsets="-m= --sw --stepwise --testmon",
        reruns="--lf --last-failed",
        bails="-x --exitfirst --maxfail",
        dry="--collect-only --co --markers --fixtures --setup-plan",
        others="-n= -p= -c= -o= -W= -r= --tb= --cov= --cov-report= --rootdir= --dist= --color= --capture="
        " --junitxml= --basetemp= --log-level= --log-cli-level= --import-mode= --override-ini= --ds="
        " --asyncio-mode= --log-file= --cov-config= --timeout-method= --numprocesses= --show-capture=",
    ),
    _read,
    remnant=Regex(r"E {3,}+\S"),
)
