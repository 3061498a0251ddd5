"""The text of a change's diff."""

import shlex
from collections import Counter
from collections.abc import Iterable

from anna_tui.display import changed_lines, one_line
from anna_tui.model.changes import ChangeKind
from anna_tui.tools.shell import Command

NO_FILE = "/dev/null"
_CONTEXT = 3
_MOST_PAIRS = 250_000  # of lines to compare: difflib is quadratic at best


def lines_of(text: str) -> list[str]:
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


def added(text: str) -> str:
    return "\n".join(_marked("+", lines_of(text)))


def removed(text: str) -> str:
    return "\n".join(_marked("-", lines_of(text)))


def replaced(old: str, new: str) -> str:
    """The lines that differ, with a little context. Empty if none do."""
    before, after = lines_of(old), lines_of(new)
    if before == after:
        return ""
    start = _shared(before, after)
    end = _shared(before[start:][::-1], after[start:][::-1])
    gone, come = before[start : len(before) - end], after[start : len(after) - end]
    above, below = before[max(0, start - _CONTEXT) : start], before[len(before) - end :][:_CONTEXT]
    return "\n".join([*_marked(" ", above), *_compared(gone, come), *_marked(" ", below)])


def typed(command: Command) -> str:
    """The command, in place of lines that cannot be known. On one line, so none of it reads as a change."""
    words = [word[:300] for word in command.words[:30]]
    if words and words[0].rpartition("/")[2] != command.program:
        words[0] = command.program  # an edit's id is made from this text, so `python3` stays `python`
    return "$ " + one_line(shlex.join(words) or "> " + "".join(name for name, _ in command.writes[:1]), 300)


def joined(diffs: Iterable[str]) -> str:
    """Several diffs of one file as one. Known lines replace the commands that also touched it."""
    distinct = [diff for diff in dict.fromkeys(diffs) if diff]
    known = [diff for diff in distinct if not diff.startswith("$")]
    if not known:
        return "\n".join(distinct)
    return "\n".join([known[0], *(diff if diff.startswith("@@") else "@@\n" + diff for diff in known[1:])])


def target_of(old: str, new: str) -> tuple[str, ChangeKind]:
    """The file that a unified diff's two headers name, and what happens to it."""
    if new == NO_FILE:
        return old, ChangeKind.DELETE
    return new, ChangeKind.CREATE if old == NO_FILE else ChangeKind.MODIFY


def _marked(mark: str, lines: list[str]) -> list[str]:
    return [mark + line for line in lines]


def _shared(before: list[str], after: list[str]) -> int:
    differences = (index for index, (old, new) in enumerate(zip(before, after, strict=False)) if old != new)
    return next(differences, min(len(before), len(after)))


def _compared(gone: list[str], come: list[str]) -> list[str]:
    if set(gone).isdisjoint(come):
        return _marked("-", gone) + _marked("+", come)
    if len(gone) * len(come) > _MOST_PAIRS:
        surplus = _surplus("-", gone, come) + _surplus("+", come, gone)
        return surplus or _marked("-", gone) + _marked("+", come)
    lines = changed_lines("\n".join(gone) + "\n", "\n".join(come) + "\n")[1:]
    return ["@@" if line.startswith("@@") else line for line in lines]


def _surplus(mark: str, lines: list[str], others: list[str]) -> list[str]:
    """The lines that `others` lacks, wherever they stand."""
    spare, found = Counter(others), []
    for line in lines:
        spare[line] -= 1
        if spare[line] < 0:
            found.append(mark + line)
    return found
