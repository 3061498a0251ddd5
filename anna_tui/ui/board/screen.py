"""The board screen: the live sessions, the earlier ones, and the details of one."""

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widget import Widget

from anna_tui.display import printable
from anna_tui.model.board import Board
from anna_tui.model.findings import Line
from anna_tui.model.sessions import Session
from anna_tui.render.board import project_name, since_of
from anna_tui.render.board_details import session_details
from anna_tui.service.board.rows import BoardReader
from anna_tui.service.workspace import storage_statement
from anna_tui.ui.board.headline import Headline
from anna_tui.ui.board.rows import ENDED_COLUMNS, LIVE_COLUMNS, ended_rows, live_rows, work_cells
from anna_tui.ui.board.session_pane import Late, SessionPane
from anna_tui.ui.host import Host
from anna_tui.ui.widgets.pane import END, Pane, is_narrow
from anna_tui.ui.widgets.screen import MainScreen
from anna_tui.ui.widgets.text_pane import ReportPane

_SIDE_BY_SIDE = 170  # columns; below that, a row would lose its title
_BORDERS, _LEAST_EARLIER, _DETAIL_HEIGHT = 2, 4, 11
_NONE_LIVE = "None. Start an agent in another terminal, as with `anna run claude`."
_WELCOME = (
    "No sessions yet. Those that your agents already have appear here as anna finds their transcripts."
    " To look around first, quit and try `anna demo`.\n\n"
)


