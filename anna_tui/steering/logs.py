"""Which lines of a test or build log tell of failures, and which sum it up."""

import re
from collections.abc import Sequence

_COLOR_CODE = re.compile(r"\x1b\[[0-9;]*m")
_SCANNED = 400  # characters of a line
_ROUTINE = re.compile(
    r" PASSED\b| SKIPPED\b|\.\.\. (?:ok|ignored)$|^\S{0,200} ?[.sx]{3,} *(?:\[ ?\d+%\])?$"
    r"|^\s*(?:ok\s|PASS\b|--- (?:PASS|SKIP)|=== (?:RUN|PAUSE|CONT)|[✓✔√]|\(pass\)|Passed \S|\? {2,}"
    r"|(?:Compiling|Checking|Downloading|Downloaded|Collecting|Installing|Building) |\[ ?\d+%\] Buil"
    r"|\[INFO\])"
)
_FAILURE = re.compile(
    r"\bFAIL(?:ED|URES?)?\b|\bERRORS?\b|\b[Ee]rror(?:\[\w+\]| [A-Z]+\d+)?:|\w(?:Error|Exception)(?::|$)|ERR!"
    r"|^E   |^Traceback |^panic: |panicked at|^fatal:|^\s*not ok\b"
    r"|^\s*(?:[✗✕\u00d7✖●]|\(fail\)|Failed \S|\d+\) )"
    r"|^(?:[Ff]ailures|Failed examples):|^\s*\d+ failing|\*\*\* |undefined reference|^\S+\.go:\d+:\d+: "
)
_REPORT = re.compile(r"^=+ (?:FAILURES|ERRORS) =+$|^[Ff]ailures:$|^\s*\d+ failing$")
_SUMMARY = re.compile(
    r"\b\d+ (?:passed|failed|passing|failing|errors?|warnings?|examples|tests?|pass|fail)\b"
    r"|^(?:Ran \d+|test result:|Tests?(?: Suites| run)?:|# (?:pass|fail|tests) "
    r"|(?:\[INFO\] )?BUILD |Exit code)"
)
_LEAD_IN = 3
_LONGEST_QUIET = 60  # lines without any sign of the failure, after which its details are taken to be over


def failures(lines: Sequence[str]) -> set[int]:
    """Each failure, with its details: all that follows it until the log is back to routine."""
    plain = _plain(lines)
    routine = [bool(_ROUTINE.search(line)) and not line.startswith("E   ") for line in plain]
    kept: set[int] = set()
    remaining, in_report = 0, False
    for index, line in enumerate(plain):
        in_report |= bool(_REPORT.match(line))  # runners print the report of all failures last
        if not routine[index] and _FAILURE.search(line):
            kept.update(range(_start_of_lead_in(plain, routine, index), index))
            remaining = _LONGEST_QUIET
        elif routine[index]:
            remaining = 0
        if remaining or (in_report and not routine[index]):
            kept.add(index)
            remaining -= remaining > 0 and not line[:1].isspace()
    return kept


def summaries(lines: Sequence[str]) -> set[int]:
    return {index for index, line in enumerate(_plain(lines)) if _SUMMARY.search(line)}


def has_results(lines: Sequence[str]) -> bool:
    return any(_SUMMARY.search(line) for line in _plain(lines[-20:]))


def _start_of_lead_in(plain: Sequence[str], routine: Sequence[bool], index: int) -> int:
    """Go prints a test's messages before its verdict."""
    reach = _LONGEST_QUIET if plain[index].lstrip().startswith("--- FAIL") else _LEAD_IN
    start = index
    while start and index - start < reach and not routine[start - 1]:
        start -= 1
    return start


def _plain(lines: Sequence[str]) -> list[str]:
    return [_COLOR_CODE.sub("", line[:_SCANNED]).rstrip() for line in lines]
