"""Commands that open a list or a prompt."""

from anna_tui.config import theme_files
from anna_tui.display import tokens
from anna_tui.errors import AnnaError
from anna_tui.service.costs import receipt_for
from anna_tui.service.notices import latest_notices
from anna_tui.service.sessions import all_sessions, parse_budget, picker_order, set_budget
from anna_tui.ui.keymap import CONTEXT_ACTIONS, CONTEXT_SECTIONS
from anna_tui.ui.shared_actions.common import Everywhere
from anna_tui.ui.widgets import menus
from anna_tui.ui.widgets.dialogs import Chooser, Prompt


class Listing(Everywhere):
    _actions = CONTEXT_ACTIONS

    async def action_sessions(self) -> None:
        ordered = picker_order(await all_sessions(self._workspace), self._app.project)
        choices = menus.sessions(ordered, self._workspace.clock(), self._app.palette)
        empty = "No sessions yet. Start one with `anna run claude`, or bring some in with `anna import`."
        view, is_any_live = self._screen.view, any(session.live for session, _ in ordered)
        start = view.session.id if view and not is_any_live else None  # the live ones are at the top
        await self._ask(
            Chooser("Sessions", choices, self._app.palette, empty, start), self._app.choose_session
        )

    async def action_budget(self) -> None:
        session = self._view.session

        async def apply(text: str) -> None:
            await set_budget(self._workspace, session, parse_budget(text))
            await self._screen.reload()

        await self._ask(
            Prompt(f"Token budget, now {tokens(self._view.budget)}: such as 150k, or default"), apply
        )

    async def action_metadata(self) -> None:
        from anna_tui.service.state.queries import change_metadata

        session_id = self._view.session.id

        async def apply(setting: str) -> None:
            name, equals, value = setting.partition("=")
            if not equals:
                raise AnnaError("Give a name and a value, such as ticket=SHOP-12.")
            await change_metadata(
                self._workspace, session_id, {name: value} if value else {}, [name] * (not value)
            )

        await self._ask(Prompt("Metadata of the working state: NAME=VALUE, or NAME= to remove it"), apply)

    async def action_theme(self) -> None:
        palette, title = self._app.palette, "Theme, until you quit. To keep one, change the setting"
        chooser = Chooser(title, menus.themes(theme_files(), palette), palette, start=palette.name)
        await self._ask(chooser, self._app.use_theme)

    async def action_notices(self) -> None:
        choices = menus.notices(
            await latest_notices(self._workspace), self._workspace.clock(), self._app.palette
        )
        await self._ask(
            Chooser("Notices", choices, self._app.palette, "Nothing has gone wrong."), self._app.tell
        )

    async def action_help(self) -> None:
        palette = self._app.palette
        choices = menus.sections(self._app.keymap, palette, CONTEXT_SECTIONS) + menus.legend(palette)
        await self._choose("Keys and marks", choices, self.perform)

    async def action_receipt(self) -> None:
        receipt = await receipt_for(self._workspace, self._view.session)
        await self._choose("Receipt", menus.receipt(receipt, self._app.palette), self._screen.go_to_turn)
