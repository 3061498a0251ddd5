"""What can happen to a run of any runner: it never starts, or part of its output is lost."""

from collections.abc import Sequence
from itertools import pairwise

from msgspec import Struct

from anna_tui.model.checks import Failure
from anna_tui.regexes import Regex
from anna_tui.tools.checks.lines import excerpt, failures_by_file, first, matches, without_foreign_frames
from anna_tui.tools.checks.pipes import filters_of
from anna_tui.tools.outcome import ToolResult
from anna_tui.tools.shell import Command

_LINE_LIMIT = Regex(r"(?:-n|--lines=|-)?(\d{1,9})")
_LINE_NUMBER = Regex(r"\d++[:-]")
_FLAGS = Regex(r"-[a-zA-Z]++")
_FOR_FAILURES = Regex(r"FAIL|fail|--- ?(?:$|[|)])")
_SEARCHES = {"grep", "egrep", "rg"}
_LINE_FILTERS = {*_SEARCHES, "sed", "awk", "cut", "sort", "uniq", "wc", "jq"}
_TYPE_ERROR = Regex(r"([^\s(:]++)(?:\(\d++,\d++\):|:\d++:\d++ -) error TS\d")
_NO_START = Regex(
    r".*?(?:command not found|: not found$|No module named|Missing script|No rule to make target"
    r"|Command \S+ not found|Failed to spawn|cd:.{0,300}[Nn]o such file|(?:not permitted|Permission denied)\b"
    r"|[Ff]ailed to load config|Could not (?:find gem|locate Gemfile)|ENOENT.{0,300}package\.json)"
    r"|(?:ba|z)?sh: .*No such file| ?(?:Exception during run: )?(?:Syntax|Reference|Type|Import)Error\b"
    r"|Error: No test files found| ?(?:Exception during run: )?Error(?: \[\w+\])?: Cannot find "
)
_FROM_STARTUP_FILE = Regex(
    r"(?:/home/[^/]++|/Users/[^/]++|/root|~)/\.(?![^:]*(?:worktrees|/bin)/)[^:]++:(?: line |\w*+:?)\d"
)
_FRAME_FILE = Regex(
    r'\s*+(?:File "|at (?:[^(]*\()?|Exception during run: )?(?:file://)?(/[^\s:"]++)(?::|", line )\d'
)


class Losses(Struct, frozen=True):
    """What may be missing from a run's output."""

    end: bool
    """The run may have gone on after the last line."""
    middle: bool
    """Lines before the last may be missing."""
    keeps_failures: bool
    """It went through nothing but a search for failures, among other things."""


def losses_of(commands: Sequence[Command], start: int, result: ToolResult, lines: Sequence[str]) -> Losses:
    """What was lost of the output of the command at `start`, in its pipeline or by the agent."""
    pipeline = filters_of(commands, start)
    count = len(lines) if lines[-1] else len(lines) - 1
    full = {command.program for command in pipeline if count >= _line_limit(command)}
    return Losses(
        end="head" in full or result.lacks_end,
        middle="tail" in full
        or any(command.program in _LINE_FILTERS for command in pipeline)
        or result.lacks_middle,
        keeps_failures=any(map(_seeks_failures, pipeline))
        and all(_seeks_failures(each) or each.program in {"head", "tail"} - full for each in pipeline),
    )


def without_line_numbers(commands: Sequence[Command], lines: list[str]) -> list[str]:
    """The lines without the numbers that `grep -n` puts before them."""
    if not any((each.piped or each.writes) and _is_search(then, "n") for each, then in pairwise(commands)):
        return lines
    return [line[number.end() :] if (number := _LINE_NUMBER.match(line)) else line for line in lines]


def _is_search(command: Command, flag: str = "") -> bool:
    flags = "".join(word for word in command.words if _FLAGS.fullmatch(word))
    return command.program in _SEARCHES and flag in flags


def _seeks_failures(command: Command) -> bool:
    is_plain = _is_search(command) and not _is_search(command, "v")
    return is_plain and any(map(_FOR_FAILURES.search, command.words[1:]))


def start_failures(lines: Sequence[str]) -> list[Failure]:
    """Why a test command printed nothing of its runner's."""
    if failures := failures_by_file((error[1], error.string) for error in matches(_TYPE_ERROR, lines)):
        return failures
    for index, line in enumerate(lines):
        if _NO_START.match(line) and not _FROM_STARTUP_FILE.match(line):
            said = without_foreign_frames([line, *lines[max(0, index - 6) : index + 12]])
            return [Failure(text=excerpt(said), file=first(_FRAME_FILE, said[1:]))]
    return []


def _line_limit(command: Command) -> int:
    if "-c" in command.words:
        return 0  # counted in bytes, so assume the worst
    return int(first(_LINE_LIMIT, command.words[1:]) or 10)
