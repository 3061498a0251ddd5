"""Finds the diagnostics and summaries in any text, whichever tools printed them."""

import re
from collections.abc import Iterable, Sequence

from msgspec import Struct

from anna_tui.model.checks import Failure
from anna_tui.regexes import Regex
from anna_tui.tools.checks.lines import excerpt, matches
from anna_tui.tools.checks.shapes import Meaning, Shape, shapes_of
from anna_tui.tools.paths import absolute

_LONGEST_BODY = 60
_MOST_FAILURES = 50
_CONTINUATION = Regex(r"[ \t^]|[-+]|>? ?\d++ ++[|│+-]|(?:help|note): |\.\.\.|@@")
_TASK = r"(?:build|compile|lint|type-?check|check|format|tsc)[\w-]*+(?::[\w-]++)*+"
_LABEL = Regex(rf"(?:(?P<folder>[\w.][\w./-]*+) |@[\w./-]++ |[@\w./-]++:){_TASK}(?::(?: |$)|(?=\$ ))|\[\d\] ")
_PACKAGE = Regex(r"> \S++ \S++ (/\S++)$")
_NPM_PACKAGE = Regex(r"> \S{1,200}@\d\S*+ \S++$")
_NPM_PATH = Regex(r"npm (?:ERR!|error) path (/\S++)$")


class Diagnostic(Struct, frozen=True):
    """An error, a warning or a summary, with the lines that continue it."""

    at: int
    tool: str
    meaning: Meaning
    lines: Sequence[str]
    file: str
    rule: str


def failures_in(lines: Sequence[str]) -> list[Failure]:
    """The errors of every known tool, with paths from the folder that the command ran in."""
    return failures_from(found for found in diagnostics_in(lines) if found.meaning is Meaning.ERROR)


def failures_from(diagnostics: Iterable[Diagnostic]) -> list[Failure]:
    """One failure for each rule in each file, since lines move from one run to the next."""
    said: dict[tuple[str, str], list[str]] = {}
    for diagnostic in diagnostics:
        said.setdefault((diagnostic.file, diagnostic.rule), []).extend(diagnostic.lines)
    first_ones = list(said.items())[:_MOST_FAILURES]
    return [Failure(rule, excerpt(lines), file=file) for (file, rule), lines in first_ones]


def without_label(line: str) -> str:
    """The line without the package and task that turbo, pnpm or bun put before it."""
    return line[label.end() :] if (label := _LABEL.match(line)) else line


def diagnostics_in(labelled: Sequence[str]) -> list[Diagnostic]:
    lines = list(map(without_label, labelled))
    heads = list(map(shapes_of, lines))
    starts = {
        at for at, fits in enumerate(heads) if any(shape.meaning is not Meaning.HINT for shape, _ in fits)
    }
    diagnostics: list[Diagnostic] = []
    heading, end = "", 0
    for at, folder in enumerate(_folders(labelled)):
        if at < end:
            continue
        for shape, head in heads[at]:
            body = _body(shape, lines, at, starts)
            if (groups := _groups(shape, head, body, heading)) is not None:
                file = absolute(groups["file"], folder) if "file" in groups else ""
                meaning = Meaning.WARNING if "warning" in groups else shape.meaning
                if shape.under and diagnostics and _is_hint(diagnostics[-1], heading):
                    diagnostics.pop()  # what looked like an entry in a list of files
                diagnostics.append(
                    Diagnostic(at, shape.tool, meaning, body, file, groups.get("rule", shape.rule))
                )
                end = at + len(body)
                break
        if at not in starts and lines[at][:1].strip():
            heading = lines[at]
    return diagnostics


def _is_hint(diagnostic: Diagnostic, line: str) -> bool:
    return diagnostic.meaning is Meaning.HINT and diagnostic.lines[0] == line


def _folders(lines: Sequence[str]) -> list[str]:
    """The folder of the package that each line comes from, as far as pnpm or npm tells."""
    folders: list[str] = []
    by_label: dict[str, str] = {}
    start = 0
    for at, line in enumerate(lines):
        label = _LABEL.match(line)
        prefix = label[0] if label else ""
        if package := _PACKAGE.match(line, len(prefix)):
            by_label[prefix] = package[1]
        folders.append(by_label.get(prefix) or (label and label["folder"]) or "")
        if _NPM_PACKAGE.match(line):
            start = at
        elif failed := _NPM_PATH.match(line):  # npm names the folder only afterwards
            folders[start:at], start = [failed[1]] * (at - start), at
    return folders


def _body(shape: Shape, lines: Sequence[str], start: int, starts: set[int]) -> Sequence[str]:
    end, limit = start + 1, min(len(lines), start + _LONGEST_BODY)
    while shape.meaning is Meaning.FAILED and end < limit and lines[end].startswith("* "):  # counts by rule
        end += 1
    while shape.meaning is Meaning.ERROR and end < limit and end not in starts:
        if not (_CONTINUATION.match(lines[end]) or (shape.is_spaced and not lines[end])):
            break
        end += 1
    return lines[start:end]


def _groups(shape: Shape, head: re.Match[str], body: Sequence[str], heading: str) -> dict[str, str] | None:
    """What the shape's patterns capture, or None if one of them does not match."""
    wanted = [matches(detail, body) for detail in shape.details]
    if shape.under:
        wanted.append(matches(shape.under, [heading]))
    if not all(wanted):
        return None
    found = [head, *(each[0] for each in wanted)]
    return {name: value for match in found for name, value in match.groupdict().items() if value}
