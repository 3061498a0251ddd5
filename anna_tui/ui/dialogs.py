"""Overlays: a list to choose from, and a line to type."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Generic, TypeVar

from msgspec import Struct
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input

from anna_tui.display import printable
from anna_tui.errors import AnnaError
from anna_tui.ui.pane import Pane, scrolled
from anna_tui.ui.themes import Palette

Value = TypeVar("Value")
_TYPING_PAUSE = 0.08
_MOVES = {
    "down": 1,
    "up": -1,
    "tab": 1,
    "shift+tab": -1,
    "ctrl+n": 1,
    "ctrl+p": -1,
    "pagedown": 10,
    "pageup": -10,
}


class Choice(Struct, Generic[Value], frozen=True):
    value: Value | None
    """None for a line that only informs."""
    words: str
    """What the filter looks in."""
    draw: Callable[[int], Text]
    """Is given the width."""


class _Choices(Pane, Generic[Value]):
    def __init__(self, palette: Palette, empty: str) -> None:
        super().__init__(palette, "choices")
        self.choices: Sequence[Choice[Value]] = ()
        self.cursor = self._top = 0
        self.empty = empty

    def move(self, lines: int) -> None:
        self.cursor = max(0, min(self.cursor + lines, len(self.choices) - 1))
        self._top = scrolled(self._top, self.cursor, max(1, self.size.height), len(self.choices))
        self.refresh()

    def click_at(self, x: int, y: int) -> None:
        self.move(self._top + y - self.cursor)

    def line(self, y: int) -> Text | None:
        index, width = self._top + y, self.size.width - 2
        if index >= len(self.choices):
            return Text(f"  {self.empty}", self.palette["dim"]) if index == 0 else None
        text = self.choices[index].draw(width)
        text.truncate(width, overflow="ellipsis", pad=True)
        if index != self.cursor:
            return Text.assemble("  ", text)
        text = Text.assemble(("> ", self.palette["accent"]), text)
        text.stylize(self.palette["cursor"])
        return text


class Chooser(ModalScreen[Value | None]):
    """Typing narrows the list to the choices that hold every word."""

    def __init__(
        self, title: str, choices: Sequence[Choice[Value]], palette: Palette, empty: str = "Nothing matches."
    ) -> None:
        super().__init__()
        self._title = title
        self._all = choices
        self._list = _Choices[Value](palette, empty)
        self._input = Input(placeholder="Type to filter", compact=True)

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title, dialog.border_subtitle = Content(self._title), "enter chooses  esc closes"
            dialog.styles.height = max(len(self._all), 1) + 3
            yield self._input
            yield self._list

    def on_mount(self) -> None:
        self._input.cursor_blink = False
        self.set_focus(self._input)
        self._narrow("")

    def on_input_changed(self, event: Input.Changed) -> None:
        self._narrow(event.value)

    def on_input_submitted(self) -> None:
        self._choose()

    def on_pane_clicked(self) -> None:
        self._choose()

    def on_key(self, event: events.Key) -> None:
        if event.key == "escape":
            self.dismiss(None)
        elif event.key in _MOVES:
            self._list.move(_MOVES[event.key])
        else:
            return
        event.prevent_default().stop()

    def _narrow(self, query: str) -> None:
        words = query.lower().split()
        self._list.choices = [
            choice for choice in self._all if all(word in choice.words.lower() for word in words)
        ]
        self._list.move(-self._list.cursor)

    def _choose(self) -> None:
        if self._list.choices and self.is_active:
            self.dismiss(self._list.choices[self._list.cursor].value)


class Finder(Chooser[Value]):
    """Its choices are looked up anew as the user types."""

    def __init__(
        self, title: str, find: Callable[[str], Awaitable[Sequence[Choice[Value]]]], palette: Palette
    ) -> None:
        super().__init__(title, (), palette)
        self._find = find
        self._input.placeholder = "Type to search"

    def _narrow(self, query: str) -> None:
        self.query_one(".dialog").styles.height = "100%"
        self.run_worker(partial(self._look_up, query), exclusive=True)  # type: ignore[arg-type]

    async def _look_up(self, query: str) -> None:
        await asyncio.sleep(_TYPING_PAUSE)
        try:
            found, self._list.empty = await self._find(query), "Nothing matches." * bool(query)
        except AnnaError as error:
            found, self._list.empty = (), printable(str(error))
        self._list.choices = found
        self._list.move(-self._list.cursor)


class Prompt(ModalScreen[str | None]):
    def __init__(self, title: str, value: str = "", on_change: Callable[[str], object] | None = None) -> None:
        super().__init__()
        self._input = Input(value, compact=True)
        self._title = title
        self._on_change = on_change

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title, dialog.border_subtitle = Content(self._title), "enter accepts  esc cancels"
            yield self._input

    def on_mount(self) -> None:
        self._input.cursor_blink = False
        self.set_focus(self._input)

    def on_input_changed(self, event: Input.Changed) -> None:
        if self._on_change:
            self._on_change(event.value)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if self.is_active:
            self.dismiss(event.value)

    def key_escape(self) -> None:
        if self.is_active:
            self.dismiss(None)
