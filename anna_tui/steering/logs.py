"""Which lines of a test or build log tell of failures, and which sum it up."""

from collections.abc import Sequence

from anna_tui.regexes import Regex

_COLOR_CODE = Regex(r"\x1b\[[0-9;]*m")
_SCANNED = 400  # characters of a line
_TASK_PREFIX = Regex(r"^\[(?!ERROR|INFO|WARN|FAIL| ?\d+%)[^\]]{1,80}\] +(?:\| )?")
_PASSED = Regex(
    r" PASSED\b| SKIPPED\b|\.\.\. (?:ok|ignored)$"
    r"|^\S{0,200} ?(?<![.sx])[.sx]{3,}+ *+(?:\[ ?\d+%\])?$"  # a row of dots is tried from its start alone
    r"|^\s*(?:ok\s|PASS\b|--- (?:PASS|SKIP)|=== (?:RUN|PAUSE|CONT)|[✓✔√✅]|\(pass\)|Passed \S|\? {2,})"
    r'|"Action":"(?:pass|run|skip)"|"Output":"(?:=== RUN|--- PASS)'
)
_PROGRESS = Regex(
    r"\s*(?:(?:Compiling|Checking|Downloading|Downloaded|Collecting|Installing|Building) "
    r"|\[ ?\d+%\] Buil|\[INFO\])"
)
_FAILURE = Regex(
    # Verdicts
    r"\bFAIL(?:ED|URES?)?\b|\bERRORS?\b|\bFailure\b|\bfailed(?::| to\b| with\b)|ERR!|^\s*not ok\b"
    r"|^\s*(?:[✗✕\u00d7✖●❌]|\(fail\)|Failed \S|\d+\) )|^(?:[Ff]ailures|Failed examples):|^\s*\d+ failing"
    r'|"(?:Action|status|outcome|state|result)": ?"(?:fail|failed|failure|error)"'
    # Exceptions and crashes
    r"|\w(?:Error|Exception)(?::|$)|^E   |^Traceback |^panic: |panicked at|^fatal:|\*\*\* "
    r"|Segmentation fault|core dumped|SIG(?:SEGV|ABRT|KILL|BUS)|^Killed"
    r"|\b[Ee]xit(?:ed with)? (?:code|status):? [1-9]"
    # Compilers and linters
    r"|\b[Ee]rror(?:\[\w+\]| [A-Z]+\d+)?:|undefined reference|^e: |^\s+\d+:\d+ +error "
    r"|\w\.\w{1,4}:\d+:(?:\d+:?)? \S|--> \S{1,200}:\d+:\d+"
)
_REPORT = Regex(r"^=+ (?:FAILURES|ERRORS) =+$|^[Ff]ailures:$|^\s*\d+ failing$")
_SUMMARY = Regex(
    r"\b\d+ (?:passed|failed|passing|failing|errors?|warnings?|examples|tests?|pass|fail)\b"
    r"|^(?:Ran \d+|test result:|Tests?(?: Suites| run)?:|# (?:pass|fail|tests) "
    r"|(?:\[INFO\] )?BUILD |Exit code|FAIL\s)"
)
_LEAD_IN = 3
_LONGEST_QUIET = 60  # lines without any sign of the failure, after which its details are taken to be over


def failures(lines: Sequence[str]) -> set[int]:
    """Each failure, with its details: all that follows it until the log is back to routine."""
    plain = _plain(lines)
    routine = list(map(_is_routine, plain))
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
            if remaining and not line[:1].isspace():
                remaining -= 1
    return kept


def summaries(lines: Sequence[str]) -> set[int]:
    return {index for index, line in enumerate(_plain(lines)) if _SUMMARY.search(line)}


def has_results(lines: Sequence[str]) -> bool:
    return any(_SUMMARY.search(line) for line in _plain(lines[-20:]))


def tells_of_failure(line: str) -> bool:
    return bool(_FAILURE.search(line))


def _is_routine(line: str) -> bool:
    """Whether a line is a passing test, whatever its name says, or progress with no word of failure."""
    if _PASSED.search(line):
        return not line.startswith("E   ")
    return bool(_PROGRESS.match(line)) and not _FAILURE.search(line)


def _start_of_lead_in(plain: Sequence[str], routine: Sequence[bool], index: int) -> int:
    """Where the lines that lead up to a failure start. Go prints a test's messages before its verdict."""
    reach = _LONGEST_QUIET if plain[index].lstrip().startswith("--- FAIL") else _LEAD_IN
    start = index
    while start and index - start < reach and not routine[start - 1]:
        start -= 1
    return start


def _plain(lines: Sequence[str]) -> list[str]:
    return [_TASK_PREFIX.sub("", _COLOR_CODE.sub("", line[:_SCANNED])).rstrip() for line in lines]
