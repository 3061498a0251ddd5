"""Commands that change what requests carry, or when they go."""

from textual.app import SuspendNotSupported

from anna_tui.errors import AnnaError
from anna_tui.machine import editor
from anna_tui.model.blocks import Block
from anna_tui.model.parts import Kind
from anna_tui.service import directives
from anna_tui.service.steering import autopilot, changes, holds
from anna_tui.service.steering.changes import Proposal
from anna_tui.service.steering.reach import proxy_warnings
from anna_tui.steering.directives import describe
from anna_tui.ui.context.dialogs import EditorDialog, PriceDialog
from anna_tui.ui.shared_actions.base import CommandGroup
from anna_tui.ui.widgets.dialogs import Prompt


class Changing(CommandGroup):
    _draft = ("", "", "")
    """The last edit that was typed: the block's id, its text before, and its text after."""

    async def action_drop(self) -> None:
        await self._offer(await changes.propose_drop(self._workspace, self._subjects()))

    async def action_drop_with_lesson(self) -> None:
        blocks = self._subjects()

        async def offer(lesson: str) -> None:
            await self._offer(await changes.propose_drop(self._workspace, blocks, lesson))

        await self._ask(Prompt("The lesson, in one sentence"), offer)

    async def action_compress(self) -> None:
        await self._offer(await changes.propose_compress(self._workspace, self._subjects()))

    async def action_keep(self) -> None:
        blocks = [entry.block for row in self._board.chosen() for entry in row.members]
        await self._offer(await changes.propose_keep(self._workspace, blocks), can_wait=False)

    async def action_edit(self) -> None:
        block, *others = self._subjects()
        if others:
            raise AnnaError("Blocks are edited one at a time. Clear the selection first.")

        stored = await changes.text_to_edit(self._workspace, block)

        async def offer(text: str) -> None:
            self._draft = (block.id, stored, text)  # if it is refused or cancelled, the next edit resumes it
            await self._offer(await changes.propose_edit(self._workspace, block, text))

        text = self._draft[2] if self._draft[:2] == (block.id, stored) else stored
        command = editor.configured_editor()
        if command and (edited := self._in_editor(text, command)) is not None:
            await offer(edited)
        else:
            await self._ask(EditorDialog(text), offer)

    async def action_note(self) -> None:
        session = self._view.session

        async def add(text: str) -> None:
            await self._done(
                "The note goes out with the next request.",
                await changes.add_note(self._workspace, session, text),
            )

        await self._ask(Prompt("A note for the model"), add)

    async def action_undo(self) -> None:
        await self._done(f"Undone: {await directives.undo(self._workspace, self._view.session)}.")

    async def action_redo(self) -> None:
        await self._done(f"Redone: {await directives.redo(self._workspace, self._view.session)}.")

    async def action_hold(self) -> None:
        view = self._view
        await (holds.release if view.controls.hold else holds.hold)(self._workspace, view.session)
        if not view.controls.hold:
            for warning in await proxy_warnings(self._workspace, view.session, "hold"):
                self._app.tell(warning, "warning")
        await self._screen.reload()

    async def action_send(self) -> None:
        await holds.send_one(self._workspace, self._view.session)
        await self._screen.reload()

    async def action_accept_plan(self) -> None:
        if not (plan := self._screen.plan):
            raise AnnaError(
                "There is no plan. One is proposed from 80% of the budget, if anything can be changed."
            )
        await autopilot.apply_plan(self._workspace, plan.proposal)
        await self._committed(plan.proposal, waits=False)

    async def action_autopilot(self) -> None:
        on = not self._view.autopilot
        await autopilot.set_autopilot(self._workspace, self._view.session, on)
        warnings = await proxy_warnings(self._workspace, self._view.session, "change") if on else []
        await self._done(f"Autopilot is {'on' if on else 'off'} for this session.", warnings)

    def _subjects(self) -> list[Block]:
        """In a selection, thinking is passed over: a range can hardly avoid it."""
        rows = self._board.chosen()
        if any(row.is_tool_list for row in rows):
            raise AnnaError(f"Choose one tool. {self._app.keymap.key('unfold')} gives each its own row.")
        if not rows:
            raise AnnaError("There is no block here.")
        blocks = [row.subject.block for row in rows]
        return [block for block in blocks if block.kind is not Kind.THINKING] or blocks

    def _in_editor(self, text: str, command: str) -> str | None:
        """None if the terminal cannot be handed over."""
        try:
            with self._app.suspend():
                try:
                    outcome: str | AnnaError = editor.edited(text, command)
                except AnnaError as error:  # raised in here, it would leave the interface suspended
                    outcome = error
        except SuspendNotSupported:
            return None
        if isinstance(outcome, AnnaError):
            raise outcome
        return outcome

    async def _offer(self, proposal: Proposal, *, can_wait: bool = True) -> None:
        async def commit(waits: bool) -> None:
            await changes.commit(self._workspace, proposal, waits=waits)
            await self._committed(proposal, waits)

        await self._ask(PriceDialog(proposal, self._app.palette, can_wait=can_wait), commit)

    async def _committed(self, proposal: Proposal, waits: bool) -> None:
        from anna_tui.service.history.habits import learn_from_directives

        await learn_from_directives(self._workspace)  # so that the banner can offer to do it always
        self._draft = Changing._draft
        timing = "at the next free moment" if waits else "with the next request"
        await self._done(
            f"Will {describe(proposal.directives)} {timing}. {self._app.keymap.key('undo')} undoes it."
        )
