"""Formatters and linters, when they write."""

from msgspec import Struct

from anna_tui.model.changes import Change, ChangeKind
from anna_tui.regexes import Regex
from anna_tui.tools.edits import diffs
from anna_tui.tools.options import arguments_of
from anna_tui.tools.shell import Command, commands_behind
from anna_tui.tools.wrappers import TASK_RUNNERS, Runs, program_of


class _Mode(Struct, frozen=True):
    verb: str = ""
    needs: tuple[str, ...] = ()
    """It writes only with one of these options."""


_ALWAYS, _FMT, _FORMAT = _Mode(), _Mode("fmt"), _Mode("format")
_WRITE, _FIX = ("-w", "--write"), ("--fix",)
_MODES = {
    **dict.fromkeys(("black", "isort", "rustfmt"), (_ALWAYS,)),
    **dict.fromkeys(("gofmt", "gofumpt", "goimports", "prettier", "shfmt"), (_Mode(needs=_WRITE),)),
    **dict.fromkeys(("clang-format", "autopep8", "yapf"), (_Mode(needs=("-i", "--in-place")),)),
    **dict.fromkeys(("go", "deno", "terraform", "zig"), (_FMT,)),
    **dict.fromkeys(("mix", "dart", "dotnet"), (_FORMAT,)),
    "biome": tuple(_Mode(verb, _WRITE + _FIX) for verb in ("format", "check", "lint")),
    "cargo": (_FMT, _Mode("clippy", _FIX)),
    "eslint": (_Mode(needs=_FIX),),
    "golangci-lint": (_FMT, _Mode("run", _FIX)),
    "rubocop": (_Mode(needs=("-a", "-A", "--autocorrect")),),
    "ruff": (_FORMAT, _Mode("check", _FIX), _Mode(needs=_FIX)),
}
_TASK = Regex(r"(?:fmt|format)(?:[:-](?:fix|write))?|lint[:-]fix")
_DRY_RUNS = ("--check", "--check-only", "--diff", "--dry-run", "--check-formatted", "--verify-no-changes")
_VALUED = "--config --line-length --select --ignore --exclude --ext --edition --package -p -local --profile"


def formatted(command: Command) -> list[Change]:
    """The files or folders that the command formats, as a formatter or as a task."""
    behind = commands_behind(command, Runs.PERHAPS)
    command = next((each for each in behind if each.program in _MODES), command)
    names = _operands(command) if command.program in _MODES else _task_operands(command.task_words)
    if names is None or any(word in (*_DRY_RUNS, "--version", "--help") for word in command.words):
        return []
    diff = diffs.typed(command)
    names = [name.removesuffix("...") or "." for name in names]  # Go's way to say "and below"
    return [Change(file, ChangeKind.FORMAT, diff) for file in command.files(names)]


def _operands(command: Command) -> list[str] | None:
    given = arguments_of(command.words[1:], _VALUED)
    for mode in _MODES[command.program]:
        has_verb = not mode.verb or given.operands[:1] == [mode.verb]
        if has_verb and (not mode.needs or given.has(*mode.needs)):
            names = given.operands[1:] if mode.verb else given.operands
            return [name for name in names if not name.isdecimal()]
    return None


def _task_operands(words: list[str]) -> list[str] | None:
    if not words or program_of(words[0]) not in TASK_RUNNERS:
        return None
    task = next((word for word in words[1:] if word != "run" and not word.startswith("-")), "")
    return [] if _TASK.fullmatch(task) or (task == "lint" and "--fix" in words) else None
