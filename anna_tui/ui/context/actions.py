"""What each action does on the context screen, apart from steering and the user's data."""

from functools import partial

from anna_tui.config import theme_files
from anna_tui.display import tokens
from anna_tui.errors import AnnaError
from anna_tui.model.blocks import Block
from anna_tui.service.context.blocks import read_block
from anna_tui.service.costs import receipt_for
from anna_tui.service.notices import latest_notices
from anna_tui.service.sessions import parse_budget, set_budget
from anna_tui.service.state.queries import change_metadata
from anna_tui.ui.context.data_actions import DataActions
from anna_tui.ui.context.rows import LEGEND, Order
from anna_tui.ui.context.steer_actions import SteerActions
from anna_tui.ui.keymap import CONTEXT_SECTIONS
from anna_tui.ui.shared_actions.common import CommonActions, TabActions
from anna_tui.ui.shared_actions.decisions import DecisionActions
from anna_tui.ui.shared_actions.handoffs import HandoffActions
from anna_tui.ui.shared_actions.proofs import ProofActions
from anna_tui.ui.shared_actions.reverts import RevertActions
from anna_tui.ui.widgets import menus
from anna_tui.ui.widgets.dialogs import Prompt
from anna_tui.ui.widgets.pane import END, cycled


class ContextActions(
    SteerActions,
    DataActions,
    HandoffActions,
    DecisionActions,
    RevertActions,
    ProofActions,
    TabActions,
    CommonActions,
):
    # Rows

    def action_select(self) -> None:
        self._panes.zone.toggle_selected()

    def action_select_range(self) -> None:
        self._panes.zone.toggle_range()

    async def action_filter(self) -> None:
        screen, before = self.screen, self.screen.query_text
        narrow = partial(screen.call_next, self._filter)
        await self.screen.app.push_screen(
            Prompt("Filter by text, kind or flag", before, narrow),
            lambda text: narrow(before if text is None else text),
        )

    async def _filter(self, query: str) -> None:
        await self._attempt(partial(self.screen.filter_by, query))

    def action_sort(self) -> None:
        zone = self._panes.zone
        zone.order = cycled(list(Order), zone.order, 1)
        self.screen.redraw()
        zone.move(-END)

    def action_unfold(self) -> None:
        self._panes.folded = not self._panes.folded
        self.screen.redraw()

    async def _text_to_copy(self) -> str:
        texts = [
            row.subject.treatment.text or (await read_block(self._workspace, row.subject.block)).text
            for row in self._panes.chosen()
        ]
        return "\n\n".join(texts)

    def _block_to_decide_on(self) -> Block | None:
        return row.subject.block if (row := self._panes.zone.row) else None

    def _records_at_hand(self) -> list[str]:
        about, review = self._panes.memory.current.about, self.screen.review
        if self.screen.pane is not self._panes.memory or not (about and review):
            return []
        return review.records_behind(finding) if (finding := review.finding(about)) else [about]

    # Turns

    @property
    def _turn(self) -> int:
        """The turn that is shown. The context as it stands counts as the one after the last."""
        return self._view.turn or self._view.now + 1

    async def action_earlier(self) -> None:
        await self.screen.go_to_turn(self._turn - 1)

    async def action_later(self) -> None:
        await self.screen.go_to_turn(self._turn + 1)

    async def action_earlier_compaction(self) -> None:
        await self._go_to_first(
            [t.number - 1 for t in reversed(self._view.turns) if t.compacted and t.number <= self._turn]
        )

    async def action_later_compaction(self) -> None:
        await self._go_to_first([t.number for t in self._view.turns if t.compacted and t.number > self._turn])

    async def _go_to_first(self, turns: list[int]) -> None:
        if not turns:
            raise AnnaError("There is no compaction in that direction.")
        await self.screen.go_to_turn(turns[0])

    # Panes

    async def action_next_tab(self, step: int = 1) -> None:
        if self.screen.pane is self._panes.timeline:
            self._panes.timeline.move(step)
        elif self.screen.pane is self._panes.memory:
            self._panes.memory.turn_tab(step)
            self.screen.show_memory()
        else:
            self._panes.detail.turn_tab(step)

    async def action_open(self) -> None:
        if self.screen.pane is self._panes.actions:
            action = self._panes.actions.current
            block_id = action and action.block_id
            return await (self._host.show_block(block_id) if block_id else self._host.open_screen("history"))
        if self.screen.pane is self._panes.memory:
            if not (about := self._panes.memory.current.about):
                return await self._host.open_screen("memory")
            if about.startswith("f-"):
                return await self._host.show_review(self._view.session.id, about)
            return await (self._host.show_record(about) if "-" in about else self._host.show_block(about))
        self._panes.zoomed = True
        return self.screen.go_to(self._panes.detail)

    def action_zoom(self) -> None:
        self._panes.zoomed = not self._panes.zoomed
        self._panes.lay_out()

    async def action_back(self) -> None:
        panes, screen = self._panes, self.screen
        if panes.is_full_size or screen.pane is not panes.zone:
            panes.zoomed = False
            self.screen.go_to(panes.zone)
        elif panes.selection():
            panes.deselect()
        elif screen.query_text:
            await screen.filter_by("")
        else:
            await screen.go_to_turn(END)

    async def action_quit(self) -> None:
        if self._panes.is_full_size and self._host.view:
            await self.action_back()
        else:
            self.screen.app.exit()

    # Lists and prompts

    async def action_sessions(self) -> None:
        await self._host.open_screen("board")

    async def action_budget(self) -> None:
        session = self._view.session

        async def apply(text: str) -> None:
            await set_budget(self._workspace, session, parse_budget(text))
            await self.screen.reload()

        prompt = Prompt(f"Token budget, now {tokens(self._view.budget)}: such as 150k, or default")
        await self._ask(prompt, apply)

    async def action_metadata(self) -> None:
        session_id = self._view.session.id

        async def apply(setting: str) -> None:
            name, equals, value = setting.partition("=")
            if not equals:
                raise AnnaError("Give a name and a value, such as ticket=SHOP-12.")
            await change_metadata(
                self._workspace, session_id, {name: value} if value else {}, [] if value else [name]
            )

        await self._ask(Prompt("Metadata of the working state: NAME=VALUE, or NAME= to remove it"), apply)

    async def action_theme(self) -> None:
        palette, title = self._host.palette, "Theme, until you quit. To keep one, change the setting"
        choices = menus.values(theme_files(), palette.name, palette)
        await self._choose(title, choices, self._host.use_theme, start=palette.name)

    async def action_notices(self) -> None:
        found = await latest_notices(self._workspace)
        choices = menus.notices(found, self._workspace.clock(), self._host.palette)
        await self._choose("Notices", choices, self._host.toast, empty="Nothing has gone wrong.")

    async def action_help(self) -> None:
        keymap, palette = self._host.keymap, self._host.palette
        keys = menus.keys(keymap, palette, self.screen.footer.offered, CONTEXT_SECTIONS)
        await self._choose("Keys and marks", [*keys, *menus.marks(LEGEND, palette)], self.perform)

    async def action_receipt(self) -> None:
        receipt = await receipt_for(self._workspace, self._view.session)
        await self._choose("Receipt", menus.receipt(receipt, self._host.palette), self.screen.go_to_turn)
