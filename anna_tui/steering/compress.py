"""Shortens a text without a model. It only ever leaves things out, and marks each place where it does."""

import json
from collections.abc import Container, Iterator, Sequence
from itertools import groupby
from typing import Any

from anna_tui.display import plural
from anna_tui.jsonio import Unreadable, as_text, decode, object_in
from anna_tui.regexes import Regex
from anna_tui.steering import logs
from anna_tui.steering.placeholders import whole_cut

_LINE_NUMBER = Regex(r"\A *\d+(?:\t|→|$)")
_SOURCE_FILE = Regex(
    r"\.(?:pyi?|[cm]?[jt]sx?|go|rs|java|kt|scala|swift|cs|[ch](?:pp|xx)?|cc|rb|php|exs?|lua|zig|sh|sql|md|vue)$"
)
_OUTLINE = Regex(
    r"\s{0,8}(?:(?:export|default|pub(?:\([a-z]+\))?|async|abstract|final|unsafe) )*"
    r"(?:defp?|defmodule|class|fn|func|fun|function|impl|trait|struct|enum|interface|type|mod|module|namespace"
    r"|public|private|protected|static|describe|it|test)[ (<]"
    r"|(?:import|from|package|use|export|const|var|let|#include|#define|CREATE) |#{1,4} |[A-Z_]{2,} ?[=:]"
    r"|[A-Za-z][^=;(]{0,80}\([^;]{0,200}\) ?\{?$"
)
_DIFF_OUTLINE = ("diff ", "--- ", "+++ ", "@@ ")
_LONGEST_LINE, _LONGEST_STRING = 300, 120
_SAMPLE, _MOST_KEYS, _MOST_GROUPS, _DEEPEST = 3, 12, 30, 8
_HEAD, _TAIL = 8, 5


def is_source(path: str | None) -> bool:
    return bool(_SOURCE_FILE.search(path or ""))


def compress(text: str, path: str | None = None, *, numbered: bool = False) -> str:
    """A shorter text. `path` is the file that it was read from, and `numbered` says its lines are."""
    lines = _unwrapped(text.split("\n"))
    bare = [_LINE_NUMBER.sub("", line) for line in lines] if numbered else lines
    if is_source(path):
        return _keeping(lines, {i for i, line in enumerate(bare) if _OUTLINE.match(line)} or _sample(bare))
    if any(line.startswith(("diff --git ", "+++ b/")) for line in bare):
        failures = logs.failures(bare) if logs.has_results(bare) else set()
        outline = {i for i, line in enumerate(bare) if line.startswith(_DIFF_OUTLINE)}
        return _keeping(lines, {0} | failures | outline, failures)
    if shape := _json_shape(bare):
        return shape
    if failures := logs.failures(bare):
        return _keeping(lines, failures | logs.summaries(bare) | _ends(bare, 2), failures)
    return _keeping(lines, logs.summaries(bare) | _ends(bare, 2) if logs.has_results(bare) else _sample(bare))


def compress_arguments(arguments: Any) -> str:
    """A tool call's arguments with shorter values, and all of their names."""
    return json.dumps(
        {
            name: _cut(value, _LONGEST_STRING) if isinstance(value, str) else _sketch(value, 1)
            for name, value in arguments.items()
        },
        ensure_ascii=False,
    )


def _unwrapped(lines: list[str]) -> list[str]:
    """Splits into lines an output that was printed as one JSON string, as Codex's scripts do."""
    unwrapped: list[str] = []
    for line in lines:
        fields = object_in(line) if '"output"' in line else {}
        if "\n" in (output := as_text(fields.pop("output", None))):
            unwrapped += [json.dumps(fields, separators=(",", ":")), *output.split("\n")]
        else:
            unwrapped.append(line)
    return unwrapped


def _keeping(lines: Sequence[str], kept: set[int], whole: Container[int] = ()) -> str:
    """The kept lines, with a mark for each gap. Those in `whole` are never cut short."""

    def pieces() -> Iterator[str]:
        for is_kept, run in groupby(range(len(lines)), kept.__contains__):
            indices = list(run)
            mark = f"[… {plural(len(indices), 'line')} omitted]"
            if is_kept or sum(len(lines[index]) + 1 for index in indices) <= len(mark):
                yield from (lines[i] if i in whole else _cut(lines[i], _LONGEST_LINE) for i in indices)
            else:
                yield mark

    return "\n".join(pieces())


def _cut(text: str, limit: int) -> str:
    if len(text) < limit + 40:
        return text
    end = whole_cut(text, limit)
    return f"{text[:end]}[… {len(text) - end:,} characters omitted]"


def _ends(lines: Sequence[str], head: int = _HEAD) -> set[int]:
    return {*range(min(head, len(lines))), *range(max(0, len(lines) - _TAIL), len(lines))}


def _sample(lines: Sequence[str]) -> set[int]:
    """Both ends, and for a listing the first line of each folder or file."""
    firsts = [next(run) for name, run in groupby(range(len(lines)), lambda i: _group_of(lines[i])) if name]
    return _ends(lines) | set(firsts[:: len(firsts) // _MOST_GROUPS + 1])


def _group_of(line: str) -> str:
    first = line.partition(" ")[0]
    return first.partition(":")[0] if ":" in first and "." in first else first.rpartition("/")[0]


def _json_shape(lines: Sequence[str]) -> str | None:
    """An outline of JSON, which may follow a few lines of status. What tells of a failure stays whole."""
    start = next((i for i, line in enumerate(lines[:_HEAD]) if line.startswith(("{", "["))), None)
    try:
        value = None if start is None else decode("\n".join(lines[start:]))
    except Unreadable:
        return None
    return "\n".join([*lines[:start], json.dumps(_sketch(value, 0), ensure_ascii=False)]) if value else None


def _sketch(value: Any, depth: int) -> Any:
    if isinstance(value, str):
        return value if _has_failure(value) else _cut(value, _LONGEST_STRING)
    if not isinstance(value, dict | list) or not value:
        return value
    if depth >= _DEEPEST:
        return value if _has_failure(value) else "[… nested values omitted]"
    if isinstance(value, list):
        items = [item for index, item in enumerate(value) if index < _SAMPLE or _has_failure(item)]
        rest = [f"[… {plural(len(value) - len(items), 'item')} omitted]"] if len(items) < len(value) else []
        return [_sketch(item, depth + 1) for item in items] + rest
    if depth and _has_failure({name: item for name, item in value.items() if isinstance(item, str)}):
        return value
    # An object with very many keys is a table, and its keys are data, not shape.
    is_table = len(value) > _MOST_KEYS * (1 if depth else 4)
    names = [
        name
        for index, name in enumerate(value)
        if not is_table or index < _SAMPLE or _has_failure(value[name])
    ]
    omitted = {"[…]": f"{plural(len(value) - len(names), 'key')} omitted"} if len(names) < len(value) else {}
    return {name: _sketch(value[name], depth + 1) for name in names} | omitted


def _has_failure(value: Any) -> bool:
    return logs.tells_of_failure(json.dumps(value, ensure_ascii=False))
