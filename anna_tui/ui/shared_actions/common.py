"""Actions that are the same on every screen."""

from functools import partial

from anna_tui.display import plural
from anna_tui.errors import AnnaError
from anna_tui.machine.files import typed_path, write_new_file
from anna_tui.model.hits import Hit, HitType
from anna_tui.service.search import search
from anna_tui.ui.keymap import SCREENS
from anna_tui.ui.shared_actions.base import ScreenActions
from anna_tui.ui.shared_actions.settings import SettingsActions
from anna_tui.ui.widgets import menus
from anna_tui.ui.widgets.dialogs import Choice, Finder, Prompt
from anna_tui.ui.widgets.pane import END, cycled

_MOST_HITS = 60
_HOW_TO_SEARCH = 'Type some words of a message, a command, an error or a path, or "a phrase" in quotes.'


class CommonActions(SettingsActions):
    """The class to derive a screen's actions from."""

    def action_down(self) -> None:
        self.screen.pane.move(1)

    def action_up(self) -> None:
        self.screen.pane.move(-1)

    def action_page_down(self) -> None:
        self.screen.pane.move(max(1, self.screen.pane.size.height // 2))

    def action_page_up(self) -> None:
        self.screen.pane.move(-max(1, self.screen.pane.size.height // 2))

    def action_top(self) -> None:
        self.screen.pane.move(-END)

    def action_bottom(self) -> None:
        self.screen.pane.move(END)

    async def action_back(self) -> None:
        await self._host.go_back()

    async def action_quit(self) -> None:
        await self._host.go_back()

    async def action_search(self) -> None:
        async def find(text: str) -> list[Choice[Hit]]:
            return menus.hits(await search(self._workspace, text, limit=_MOST_HITS), self._host.palette)

        title = "Search all sessions' blocks, edits and decisions"
        await self._ask(Finder(title, find, self._host.palette, _HOW_TO_SEARCH), self._show_hit)

    async def action_copy(self) -> None:
        text = await self._something_to_copy()
        self.screen.app.copy_to_clipboard(text)
        lines, key = plural(len(text.splitlines()), "line"), self._host.keymap.key("save")
        self._host.toast(
            f"Sent {lines} to the terminal's clipboard. If it takes none, {key} saves to a file."
        )

    async def action_save(self) -> None:
        await self._ask(Prompt("Save to a new file"), partial(self._save, await self._something_to_copy()))

    async def action_palette(self) -> None:
        """Lists the actions. Those without a key come first, since this is the only way to them."""
        keymap = self._host.keymap
        listed = sorted(SCREENS[self.screen.NAME], key=lambda action: bool(keymap.keys[action.id]))
        await self._choose("Commands", menus.actions(keymap, self._host.palette, listed), self.perform)

    async def action_help(self) -> None:
        sections = {"The other keys": SCREENS[self.screen.NAME]}
        choices = menus.keys(self._host.keymap, self._host.palette, self.screen.footer.offered, sections)
        await self._choose("Keys", choices, self.perform)

    async def _text_to_copy(self) -> str:
        """What `copy` and `save` take."""
        return ""

    async def _something_to_copy(self) -> str:
        if not (text := await self._text_to_copy()):
            raise AnnaError("There is no text here.")
        return text

    def _save(self, text: str, name: str) -> None:
        write_new_file(path := typed_path(name), text)
        self._host.toast(f"Saved it as {path}.")

    async def _show_hit(self, hit: Hit) -> None:
        if hit.type is HitType.DECISION:
            await self._host.show_record(hit.id, hit.project)
        else:
            await self._host.show_block(hit.block_id or "")


class TabActions(ScreenActions):
    """The actions of a screen with several panes and tabs."""

    async def action_next_pane(self, step: int = 1) -> None:
        panes = list(self.screen.keyed_panes.values())
        if self.screen.pane in panes:
            self.screen.go_to(cycled(panes, self.screen.pane, step))

    async def action_previous_pane(self) -> None:
        await self.action_next_pane(-1)

    async def action_next_tab(self, step: int = 1) -> None:
        raise NotImplementedError

    async def action_previous_tab(self) -> None:
        await self.action_next_tab(-1)
