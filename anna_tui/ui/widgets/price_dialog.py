"""A change's price, before it is made."""

from rich.text import Text
from textual import events
from textual.content import Content
from textual.widgets import Static

from anna_tui import display
from anna_tui.render.costs import ON_PLAN, price_lines
from anna_tui.service.steering.changes import Proposal
from anna_tui.steering.directives import describe
from anna_tui.ui.themes import Palette
from anna_tui.ui.widgets.dialogs import Dialog

_PREVIEW_LINES = 4


class PriceDialog(Dialog[bool]):
    """Shows a change's price. Its answer is whether the change is to wait for a free moment."""

    def __init__(self, proposal: Proposal, palette: Palette, *, can_wait: bool) -> None:
        keys = f"enter now  {'f at the next free moment  ' if can_wait else ''}esc cancels"
        price = Content.from_rich_text(Text("\n").join(_lines(proposal, palette, can_wait)))
        super().__init__(describe(proposal.directives).capitalize(), keys, Static(price))
        self._answers = {"enter": False, "q": None} | ({"f": True} if can_wait else {})

    def on_key(self, event: events.Key) -> None:
        if event.key in self._answers:
            self.answer(self._answers[event.key])


def _lines(proposal: Proposal, palette: Palette, can_wait: bool) -> list[Text]:
    both = zip(price_lines(proposal.price), price_lines(proposal.price_when_free), strict=True)
    rows = [(name, now, free if can_wait else "") for (name, now), (_, free) in both]
    heading, *table = display.columns(("", "now", "at a free moment" if can_wait else ""), rows)
    starts = (each.text.split("\n", _PREVIEW_LINES) for each in proposal.directives if each.text)
    shown = [display.printable(display.one_line(line, 70)) for lines in starts for line in lines]
    preview = ["", *shown[:_PREVIEW_LINES]] if shown else []
    if len(shown) > _PREVIEW_LINES:
        preview.append("…")
    return [
        Text(heading, palette["dim"]),
        *map(Text, table),
        *([Text(ON_PLAN, palette["dim"])] if proposal.session.on_plan else []),
        *(Text(line, palette["dim"]) for line in preview),
        *(Text(warning, palette["warning"]) for warning in proposal.warnings),
    ]
