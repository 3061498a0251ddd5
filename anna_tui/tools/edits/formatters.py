"""Formatters and linters, when they write."""

import re

from msgspec import Struct

from anna_tui.model.changes import Change, ChangeKind
from anna_tui.tools.edits import diffs
from anna_tui.tools.options import arguments_of, files_named
from anna_tui.tools.shell import Command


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
_TASK_RUNNERS = {"npm", "pnpm", "yarn", "bun", "make", "just", "mise", "task"}
_TASK = re.compile(r"(?:fmt|format)(?:[:-](?:fix|write))?|lint[:-]fix")
_REHEARSALS = ("--check", "--check-only", "--diff", "--dry-run", "--check-formatted", "--verify-no-changes")
_VALUED = "--config --line-length --select --ignore --exclude --ext --edition --package -p -local --profile"

FORMATTERS = _MODES.keys() | _TASK_RUNNERS


def formatted(command: Command) -> list[Change]:
    if any(word in (*_REHEARSALS, "--version", "--help") for word in command.words):
        return []
    names = _task_operands(command) if command.program in _TASK_RUNNERS else _operands(command)
    if names is None:
        return []
    diff = diffs.typed(command)
    names = [name.removesuffix("...") or "." for name in names]  # Go's way to say "and below"
    return [Change(file, ChangeKind.FORMAT, diff) for file in files_named(command, names)]


def _operands(command: Command) -> list[str] | None:
    given = arguments_of(command.words[1:], _VALUED)
    for mode in _MODES[command.program]:
        if (not mode.verb or given.operands[:1] == [mode.verb]) and (
            not mode.needs or given.has(*mode.needs)
        ):
            return [name for name in given.operands[bool(mode.verb) :] if not name.isdecimal()]
    return None


def _task_operands(command: Command) -> list[str] | None:
    task = next((word for word in command.words[1:] if word != "run" and not word.startswith("-")), "")
    return [] if _TASK.fullmatch(task) or (task == "lint" and "--fix" in command.words) else None
