"""Runs anna under a locale that is not UTF-8, such as Latin-1.

Agents name files in UTF-8 in every locale, so anna has to as well. Only what the user reads and types is in
the locale's encoding.
"""

import codecs
import io
import os
import sys
from collections.abc import Sequence
from typing import TextIO

_OPTION = "anna_terminal_encoding"
_LOOKALIKES = {
    character: lookalike
    for lookalike, characters in {
        "-": "─━▔—╴╶╸╺",
        "|": "│┃▏▎▍▌▐▕",
        "+": "┌┐└┘├┤┬┴┼╭╮╯╰┏┓┗┛┣┫╋✓✔",
        "#": "█▉▊▋▇▆",
        "=": "▓▅▄▀",
        ":": "▒▃",
        ".": "░·",
        "_": "▂▁",
        "~": "…",
        '"': "“”",
        ">": "→»▶",
        "<": "←",
        "^": "↑",
        "v": "↓",
        "*": "●✎",
        "o": "○∅",
        "x": "✗",
    }.items()
    for character in characters
}


def use_utf8_file_names() -> None:
    """Starts this process again in Python's UTF-8 mode, if it needs that and has not had it.

    The mode is given as an option, since the agent would inherit a variable.
    """
    if sys.getfilesystemencoding() != "utf-8":
        options = ["-X", "utf8", "-X", f"{_OPTION}={sys.stderr.encoding}"]
        os.execv(sys.executable, [sys.executable, *options, *sys.orig_argv[1:]])
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if _OPTION in sys._xoptions and isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=sys._xoptions[_OPTION], errors=stream.errors)


def terminal_options() -> list[str]:
    """The options with which another of anna's processes writes to this one's terminal."""
    return ["-X", f"{_OPTION}={sys._xoptions[_OPTION]}"] if _OPTION in sys._xoptions else []


def as_typed(arguments: Sequence[str]) -> list[str]:
    """Decodes the arguments that are words. Paths, and all that is for an agent, keep their bytes."""
    if [each for each in arguments if each != "--system"][:1] == ["run"]:
        return list(arguments)
    return [each if _is_utf8(each) or _is_path(each) else _decoded(each) for each in arguments]


def _is_utf8(argument: str) -> bool:
    return argument.encode(errors="replace").decode() == argument


def _is_path(argument: str) -> bool:
    return os.path.lexists(argument) or os.path.lexists(os.path.dirname(argument))  # noqa: PTH120


def _decoded(argument: str) -> str:
    return os.fsencode(argument).decode(sys._xoptions.get(_OPTION, "utf-8"), "replace")


def tolerate_any_text() -> None:
    """Makes printing safe. A terminal gets lookalikes, which keep the layout, and a pipe gets escapes."""
    codecs.register_error("lookalike", _lookalikes)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="lookalike" if stream.isatty() else "backslashreplace")


def stdout_as_file() -> TextIO:
    """Standard output, for a file format that is UTF-8 in every locale."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    return sys.stdout


def _lookalikes(error: UnicodeError) -> tuple[str, int]:
    from rich.cells import cell_len

    assert isinstance(error, UnicodeEncodeError)
    unspelt = error.object[error.start : error.end]
    return "".join(_LOOKALIKES.get(each) or "?" * cell_len(each) for each in unspelt), error.end
