"""What each action does on the history screen."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from msgspec.structs import replace

from anna_tui.model.actions import ActionFilter, ActionOutcome, ActionType
from anna_tui.render.charts import CHARTS
from anna_tui.render.history import parse_time
from anna_tui.service.history.habits import learn
from anna_tui.service.history.queries import agents_in_history, block_of, whole_command
from anna_tui.service.history.recommendations import find_habit
from anna_tui.ui.history.screen import TABS, HistoryScreen
from anna_tui.ui.host import Host
from anna_tui.ui.shared_actions.common import CommonActions, TabActions
from anna_tui.ui.widgets.dialogs import Prompt
from anna_tui.ui.widgets.pane import cycled

Narrowing = Callable[[], Awaitable[None]]


def create(host: Host) -> "HistoryActions":
    return HistoryActions(host, HistoryScreen(host.workspace, host.keymap, host.palette))


class HistoryActions(TabActions, CommonActions):
    screen: HistoryScreen

    async def action_next_tab(self, step: int = 1) -> None:
        tab = cycled(TABS, self.screen.tab, step)
        if tab == "Habits":
            await learn(self._workspace)
        await self.screen.open_tab(tab)

    async def action_next_pane(self, step: int = 1) -> None:
        await self.action_next_tab(step)

    async def action_open(self) -> None:
        history = self.screen
        if self.screen.pane is history.table and (action := history.table.current):
            await self._host.show_block((await block_of(self._workspace, action)).id)
        elif self.screen.pane is history.habits and (habit_id := history.habits.current.about):
            habit = await find_habit(self._workspace, habit_id)
            await self._answer_advice(habit, history.habits.current.text)

    async def action_show_all(self) -> None:
        self.screen.shows_all = not self.screen.shows_all
        await learn(self._workspace)
        await self.screen.open_tab("Habits")

    async def action_filter(self) -> None:
        prompt = Prompt("Words in the command or its error", self.screen.wanted.text)
        await self._ask(prompt, lambda text: self._narrow(text=text))

    async def action_narrow(self) -> None:
        by, view = partial(partial, self._narrow), self._host.view
        options: list[tuple[Narrowing, str, str]] = [
            *((by(outcome=each), "outcome", each) for each in ActionOutcome),
            *((by(type=each), "type", each) for each in ActionType),
            *((by(agent=each), "agent", each) for each in await agents_in_history(self._workspace)),
            *([(by(session_id=view.session.id), "session", "the one that is open")] if view else []),
            (by(project=(view and view.session.project) or self._host.project), "project", "this one"),
            (partial(self._ask_time, "since"), "date", "from a time on"),
            (partial(self._ask_time, "before"), "date", "before a time"),
        ]
        await self._choose_option("Show only", options, lambda narrow: narrow())

    async def action_back(self) -> None:
        if self.screen.wanted == ActionFilter():
            await self._host.return_to_context()
        else:
            await self.screen.filter_by(ActionFilter())

    async def _text_to_copy(self) -> str:
        action = self.screen.table.current if self.screen.pane is self.screen.table else None
        if not action:
            return ""
        return "\n".join(filter(None, (await whole_command(self._workspace, action), action.error)))

    async def _narrow(self, **conditions: Any) -> None:
        history = self.screen
        if history.tab not in CHARTS or conditions.keys() - {"since", "session_id", "project"}:
            history.tab = TABS[0]  # where it has an effect
        await history.filter_by(replace(history.wanted, **conditions))

    async def _ask_time(self, bound: str) -> None:
        async def narrow(text: str) -> None:
            await self._narrow(**{bound: parse_time(text, self._workspace.clock()) if text else None})

        await self._ask(Prompt(f"{bound.capitalize()}: 2026-03-01, 2026-03-01T14:30, today or 7d"), narrow)
