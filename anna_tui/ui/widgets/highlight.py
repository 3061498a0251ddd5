"""Outside text as coloured lines. They are made as they are needed, so a huge block opens at once."""

from collections.abc import Iterable, Iterator
from pathlib import PurePath

from rich.style import Style
from rich.text import Text

from anna_tui.display import printable
from anna_tui.regexes import Regex
from anna_tui.ui.themes import Palette

_CHUNK_LINES = 120
_LONGEST_LINE = 2_000  # characters; longer ones are shown in pieces, and not highlighted
_LINE_NUMBER = Regex(r" *(\d+)(?:\t|→|$)")
_COLOR_CODE = Regex(r"\x1b\[[0-9;]*m")
_FAILURE = Regex(
    r"^E  |^Traceback|\bFAIL(?:ED)?\b|Error:|\berror[:\[]|\b[1-9]\d{0,5} failed|^Exit code [1-9]"
)
_DIFF_COLORS = {"+": "success", "-": "error", "@": "accent", "*": "accent"}


def lines_of(text: str) -> Iterator[str]:
    """The text's lines without colour codes, and with any other escape spelled out."""
    for line in text.split("\n"):
        line = printable(_COLOR_CODE.sub("", line).removesuffix("\r"))
        yield from (line[at : at + _LONGEST_LINE] for at in range(0, len(line) or 1, _LONGEST_LINE))


def plain(text: str, palette: Palette, color: str = "foreground") -> Iterator[Text]:
    return (Text(line, palette[color]) for line in lines_of(text))


def log(text: str, palette: Palette) -> Iterator[Text]:
    for line in lines_of(text):
        yield Text(line, palette["error" if _FAILURE.search(line) else "foreground"])


def diff(lines: Iterable[str], palette: Palette) -> Iterator[Text]:
    for line in lines:
        yield from plain(line, palette, _DIFF_COLORS.get(line[:1], "foreground"))


def language_of(path: str | None) -> str:
    return PurePath(path or "").suffix.lstrip(".").lower() or "text"


def code(text: str, language: str, palette: Palette, *, numbered: bool = False) -> Iterator[Text]:
    """Highlights source. With `numbered`, a read tool's line numbers are kept from the lexer."""
    from rich.syntax import Syntax

    syntax = Syntax("", language, theme=palette.syntax, background_color="default")
    lines = list(lines_of(text))
    for start in range(0, len(lines), _CHUNK_LINES):
        chunk = lines[start : start + _CHUNK_LINES]
        gutters = [_LINE_NUMBER.match(line) if numbered else None for line in chunk]
        sources = [
            line[gutter.end() :] if gutter else line for line, gutter in zip(chunk, gutters, strict=True)
        ]
        befores = [lines[start - 1] if start else "", *chunk]
        whole = (
            source if max(len(line), len(before)) < _LONGEST_LINE else ""
            for source, line, before in zip(sources, chunk, befores, strict=False)
        )
        colored = syntax.highlight("\n".join(whole) + "\n").split(allow_blank=True)
        for source, gutter, line in zip(sources, gutters, colored, strict=False):
            number = f"{gutter[1]:>4}  " if gutter else ""
            yield Text.assemble((number, palette["dim"]), _foreground_only(line) if line else source)


def _foreground_only(line: Text) -> Text:
    """The line without its syntax theme's background, which would not match the pane's."""
    bare = Text(line.plain)
    for start, end, style in line.spans:
        if isinstance(style, Style) and style.color:
            bare.stylize(Style(color=style.color, bold=style.bold), start, end)
    return bare
