"""Commands that are the same on every screen."""

from collections.abc import Sequence
from functools import partial

from anna_tui.display import plural
from anna_tui.errors import AnnaError
from anna_tui.machine.files import typed_path, write_new_file
from anna_tui.model.hits import Hit, HitType
from anna_tui.ui.keymap import KeyAction
from anna_tui.ui.shared_actions.settings import Preferring
from anna_tui.ui.widgets import menus
from anna_tui.ui.widgets.dialogs import Choice, Finder, Prompt

_MOST_HITS = 60
_HOW_TO_SEARCH = 'Type some words of a message, a command, an error or a path, or "a phrase" in quotes.'


class Everywhere(Preferring):
    _actions: Sequence[KeyAction]
    """Those of the screen."""

    async def action_memory(self) -> None:
        await self._app.open_memory()

    async def action_history(self) -> None:
        await self._app.open_history()

    async def action_search(self) -> None:
        from anna_tui.service.search import search

        async def find(text: str) -> list[Choice[Hit]]:
            return menus.hits(await search(self._workspace, text, limit=_MOST_HITS), self._app.palette)

        title = "Search all sessions' blocks, edits and decisions"
        await self._ask(Finder(title, find, self._app.palette, _HOW_TO_SEARCH), self._show_hit)

    async def action_copy(self) -> None:
        text = await self._something_to_copy()
        self._app.copy_to_clipboard(text)
        lines, key = plural(len(text.splitlines()), "line"), self._app.keymap.key("save")
        self._app.tell(f"Sent {lines} to the terminal's clipboard. If it takes none, {key} saves to a file.")

    async def action_save(self) -> None:
        await self._ask(Prompt("Save to a new file"), partial(self._save, await self._something_to_copy()))

    async def action_palette(self) -> None:
        """Those without a key come first, since this is the only way to them."""
        keymap = self._app.keymap
        listed = sorted(self._actions, key=lambda action: bool(keymap.keys[action.id]))
        await self._choose("Commands", menus.actions(keymap, self._app.palette, listed), self.perform)

    async def action_help(self) -> None:
        choices = menus.actions(self._app.keymap, self._app.palette, self._actions)
        await self._choose("Keys", choices, self.perform)

    async def _text_to_copy(self) -> str:
        raise NotImplementedError

    async def _something_to_copy(self) -> str:
        if not (text := await self._text_to_copy()):
            raise AnnaError("There is no text here.")
        return text

    def _save(self, text: str, name: str) -> None:
        write_new_file(path := typed_path(name), text)
        self._app.tell(f"Saved it as {path}.")

    async def _show_hit(self, hit: Hit) -> None:
        if hit.type is HitType.DECISION:
            await self._app.open_memory(hit.id, hit.project)
        else:
            await self._app.show_block(hit.block_id or "")
