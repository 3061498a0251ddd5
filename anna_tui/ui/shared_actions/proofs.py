"""The action that starts a proof, or cancels it."""

from anna_tui.errors import AnnaError
from anna_tui.model.findings import Line
from anna_tui.render.proofs import proposal
from anna_tui.service.memory.queries import find_breakage
from anna_tui.service.proofs.plans import Plan, approve, plan_proof
from anna_tui.ui.shared_actions.base import ScreenActions
from anna_tui.ui.widgets.confirmation import Confirmation


class ProofActions(ScreenActions):
    async def action_prove(self) -> None:
        job, palette = self._host.proof_job, self._host.palette
        if job.subject:
            lines = [Line(f"The proof of {job.subject} is still running. Its runs so far would be lost.")]
            return await self._ask(Confirmation("Stop it?", lines, palette, "stops it"), self._stop_proof)
        if not (breakage_id := self._nearest("b-")):
            raise AnnaError("Move to a breakage first.")
        plan = await plan_proof(self._workspace, await find_breakage(self._workspace, breakage_id))
        if plan.proposal.is_approved:
            return self._start_proof(plan)

        async def agree(_: bool) -> None:
            await approve(self._workspace, plan)
            self._start_proof(plan)

        title = "Run this, now and for later proofs in this project?"
        return await self._ask(Confirmation(title, list(proposal(plan.proposal)), palette, "runs it"), agree)

    def _start_proof(self, plan: Plan) -> None:
        self._host.proof_job.start(plan, self._host.keymap.key("prove"))

    async def _stop_proof(self, _: bool) -> None:
        if self._host.proof_job.subject:  # it may have ended while the question was open
            await self._host.proof_job.cancel()
            self._host.toast("The proof was cancelled.")
