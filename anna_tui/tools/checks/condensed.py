"""The summaries that rtk prints in place of a runner's output. An agent's hook may add it to any command."""

from collections.abc import Sequence

from anna_tui.model.checks import Failure
from anna_tui.regexes import Regex
from anna_tui.tools.checks.lines import counts_in, excerpt, matches, sections
from anna_tui.tools.checks.runner import RunnerOutput

_SUMMARY = Regex(r"(?:✓ )?(?:Go test|Pytest|cargo (?:next)?test|RSpec|rake test): (\d++ [a-z].*)")
_TALLY = Regex(r"PASS \((\d{1,9})\) FAIL \((\d{1,9})\)")
_FAILED = Regex(r" *+(?:\d++\. (?:\[FAIL\] |❌ )?|\[FAIL\] |❌ )(\S.*)")
_END = Regex(r"$|\[full output")


def read_condensed(lines: Sequence[str]) -> RunnerOutput:
    found = RunnerOutput()
    for summary in matches(_SUMMARY, lines):
        counts = counts_in(summary[1])
        found.finished = True
        found.passes += counts["passed"] + counts["runs"]
        found.fails += counts["failed"] + counts["failures"] + counts["errors"]
    for tally in matches(_TALLY, lines):
        found.finished = True
        found.passes += int(tally[1])
        found.fails += int(tally[2])
    if found.fails:
        for test, body in sections(lines, _FAILED, _END):
            found.failures.append(Failure(test[1], excerpt(body), test[1].rpartition("::")[2]))
    return found
