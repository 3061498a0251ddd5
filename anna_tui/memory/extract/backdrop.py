"""Commands that can change what a check says, although they are not edits."""

import re

from msgspec.structs import replace

from anna_tui.model.memory import Backdrop
from anna_tui.regexes import Regex
from anna_tui.tools.call import ToolCall
from anna_tui.tools.edits.git import subcommand
from anna_tui.tools.options import arguments_of
from anna_tui.tools.outcome import ToolResult
from anna_tui.tools.shell import Command
from anna_tui.tools.wrappers import TASK_RUNNERS

_REBUILDS = Regex(r"(?:re)?build|compile|generate|codegen|install|sync|clean|migrate|up|restart")
_BUILDERS = {
    *TASK_RUNNERS,
    "cargo",
    "go",
    "docker",
    "docker-compose",
    "pip",
    "prisma",
    "dotnet",
    "mix",
    "mvn",
}
_NOTHING_NEW = Regex(r"^Already (?:up.to.date|on ')|^Current branch \S{1,200} is up to date", re.M)


def backdrop_after(before: Backdrop, call: ToolCall, result: ToolResult, at: float) -> Backdrop:
    if result.never_ran:
        return before
    merges = sum(map(_brings_other_code, call.commands))
    has_merged = merges and merges > len(_NOTHING_NEW.findall(result.output))
    return replace(
        before,
        merged_at=at if has_merged else before.merged_at,
        rebuilt_at=at if any(map(_rebuilds, call.commands)) else before.rebuilt_at,
    )


def _brings_other_code(command: Command) -> bool:
    if command.program != "git":
        return command.words[:3] == ["gh", "pr", "checkout"]
    inner = subcommand(command)
    if inner.program in ("checkout", "switch"):
        # A new branch changes nothing unless it is given a start, and a file's checkout is an edit.
        names = arguments_of(inner.words[1:], "-b -B -c -C --orphan").operands
        return len(names) == 1 and "--" not in inner.words and not re.search(r"\.[a-z]{0,4}$", names[0])
    return inner.program in ("merge", "pull", "rebase", "cherry-pick", "am")


def _rebuilds(command: Command) -> bool:
    if command.program in ("tsc", "cmake", "ninja"):
        return "--noEmit" not in command.words
    verbs = (part for word in command.words[1:5] for part in word.split(":"))
    return command.program in _BUILDERS and any(map(_REBUILDS.fullmatch, verbs))
