"""What Maven and Gradle have in common: the compilers' errors, and stack traces."""

import re
from collections.abc import Sequence

from anna_tui.model.checks import Failure
from anna_tui.regexes import Regex
from anna_tui.tools.checks.lines import excerpt, failures_by_file, sections

_ERROR = Regex(
    r"(?:\[ERROR\] |e: |:\w++(?=/))?(?:file://)?(?P<said>(?P<file>(?:\w:)?[^\s:]+\.(?:java|kts?|scala|groovy))"
    r"(?::\[\d++,\d++\] |:\d++: error: |:\d++:\d++ |: \(\d++, \d++\)).*)"
)
_ERROR_END = Regex(r"(?!\s|\[ERROR\]   )")
_FRAME = Regex(r"\s++at ")
_FOREIGN_FRAME = Regex(
    r"\s++(?:at (?:app//)?(?:java|jdk|sun|kotlin|junit"
    r"|org\.(?:junit|assertj|apache|gradle|springframework|mockito))\b"
    r"|\.\.\. \d)"
)


def build_failures(lines: Sequence[str]) -> list[Failure]:
    return failures_by_file(
        (error["file"], line.removeprefix("[ERROR]"))
        for error, body in sections(lines, _ERROR, _ERROR_END)
        for line in (error["said"], *body)
    )


def failure_of(name: str, test_class: str, method: str, trace: Sequence[str]) -> Failure:
    """A test's failure. Its group is the class without its package, which some summaries leave out."""
    group = test_class.rpartition(".")[2].partition("$")[0]
    text = excerpt((line for line in trace if not _FOREIGN_FRAME.match(line)), _FRAME)
    file = re.search(rf"\b{re.escape(group)}\.(?:java|kt|scala|groovy)\b", text)
    return Failure(name, text, re.split(r"[(\[]", method)[0], file[0] if file else "", group)
