"""Pane 4 of the context screen: what memory has to say about the open session."""

from anna_tui.model.findings import Page
from anna_tui.ui.line_pane import LinePane
from anna_tui.ui.pane import tabs
from anna_tui.ui.themes import Palette


class GlancePane(LinePane):
    def __init__(self, key: str, palette: Palette) -> None:
        super().__init__(palette, "glance")
        self._key = key
        self._pages: dict[str, Page] = {"Memory": Page([])}
        self._tab = 0
        self._draw()

    def show_pages(self, pages: dict[str, Page]) -> None:
        self._pages = pages
        self._draw()

    def turn_tab(self, step: int) -> None:
        self._tab = (self._tab + step) % len(self._pages)
        self._draw(afresh=True)

    def _draw(self, *, afresh: bool = False) -> None:
        name, page = list(self._pages.items())[self._tab]
        self.label(f"[{self._key}] {tabs(self._pages, name)}" + f"  {page.summary}" * bool(page.summary))
        self.show(page.lines, afresh=afresh)
