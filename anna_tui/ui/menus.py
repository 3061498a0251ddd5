"""What the choosers list: sessions, actions, positions, themes and notices."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

from rich.style import Style
from rich.text import Text

from anna_tui import display
from anna_tui.model.blocks import Block
from anna_tui.model.directives import Position
from anna_tui.model.sessions import Notice, Session
from anna_tui.service.auditing import Audit, audit_lines
from anna_tui.steering.receipts import Receipt
from anna_tui.steering.wording import RECEIPT_HEADINGS, receipt_row, receipt_total
from anna_tui.ui.actions import Action, Keymap
from anna_tui.ui.dialogs import Choice, Value
from anna_tui.ui.rows import MARKS, STATE_MARKS
from anna_tui.ui.themes import Palette

_POSITIONS = {
    Position.PRIMACY_TOP: "first after each summary",
    Position.PRIMACY_BOTTOM: "last after each summary (the default)",
    Position.RECENCY_TOP: "first at the end of the request, and repeated there",
    Position.RECENCY_BOTTOM: "last at the end of the request, and repeated there",
}
_LEGEND = {
    "P": "pinned",
    "*": "selected",
    **dict(STATE_MARKS.values()),
    **{mark: meaning for mark, _, meaning in MARKS.values()},
    "# to ####": "staleness: turns x tokens / relevance",
    "~": "an estimate that the provider has yet to confirm",
    "kept": "pinned, and restated by anna in place of the block itself",
}


def sessions(ordered: Iterable[tuple[Session, int]], now: float, palette: Palette) -> list[Choice[str]]:
    def words(each: Session) -> str:
        return " ".join(
            filter(None, (each.id, each.agent, each.model, each.project, each.title, "live" * each.live))
        )

    return [
        Choice(each.id, words(each), partial(_session, each, depth, now, palette)) for each, depth in ordered
    ]


def _session(session: Session, depth: int, now: float, palette: Palette, width: int) -> Text:
    active = ("LIVE", "success") if session.live else (display.age(now - session.last_active), "dim")
    right = Text.assemble(
        (f" {session.agent:<11}{display.plural(session.turns, 'turn'):>11}", palette["dim"]),
        f"{display.tokens(session.context_tokens):>7}",
        (f"{active[0]:>9}", palette[active[1]]),
    )
    lead = "  " * (depth - 1) + "└ " if depth else f"{Path(session.project or '').name or '-'}  "
    left = Text.assemble(
        (display.printable(lead), palette["primacy"]), display.printable(session.title or session.id)
    )
    left.truncate(max(1, width - right.cell_len), overflow="ellipsis", pad=True)
    return left + right


def actions(keymap: Keymap, palette: Palette, listed: Iterable[Action]) -> list[Choice[str]]:
    return [_pair(action.id, " ".join(keymap.keys[action.id]), action.help, palette) for action in listed]


def options(named: Iterable[tuple[Value, str, str]], palette: Palette) -> list[Choice[Value]]:
    return [_pair(value, name, meaning, palette) for value, name, meaning in named]


def legend(palette: Palette) -> list[Choice[str]]:
    return [_pair(None, mark, f"Mark: {meaning}", palette) for mark, meaning in _LEGEND.items()]


def positions(palette: Palette) -> list[Choice[Position]]:
    return [_pair(position, position, meaning, palette) for position, meaning in _POSITIONS.items()]


def themes(names: Iterable[str], palette: Palette) -> list[Choice[str]]:
    return [_pair(name, name, "in use" * (name == palette.name), palette) for name in names]


def notices(found: list[Notice], now: float, palette: Palette) -> list[Choice[str]]:
    return [
        _pair(notice.text, display.age(now - notice.at), notice.text, palette) for notice in reversed(found)
    ]


def receipt(found: Receipt, palette: Palette) -> list[Choice[int]]:
    """Newest first. Choosing a turn goes to it."""
    lines = found.lines[::-1]
    heading, *rows = display.columns(RECEIPT_HEADINGS, list(map(receipt_row, lines)))
    colors = ("warning" if line.miss else "foreground" for line in lines)
    calls = [
        _line(line.turn, row, palette[color]) for line, row, color in zip(lines, rows, colors, strict=True)
    ]
    return [
        _line(None, receipt_total(found), palette["accent"]),
        _line(None, heading, palette["dim"]),
        *calls,
    ]


def audits(found: list[Audit], palette: Palette) -> list[Choice[Block]]:
    lines = [line for audit in reversed(found) for line in audit_lines(audit)]
    return [
        _line(block, "  " * bool(block) + text, palette["foreground" if block else "accent"])
        for text, block in lines
    ]


def _line(value: Value | None, text: str, style: Style) -> Choice[Value]:
    return Choice(value, text, lambda _: Text(display.printable(text), style))


def _pair(value: Value | None, name: str, meaning: str, palette: Palette) -> Choice[Value]:
    text = Text.assemble((f"{display.printable(name):<17}", palette["accent"]), display.printable(meaning))
    return Choice(value, f"{name} {meaning} {value if isinstance(value, str) else ''}", lambda _: text.copy())
