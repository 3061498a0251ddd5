"""cargo-nextest."""

from collections.abc import Sequence

from msgspec.structs import replace

from anna_tui.regexes import Regex
from anna_tui.tools.checks import rust
from anna_tui.tools.checks.lines import counts_in, matches, sections
from anna_tui.tools.checks.runner import Runner, RunnerOutput

_RESULT = Regex(
    r" *+(?:TRY \d++ )?(PASS|LEAK|SKIP|FAIL|TIMEOUT|ABORT|SIG[A-Z]++) \[[ \d.s]++\]"
    r" (?:\([^)]*+\) )?(\S++) (\S++)$"
)
_END = Regex(r"─{6}|-{12}| *+Cancell?ing due to|error: test run failed")
_SUMMARY = Regex(r" *+Summary \[[ \d.s]++\] \d++(/\d++)? tests? run: (.*)")
_HARNESS = Regex(r"\s*+(?:std(?:out|err) ─|[-─]{3,}+ STD|running 1 test|failures:|test )")


def _read(lines: Sequence[str]) -> RunnerOutput:
    found = RunnerOutput()
    for result, body in sections(lines, _RESULT, _END):
        outcome, binary, name = result.groups()
        if outcome in ("PASS", "LEAK", "SKIP"):
            (found.skipped if outcome == "SKIP" else found.passed).append(name)
        else:
            output = [line for line in body if not _HARNESS.match(line) and line.strip() != name]
            found.failures.append(rust.failure_of(name, output, binary.rpartition("::")[2]))
    for summary in matches(_SUMMARY, lines):
        counts = counts_in(summary[2])
        found.finished, found.stopped = True, bool(summary[1])
        found.passes += counts["passed"]
        found.fails += counts["failed"] + counts["timed"]
    if found.finished and not found.fails:
        found.failures = []  # they passed when tried again
    elif "error: test run failed" in lines:
        found.fails = max(found.fails, 1)
    elif not found.failures:
        found.failures = rust.build_failures(lines)
    return found


RUNNER = Runner(
    "nextest", "rust", replace(rust.USAGE, commands=("cargo nextest run", "cargo nextest r")), _read
)
