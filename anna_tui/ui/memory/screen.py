"""The memory screen: what to act on, a project's consequences and decisions, and the chain behind each."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import NamedTuple

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widget import Widget

from anna_tui.display import printable
from anna_tui.model.findings import Line, Page
from anna_tui.model.sessions import Session
from anna_tui.service.derive.registry import derive
from anna_tui.service.reports.dashboard import dashboard
from anna_tui.service.reports.project import agents_of
from anna_tui.service.sessions import project_folder
from anna_tui.service.workspace import Workspace
from anna_tui.ui.keymap import Keymap
from anna_tui.ui.themes import Palette
from anna_tui.ui.widgets.header import Title
from anna_tui.ui.widgets.line_pane import LinePane
from anna_tui.ui.widgets.pane import BORDER, Pane, is_narrow, shares
from anna_tui.ui.widgets.screen import MainScreen

PANES = {
    "primacy": "To act on",
    "middle": "Consequences",
    "recency": "Current task",
    "pane_4": "Rates",
    "pane_5": "Decisions",
}
"""The name of each pane, by the action that goes to it."""
_HINTS = {"to-act-on": "attention", "decisions": "decisions"}


class OpenReport(NamedTuple):
    """A page to read at full size. It is loaded again whenever memory changes."""

    title: str
    load: Callable[[], Awaitable[Page]]
    about: str | None


class MemoryScreen(MainScreen):
    NAME = "memory"

    def __init__(
        self, workspace: Workspace, keymap: Keymap, palette: Palette, project: str, session: Session | None
    ) -> None:
        super().__init__(workspace, keymap, palette)
        self.project, self.session = project, session
        self.agent: str | None = None
        self.shows_all = False
        self.keyed_panes = self.panes = {
            action: LinePane(palette, name.lower().replace(" ", "-"), wraps=name != "Decisions")
            for action, name in PANES.items()
        }
        self.reader = LinePane(palette, "reader")
        self.reports: list[OpenReport] = []
        """The reports that are open. The last is the one being read."""
        self.zoomed = False
        self._chosen = self.panes["primacy"]
        self._title = Title(palette, "Memory")
        self._agents = ["all"]
        first, second, *right = self.panes.values()
        self._columns = Vertical(first, second, self.reader, id="leading"), Vertical(*right, id="beside")
        self._dashboard = Widget(*self._columns, id="dashboard")

    @property
    def pane(self) -> LinePane:
        return self.reader if self.reports else self._chosen

    @property
    def line(self) -> Line:
        return self.pane.current

    def compose(self) -> ComposeResult:
        yield from (self._title, self._dashboard, self.footer)

    async def derive(self) -> None:
        await derive(self.workspace, project=self.project)

    async def reload(self) -> None:
        self._agents = ["all", *await agents_of(self.workspace, self.project)]
        is_alone = self.session and not self.session.project
        name = "this session" if is_alone else Path(await project_folder(self.workspace, self.project)).name
        self._title.heading = f"Memory of {name}"
        self._title.show(self._agents, self.agent or "all")
        pages = await dashboard(
            self.workspace, self.project, self.session, self.agent, everything=self.shows_all
        )
        for action, pane in self.panes.items():
            page = pages[PANES[action]]
            more = f"{page.left_out} more: {self.keymap.key('show_all')} shows all" if page.left_out else ""
            pane.label(f"[{self.keymap.key(action)}] {PANES[action]}  {page.summary}".rstrip(), more)
            is_new = not pane.lines
            pane.show(page.lines)
            if is_new and action in ("primacy", "middle"):
                pane.point_at_first_record()
        if self.reports:
            self.reader.show((await self.reports[-1].load()).lines)
        self.lay_out()

    async def turn_agent(self, step: int) -> None:
        agents = self._agents
        place = ((agents.index(self.agent) if self.agent in agents else 0) + step) % len(agents)
        self.agent = agents[place] if place else None
        await self.reload()

    async def read(self, title: str, load: Callable[[], Awaitable[Page]], about: str | None = None) -> None:
        page = await load()
        self.reports.append(OpenReport(title, load, about))
        self.reader.label(printable(title), f"{self.keymap.key('back')} returns")
        self.reader.show(page.lines, afresh=True)
        self.lay_out()

    async def stop_reading(self) -> None:
        self.reports.pop()
        if self.reports:
            await self.read(*self.reports.pop())
        self.lay_out()

    def go_to(self, pane: Pane) -> None:
        if isinstance(pane, LinePane) and pane is not self.reader:
            self._chosen, self.reports = pane, []
            self.lay_out()

    def on_resize(self) -> None:
        self.lay_out()
        self.call_after_refresh(self._share_height)  # by then the panes have wrapped their lines again

    def lay_out(self) -> None:
        narrow, alone = is_narrow(self), self.zoomed or bool(self.reports)
        self.footer.show("report" if self.reports else _HINTS.get(self.pane.id or "", "dashboard"))
        self._dashboard.set_class(narrow, "-narrow").set_class(alone, "-alone")
        for pane in (*self.panes.values(), self.reader):
            pane.display = pane is self.pane or not (alone or pane is self.reader)
            pane.set_class(pane is self.pane, "-current")
            pane.set_class(narrow and pane is not self.pane, "-shrunk")
        for column in self._columns:
            column.display = any(pane.display for pane in column.children)
            column.set_class(self.pane in column.children, "-current")
        self._share_height()

    def _share_height(self) -> None:
        """Shares each column among its panes by what they have to show. A small screen has no choice."""
        for column in self._columns:
            panes = [pane for pane in self.panes.values() if pane.parent is column]
            room = self._dashboard.size.height - BORDER * len(panes)
            is_shared = room > 0 and not (is_narrow(self) or self.zoomed or self.reports)
            heights = shares(room, [max(1, pane.needed_height()) for pane in panes], [room] * len(panes))
            for pane, height in zip(panes, heights, strict=True):
                pane.styles.height = height + BORDER if is_shared else None
