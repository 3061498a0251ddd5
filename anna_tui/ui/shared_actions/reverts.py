"""The action that takes a step back: its preview, the revert, and the offer to drop the dead end."""

from anna_tui.display import plural
from anna_tui.errors import AnnaError
from anna_tui.model.reverts import DeadEnd, RevertPlan
from anna_tui.render import reverts
from anna_tui.service.context.blocks import find_blocks
from anna_tui.service.derive.registry import derive
from anna_tui.service.reverts.apply import apply_revert
from anna_tui.service.reverts.plans import plan_revert
from anna_tui.service.steering.changes import propose_drop
from anna_tui.ui.shared_actions.changes import ChangeActions
from anna_tui.ui.widgets.confirmation import Confirmation
from anna_tui.ui.widgets.dialogs import Prompt


class RevertActions(ChangeActions):
    async def action_revert(self) -> None:
        if not (record_id := self._nearest("s-", "e-", "b-")):
            raise AnnaError("Move to a step, an edit or a breakage first.")
        await self._preview(await plan_revert(self._workspace, record_id))

    async def _preview(self, plan: RevertPlan) -> None:
        is_possible = plan.changes and not plan.conflicts
        title = "Take it back?" if is_possible else "Nothing was changed"
        accepting = f"changes {plural(len(plan.files), 'file')}" if is_possible else ""
        dialog = Confirmation(title, reverts.preview(plan, warns_first=True), self._host.palette, accepting)
        await self._ask(dialog, lambda _: self._take_back(plan))

    async def _take_back(self, plan: RevertPlan) -> None:
        outcome = await apply_revert(self._workspace, plan)
        way_back = f"{self._host.keymap.key('revert')} on the new step in the review"
        self._host.toast(reverts.summary(outcome, way_back), seconds=10)
        if outcome.dead_end:
            await self._ask_for_lesson(outcome.dead_end)
        await self.screen.report_failure(derive(self._workspace, project=plan.steps[0].project))

    async def _ask_for_lesson(self, dead_end: DeadEnd) -> None:
        async def offer(lesson: str) -> None:
            blocks = await find_blocks(self._workspace, dead_end.block_ids)
            await self._offer(await propose_drop(self._workspace, blocks, lesson))

        title = (
            f"Drop that work from the context ({plural(dead_end.tokens, 'token')}), and leave this lesson?"
        )
        await self._ask(Prompt(title, dead_end.lesson).add_class("-raised"), offer)
