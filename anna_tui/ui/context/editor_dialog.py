"""The built-in editor."""

from textual.widgets import TextArea

from anna_tui import display
from anna_tui.ui.widgets.dialogs import Dialog


class EditorDialog(Dialog[str]):
    """The editor for when $EDITOR is not set. It spells escapes out, since a terminal would obey them."""

    def __init__(self, text: str) -> None:
        self._area = TextArea(display.printable(text), compact=True, show_line_numbers=True)
        super().__init__("Edit", "esc finishes, and shows the price", self._area)

    def key_escape(self) -> None:
        self.answer(self._area.text)
