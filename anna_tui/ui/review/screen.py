"""The review screen: a session's findings, its steps or files, and the evidence or diff of one of them."""

from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widget import Widget

from anna_tui.display import printable
from anna_tui.model.findings import Line, Tone
from anna_tui.model.reviews import Finding, Review, ReviewStep
from anna_tui.render.review_details import file_details, finding_details, step_details, step_title
from anna_tui.render.reviews import caveats_of, size_of, summary_of
from anna_tui.service.derive.registry import derive
from anna_tui.service.reviews.queries import Reviewer
from anna_tui.service.sessions import get_session, is_stored
from anna_tui.service.workspace import Workspace
from anna_tui.ui.keymap import Keymap
from anna_tui.ui.review.rows import file_rows, finding_rows, step_rows
from anna_tui.ui.review.table_pane import Subject, TablePane
from anna_tui.ui.themes import Palette
from anna_tui.ui.widgets.header import Title
from anna_tui.ui.widgets.pane import END, Pane, is_narrow, tabs
from anna_tui.ui.widgets.screen import MainScreen
from anna_tui.ui.widgets.text_pane import ReportPane

_TABS = ("Steps", "Files")
_SIDE_BY_SIDE = 160  # columns; below that, a row would lose its reason
_BORDERS = 2


class ReviewScreen(MainScreen):
    NAME = "review"

    def __init__(
        self, workspace: Workspace, keymap: Keymap, palette: Palette, session_id: str | None
    ) -> None:
        super().__init__(workspace, keymap, palette)
        self.session_id = session_id
        self.review: Review | None = None
        self.findings, self.steps, self.files = (
            TablePane(palette, name) for name in ("findings", "steps", "files")
        )
        self.evidence = ReportPane(palette, "evidence")
        self.changes = self.steps
        """The steps or the files, whichever is listed."""
        self.table = self.steps
        """The table whose row the evidence is of."""
        self.zoomed = False
        self._pane: Pane = self.steps
        self._shown: tuple[TablePane, str | None] | None = None
        self._reviewer = Reviewer(workspace)
        self._title = Title(palette, "Review")
        self._lists = Vertical(self.findings, self.steps, self.files, id="lists")
        self._body = Widget(self._lists, self.evidence, id="review")

    @property
    def pane(self) -> Pane:
        return self._pane

    @property
    def subject(self) -> Subject | None:
        return row.subject if (row := self.table.current) else None

    def compose(self) -> ComposeResult:
        yield from (self._title, self._body, self.footer)

    async def derive(self) -> None:
        if self.session_id:
            await derive(self.workspace, session=self.session_id, only="memory")

    async def load(self, last_visit: "ReviewScreen | None") -> None:
        """Opens where it was left. Otherwise it opens on the findings, or on a live session's latest step."""
        await self.reload()
        if last_visit and last_visit.session_id == self.session_id and last_visit.subject:
            for table, before in zip(self._tables, last_visit._tables, strict=True):
                table.point_at(before.current.id if before.current else None)
                if before is last_visit.changes:
                    self.changes = table
            return self.go_to(self.findings if last_visit.table is last_visit.findings else self.changes)
        if self.review and self.review.session.live:
            self.steps.move(END)
        return self.go_to(self.findings if self.findings.rows else self.steps)

    async def show_changes(self) -> None:
        self.catch_up(self.reload)

    async def reload(self) -> None:
        review = None
        if self.session_id and await is_stored(self.workspace, self.session_id):
            review = await self._reviewer.review(await get_session(self.workspace, self.session_id))
        if review != self.review or not review:
            self.review = review
            self._fill()
            self.go_to(self._pane)

    def point_at_finding(self, id: str) -> None:
        self.findings.point_at(id)
        self.go_to(self.findings)

    def turn_tab(self) -> None:
        self.changes = self.files if self.changes is self.steps else self.steps
        self.go_to(self.changes)

    def go_to(self, pane: Pane) -> None:
        self._pane = pane
        if isinstance(pane, TablePane):
            self.table = pane
        self.keyed_panes = {"primacy": self.findings, "middle": self.changes, "recency": self.evidence}
        self._show_evidence()
        self._lay_out()

    def on_pane_moved(self) -> None:
        self._show_evidence()

    def on_resize(self) -> None:
        self._lay_out()

    @property
    def _tables(self) -> tuple[TablePane, ...]:
        return self.findings, self.steps, self.files

    def _fill(self) -> None:
        review, key = self.review, self.keymap.key
        if review:
            session = review.session
            project = f"{Path(session.project_folder).name}: " if session.project_folder else ""
            self._title.heading = project + (session.title or session.id)
            self._title.show([summary_of(review), *(["LIVE"] if session.live else [])], "")
        else:
            self._title.heading = "Review"
            self._title.show([], "")
        has_steps = review and review.steps
        no_changes = "No change is on record." if review else "There is no session to review."
        found = list(finding_rows(review)) if review else []
        self.findings.show(f"[{key('primacy')}] Findings", found, "None.")
        for table, tab, rows in zip((self.steps, self.files), _TABS, (step_rows, file_rows), strict=True):
            title = f"[{key('middle')}] {tabs(_TABS, tab)}"
            empty = "The agent's steps leave no file changed." if has_steps else no_changes
            table.show(title, list(rows(review)) if review else [], empty)

    def _show_evidence(self) -> None:
        title, lines = self._details()
        shown = self.table, self.table.current.id if self.table.current else None
        self.evidence.show(
            printable(f"[{self.keymap.key('recency')}] {title}"), lines, afresh=shown != self._shown
        )
        self._shown = shown

    def _details(self) -> tuple[str, list[Line]]:
        review, subject = self.review, self.subject
        caveats = [Line(each, Tone.DIM) for each in caveats_of(review)] if review else []
        if not (review and subject):
            return "Evidence", caveats
        if isinstance(subject, Finding):
            title, lines = "Evidence", finding_details(review, subject)
        elif isinstance(subject, ReviewStep):
            title, lines = step_title(subject), step_details(subject)
        else:
            title, lines = f"{subject.path}  {size_of(subject)}", file_details(review, subject)
        return title, [*lines, *([Line(), *caveats] if caveats else ())]

    def _lay_out(self) -> None:
        width, height = self.app.size
        is_wide = width >= _SIDE_BY_SIDE
        for pane in (*self._tables, self.evidence):
            pane.display = pane is self._pane or (pane in self.keyed_panes.values() and not self.zoomed)
            pane.set_class(pane is self._pane, "-current")
        for table in self._tables:
            gives_way = table is not self.table and is_narrow(self)
            most = height // (12 if gives_way else 6 if table is self.findings else 4)
            fills = self.zoomed or (is_wide and table is not self.findings)
            table.styles.height = "1fr" if fills else max(1, min(len(table.rows), most)) + _BORDERS
            table.is_shown_in_full = table is self.table
            table.refresh()
        self._lists.display = any(table.display for table in self._tables)
        self._lists.set_class(is_wide or self.zoomed, "-whole")
        self._body.set_class(is_wide, "-wide")
        has_snapshots = self.review and any(step.step for step in self.review.steps)
        self.footer.show(str(self.table.id) if has_snapshots or self.table is self.files else "imported")
