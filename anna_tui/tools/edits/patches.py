"""Patches: Codex's own format, and unified diffs."""

import re
from collections.abc import Iterator

from anna_tui.jsonio import Json, as_text
from anna_tui.model.changes import Change, ChangeKind
from anna_tui.regexes import Regex
from anna_tui.tools.edits import diffs
from anna_tui.tools.options import arguments_of
from anna_tui.tools.paths import absolute
from anna_tui.tools.shell import Command

_SECTION = Regex(r"^\*\*\* (Add|Update|Delete) File: (.+)\n?(?:\*\*\* Move to: (.+)\n?)?", re.MULTILINE)
_SECTION_KINDS = {"Add": ChangeKind.CREATE, "Update": ChangeKind.MODIFY, "Delete": ChangeKind.DELETE}
_FILE_HEADER = Regex(r"^--- ([^\t\n]++).*+\n\+\+\+ ([^\t\n]++).*+\n(?=@@)", re.MULTILINE)
_LINE_NUMBERS = Regex(r"^@@ -[\d,]++ \+[\d,]++ @@")
_DRY_RUNS = ("--check", "--dry-run", "--stat", "--numstat", "--cached")


def codex_patch(patch: str, folder: str) -> Iterator[Change]:
    for verb, name, new_name, body in _groups(_SECTION.split(patch), 4):
        file, diff = absolute(name.strip(), folder), _hunks(body)
        if new_name:
            move = f"$ mv {name.strip()} {new_name.strip()}"
            yield Change(file, ChangeKind.MOVE, move)
            yield Change(absolute(new_name.strip(), folder), ChangeKind.MOVE, diff or move)
        elif verb == "Delete":
            yield Change(file, ChangeKind.DELETE, f"$ rm {name.strip()}")
        elif diff or verb == "Add":
            yield Change(file, _SECTION_KINDS[verb], diff)


def logged_changes(file: str, logged: Json) -> Iterator[Change]:
    """The changes in Codex's record of what a patch did to one file."""
    diff = _hunks(as_text(logged.get("unified_diff")))
    if logged.get("type") == "add":
        yield Change(file, ChangeKind.CREATE, diffs.added(as_text(logged.get("content"))))
    elif logged.get("type") == "delete":
        yield Change(file, ChangeKind.DELETE, f"$ rm {file}")
    elif new_name := as_text(logged.get("move_path")):
        yield Change(file, ChangeKind.MOVE, move := f"$ mv {file} {new_name}")
        yield Change(new_name, ChangeKind.MOVE, diff or move)
    elif diff:
        yield Change(file, ChangeKind.MODIFY, diff)


def apply_patch(command: Command) -> Iterator[Change]:
    """The changes by the patch that `apply_patch` is given, as an argument or as its input."""
    return codex_patch("\n".join([*command.words[1:], command.stdin or ""]), command.folder)


def unified_patch(command: Command) -> Iterator[Change]:
    """The changes by `patch` or `git apply`."""
    given = arguments_of(command.words[1:], "-p --strip -d --directory -i --input -F")
    if given.has(*_DRY_RUNS):
        return
    folder = command.path(given.value("-d", "--directory") or ".")
    files = list(_groups(_FILE_HEADER.split(command.stdin or ""), 3))
    if not files:
        yield Change(folder, ChangeKind.MODIFY, diffs.typed(command))
    for old, new, body in files:
        diff = _hunks(body)
        if given.has("-R", "--reverse"):
            old, new, diff = new, old, _reversed(diff)
        name, way = diffs.target_of(old, new)
        name = _stripped(name.strip('"\r '), given.value("-p", "--strip"))
        if command.program == "patch" and given.operands and len(files) == 1:
            name = given.operands[0]
        yield Change(absolute(name, folder), way, diff)


def _groups(pieces: list[str], size: int) -> Iterator[list[str]]:
    """The captures of each header that a text was split at, with the text after it."""
    return (pieces[start : start + size] for start in range(1, len(pieces), size))


def _hunks(body: str) -> str:
    lines = [_LINE_NUMBERS.sub("@@", line) for line in diffs.lines_of(body) if line[:1] in "+- @"]
    if not any(line.startswith(("+", "-")) for line in lines):
        return ""
    return "\n".join(line or " " for line in lines).removeprefix("@@\n").rstrip("\n")


def _reversed(diff: str) -> str:
    opposite = {"+": "-", "-": "+"}
    return "\n".join(opposite.get(line[:1], line[:1]) + line[1:] for line in diff.split("\n"))


def _stripped(name: str, levels: str) -> str:
    if levels.isdecimal() and len(levels) < 3:
        return name.split("/", int(levels))[-1]
    return name[2:] if name.startswith(("a/", "b/")) else name
