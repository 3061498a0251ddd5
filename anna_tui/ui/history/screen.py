"""The history screen: every action as it happens, charts of them, and the habits that they show."""

import asyncio

from textual.app import ComposeResult

from anna_tui import display
from anna_tui.model.actions import ActionFilter, HistoryCursor
from anna_tui.render import habits
from anna_tui.render.charts import CHARTS
from anna_tui.render.history import why_empty
from anna_tui.service.derive.registry import derive
from anna_tui.service.history.habits import known_habits
from anna_tui.service.history.queries import history_page
from anna_tui.service.history.statistics import statistics
from anna_tui.service.workspace import Workspace
from anna_tui.ui.history.chart_pane import ChartPane
from anna_tui.ui.keymap import Keymap
from anna_tui.ui.themes import Palette
from anna_tui.ui.widgets.action_pane import ActionPane, identity
from anna_tui.ui.widgets.header import Title
from anna_tui.ui.widgets.line_pane import LinePane
from anna_tui.ui.widgets.pane import Pane
from anna_tui.ui.widgets.screen import MainScreen

TABS = ("Actions", *CHARTS, "Habits")
_TITLES = {
    "Commonest": "The commonest actions",
    "Success": "How often each action succeeds",
    "Commands": "Your use of anna's commands and keys",
    "Cost": "Tokens and cost at list prices",
    "Plan": "Your plan's allowances, and each session's estimated share",
    "Resources": "The machine's resources",
    "Habits": "Habits that anna has learned, with its confidence in each",
}
_PAGE = 200
_MOST_BARS = 100


class HistoryScreen(MainScreen):
    NAME = "history"

    def __init__(self, workspace: Workspace, keymap: Keymap, palette: Palette) -> None:
        super().__init__(workspace, keymap, palette)
        self.tab = TABS[0]
        self.wanted = ActionFilter()
        self.shows_all = False
        self.table = ActionPane(palette, "history", is_whole_history=True)
        self.habits = LinePane(palette, "habits")
        self._chart = ChartPane(palette)
        self._title = Title(palette, "History")
        self._older: HistoryCursor | None = None
        self._loading = asyncio.Lock()

    @property
    def pane(self) -> Pane:
        return self._chart if self.tab in CHARTS else self.table if self.tab == TABS[0] else self.habits

    def compose(self) -> ComposeResult:
        yield from (self._title, self.table, self._chart, self.habits, self.footer)

    async def open_tab(self, tab: str) -> None:
        self.tab = tab
        await self._load()

    async def filter_by(self, wanted: ActionFilter) -> None:
        self.wanted = wanted
        await self._load(afresh=True)

    async def derive(self) -> None:
        await derive(self.workspace, only="actions")

    async def load(self, last_visit: "HistoryScreen | None") -> None:
        """Opens with the filters of the last visit, and the cursor on the same action."""
        self.wanted, table = (last_visit or self).wanted, (last_visit or self).table
        await self._load(afresh=True, count=table.cursor + _PAGE)
        if table.cursor and table.current:
            self.table.point_at(table.current)

    async def reload(self) -> None:
        """Reads the tab again, unless it is a chart: that reads the whole history."""
        if self.tab not in CHARTS:
            await self._load()

    async def on_pane_moved(self) -> None:
        await self.report_failure(self._load_older())

    async def _load_older(self) -> None:
        async with self._loading:
            if self._older and self.table.cursor > len(self.table.actions) - _PAGE // 2:
                page = await history_page(self.workspace, self.wanted, self._older, _PAGE)
                self._older = page.older
                self.table.project_folders |= page.project_folders
                self.table.show([*self.table.actions, *page.actions], "")

    async def _load(self, *, afresh: bool = False, count: int = _PAGE) -> None:
        wanted = self.wanted
        async with self._loading:
            if self.tab in CHARTS:
                since, session_id, project = wanted.since, wanted.session_id, wanted.project
                found = await statistics(self.workspace, since or 0, session_id, project, _MOST_BARS)
                self._chart.show(CHARTS[self.tab](found))
                applied = ActionFilter(since=since, session_id=session_id, project=project)
                wanted = ActionFilter() if self.tab == "Plan" else applied
            elif self.pane is self.table:
                await self._load_actions(afresh, count)
            else:
                known, key = await known_habits(self.workspace), self.keymap.key("show_all")
                self.habits.show(habits.habit_list(known, everything=self.shows_all, how=f"`{key}`"))
                wanted = ActionFilter()
        self._title.show(TABS, self.tab)
        conditions = _conditions(wanted)
        title = "  ".join([_TITLES.get(self.tab, self.tab), *conditions])
        self.pane.label(title, f"{self.keymap.key('back')} clears the filters" if conditions else "")
        is_table = self.pane is self.table
        self.footer.show("chart" if self.tab in CHARTS else "actions" if is_table else "habits")
        for pane in (self.table, self._chart, self.habits):
            pane.display = pane is self.pane
            pane.add_class("-current")

    async def _load_actions(self, afresh: bool, count: int) -> None:
        """Reads the newest page again. The older ones stay, as long as it joins up with them."""
        page = await history_page(self.workspace, self.wanted, None, count)
        known = [] if afresh or not page.older else list(map(identity, self.table.actions))
        joint = identity(page.actions[-1]) if known else None
        older = self.table.actions[known.index(joint) + 1 :] if joint and joint in known else ()
        self._older = self._older if older else page.older
        self.table.project_folders |= page.project_folders
        self.table.show([*page.actions, *older], why_empty(self.wanted), afresh=afresh)


def _conditions(wanted: ActionFilter) -> list[str]:
    conditions = (
        wanted.text and f"/{wanted.text}",
        wanted.type,
        wanted.outcome,
        wanted.agent,
        wanted.session_id and f"session {wanted.session_id[:8]}",
        wanted.project and "this project",
        wanted.since and f"from {display.moment(wanted.since)}",
        wanted.before and f"before {display.moment(wanted.before)}",
    )
    return [display.printable(str(each)) for each in conditions if each]
