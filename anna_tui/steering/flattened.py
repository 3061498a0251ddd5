"""Applies changes to a history that the agent has flattened into one text, to have it summarised.

OpenCode, pi and Aider do that. The text has no ids, so its entries are paired with the session's blocks in
order. That way, of two blocks that read the same, only the one that was changed is replaced.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from anna_tui.jsonio import as_object, object_in
from anna_tui.model.blocks import Block
from anna_tui.model.parts import Kind, Role
from anna_tui.redact import secrets_in
from anna_tui.regexes import Regex
from anna_tui.steering.placeholders import filled, literal_pieces
from anna_tui.steering.stubs import arguments_of, has_json_arguments

_LABEL = Regex(
    r"^(?:(?P<user>\[User\]: |# USER\n)|(?P<assistant>\[Assistant\]: |# ASSISTANT\n|<prior-summary>\n)"
    r"|(?P<tool_call>\[Assistant tool calls?\]: )|(?P<tool_result>\[Tool (?:result|error)\]: ))",
    re.MULTILINE,
)
_OPENINGS = ("Here is the conversation so far:\n", "# USER\n", "# ASSISTANT\n", "# Conversation\n[")
_TRUNCATED = "\n[truncated]"
_CUT = Regex(r"\n\[truncated\]|\n\n\[\.\.\. \d{1,12} more characters truncated\]")
_LONGEST_CUT = 50
_NEXT_CALL = "; "
_LONGEST_KEY, _KEY_LINE = 20_000, 80  # characters


class SourceBlock(Struct, frozen=True):
    """A block of the session's context, as it is stored or, if its text is not, as it was last sent."""

    block: Block
    text: str
    raw: Any
    change: str | None
    """What the model is given in its place."""


class _Match(Struct, frozen=True):
    end: int
    secrets: list[str]
    is_truncated: bool = False


def is_flattened(text: str) -> bool:
    return text.startswith(_OPENINGS) or "<conversation>\n[" in text


def with_changes(text: str, sources: Iterable[SourceBlock]) -> str:
    starts = defaultdict[str | None, list[int]](list)
    for label in _LABEL.finditer(text):
        starts[label.lastgroup].append(label.end())
    has_keywords = any(text.endswith("calls]: ", 0, start) for start in starts[Kind.TOOL_CALL])
    replacements: list[tuple[int, int, str]] = []
    for source in sources:
        block = source.block
        unpaired = starts[block.kind if block.kind in (Kind.TOOL_CALL, Kind.TOOL_RESULT) else block.role]
        pieces = literal_pieces(_entry(source, None, has_keywords))
        matches = ((start, match) for start in unpaired if (match := _match(text, start, pieces)))
        if not (found := next(matches, None)):
            continue
        start, match = found
        unpaired.remove(start)
        if block.role is Role.USER and block.kind is not Kind.TOOL_RESULT:
            unpaired.insert(0, match.end + 1)  # the next part of the same message has no label
        elif text.startswith(_NEXT_CALL, match.end):
            unpaired.insert(0, match.end + len(_NEXT_CALL))
        if source.change:
            new = filled(_entry(source, source.change, has_keywords), match.secrets)
            if match.is_truncated and len(new) > match.end - start:
                new = new[: match.end - start] + _TRUNCATED
            replacements.append((start, match.end, new))
    return _replaced(text, sorted(replacements))


def _entry(source: SourceBlock, change: str | None, has_keywords: bool) -> str:
    """The block or its change, as the agent would write it after a label."""
    if has_json_arguments(source.block.kind, source.raw):
        arguments = object_in(change) if change else arguments_of(source.raw)
        keywords = (f"{name}={_compact(value)}" for name, value in as_object(arguments).items())
        return f"{source.block.tool}({', '.join(keywords) if has_keywords else _compact(arguments)})"
    return (change or source.text).rstrip()


def _compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def _match(text: str, start: int, pieces: list[str]) -> _Match | None:
    """Whether the entry at `start` has these pieces with secrets between them, or as many as fit in it."""
    first, *others = pieces
    if not text.startswith(first, start):
        mark = _CUT.search(text, start, start + len(first) + _LONGEST_CUT)
        # The last character may be half of one.
        if mark and mark.start() > start and first.startswith(text[start : mark.start() - 1]):
            return _Match(mark.end(), [], is_truncated=True)
        return None
    end, secrets = start + len(first), list[str]()
    mark = _truncation(text, end) if others else None
    cut = mark.start() if mark else None
    for piece in others:
        found = text.find(piece or "\n", _least_end(text, end, cut), cut)
        if found < 0:
            return _Match(mark.end(), secrets, is_truncated=True) if mark else None
        secrets.append(text[end:found])
        end = found + len(piece)
    if text.startswith(f"){_NEXT_CALL}", end - 1):
        return _Match(end, secrets)
    rest_of_line = text[end : text.find("\n", end)]
    return None if end == start or rest_of_line.strip() else _Match(end + len(rest_of_line), secrets)


def _truncation(text: str, start: int) -> re.Match[str] | None:
    """Where the agent has cut short the entry that goes on at `start`."""
    label = _LABEL.search(text, start)
    return _CUT.search(text, start, label.start() if label else len(text))


def _least_end(text: str, start: int, cut: int | None) -> int:
    """The earliest place at which the secret at `start` can end. Only a private key spans lines."""
    if not text.startswith("-----BEGIN", start):
        return start + 1
    keys = secrets_in(text[start : cut or start + _LONGEST_KEY])
    end = start + (keys[0].end if keys and keys[0].start == 0 else 1)
    return cut if cut and cut - end < _KEY_LINE else end


def _replaced(text: str, replacements: Iterable[tuple[int, int, str]]) -> str:
    pieces, done = [], 0
    for start, end, new in replacements:
        if start >= done:  # or it is a label that a replaced block merely quoted
            pieces += [text[done:start], new]
            done = end
    return "".join([*pieces, text[done:]])
