"""What each action does on the review screen."""

from anna_tui.errors import AnnaError
from anna_tui.model.reviews import Finding, NetFile, Review, ReviewStep
from anna_tui.render.pull_requests import markdown_of
from anna_tui.service.reverts.plans import plan_rollback
from anna_tui.ui.host import Host
from anna_tui.ui.review.screen import ReviewScreen
from anna_tui.ui.shared_actions.common import CommonActions, TabActions
from anna_tui.ui.shared_actions.proofs import ProofActions
from anna_tui.ui.shared_actions.reverts import RevertActions


def create(host: Host, session_id: str | None = None) -> "ReviewActions":
    """The screen for a session's review, by default the open one's, with its actions."""
    session_id = session_id or (host.view.session.id if host.view else None)
    return ReviewActions(host, ReviewScreen(host.workspace, host.keymap, host.palette, session_id))


class ReviewActions(RevertActions, ProofActions, TabActions, CommonActions):
    screen: ReviewScreen

    # Moving about

    async def action_next_tab(self, step: int = 1) -> None:
        self.screen.turn_tab()

    def action_open(self) -> None:
        screen = self.screen
        if isinstance(screen.subject, Finding) and (step := self._review.step_behind(screen.subject)):
            screen.steps.point_at(step.id)
        screen.zoomed = True
        screen.go_to(screen.evidence)

    def action_zoom(self) -> None:
        self.screen.zoomed = not self.screen.zoomed
        self.screen.go_to(self.screen.pane)

    async def action_back(self) -> None:
        if self.screen.zoomed:
            self.screen.zoomed = False
            self.screen.go_to(self.screen.table)
        else:
            await self._host.go_back()

    action_quit = action_back

    async def action_show_turn(self) -> None:
        subject = self.screen.subject
        if isinstance(subject, NetFile):
            subject = self._review.steps[subject.steps[-1] - 1]
        if not (subject and subject.origin):
            raise AnnaError("Move to a finding, or to a step that the agent made.")
        await self._host.show_origin(subject.origin)

    # Acting

    async def action_note(self) -> None:
        await self._ask_for_note(self._review.session)

    async def action_roll_back(self) -> None:
        if not isinstance(step := self.screen.subject, ReviewStep):
            raise AnnaError("Move to a step first.")
        if not step.step:
            raise AnnaError("There is no snapshot of this step. Anna takes them under `anna run`.")

        async def preview(keeps_step: bool) -> None:
            await self._preview(await plan_rollback(self._workspace, step.id, keeps_step=keeps_step))

        options = [
            (True, f"after step {step.number}", "take back the session's later steps"),
            (False, f"before step {step.number}", "take back this one too"),
        ]
        await self._choose_option("Put the session back to", options, preview)

    async def _text_to_copy(self) -> str:
        return markdown_of(self._review)

    def _records_at_hand(self) -> list[str]:
        subject = self.screen.subject
        return self._review.records_behind(subject) if isinstance(subject, Finding | ReviewStep) else []

    @property
    def _review(self) -> Review:
        if not self.screen.review:
            raise AnnaError("There is no session to review.")
        return self.screen.review
