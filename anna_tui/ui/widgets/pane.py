"""A bordered pane that draws only the lines in view, so that their number costs nothing."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from rich.style import Style
from rich.text import Text
from textual import events
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from anna_tui.ui.themes import Palette

Item = TypeVar("Item")
_LEAST_WIDTH, _LEAST_HEIGHT = 100, 28
BORDER = 2
"""The lines that a pane's border takes."""
END = 10**9
"""A move that goes as far as there is to go."""


class LineWidget(Widget):
    """A widget that is drawn a line at a time, by `line`."""

    ALLOW_SELECT = False

    def __init__(self, palette: Palette, id: str | None = None) -> None:
        super().__init__(id=id)
        self.palette = palette
        self._base = Style()

    def line(self, y: int) -> Text | None:
        raise NotImplementedError

    def note(self, y: int, text: str) -> Text | None:
        """A line of a widget that has only this to say."""
        pieces = Text(text, self.palette["dim"]).wrap(self.app.console, max(1, self.size.width - 2))
        return Text.assemble(" ", pieces[y]) if y < len(pieces) else None

    def render_lines(self, crop: Region) -> list[Strip]:
        self._base = self.rich_style  # it walks up the tree, which is too slow for each line
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        style, width = self._base, self.size.width
        if (text := self.line(y)) is None:
            return Strip.blank(width, style)
        # Rich leaves out the style of a text that has no spans.
        strip = Strip(Text.assemble(text).render(self.app.console))
        return strip.adjust_cell_length(width).apply_style(style)


class Pane(LineWidget):
    _label = ("", "")
    _fitted_to = Size()
    _top = 0
    """The first line in view."""

    class Clicked(Message):
        def __init__(self, pane: "Pane") -> None:
            super().__init__()
            self.pane = pane

    class Moved(Message):
        """The user moved within the pane."""

    def move(self, lines: int) -> None:
        raise NotImplementedError

    def fit(self) -> None:
        """Lays the lines out again, in a pane where they depend on its size."""

    def on_show(self) -> None:
        self.fit()

    def on_resize(self) -> None:
        if self.size != self._fitted_to:
            self._fitted_to = self.size
            self.fit()

    def render_lines(self, crop: Region) -> list[Strip]:
        """Fits the pane first. Textual sends no `Resize` if its size was asked for before the layout."""
        self.on_resize()
        return super().render_lines(crop)

    def click_at(self, x: int, y: int) -> None:
        """Points at what was clicked, in a pane that has something to point at."""

    def label(self, title: str, subtitle: str = "") -> None:
        """Sets the border's titles, as `Content`, because Textual would read a string as markup."""
        if (title, subtitle) != self._label:  # setting either repaints the pane
            self._label = title, subtitle
            self.border_title, self.border_subtitle = Content(title), Content(subtitle) if subtitle else None

    def on_click(self, event: events.Click) -> None:
        if offset := event.get_content_offset(self):
            self.click_at(offset.x, offset.y)
        self.post_message(self.Clicked(self))

    def on_mouse_scroll_down(self) -> None:
        self.move(3)

    def on_mouse_scroll_up(self) -> None:
        self.move(-3)


def tabs(names: Iterable[str], current: str) -> str:
    return " ".join(f"<{name}>" if name == current else f" {name} " for name in names).rstrip()


def cycled(items: Sequence[Item], current: Item, step: int) -> Item:
    """The item that is `step` places on from `current`. The first follows the last."""
    return items[(items.index(current) + step) % len(items)]


def cut(text: Text, width: int, *, pad: bool = False) -> Text:
    """Cuts the text in place, with an ellipsis, and returns it."""
    text.truncate(width, overflow="ellipsis", pad=pad)
    return text


def is_narrow(widget: Widget) -> bool:
    return widget.app.size.width < _LEAST_WIDTH or widget.app.size.height < _LEAST_HEIGHT


def shares(room: int, *rounds: Sequence[int]) -> list[int]:
    """Shares lines out evenly, up to what each pane asks for in one round, and then in the next."""
    given = [0] * len(rounds[0])
    for asked in rounds:
        while room > 0 and (short := [index for index, has in enumerate(given) if has < asked[index]]):
            given[min(short, key=given.__getitem__)] += 1
            room -= 1
    return given


def scrolled(top: int, cursor: int, height: int, count: int) -> int:
    """The first line in view. It jumps by half a page, since over SSH every scroll repaints the pane."""
    if not top <= cursor < top + height:
        top = cursor - height // 2
    return max(0, min(top, count - height))
