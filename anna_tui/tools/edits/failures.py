"""Which of a script's changes did not happen, going by what its commands printed."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cache, partial

from anna_tui.model.changes import Change, ChangeKind
from anna_tui.regexes import Regex
from anna_tui.tools.edits.commands import CommandChanges
from anna_tui.tools.edits.errors import Complaint, complaint_by, missed_by_shell
from anna_tui.tools.edits.python import python, source_of
from anna_tui.tools.shell import Command

_TRACEBACK = Regex(r'^  File "([^"\n]++)", line (\d{1,7}), in <module>', re.MULTILINE)
_EXIT = Regex(r"""(?:exit|SystemExit)\(f?["']([^"'{\\\n]{4,200})""")
_ERROR_SIGNS = {"AssertionError": "assert", "ValueError": "index(", "FileNotFoundError": "read"}
_WILDCARDS = frozenset("*?[")
_MOST_TRACEBACKS = 20


def surviving(steps: Sequence[CommandChanges], output: str, last_failed: bool) -> Iterator[Change]:
    """The changes that happened, going by the output.

    An exit code speaks only of the last command, which either failed or was never reached.
    """
    complaint_of = cache(partial(complaint_by, output=output))
    missed, crashes, skipping = missed_by_shell(output), _crashes(steps, output), False
    for index, step in enumerate(steps):
        command = step.command
        if skipping or missed.intersection(_needs(command)):
            skipping = command.guards or command.piped
            continue
        if index in crashes:
            changes = python(command, crashes[index])
        else:
            changes = _changes_despite(complaint_of(command.program), step) if step.changes else []
        failed = index in crashes or len(changes) < len(step.changes)
        if last_failed and index == len(steps) - 1 and not failed:
            changes = [change for change in changes if _outlives_an_error(change, output)]
        yield from changes
        skipping = failed and command.guards


def _needs(command: Command) -> list[str]:
    if command.program == "cd":
        return command.words[1:]
    wrappers = [wrapper.split()[0] for wrapper in command.wrappers]
    globs = [word for word in command.words[1:] if not _WILDCARDS.isdisjoint(word)]
    return wrappers + command.words[:1] + globs + [name for name, _ in command.writes]


def _changes_despite(complaint: Complaint, step: CommandChanges) -> list[Change]:
    """The changes that a command made though it complained.

    Most programs go on to their next file. Git, and a copy without its source, do nothing.
    """
    program, operands = step.command.program, step.command.words[1:]
    is_named = not complaint.words.isdisjoint(
        map(posixpath.basename, operands[1:] if program == "git" else operands)
    )
    if complaint.is_general or (is_named and program in ("cp", "mv", "git")):
        return []
    return [change for change in step.changes if posixpath.basename(change.file) not in complaint.words]


def _outlives_an_error(change: Change, output: str) -> bool:
    """Whether the change is made even by a command that fails: a linter's fixes, or git's conflicts."""
    return change.way is ChangeKind.FORMAT or "CONFLICT (" in output[:2000]


def _crashes(steps: Sequence[CommandChanges], output: str) -> dict[int, int]:
    """The Python scripts that died, by their place among the steps, and the line at which each did."""
    scripts = {
        index: source.split("\n")
        for index, step in enumerate(steps)
        if step.command.program == "python" and (source := source_of(step.command))
    }
    if not scripts:
        return {}
    crashes = {index: line for index, lines in scripts.items() if (line := _exit_taken(lines, output))}
    signs = [sign for error, sign in _ERROR_SIGNS.items() if f"\n{error}" in output]
    for name, digits in _TRACEBACK.findall(output)[:_MOST_TRACEBACKS]:
        line = max(int(digits), 1)
        fits = [index for index in scripts if line <= len(scripts[index]) and _runs(steps[index], name)]
        telling = [index for index in fits if any(sign in scripts[index][line - 1] for sign in signs)]
        if fits:  # every inline script goes by the same name, and a later one usually checks an earlier one
            crashes.setdefault((telling or fits)[-1], line)
    return crashes


def _runs(step: CommandChanges, name: str) -> bool:
    words = step.command.words[1:4]
    if name.startswith("<"):
        return ("-c" in words) == (name == "<string>")
    return posixpath.basename(name) in map(posixpath.basename, words)


def _exit_taken(lines: list[str], output: str) -> int | None:
    """The line of a `sys.exit("message")` whose message was printed."""
    start = "\n" + output[:2000]
    exits = ((number, _EXIT.search(line)) for number, line in enumerate(lines, 1))
    return next((number for number, found in exits if found and "\n" + found[1] in start), None)
