"""The block under the cursor, in full."""

from collections.abc import Iterable

from rich.text import Text

from anna_tui.ui.context.detail_tabs import Detail, Tab, lines_of
from anna_tui.ui.themes import Palette
from anna_tui.ui.widgets import highlight
from anna_tui.ui.widgets.pane import cycled, tabs
from anna_tui.ui.widgets.text_pane import TextPane


class DetailPane(TextPane):
    def __init__(self, key: str, palette: Palette) -> None:
        super().__init__(palette, "detail")
        self._key = key
        self._tab = Tab.CONTENT
        self._subject: Detail | str = ""

    def show(self, subject: Detail | str) -> None:
        """Shows a row, or a message for when there is none. The same row keeps its scroll position."""
        was_on = self._subject.row.id if isinstance(self._subject, Detail) else None
        if isinstance(subject, str) or subject.row.id != was_on:
            self._top = 0
        self._subject = subject
        self.fit()

    def turn_tab(self, step: int) -> None:
        self._tab, self._top = cycled(list(Tab), self._tab, step), 0
        self.fit()

    def heading(self) -> str:
        return f"[{self._key}] {tabs(Tab, self._tab)}"

    def texts(self, width: int) -> Iterable[Text]:
        if isinstance(self._subject, str):
            return highlight.plain(self._subject, self.palette)
        return lines_of(self._subject, self._tab, self.palette, width)
