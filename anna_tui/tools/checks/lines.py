"""Turns terminal output into plain lines, and picks sections and excerpts from them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from anna_tui.model.checks import Failure
from anna_tui.regexes import Regex

_LONGEST_LINE = 1000  # which also bounds what any pattern can cost
_LONGEST_QUOTE = 300
_LONGEST_TEXT = 1500
_ESCAPE = Regex(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]?|\][^\x07\x1b\n]*+\x07?|[()]\w|[\\=>78M])?")
_LINE_NUMBER = Regex(r"(?m)^ {0,6}+\d{1,6}+[\t→]")  # as a tool that reads files adds it
_TASK = "(?:test|e2e|spec|coverage)"
_LABEL = Regex(
    r"failed in sandbox: |(?:Output|Stdout|Stderr): |<(?:output|stdout|stderr)>"  # an agent's
    r"|(?:➤ YN0000: )?\[(?:[a-z@][\w:./-]*+ *+|\d\d?)\]:?(?: |$)"  # mise, yarn, concurrently, npm-run-all
    rf"|(?!cargo |go |rake )[@a-z][\w./-]*+[: ]{_TASK}(?:[:-]\w++)*+:(?: |$)"  # turbo, pnpm -r, bun --filter
    r"|@[\w.-]++/[\w.-]++:(?: |$)"  # lerna, nx
    r"|[\w-]+[-_]\d ++\|(?: |$)"  # docker compose
    r"|#\d++ \d++\.\d++(?: |$)"  # docker build
    r"|✓ (?=test result: )"  # rtk
)
_COUNT = Regex(r"(?<![\d.])(\d{1,9}) ([a-z]++)")
_COMPLAINT = Regex(
    r"(?i)(?<![\w/.-])(?:\w{0,40}(?:error|exception)|fatal|panic(?:ked)?|assert(?:ion)?|expected|want|got"
    r"|failed to|cannot|could not|not found|no such|timed out|refused|denied|missing)(?![\w/.-])|✖|❌"
)
_ROUTINE = Regex(
    r"\s*+(?:[✓✔>$+]|ok\b|PASS|--- (?:PASS|SKIP)|=== |\(pass\)|test \S++ \.\.\. |warning|npm (?:error|ERR)"
    r"|ELIFECYCLE|ERROR task failed|error: (?:script|test failed|test run failed|failed to push))"
)
_FOREIGN_FRAME = Regex(r"node_modules/|node:|site-packages/|<anonymous>\)$|<frozen |/rustc/|/gems/")


def lines_of(output: str) -> list[str]:
    lines = []
    for raw in _LINE_NUMBER.sub("", _ESCAPE.sub("", output)).split("\n"):
        line = raw.rstrip().rpartition("\r")[2][:_LONGEST_LINE]
        lines.append(line[label.end() :] if (label := _LABEL.match(line)) else line)
    return lines


def matches(pattern: Regex[str], lines: Iterable[str]) -> list[re.Match[str]]:
    return list(filter(None, map(pattern.match, lines)))


def first(pattern: Regex[str], lines: Iterable[str]) -> str:
    """The first group of the first line that matches."""
    return next((found[1] for found in map(pattern.match, lines) if found), "")


def sections(
    lines: Iterable[str], heading: Regex[str], end: Regex[str]
) -> Iterator[tuple[re.Match[str], list[str]]]:
    """Each heading, with the lines under it up to the next heading or an end."""
    current: re.Match[str] | None = None
    body: list[str] = []
    for line in lines:
        found = heading.match(line)
        if found or (current and end.match(line)):
            if current:
                yield current, body
            current, body = found, []
        elif current:
            body.append(line)
    if current:
        yield current, body


def failures_by_file(errors: Iterable[tuple[str, str]], place: Regex[str] | None = None) -> list[Failure]:
    """One failure for each file, from a compiler's lines, each of which comes with its file."""
    by_file: dict[str, list[str]] = {}
    for file, line in errors:
        by_file.setdefault(file, []).append(line)
    return [Failure(text=excerpt(said, place), file=file) for file, said in by_file.items()]


def counts_in(summary: str) -> Counter[str]:
    """The counts in a summary such as "2 failed, 5 passed"."""
    counts: Counter[str] = Counter()
    for number, word in _COUNT.findall(summary):
        counts[word] += int(number)
    return counts


def without_foreign_frames(lines: Sequence[str]) -> list[str]:
    """The lines without libraries' stack frames. The first is the message, and always stays."""
    said = [line for line in lines if line.strip()]
    return said[:1] + [line for line in said[1:] if not _FOREIGN_FRAME.search(line)]


def complaints_in(lines: Iterable[str]) -> list[str]:
    """The lines that seem to say what went wrong, in output of no known format."""
    return [line for line in lines if _COMPLAINT.search(line) and not _ROUTINE.match(line)]


def excerpt(lines: Iterable[str], location: Regex[str] | None = None) -> str:
    """The first lines that fit, each once. A long diff does not crowd out the locations after it."""
    quotes = list(dict.fromkeys(filter(None, (line.strip()[:_LONGEST_QUOTE] for line in lines))))
    reserved = [quote for quote in quotes if location.match(quote)][:3] if location else []
    room = _LONGEST_TEXT - sum(len(quote) + 1 for quote in reserved)
    kept = []
    for quote in quotes:
        if quote in reserved or (room := room - len(quote) - 1) >= 0:
            kept.append(quote)
    return "\n".join(kept)
