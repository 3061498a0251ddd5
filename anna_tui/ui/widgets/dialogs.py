"""Overlays: a list to choose from, and a line to type."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from itertools import chain
from typing import Generic, TypeVar

from msgspec import Struct
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input, TextArea

from anna_tui.display import one_line, printable
from anna_tui.errors import AnnaError
from anna_tui.ui.themes import Palette
from anna_tui.ui.widgets.pane import LineWidget, Pane, cut, scrolled

Value = TypeVar("Value")
_TYPING_PAUSE = 0.08
_MORE_HEIGHT = 3
_FAILED = "That failed. "
_NEXT = {"down": 1, "tab": 1, "ctrl+n": 1, "pagedown": 10}
_PREVIOUS = {"up": -1, "shift+tab": -1, "ctrl+p": -1, "pageup": -10}


class Dialog(ModalScreen[Value | None]):
    """Widgets in a frame that names the dialog's keys. Its answer is None if it is cancelled."""

    def __init__(self, title: str, keys: str, *widgets: Widget) -> None:
        super().__init__()
        self._first = widgets[0]
        self._frame = Vertical(*widgets, classes="dialog")
        self._frame.border_title, self._frame.border_subtitle = Content(title), keys

    def compose(self) -> ComposeResult:
        yield self._frame

    def on_mount(self) -> None:
        if isinstance(self._first, Input | TextArea):
            self._first.cursor_blink = False
            self.set_focus(self._first)

    def answer(self, value: Value | None) -> None:
        if self.is_active:  # a second key may arrive while it closes
            self.dismiss(value)

    def key_escape(self) -> None:
        self.answer(None)


class Choice(Struct, Generic[Value], frozen=True):
    value: Value | None
    """None for a line that only informs."""
    words: str
    """What the filter looks in."""
    draw: Callable[[int], Text]
    """Draws its line, given the width."""
    more: str = ""
    """Shown below the list, for what the line may have to cut."""
    is_heading: bool = False


class _Choices(Pane, Generic[Value]):
    def __init__(self, palette: Palette, empty: str) -> None:
        super().__init__(palette, "choices")
        self.choices: Sequence[Choice[Value]] = ()
        self.cursor = 0
        self.empty = empty

    @property
    def current(self) -> Choice[Value] | None:
        return self.choices[self.cursor] if self.choices else None

    def show(self, choices: Sequence[Choice[Value]], cursor: int = 0) -> None:
        self.choices, self.cursor, self._top = choices, cursor, 0
        self.move(0)

    def move(self, lines: int) -> None:
        """Moves the cursor, stepping over headings."""
        aim, places = max(0, min(self.cursor + lines, len(self.choices) - 1)), range(len(self.choices))
        back, on = places[aim::-1], places[aim:]
        nearest = chain(back, on) if lines < 0 else chain(on, back)
        self.cursor = next((index for index in nearest if not self.choices[index].is_heading), aim)
        self.fit()
        self.post_message(self.Moved())

    def fit(self) -> None:
        if height := self.size.height:
            is_first = all(self.choices[index].is_heading for index in range(self.cursor))
            self._top = scrolled(0 if is_first else self._top, self.cursor, height, len(self.choices))
        self.refresh()

    def click_at(self, x: int, y: int) -> None:
        self.move(self._top + y - self.cursor)

    def line(self, y: int) -> Text | None:
        index, width = self._top + y, self.size.width - 2
        if index >= len(self.choices):
            return None if self.choices else self.note(y, self.empty)
        text = cut(self.choices[index].draw(width), width, pad=True)
        if index != self.cursor:
            return Text.assemble("  ", text)
        text = Text.assemble(("> ", self.palette["accent"]), text)
        text.stylize(self.palette["cursor"])
        return text


class _More(LineWidget):
    text = ""

    def line(self, y: int) -> Text | None:
        return self.note(y, self.text)


class Chooser(Dialog[Value]):
    """A list to choose from. Typing narrows it to the choices that hold every word."""

    def __init__(
        self,
        title: str,
        choices: Sequence[Choice[Value]],
        palette: Palette,
        empty: str = "",
        start: object = None,
    ) -> None:
        """`empty` is said if there are no choices at all. The cursor begins on the value `start`."""
        self._all = choices
        self._start = start
        self._list = _Choices[Value](palette, "Nothing matches." if choices else empty)
        self._more = _More(palette, "more")
        self._more.display = any(choice.more for choice in choices)
        self._input = Input(placeholder="Type to filter", compact=True)
        super().__init__(title, "", self._input, self._list, self._more)
        self._frame.styles.height = (len(choices) or 2) + 3 + (_MORE_HEIGHT if self._more.display else 0)

    def on_mount(self) -> None:
        self._narrow("")

    def on_input_changed(self, event: Input.Changed) -> None:
        self._narrow(event.value)

    def on_input_submitted(self) -> None:
        self._choose()

    def on_pane_clicked(self) -> None:
        self._choose()

    def on_pane_moved(self) -> None:
        listed, current = self._list, self._list.current
        self._more.text = printable(one_line(current.more, 400)) if current else ""
        self._more.refresh()
        counted = [not choice.is_heading for choice in listed.choices]
        place = f"{sum(counted[: listed.cursor + 1])} of {sum(counted)}  " if len(counted) > 1 else ""
        choosing = "enter chooses  " if current and current.value is not None else ""
        self._frame.border_subtitle = f"{place}{choosing}esc closes"

    def on_key(self, event: events.Key) -> None:
        if lines := _NEXT.get(event.key) or _PREVIOUS.get(event.key):
            self._list.move(lines)
            event.prevent_default().stop()

    def _narrow(self, query: str) -> None:
        words = query.lower().split()
        found = [choice for choice in self._all if all(word in choice.words.lower() for word in words)]
        starts = (index for index, choice in enumerate(found) if choice.value == self._start)
        self._list.show(found, 0 if words or self._start is None else next(starts, 0))

    def _choose(self) -> None:
        if self._list.current:
            self.answer(self._list.current.value)


class Finder(Chooser[Value]):
    """A chooser whose choices are looked up anew as the user types."""

    def __init__(
        self,
        title: str,
        find: Callable[[str], Awaitable[Sequence[Choice[Value]]]],
        palette: Palette,
        hint: str,
    ) -> None:
        """`hint` is shown until something is typed."""
        super().__init__(title, (), palette, hint)
        self._hint = hint
        self._find = find
        self._input.placeholder = "Type to search"

    def _narrow(self, query: str) -> None:
        self._frame.styles.height = "100%"
        self.run_worker(partial(self._look_up, query), exclusive=True)  # type: ignore[arg-type]

    async def _look_up(self, query: str) -> None:
        await asyncio.sleep(_TYPING_PAUSE)
        try:
            found, self._list.empty = await self._find(query), "Nothing matches." if query else self._hint
        except AnnaError as error:
            found, self._list.empty = (), printable(str(error))
        self._list.show(found)


class Prompt(Dialog[str]):
    def __init__(self, title: str, value: str = "", on_change: Callable[[str], object] | None = None) -> None:
        super().__init__(title, "enter accepts  esc cancels", Input(value, compact=True))
        self._title = title
        self._on_change = on_change

    def after_failure(self, value: str) -> "Prompt":
        """The same prompt with the text typed before. It is a new one, since a dialog is shown only once."""
        return Prompt(_FAILED + self._title.removeprefix(_FAILED), value, self._on_change)

    def on_input_changed(self, event: Input.Changed) -> None:
        if self._on_change:
            self._on_change(event.value)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.answer(event.value)
