"""The line that asks for the user: a held request, a plan to get back under budget, or a recommendation."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from rich.text import Text

from anna_tui import display
from anna_tui.model.habits import Advice
from anna_tui.model.views import ContextView
from anna_tui.ui.keymap import Keymap
from anna_tui.ui.themes import Palette
from anna_tui.ui.widgets.pane import LineWidget, cut

if TYPE_CHECKING:
    from anna_tui.service.steering.autopilot import BudgetPlan


class Banner(LineWidget):
    def __init__(self, keymap: Keymap, palette: Palette, clock: Callable[[], float]) -> None:
        super().__init__(palette)
        self._keys = keymap
        self._clock = clock
        self._view: ContextView | None = None
        self._plan: BudgetPlan | None = None
        self._advice: Sequence[Advice] = ()
        self._messages: list[str] = []
        self.display = False

    def show(self, view: ContextView | None, plan: "BudgetPlan | None") -> None:
        self._view, self._plan = view, plan
        self.tick()

    def show_advice(self, advice: Sequence[Advice]) -> None:
        self._advice = advice
        self.tick()

    def tick(self) -> None:
        messages = [*self._hold(self._view), *self._proposal(self._view)] if self._view else []
        if self._view and self._advice and not messages:
            messages = [
                display.printable(f"TIP ({self._keys.key('advice')} answers)  {self._advice[0].text}")
            ]
        if messages != self._messages:
            self._messages, self.display, self.styles.height = messages, bool(messages), len(messages)
            self.refresh()

    def line(self, y: int) -> Text | None:
        if y >= len(self._messages):
            return None
        return cut(Text(f" {self._messages[y]}", self.palette["warning"]), self.size.width)

    def _hold(self, view: ContextView) -> list[str]:
        controls, now, key = view.controls, self._clock(), self._keys.key
        if not controls.is_holding(now):
            return [f"HOLD is on: the next request will wait. {key('hold')} ends it"] if controls.hold else []
        age = display.clock(now - (controls.held_at or now))
        left = display.clock((controls.held_until or now) - now)
        return [
            f"HELD {age}  {key('send')} sends request {len(view.turns) + 1},"
            f" {key('hold')} ends the hold. It goes by itself in {left}"
        ]

    def _proposal(self, view: ContextView) -> list[str]:
        if not (plan := self._plan):
            return []
        from anna_tui.render.costs import price_in_brief
        from anna_tui.steering.budget import Level
        from anna_tui.steering.directives import describe

        name = "EMERGENCY PLAN" if plan.level is Level.EMERGENCY else "PLAN"
        return [
            f"{name}  {describe(plan.proposal.directives)}, to {plan.used_after / view.budget:.0%}."
            f" {self._keys.key('accept_plan')} accepts",
            f"      {price_in_brief(plan.proposal.price, view.session.on_plan)}",
        ]
