"""Pane 4 of the context screen: what memory has to say about the open session."""

from rich.text import Text

from anna_tui.model.findings import Page
from anna_tui.ui.themes import Palette
from anna_tui.ui.widgets.line_pane import LinePane
from anna_tui.ui.widgets.pane import cycled, tabs

_WILL_HOLD = {
    "Memory": "Failing checks will be here, with the edits that broke them.",
    "State": "The session's request, plan and files will be here.",
    "Decisions": "Rules, lessons and decisions will be here.",
}
_TABS = tuple(_WILL_HOLD)


class MemoryPane(LinePane):
    def __init__(self, key: str, palette: Palette) -> None:
        super().__init__(palette, "memory")
        self._key = key
        self.tab = _TABS[0]
        self.has_session = False
        self.show_page(Page([]))

    def show_page(self, page: Page, *, afresh: bool = False) -> None:
        summary = f"  ({page.summary})" if page.summary else ""
        more = f"{page.left_out} more on the memory screen" if page.left_out else ""
        self.label(f"[{self._key}] {tabs(_TABS, self.tab)}{summary}", more)
        self.show(page.lines, afresh=afresh)

    def line(self, y: int) -> Text | None:
        return super().line(y) if self.has_session else self.note(y, _WILL_HOLD[self.tab])

    def turn_tab(self, step: int) -> None:
        self.tab = cycled(_TABS, self.tab, step)
        self.show_page(Page([]), afresh=True)
