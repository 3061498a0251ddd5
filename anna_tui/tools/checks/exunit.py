"""Elixir's ExUnit, through `mix test`."""

from collections.abc import Sequence

from anna_tui.model.checks import Failure
from anna_tui.regexes import Regex
from anna_tui.tools.checks.lines import counts_in, excerpt, first, matches, sections
from anna_tui.tools.checks.runner import Runner, RunnerOptions, RunnerOutput

_FAILED = Regex(r" *+\d++\) ((?:test|doctest|property|feature) (.*) \([A-Z][\w.]*+\))$")
_INVALID = Regex(r" *+\d++\) [A-Z][\w.]*+: failure on setup_all")
_END = Regex(r"\S|  \* ")
_PLACE = Regex(r"\s*+(?:\(\w++ [\d.]++\) |└─ )?([^\s:]+\.exs?):\d")
_MODULE = Regex(r"([A-Z][\w.]*+) \[\S+\.exs\]$")
_TRACED = Regex(r"  \* (test .*) \((skipped|excluded|[\d.]++ms)\) \[L#\d++\]$")
_SUMMARY = Regex(r"(?:\d++ (?:doctests?|propert\w++|features?|tests?), )++\d++ failures?")
_RESULT = Regex(r"Result: (\d{1,9})(?:/(\d{1,9}))? passed(.*)")  # from Elixir 1.20 on
_NOT_COMPILED = Regex(r"== Compilation error in file (\S++) ==")
_GAVE_UP = Regex(r"\*\* \(CompileError\) ([^\s:]++): cannot compile")
_DIAGNOSTIC = Regex(r" *+error: ")
_DIAGNOSTIC_END = Regex(r"$")
_NO_START = Regex(
    r"\*\* \(Mix\) |Compilation failed due to warnings|Paths given to \"mix test\" did not match"
)


def _read(lines: Sequence[str]) -> RunnerOutput:
    found = RunnerOutput()
    for heading, body in sections(lines, _FAILED, _END):
        text = excerpt(body[1:] + body[:1], _PLACE)
        found.failures.append(Failure(heading[1], text, heading[2], first(_PLACE, body)))
    for heading, body in sections(lines, _INVALID, _END):
        found.failures.append(Failure(text=excerpt([*body, heading.string]), file=first(_PLACE, body[::-1])))
    diagnostics = sections(lines, _DIAGNOSTIC, _DIAGNOSTIC_END)
    errors = [line for error, body in diagnostics for line in (error.string, *body)]
    for index, line in enumerate(lines):
        if broken := _NOT_COMPILED.match(line):
            said = [*errors, *lines[index + 1 : index + 9]]
            found.failures.append(Failure(text=excerpt(said), file=broken[1]))
        elif _NO_START.match(line):
            found.failures.append(Failure(text=excerpt(lines[index : index + 4])))
    if not found.failures and (file := first(_GAVE_UP, lines)):  # `tail` leaves only the last word
        found.failures.append(Failure(text=excerpt([*errors, *lines[-8:]]), file=file))
    _read_trace(lines, found)
    for summary in matches(_SUMMARY, lines):
        counts = counts_in(summary.string.partition(" (")[0])  # what is in brackets is not in the total
        total = sum(counts[word] for word in counts if word.startswith(("test", "doc", "prop", "feat")))
        found.finished = True
        found.stopped |= bool(counts["invalid"])
        found.passes += max(0, total - counts["skipped"] - counts["excluded"])
        found.fails += counts["failure"] + counts["failures"]
    for result in matches(_RESULT, lines):
        found.finished = True
        found.stopped |= "invalid" in result[3]
        found.passes += int(result[1])
        found.fails += int(result[2] or result[1]) - int(result[1])
    return found


def _read_trace(lines: Sequence[str], found: RunnerOutput) -> None:
    """Note the skipped tests that --trace lists. It lists a failure just like a pass."""
    module = ""
    for line in lines:
        module = first(_MODULE, [line]) or module
        if (test := _TRACED.match(line)) and test[2] == "skipped":
            found.skipped.append(f"{test[1]} ({module})")


RUNNER = Runner(
    "exunit",
    "elixir",
    RunnerOptions(
        commands=("mix test",),
        subsets="--only= --exclude= --stale --partitions=",
        reruns="--failed",
        extras="--include=",
        bails="--max-failures",
    ),
    _read,
)
