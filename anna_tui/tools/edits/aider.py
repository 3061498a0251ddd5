"""Edits that a model writes into its reply for Aider to apply: SEARCH/REPLACE, diffs and whole files."""

from collections.abc import Iterator

from msgspec import Struct

from anna_tui.model.changes import ChangeKind
from anna_tui.regexes import Regex
from anna_tui.tools.edits import diffs

_SEARCH = Regex(r"<{5,9} SEARCH>?")
_DIVIDER = Regex(r"={5,9}")
_REPLACE = Regex(r">{5,9} REPLACE")
_FENCE = Regex(r"(`{3,4})[\w+#.-]*|<(source|code|pre|codeblock|sourcecode)>")
_FILE_NAME = Regex(r"(?:\w:)?[^:;,!?=\"'<>|{}]*(?:[./\\][\w-]+|file|FILE|README|LICENSE)")
_LONGEST_NAME = 250
_NAME_REACH = 3  # lines above a block


class TextEdit(Struct, frozen=True):
    file: str
    way: ChangeKind
    diff: str
    quotation: str = ""
    """How a report of its failure would quote it, without white space."""


def edits_in(reply: str, whole_files: bool) -> list[TextEdit]:
    """The edits in a reply. A listing under a file's name is one only with `whole_files`."""
    lines = diffs.lines_of(reply)
    return [*_replacements(lines)] or [*_hunks(lines)] or ([*_listings(lines)] if whole_files else [])


def squeezed(text: str) -> str:
    return "".join(text.split())


def _replacements(lines: list[str]) -> Iterator[TextEdit]:
    file, start, divider = "", -1, -1
    for index, line in enumerate(map(str.strip, lines)):
        if _SEARCH.fullmatch(line):
            above = reversed(lines[max(0, index - _NAME_REACH) : index])
            file, start, divider = next(filter(None, map(_file_name, above)), file), index, -1
        elif divider < 0 <= start and _DIVIDER.fullmatch(line):
            divider = index
        elif divider >= 0 and (_REPLACE.fullmatch(line) or _DIVIDER.fullmatch(line)):
            old, new = "\n".join(lines[start + 1 : divider]), "\n".join(lines[divider + 1 : index])
            start = divider = -1
            if file and (diff := diffs.replaced(old, new)):
                # An empty search makes the file, or adds to its end.
                way = ChangeKind.MODIFY if old.strip() else ChangeKind.CREATE
                yield TextEdit(file, way, diff, squeezed(f"{file}<<<<<<<SEARCH{old}======={new}>>>>>>>"))


def _hunks(lines: list[str]) -> Iterator[TextEdit]:
    file, way = "", ChangeKind.MODIFY
    for opening, body in _fenced(lines):
        if not lines[opening].startswith("```diff"):
            continue
        hunk: list[str] = []
        for line, following in zip([*body, "@@"], [*body[1:], "", ""], strict=False):
            is_header = line.startswith("--- ") and following.startswith("+++ ")
            if is_header or line.startswith("@@"):
                if file and any(each.startswith(("+", "-")) for each in hunk):
                    before = "".join(each[1:] for each in hunk if not each.startswith("+"))
                    yield TextEdit(file, way, "\n".join(hunk), squeezed(f"```{before}```"))
                hunk = []
                if is_header:
                    file, way = _target(line[4:].strip(), following[4:].strip())
            elif line[:1] in "+- " and (hunk or not line.startswith("+++ ")):
                hunk.append(line or " ")


def _target(old: str, new: str) -> tuple[str, ChangeKind]:
    if old.startswith(("a/", diffs.NO_FILE)) and new.startswith(("b/", diffs.NO_FILE)):
        old, new = old.removeprefix("a/"), new.removeprefix("b/")
    return diffs.target_of(old, new)


def _listings(lines: list[str]) -> Iterator[TextEdit]:
    for opening, body in _fenced(lines):
        if opening and (file := _file_name(lines[opening - 1])):
            yield TextEdit(file, ChangeKind.WRITE, diffs.added("\n".join(body)))


def _fenced(lines: list[str]) -> Iterator[tuple[int, list[str]]]:
    """The place of each opening fence, with the lines up to the closing one."""
    opening, closing = 0, ""
    for index, line in enumerate(map(str.rstrip, lines)):
        if closing and line == closing:
            yield opening, lines[opening + 1 : index]
            closing = ""
        elif not closing and (fence := _FENCE.fullmatch(line)):
            opening, closing = index, fence[1] or f"</{fence[2]}>"


def _file_name(line: str) -> str:
    name = line.strip().rstrip(":").strip("#*` ")
    is_prose = name.count(" ") > 3 or (line.rstrip().endswith(":") and " " in name)
    is_name = len(name) < _LONGEST_NAME and not is_prose and _FILE_NAME.fullmatch(name)
    return name if is_name and not _FENCE.fullmatch(line.strip()) else ""
