"""Sets up the standard streams for a locale that cannot spell every character."""

import codecs
import io
import sys
from typing import TextIO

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