class BoardScreen(MainScreen):
    NAME = "board"

    def __init__(self, host: Host) -> None:
        workspace, palette, project = host.workspace, host.palette, host.project
        super().__init__(workspace, host.keymap, palette)
        self.board = Board([], [], 0)
        self.query_text = ""
        self.live = SessionPane(palette, "live", LIVE_COLUMNS)
        self.earlier = SessionPane(palette, "earlier", ENDED_COLUMNS, self._work_cells)
        self.details = ReportPane(palette, "details")
        self.keyed_panes = {"primacy": self.live, "middle": self.earlier, "recency": self.details}
        self.table = self.live
        """The table that has the cursor."""
        self.will_resume = False
        """The user has left it for a moment, so the next visit takes up its cursor and its filter."""
        self._project, self._can_go_back = project, host.has_context
        self._open_id = host.view.session.id if host.view else None
        self._pane: Pane = self.live
        self._placed_on: str | None = None
        """The session that the user has moved to. Until then the cursor stays on the most urgent."""
        self._detailed: str | None = None
        self._layout: object = None
        self._reader = BoardReader(workspace, project)
        self._headline = Headline(palette)
        self._tables = Vertical(self.live, self.earlier, id="tables")
        self._body = Widget(self._tables, self.details, id="board")
        self._ages: list[str] = []
        self._is_loaded = self._has_moved = self._reads_work = False

    @property
    def pane(self) -> Pane:
        return self._pane

    @property
    def session(self) -> Session | None:
        return self.table.current

    def compose(self) -> ComposeResult:
        yield from (self._headline, self._body, self.footer)

    async def load(self, last_visit: "BoardScreen | None") -> None:
        if last_visit:
            self._reader = last_visit._reader
        self.board, self._is_loaded = await self._reader.read(), True
        if last_visit and last_visit.will_resume:
            self.query_text, self._placed_on = last_visit.query_text, last_visit._detailed
        elif not self.board.live:
            self._placed_on = self._open_id
        self._show_ended()
        self._show_live()

    async def show_changes(self) -> None:
        """Does nothing. Most writes are heartbeats, and a status can change without any."""

    async def reload(self) -> None:
        await self.follow(has_moved=True)

    async def follow(self, *, has_moved: bool) -> None:
        self._has_moved |= has_moved  # so that it outlasts the first load, or a read that fails
        if not self._is_loaded:
            return
        before, self.board = self.board, await self._reader.read(has_moved=self._has_moved)
        self._has_moved = False
        if self.board.ended is not before.ended:
            self._show_ended()
        if self.board != before:
            self._show_live()

    def tick(self) -> None:
        now, live = self.workspace.clock(), self.board.live
        ages = [since_of(each.activity, now) for row in live for each in (row, *row.subagents)]
        if ages != self._ages:
            self._ages = ages
            self._show_live()

    def filter_by(self, query: str) -> None:
        if (query := query.strip()) != self.query_text:
            self.query_text, self._placed_on = query, None if query else self._detailed
            self._show_ended()
            self._show_live()

    def step(self, lines: int) -> None:
        """Moves the cursor, which goes on from the end of one table into the other."""
        pane, (other, edge) = self._pane, (self.earlier, -END) if lines > 0 else (self.live, END)
        last = len(self.table.rows) - 1 if lines > 0 else 0
        if pane is self.table and pane is not other and other.rows and self.table.cursor == last:
            other.move(edge)
            self.go_to(other)
        else:
            pane.move(lines)

    def go_to(self, pane: Pane) -> None:
        if isinstance(pane, SessionPane) and pane.rows:
            self.table = pane
        self._pane = pane if pane is self.details else self.table
        self.on_pane_moved()

    def on_pane_moved(self) -> None:
        self._placed_on = self.session.id if self.session else None
        self._show_live()

    def on_resize(self) -> None:
        if self._is_loaded:
            self._show_ended()
            self._show_live()

    def _show_ended(self) -> None:
        ended, name = self.board.ended, "Earlier"
        unnamed = self._project if is_narrow(self) else None
        if len({session.project for session, _ in ended}) == 1 and (unnamed := ended[0][0].project):
            name = printable(f"Earlier in {project_name(ended[0][0])}")
        rows = list(ended_rows(ended, self.query_text, self.workspace.clock(), unnamed))
        welcome = "None." if self.board.live else _WELCOME + storage_statement(self.workspace)
        self.earlier.show(self._titled("middle", name), rows, self._nothing(welcome))

    def _show_live(self) -> None:
        """Brings all but the ended sessions up to date. What has not changed is not drawn again."""
        now, room = self.workspace.clock(), self._room_for_live()
        rows = list(live_rows(self.board.live, self.query_text, now, is_compact=False))
        if sum(1 + len(row.below) for row in rows) > room:
            rows = list(live_rows(self.board.live, self.query_text, now, is_compact=True))
        self.live.show(self._titled("primacy", "Live"), rows, self._nothing(_NONE_LIVE))
        self._headline.show(self.board, self.query_text, now)
        self._place_cursor()
        self._lay_out(room)
        self._show_details()
        if not self._reads_work and self._next_to_read():
            self._reads_work = True
            self.catch_up(self._read_work)

    def _titled(self, action_id: str, name: str) -> str:
        return f"[{self.keymap.key(action_id)}] {name}"

    def _nothing(self, words: str) -> str:
        return "Nothing matches." if self.query_text else words

    def _place_cursor(self) -> None:
        tables = self.live, self.earlier
        table = next((each for each in tables if self._placed_on and each.point_at(self._placed_on)), None)
        if not table:
            table = self.live if self.live.rows or not self.earlier.rows else self.earlier
            table.point_at(table.rows[0].session.id if table.rows else None)
        self._pane = table if self._pane is self.table else self._pane
        self.table = table

    @property
    def _details_place(self) -> str:
        if self.app.size.width >= _SIDE_BY_SIDE:
            return "beside"
        return "hidden" if is_narrow(self) or not (self.board.live or self.board.ended) else "below"

    def _room_for_live(self) -> int:
        """The most lines of the live table. The others give way to it, but never vanish."""
        details = _DETAIL_HEIGHT if self._details_place == "below" else 0
        return max(1, self.app.size.height - 2 - details - _BORDERS - _LEAST_EARLIER)

    def _lay_out(self, room: int) -> None:
        place, height = self._details_place, max(1, min(self.live.line_count, room))
        if (layout := (place, height, self._pane, self.table)) == self._layout:
            return
        self._layout, is_reading = layout, self._pane is self.details
        self.details.display = place != "hidden" or is_reading
        self._tables.display = place == "beside" or not is_reading
        self.details.styles.height = _DETAIL_HEIGHT if place == "below" and not is_reading else "1fr"
        self.live.styles.height = height + _BORDERS
        self._body.set_class(place == "beside", "-wide")
        for pane in self.keyed_panes.values():
            pane.set_class(pane is self._pane, "-current")
        for table in (self.live, self.earlier):
            table.has_cursor = table is self.table
            table.refresh()
        self.footer.show("sessions", "back" if self._can_go_back or is_reading else "quit")
        self.call_after_refresh(self._show_live)  # other rows may have come into view

    def _show_details(self) -> None:
        session = self.session
        before, self._detailed = self._detailed, session.id if session else None
        if self.details.display:
            title = self._titled("recency", "Session")
            self.details.show(title, self._detail_lines(), afresh=self._detailed != before)

    def _detail_lines(self) -> list[Line]:
        if not (session := self.session):
            return []
        row = next((row for row in self.board.live if row.session.id == session.id), None)
        members = (each for row in self.board.live for each in (row, *row.subagents))
        activity = next((each.activity for each in members if each.session.id == session.id), None)
        work = self._reader.work.known(session)
        lines = session_details(session, activity, row, work, self.workspace.clock())
        is_cramped = self._details_place == "below" and self._pane is not self.details
        return [line for line in lines if line.text] if is_cramped else lines

    def _work_cells(self, session: Session) -> Late:
        return work_cells(session, self._reader.work.known(session))

    def _next_to_read(self) -> Session | None:
        wanted = [self.session] if self.session and self.details.display else []
        return next(
            (s for s in (*wanted, *self.earlier.in_view) if not self._reader.work.is_current(s)), None
        )

    async def _read_work(self) -> None:
        """Reviews the sessions in view, one by one. Most of the others will never be seen."""
        try:
            while session := self._next_to_read():
                await self._reader.work.read(session)
                self.earlier.refresh()
                self._show_details()
        finally:
            self._reads_work = False
