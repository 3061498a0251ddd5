"""Commands that pin."""

from anna_tui.display import plural
from anna_tui.errors import AnnaError
from anna_tui.model.blocks import Block
from anna_tui.model.directives import Position
from anna_tui.service.context.compactions import audits_of
from anna_tui.service.steering import pins
from anna_tui.ui.shared_actions.base import CommandGroup
from anna_tui.ui.widgets import menus
from anna_tui.ui.widgets.dialogs import Chooser, Prompt


class Pinning(CommandGroup):
    async def action_pin(self) -> None:
        chosen = [row.lead for row in self._board.chosen()]
        if chosen and all(entry.pin for entry in chosen):
            await pins.unpin(self._workspace, [entry.block for entry in chosen])
            await self._done(f"Unpinned {plural(len(chosen), 'block')}.")
        else:
            await self._pin(None)

    async def action_pin_to(self) -> None:
        await self._choose("Pin to", menus.positions(self._app.palette), self._pin)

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

        choices = menus.audits(await audits_of(self._workspace, self._view.session), self._app.palette)
        title, empty = (
            "What compaction lost. Choosing a line pins its block",
            "The session has not been compacted.",
        )
        await self._ask(Chooser(title, choices, self._app.palette, empty), pin_back)

    async def _pin(self, position: Position | None) -> None:
        """Without a position, those that are pinned already stay where they are."""
        blocks = [row.subject.block for row in self._board.chosen() if position or not row.lead.pin]
        if not blocks:
            raise AnnaError("There is no block here to pin.")
        await self._pinned(await pins.pin(self._workspace, blocks, position or Position.PRIMACY_BOTTOM))

    async def _pinned(self, pinned: pins.Pinned) -> None:
        await self._done(f"Pinned {plural(len(pinned.blocks), 'block')}.", pinned.warnings)

    async def _move_pin(self, step: int) -> None:
        if not (row := self._board.zone.row) or not row.lead.pin:
            raise AnnaError("Only pins can be moved. Zones never reorder a request.")
        await pins.move_pin(self._workspace, row.lead.block, step)
        await self._screen.reload()
