"""Checks the globs and the commands that the user gives a rule."""

import os
from collections.abc import Iterable

from anna_tui.display import printable
from anna_tui.errors import AnnaError
from anna_tui.memory.rules.breaches import alternatives_of
from anna_tui.model.decisions import Enforcement
from anna_tui.redact import redact
from anna_tui.tools.shell import words_of

_LONGEST = 500


def checked(enforcement: Enforcement, folder: str) -> Enforcement:
    """The enforcement as it is stored, for the project in this folder."""
    globs = (_glob(each, folder) for glob in _texts(enforcement.protect) for each in alternatives_of(glob))
    forbid, require = (
        tuple(map(_command, _texts(each))) for each in (enforcement.forbid, enforcement.require)
    )
    if both := set(forbid) & set(require):
        raise AnnaError(f"`{min(both)}` cannot be both forbidden and required.")
    return Enforcement(tuple(dict.fromkeys(globs)), forbid, require)


def _texts(given: Iterable[str]) -> list[str]:
    texts = list(dict.fromkeys(each.strip() for each in given))
    for text in texts:
        if not 0 < len(text) <= _LONGEST or printable(text) != text or "\n" in text:
            raise AnnaError(f"A rule's glob or command is one line of 1 to {_LONGEST} printable characters.")
        if redact(text) != text:
            raise AnnaError("A rule's glob or command cannot hold a secret. Leave that word out.")
    return texts


def _glob(glob: str, folder: str) -> str:
    """A path in the project is kept from its top, so that it holds in each worktree and after a move."""
    if glob.startswith("!") or ".." in glob.split("/"):
        raise AnnaError(f"A glob starts at the project's top, and has no `!` or `..`: {glob}")
    glob = os.path.expanduser(glob)  # noqa: PTH111 - a Path would lose its last slash
    if f"{glob}/".startswith(f"{folder}/"):
        glob = glob.removeprefix(folder)
    return glob if glob.strip("./") else "*"


def _command(command: str) -> str:
    words = words_of(command)
    if not words or words[0].startswith("-"):
        raise AnnaError(
            f"`{command}` is not one command. Give a program with its arguments, such as `git push --force`,"
            " and give each command by itself."
        )
    return command
