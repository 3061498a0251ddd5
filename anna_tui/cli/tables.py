"""Fits tables and prose to the width of a terminal. A pipe gets neither cut nor wrapped."""

import textwrap
from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size

from anna_tui.display import cells_of
from anna_tui.regexes import Regex

_GAP = "  "
_READABLE, _NARROWEST = 28, 16
"""Widths of a column of text: below the first, spare columns make way for it."""
_OF_PATHS = ("file", "read again")
_LEAD = Regex(r"\S+  +(?=\S)| *")


def table(
    headings: Sequence[str], rows: Sequence[Sequence[object]], width: int, spare: Sequence[str], wraps: bool
) -> list[str]:
    """A table's lines. To fit, it loses empty columns, then the `spare` ones, and then cuts the widest."""
    every = zip(headings, zip(*cells_of(headings, rows), strict=True), strict=True)
    columns = {heading: cells for heading, cells in every if any(cells[1:])}
    widths = {heading: max(map(cell_len, cells)) for heading, cells in columns.items()}
    for heading in spare:
        if _span([min(each, _READABLE) for each in widths.values()]) > width:
            widths.pop(heading, None)
    names = list(widths)
    # The first column is an id, of no use when cut, unless it is only the label of a row of figures.
    cuttable = names[:1] if all(name.startswith(">") for name in names[1:]) else names[1:]
    while _span(list(widths.values())) > width:
        widest = max(cuttable, key=widths.__getitem__)
        if widths[widest] <= _NARROWEST:
            break
        widths[widest] -= 1
    lines = []
    for *cells, last in zip(*(columns[name] for name in names), strict=True):
        pieces = (textwrap.wrap(last, widths[names[-1]]) if wraps else []) or [last]
        for row in ([*cells, pieces[0]], *([*[""] * len(cells), piece] for piece in pieces[1:])):
            fitted = (_cell(cell, name, widths[name]) for cell, name in zip(row, names, strict=True))
            lines.append(_cut(_GAP.join(fitted).rstrip(), width))
    return lines


def wrapped(line: str, width: int, margin: int | None = None) -> list[str]:
    """Wraps a line. By default the rest stays clear of its indentation, or of the id that leads it."""
    if len(line := line.expandtabs(4)) <= width:
        return [line]
    if margin is None:
        lead = found[0] if (found := _LEAD.match(line)) else ""
        margin = len(lead) if lead.strip() else len(lead) + 2
    indent = " " * min(margin, width // 3)
    # Paths and ids stay whole, so that they can be copied.
    return textwrap.wrap(
        line, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def _span(widths: Sequence[int]) -> int:
    return sum(widths) + len(_GAP) * (len(widths) - 1)


def _cell(text: str, heading: str, width: int) -> str:
    """The text, cut and padded to the width. A path loses its folders before its name."""
    text = _cut(text[::-1], width)[::-1] if heading in _OF_PATHS else _cut(text, width)
    padding = " " * (width - cell_len(text))
    return padding + text if heading.startswith(">") else text + padding


def _cut(text: str, width: int) -> str:
    return text if cell_len(text) <= width else set_cell_size(text, width - 1) + "…"
