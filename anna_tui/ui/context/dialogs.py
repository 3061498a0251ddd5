"""The overlays of a change: its price before it is made, and the built-in editor."""

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static, TextArea

from anna_tui import display
from anna_tui.render.costs import price_lines
from anna_tui.service.steering.changes import Proposal
from anna_tui.steering.directives import describe
from anna_tui.ui.themes import Palette

_WAITS_BY_KEY = {"enter": False, "f": True}
_PREVIEW_LINES = 4


class PriceDialog(ModalScreen[bool | None]):
    """Shows a change's price. Its answer is whether the change is to wait for a free moment."""

    def __init__(self, proposal: Proposal, palette: Palette, *, can_wait: bool) -> None:
        super().__init__()
        self._proposal = proposal
        self._palette = palette
        self._can_wait = can_wait

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = Content(describe(self._proposal.directives).capitalize())
            wait = "f at the next free moment  " if self._can_wait else ""
            dialog.border_subtitle = f"enter now  {wait}esc cancels"
            yield Static(Content.from_rich_text(Text("\n").join(self._lines())))

    def on_key(self, event: events.Key) -> None:
        if self.is_active and (
            event.key in ("enter", "escape", "q") or (event.key == "f" and self._can_wait)
        ):
            self.dismiss(_WAITS_BY_KEY.get(event.key))

    def _lines(self) -> list[Text]:
        proposal, palette = self._proposal, self._palette
        both = zip(price_lines(proposal.price), price_lines(proposal.price_when_free), strict=True)
        rows = [(name, now, free if self._can_wait else "") for (name, now), (_, free) in both]
        heading, *table = display.columns(("", "now", "at a free moment" if self._can_wait else ""), rows)
        texts = [each.text for each in proposal.directives if each.text]
        shown = [
            display.printable(display.one_line(line, 70))
            for text in texts
            for line in text.split("\n", _PREVIEW_LINES)
        ]
        preview = ["", *shown[:_PREVIEW_LINES]] if shown else []
        if len(shown) > _PREVIEW_LINES:
            preview.append("…")
        return [
            Text(heading, palette["dim"]),
            *map(Text, table),
            *(Text(line, palette["dim"]) for line in preview),
            *(Text(warning, palette["warning"]) for warning in proposal.warnings),
        ]


class EditorDialog(ModalScreen[str | None]):
    """The editor for when $EDITOR is not set. It spells escapes out, since a terminal would obey them."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self._area = TextArea(display.printable(text), compact=True, show_line_numbers=True)

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title, dialog.border_subtitle = "Edit", "esc finishes, and shows the price"
            yield self._area

    def on_mount(self) -> None:
        self._area.cursor_blink = False
        self.set_focus(self._area)

    def key_escape(self) -> None:
        if self.is_active:
            self.dismiss(self._area.text)
