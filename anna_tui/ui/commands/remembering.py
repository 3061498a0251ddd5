"""What each action does on the memory screen."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING

from anna_tui.display import moment, printable
from anna_tui.errors import AnnaError
from anna_tui.memory import wording
from anna_tui.model.breakages import Breakage, Verdict
from anna_tui.model.findings import Page
from anna_tui.service.memory import presenting
from anna_tui.service.memory.asking import find_breakage
from anna_tui.service.memory.correcting import correct, possible_causes
from anna_tui.service.memory.remembering import rebuild
from anna_tui.ui import menus
from anna_tui.ui.actions import MEMORY_ACTIONS
from anna_tui.ui.commands.moving import Moving
from anna_tui.ui.dialogs import Prompt
from anna_tui.ui.line_pane import LinePane
from anna_tui.ui.memory_screen import Account, MemoryScreen

if TYPE_CHECKING:
    from anna_tui.ui.app import AnnaApp

_TITLES = {"b": "Causal chain", "e": "Edit", "t": "Task"}
_MOST_CAUSES = 100

Change = Callable[[], Awaitable[object]]


class MemoryCommands(Moving):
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

    def action_next_pane(self, step: int = 1) -> None:
        panes = list(self._memory.panes.values())
        if self._pane in panes:
            self._memory.go_to(panes[(panes.index(self._pane) + step) % len(panes)])

    async def action_next_tab(self, step: int = 1) -> None:
        await self._memory.turn_agent(step)

    async def action_previous_tab(self) -> None:
        await self._memory.turn_agent(-1)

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
        await self._app.close_memory()

    async def action_show_turn(self) -> None:
        if not (origin := self._memory.line.origin):
            raise AnnaError("This line is not about a turn.")
        await self._app.close_memory()
        await self._app.show_origin(origin)

    # Asking

    async def action_open(self) -> None:
        about, accounts = self._memory.line.about, self._memory.accounts
        if about and not (accounts and accounts[-1].about == about):
            await self.open_record(about)
        elif self._memory.line.origin:
            await self.action_show_turn()

    async def open_record(self, record_id: str) -> None:
        load = partial(presenting.account_of, self._workspace, record_id)
        await self._memory.read(Account(_TITLES[record_id[0]], load, record_id))

    async def action_filter(self) -> None:
        await self._inquire("Was this tried before?", presenting.tried)

    async def action_why(self) -> None:
        await self._inquire("Why is this as it is? FILE or FILE:LINE", presenting.why)

    async def action_edits(self) -> None:
        load = partial(presenting.recent_edits, self._workspace, self._memory.project, self._memory.agent)
        await self._memory.read(Account("Latest edits", load))

    async def action_tests(self) -> None:
        load = partial(presenting.test_runs, self._workspace, self._view.session)
        await self._memory.read(Account("This session's test runs", load))

    async def _inquire(self, question: str, answer: Callable[..., Awaitable[Page]]) -> None:
        async def show(text: str) -> None:
            await self._memory.read(
                Account(text, partial(answer, self._workspace, self._memory.project, text))
            )

        await self._ask(Prompt(question), show)

    def action_copy(self) -> None:
        lines = self._pane.lines if self._memory.accounts else [self._memory.line]
        self._app.copy_to_clipboard("\n".join(line.text for line in lines))
        self._app.tell("Sent it to the terminal's clipboard.")

    async def action_help(self) -> None:
        choices = menus.actions(self._app.keymap, self._app.palette, MEMORY_ACTIONS)
        await self._choose("Keys of the memory screen", choices, self.perform)

    action_palette = action_help

    # Correcting

    async def action_edit(self) -> None:
        breakage = await self._breakage()
        prompt = Prompt("Lesson. Empty brings back anna's own", wording.lesson(breakage))
        await self._ask(
            prompt, lambda text: self._change(partial(correct, self._workspace, breakage.id, lesson=text))
        )

    async def action_correct(self) -> None:
        breakage = await self._breakage()
        amend = partial(partial, correct, self._workspace, breakage.id)
        is_closed = breakage.correction.closed
        options: list[tuple[Change, str, str]] = [
            *((amend(verdict=each), "verdict", each) for each in Verdict if each is not breakage.verdict),
            (
                amend(closed=not is_closed),
                "status",
                "reopen it" if is_closed else "close it: it is dealt with",
            ),
            (amend(afresh=True), "reset", "withdraw your corrections"),
        ]
        for cause in await possible_causes(self._workspace, breakage, _MOST_CAUSES):
            text = f"{moment(cause.origin.at)}  {cause.file}  {cause.reason}"
            options.append((amend(suspect_id=cause.edit_id), "cause", text))
        title = f"Correct {wording.what_failed(breakage)}"
        await self._choose(printable(title), menus.options(options, self._app.palette), self._change)

    async def action_rebuild(self) -> None:
        await self._change(partial(rebuild, self._workspace, self._memory.project))

    async def _breakage(self) -> Breakage:
        reading = (account.about for account in reversed(self._memory.accounts))
        for about in (self._memory.line.about, *reading):
            if about and about.startswith("b-"):
                return await find_breakage(self._workspace, about)
        raise AnnaError("Move to a breakage first.")

    async def _change(self, change: Change) -> None:
        await change()
        await self._memory.reload()
