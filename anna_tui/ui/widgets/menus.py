"""What the choosers list: actions, settings, search hits and the like."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from rich.style import Style
from rich.text import Text

from anna_tui import display
from anna_tui.model.blocks import Block
from anna_tui.model.habits import Advice, SetBy, Setting
from anna_tui.model.hits import Hit
from anna_tui.model.sessions import Notice
from anna_tui.render.costs import RECEIPT_HEADINGS, receipt_row, receipt_total
from anna_tui.service.context.compactions import Audit, audit_lines
from anna_tui.settings import as_text
from anna_tui.steering.receipts import Receipt
from anna_tui.ui.keymap import KeyAction, Keymap
from anna_tui.ui.themes import Palette
from anna_tui.ui.widgets.dialogs import Choice, Value
from anna_tui.ui.widgets.pane import cut

_ROOMY, _LABEL_WIDTH, _BEFORE_MATCH = 90, 12, 20


def actions(keymap: Keymap, palette: Palette, listed: Iterable[KeyAction]) -> list[Choice[str]]:
    return [_pair(action.id, " ".join(keymap.keys[action.id]), action.help, palette) for action in listed]


def keys(
    keymap: Keymap, palette: Palette, first: Sequence[str], sections: Mapping[str, Sequence[KeyAction]]
) -> list[Choice[str]]:
    """A screen's help: the actions with the ids in `first`, and then the others under their headings."""
    by_id = {action.id: action for section in sections.values() for action in section}
    choices = [_heading("Start here", palette), *actions(keymap, palette, (by_id[id] for id in first))]
    for heading, section in sections.items():
        if others := [action for action in section if action.id not in first]:
            choices += [_heading(heading, palette), *actions(keymap, palette, others)]
    return choices


def marks(legend: Mapping[str, str], palette: Palette) -> list[Choice[str]]:
    explained: list[Choice[str]] = [
        _pair(None, mark, f"Mark: {text}", palette) for mark, text in legend.items()
    ]
    return [_heading("The marks on a row", palette), *explained]


def options(named: Iterable[tuple[Value, str, str]], palette: Palette) -> list[Choice[Value]]:
    return [_pair(value, name, meaning, palette) for value, name, meaning in named]


def values(names: Iterable[str], current: str, palette: Palette) -> list[Choice[str]]:
    return [_pair(name, name, "in use" if name == current else "", palette) for name in names]


def advice(found: Iterable[Advice], palette: Palette) -> list[Choice[Advice]]:
    return [_line(each, each.text, palette["foreground"], each.text) for each in found]


def settings(found: Iterable[Setting], palette: Palette) -> list[Choice[Setting]]:
    def choice(setting: Setting) -> Choice[Setting]:
        value = display.printable(display.one_line(as_text(setting.value), 12))
        text = Text.assemble(
            (f"{setting.name:<25}", palette["accent"]),
            f"{value:<13}",
            (f"{setting.origin:<12}", palette["dim" if setting.origin is SetBy.DEFAULT else "warning"]),
            (setting.description, palette["dim"]),
        )
        return Choice(setting, text.plain, lambda _: text.copy(), setting.description)

    return list(map(choice, found))


def hits(found: Iterable[Hit], palette: Palette) -> list[Choice[Hit]]:
    return [Choice(hit, "", partial(_hit, hit, palette)) for hit in found]


def _hit(hit: Hit, palette: Palette, width: int) -> Text:
    where = f"{Path(hit.project_folder or '').name or '-':<12.12} " if width > _ROOMY else ""
    label = Text(display.printable(display.one_line(hit.label, 30)), palette["accent"])
    cut(label, _LABEL_WIDTH, pad=True)
    text = Text.assemble((display.printable(f"{display.day(hit.at)} {where}"), palette["dim"]), label, " ")
    at = max(0, hit.marks[0][0] - _BEFORE_MATCH) if hit.marks else 0
    if at:
        text.append("…", palette["dim"])
    for start, stop in (*hit.marks, (len(hit.snippet), len(hit.snippet))):
        text.append(display.printable(hit.snippet[at:start]))
        text.append(
            display.printable(hit.snippet[max(at, start) : stop]), palette["warning"] + Style(bold=True)
        )
        at = max(at, stop)
    return text


def notices(found: list[Notice], now: float, palette: Palette) -> list[Choice[str]]:
    return [
        replace(_pair(each.text, display.age(now - each.at), each.text, palette), more=each.text)
        for each in reversed(found)
    ]


def receipt(found: Receipt, palette: Palette) -> list[Choice[int]]:
    """The session's calls, newest first. Choosing one goes to its turn."""
    lines = found.lines[::-1]
    cells = list(map(receipt_row, lines))
    heading, *rows = display.columns(RECEIPT_HEADINGS, cells)
    choices = [
        _heading(receipt_total(found), palette),
        replace(_heading(heading, palette), draw=lambda _: Text(heading, palette["dim"])),
    ]
    for line, row, (*_, miss) in zip(lines, rows, cells, strict=True):
        more = f"Missed the cache for {miss}" if miss else ""
        choices.append(_line(line.turn, row, palette["warning" if line.miss else "foreground"], more))
    return choices


def audits(found: list[Audit], palette: Palette) -> list[Choice[Block]]:
    lines = [line for audit in reversed(found) for line in audit_lines(audit)]
    return [
        _line(block, f"  {text}" if block else text, palette["foreground" if block else "accent"], text)
        for text, block in lines
    ]


def _heading(text: str, palette: Palette) -> Choice[Any]:
    """A heading, which any filter hides."""
    return Choice(None, "", lambda _: Text(text, palette["foreground"] + Style(bold=True)), is_heading=True)


def _line(value: Value | None, text: str, style: Style, more: str = "") -> Choice[Value]:
    return Choice(value, text, lambda _: Text(display.printable(text), style), more)


def _pair(value: Value | None, name: str, meaning: str, palette: Palette) -> Choice[Value]:
    text = Text.assemble((f"{display.printable(name):<17}", palette["accent"]), display.printable(meaning))
    return Choice(value, f"{name} {meaning} {value if isinstance(value, str) else ''}", lambda _: text.copy())
