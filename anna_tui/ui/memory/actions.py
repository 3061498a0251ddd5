"""What each action does on the memory screen."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING

from anna_tui.errors import AnnaError
from anna_tui.model.findings import Page
from anna_tui.service.decisions.queries import find_decision
from anna_tui.service.reports import decisions, pages
from anna_tui.service.state.queries import facts_page
from anna_tui.ui.keymap import MEMORY_ACTIONS
from anna_tui.ui.memory.correction_actions import Correcting
from anna_tui.ui.memory.screen import Account, MemoryScreen
from anna_tui.ui.shared_actions.common import Everywhere
from anna_tui.ui.shared_actions.decisions import Deciding
from anna_tui.ui.shared_actions.navigation import Moving
from anna_tui.ui.widgets.dialogs import Prompt
from anna_tui.ui.widgets.line_pane import LinePane

if TYPE_CHECKING:
    from anna_tui.ui.app import AnnaApp

_TITLES = {"b-": "Causal chain", "d-": "Decision", "e-": "Edit", "t-": "Task"}


class MemoryCommands(Moving, Correcting, Deciding, Everywhere):
    _actions = MEMORY_ACTIONS

    def __init__(self, app: "AnnaApp", memory: MemoryScreen) -> None:
        super().__init__(app, app.context)
        self._memory = memory

    @property
    def _pane(self) -> LinePane:
        return self._memory.pane

    # Moving about

    def action_primacy(self) -> None:
        self._memory.go_to(self._memory.panes["primacy"])

    def action_middle(self) -> None:
        self._memory.go_to(self._memory.panes["middle"])

    def action_recency(self) -> None:
        self._memory.go_to(self._memory.panes["recency"])

    def action_pane_4(self) -> None:
        self._memory.go_to(self._memory.panes["pane_4"])

    def action_pane_5(self) -> None:
        self._memory.go_to(self._memory.panes["pane_5"])

    async def action_next_pane(self, step: int = 1) -> None:
        panes = list(self._memory.panes.values())
        if self._pane in panes:
            self._memory.go_to(panes[(panes.index(self._pane) + step) % len(panes)])

    async def action_next_tab(self, step: int = 1) -> None:
        await self._memory.turn_agent(step)

    def action_zoom(self) -> None:
        self._memory.zoomed = not self._memory.zoomed
        self._memory.lay_out()

    async def action_back(self) -> None:
        if self._memory.accounts:
            await self._memory.stop_reading()
        elif self._memory.zoomed:
            self.action_zoom()
        else:
            await self.action_memory()

    action_quit = action_back

    async def action_memory(self) -> None:
        await self._app.return_to_context()

    async def action_show_turn(self) -> None:
        line = self._memory.line
        if line.origin:
            return await self._app.show_origin(line.origin)
        is_decision = line.about and line.about.startswith("d-")
        if not (
            block_id := is_decision and (await find_decision(self._workspace, line.about or "")).block_id
        ):
            raise AnnaError("This line is not about a turn.")
        return await self._app.show_block(block_id)

    # Asking

    async def action_open(self) -> None:
        about, accounts = self._memory.line.about, self._memory.accounts
        if about and about[:2] not in _TITLES:  # a lasting fact, which is about a session
            await self._app.choose_session(about)
        elif about and not (accounts and accounts[-1].about == about):
            await self.open_record(about)
        elif about or self._memory.line.origin:
            await self.action_show_turn()

    async def open_record(self, record_id: str) -> None:
        load = partial(pages.record_page, self._workspace, record_id)
        await self._memory.read(Account(_TITLES[record_id[:2]], load, record_id))

    async def action_filter(self) -> None:
        if self._pane is self._memory.panes["pane_5"]:
            return await self._inquire("Find decisions with these words", "Decisions", decisions.listing)
        return await self._inquire("Was this tried before?", "Tried", pages.tried)

    async def action_why(self) -> None:
        await self._inquire("Why is this as it is? FILE or FILE:LINE", "Why", pages.why)

    async def action_edits(self) -> None:
        load = partial(pages.recent_edits, self._workspace, self._memory.project, self._memory.agent)
        await self._memory.read(Account("Latest edits", load))

    async def action_tests(self) -> None:
        load = partial(pages.test_runs, self._workspace, self._view.session)
        await self._memory.read(Account("This session's test runs", load))

    async def action_facts(self) -> None:
        load = partial(facts_page, self._workspace, self._memory.project)
        await self._memory.read(Account("Lasting facts", load))

    async def action_brief(self) -> None:
        memory = self._memory

        async def preview(prompt: str) -> None:
            load = partial(pages.brief_previews, self._workspace, memory.project, memory.session, prompt)
            await memory.read(Account("What an agent would be told", load))

        await self._ask(Prompt("Preview the briefs. Type a prompt, or leave it empty"), preview)

    async def _inquire(self, question: str, title: str, answer: Callable[..., Awaitable[Page]]) -> None:
        async def show(text: str) -> None:
            await self._memory.read(
                Account(f"{title}: {text}", partial(answer, self._workspace, self._memory.project, text))
            )

        await self._ask(Prompt(question), show)

    async def _text_to_copy(self) -> str:
        lines = self._pane.lines if self._memory.accounts else [self._memory.line]
        return "\n".join(line.text for line in lines)
