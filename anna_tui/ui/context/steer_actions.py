"""Actions that change what requests carry, or when they go."""

from textual.app import SuspendNotSupported

from anna_tui.display import plural
from anna_tui.errors import AnnaError
from anna_tui.machine import editor
from anna_tui.model.blocks import Block
from anna_tui.model.directives import Position
from anna_tui.model.parts import Kind
from anna_tui.service import directives
from anna_tui.service.context.compactions import audits_of
from anna_tui.service.directives import proxy_warnings
from anna_tui.service.steering import autopilot, changes, holds, pins
from anna_tui.service.steering.changes import Proposal
from anna_tui.service.steering.largest import propose_largest
from anna_tui.ui.context.editor_dialog import EditorDialog
from anna_tui.ui.context.layout import PaneLayout
from anna_tui.ui.context.screen import ContextScreen
from anna_tui.ui.shared_actions.changes import ChangeActions
from anna_tui.ui.widgets import menus
from anna_tui.ui.widgets.dialogs import Prompt

_POSITIONS = {
    Position.PRIMACY_TOP: "first after each summary",
    Position.PRIMACY_BOTTOM: "last after each summary (the default)",
    Position.RECENCY_TOP: "first at the end of the request, and repeated there",
    Position.RECENCY_BOTTOM: "last at the end of the request, and repeated there",
}
_NO_DRAFT = ("", "", "")


class SteerActions(ChangeActions):
    screen: ContextScreen
    _draft = _NO_DRAFT
    """The last edit that was typed: the block's id, its text before, and its text after."""

    @property
    def _panes(self) -> PaneLayout:
        return self.screen.panes

    # Pins

    async def action_pin(self) -> None:
        chosen = [row.lead for row in self._panes.chosen()]
        if chosen and all(entry.pin for entry in chosen):
            await pins.unpin(self._workspace, [entry.block for entry in chosen])
            await self._done(f"Unpinned {plural(len(chosen), 'block')}.")
        else:
            await self._pin(None)

    async def action_pin_to(self) -> None:
        await self._choose_option("Pin to", [(each, each, _POSITIONS[each]) for each in Position], self._pin)

    async def action_pin_text(self) -> None:
        session = self._view.session

        async def pin_text(text: str) -> None:
            await self._pinned(await pins.pin_text(self._workspace, session, text, Position.PRIMACY_BOTTOM))

        await self._ask(Prompt("Pin a rule. It goes out with the next request"), pin_text)

    async def action_pin_down(self) -> None:
        await self._move_pin(1)

    async def action_pin_up(self) -> None:
        await self._move_pin(-1)

    async def action_audit(self) -> None:
        async def pin_back(block: Block) -> None:
            await self._pinned(await pins.pin(self._workspace, [block], Position.PRIMACY_BOTTOM))

        choices = menus.audits(await audits_of(self._workspace, self._view.session), self._host.palette)
        title = "What compaction lost. Choosing a line pins its block"
        await self._choose(title, choices, pin_back, empty="The session has not been compacted.")

    async def _pin(self, position: Position | None) -> None:
        """Pins the chosen rows. Without a position, those that are pinned already stay where they are."""
        blocks = [row.subject.block for row in self._panes.chosen() if position or not row.lead.pin]
        if not blocks:
            raise AnnaError("There is no block here to pin.")
        await self._pinned(await pins.pin(self._workspace, blocks, position or Position.PRIMACY_BOTTOM))

    async def _pinned(self, pinned: pins.Pinned) -> None:
        await self._done(f"Pinned {plural(len(pinned.blocks), 'block')}.", pinned.warnings)

    async def _move_pin(self, step: int) -> None:
        if not (row := self._panes.zone.row) or not row.lead.pin:
            raise AnnaError("Only pins can be moved. Zones never reorder a request.")
        await pins.move_pin(self._workspace, row.lead.block, step)
        await self.screen.reload()

    # Changes

    async def action_drop(self) -> None:
        await self._offer(await changes.propose_drop(self._workspace, self._subjects()))

    async def action_drop_with_lesson(self) -> None:
        blocks = self._subjects()

        async def offer(lesson: str) -> None:
            await self._offer(await changes.propose_drop(self._workspace, blocks, lesson))

        await self._ask(Prompt("The lesson, in one sentence"), offer)

    async def action_drop_largest(self) -> None:
        await self._offer(await propose_largest(self._workspace, self._view.session.id))

    async def action_compress(self) -> None:
        await self._offer(await changes.propose_compress(self._workspace, self._subjects()))

    async def action_keep(self) -> None:
        blocks = [entry.block for row in self._panes.chosen() for entry in row.members]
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
        await self._ask_for_note(self._view.session)

    async def action_undo(self) -> None:
        await self._done(f"Undone: {await directives.undo(self._workspace, self._view.session)}.")

    async def action_redo(self) -> None:
        await self._done(f"Redone: {await directives.redo(self._workspace, self._view.session)}.")

    async def action_hold(self) -> None:
        view = self._view
        await (holds.release if view.controls.hold else holds.hold)(self._workspace, view.session)
        if not view.controls.hold:
            for warning in await proxy_warnings(self._workspace, view.session, "hold"):
                self._host.toast(warning, "warning")
        await self.screen.reload()

    async def action_send(self) -> None:
        await holds.send_one(self._workspace, self._view.session)
        await self.screen.reload()

    async def action_accept_plan(self) -> None:
        if not (plan := self.screen.plan):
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
        """The blocks to change. In a selection, thinking is passed over: a range can hardly avoid it."""
        rows = self._panes.chosen()
        if any(row.is_tool_list for row in rows):
            raise AnnaError(f"Choose one tool. {self._host.keymap.key('unfold')} gives each its own row.")
        if not rows:
            raise AnnaError("There is no block here.")
        blocks = [row.subject.block for row in rows]
        return [block for block in blocks if block.kind is not Kind.THINKING] or blocks

    def _in_editor(self, text: str, command: str) -> str | None:
        """The text as the user's editor leaves it, or None if the terminal cannot be handed over."""
        try:
            with self.screen.app.suspend():
                try:
                    outcome: str | AnnaError = editor.edited(text, command)
                except AnnaError as error:  # raised in here, it would leave the interface suspended
                    outcome = error
        except SuspendNotSupported:
            return None
        if isinstance(outcome, AnnaError):
            raise outcome
        return outcome

    async def _committed(self, proposal: Proposal, waits: bool) -> None:
        self._draft = _NO_DRAFT
        await super()._committed(proposal, waits)
