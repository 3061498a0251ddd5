"""The memory screen: a project's consequences, patterns and decisions, and the chain behind each."""

from collections.abc import Awaitable, Callable
from pathlib import Path

from msgspec import Struct
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.screen import Screen
from textual.widget import Widget

from anna_tui.display import printable
from anna_tui.model.findings import Line, Page
from anna_tui.model.sessions import Session
from anna_tui.service.reports.pages import dashboard
from anna_tui.service.reports.project import agents_of
from anna_tui.service.sessions import project_folder
from anna_tui.service.workspace import Workspace
from anna_tui.ui import hints
from anna_tui.ui.keymap import Keymap
from anna_tui.ui.themes import Palette
from anna_tui.ui.widgets.header import Footer, Title
from anna_tui.ui.widgets.line_pane import LinePane
from anna_tui.ui.widgets.pane import Pane, is_narrow

PANES = {
    "primacy": "Consequences",
    "middle": "Patterns",
    "recency": "Current task",
    "pane_4": "Rates",
    "pane_5": "Decisions",
}
"""By the action whose key goes to each."""
_LISTS = ("Consequences", "Decisions")


class Account(Struct, frozen=True):
    """Something to read at full size. It is loaded again whenever memory changes."""

    title: str
    load: Callable[[], Awaitable[Page]]
    about: str | None = None


class MemoryScreen(Screen[None]):
    def __init__(
        self, workspace: Workspace, keymap: Keymap, palette: Palette, project: str, session: Session | None
    ) -> None:
        super().__init__()
        self.workspace, self.project, self.session = workspace, project, session
        self.agent: str | None = None
        self.panes = {
            action: LinePane(palette, name.lower().replace(" ", "-"), wraps=name not in _LISTS)
            for action, name in PANES.items()
        }
        self.reader = LinePane(palette, "reader")
        self.accounts: list[Account] = []
        """The last is the one being read."""
        self.zoomed = False
        self._chosen = self.panes["primacy"]
        self._keys = keymap
        self._title = Title(palette, "Memory")
        self._footer = Footer(keymap, palette)
        self._agents = ["all"]
        first, second, *right = self.panes.values()
        self._columns = Vertical(first, second, self.reader), Vertical(*right)
        self._board = Widget(*self._columns, id="memory")

    @property
    def pane(self) -> LinePane:
        return self.reader if self.accounts else self._chosen

    @property
    def line(self) -> Line:
        return self.pane.current

    def compose(self) -> ComposeResult:
        yield from (self._title, self._board, self._footer)

    async def reload(self) -> None:
        self._agents = ["all", *await agents_of(self.workspace, self.project)]
        is_alone = self.session and not self.session.project
        name = "this session" if is_alone else Path(await project_folder(self.workspace, self.project)).name
        self._title.heading = f"Memory of {name}"
        self._title.show(self._agents, self.agent or "all")
        pages = await dashboard(self.workspace, self.project, self.session, self.agent)
        for action, pane in self.panes.items():
            page = pages[PANES[action]]
            pane.label(
                f"[{self._keys.key(action)}] {PANES[action]}" + f"  {page.summary}" * bool(page.summary)
            )
            is_new = not pane.lines
            pane.show(page.lines)
            if is_new and PANES[action] in _LISTS:
                pane.point_at_first_record()
        if self.accounts:
            self.reader.show((await self.accounts[-1].load()).lines)
        self.lay_out()

    async def turn_agent(self, step: int) -> None:
        agents = self._agents
        place = ((agents.index(self.agent) if self.agent in agents else 0) + step) % len(agents)
        self.agent = agents[place] if place else None
        await self.reload()

    async def read(self, account: Account) -> None:
        page = await account.load()
        self.accounts.append(account)
        self.reader.label(printable(account.title), f"{self._keys.key('back')} returns")
        self.reader.show(page.lines, afresh=True)
        self.lay_out()

    async def stop_reading(self) -> None:
        self.accounts.pop()
        if self.accounts:
            await self.read(self.accounts.pop())
        self.lay_out()

    def go_to(self, pane: LinePane) -> None:
        self._chosen, self.accounts = pane, []
        self.lay_out()

    def on_pane_clicked(self, event: Pane.Clicked) -> None:
        if isinstance(event.pane, LinePane) and event.pane is not self.reader:
            self.go_to(event.pane)

    def on_resize(self) -> None:
        self.lay_out()

    def lay_out(self) -> None:
        narrow, alone = is_narrow(self), self.zoomed or bool(self.accounts)
        is_deciding = self.pane is self.panes["pane_5"]
        self._footer.show(
            hints.READING if self.accounts else hints.DECISIONS if is_deciding else hints.MEMORY
        )
        self._board.set_class(narrow, "-narrow").set_class(alone, "-alone")
        for pane in (*self.panes.values(), self.reader):
            pane.display = pane is self.pane or not (alone or pane is self.reader)
            pane.set_class(pane is self.pane, "-current").set_class(
                narrow and pane is not self.pane, "-shrunk"
            )
        for column in self._columns:
            column.display = any(pane.display for pane in column.children)
            column.set_class(self.pane in column.children, "-current")
