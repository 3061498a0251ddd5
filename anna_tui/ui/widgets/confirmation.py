"""An overlay that shows what an act would do, and asks whether to go ahead."""

from collections.abc import Sequence
from itertools import islice

from textual import events

from anna_tui.model.findings import Line
from anna_tui.ui.themes import Palette
from anna_tui.ui.widgets.dialogs import Dialog
from anna_tui.ui.widgets.line_pane import SCROLL_KEYS
from anna_tui.ui.widgets.text_pane import ReportPane

_WIDEST, _FRAME = 104, 2  # as in the stylesheet


class Confirmation(Dialog[bool]):
    """Its answer is True or None. `accepting` says what enter does; without it, the dialog only informs."""

    def __init__(self, title: str, lines: Sequence[Line], palette: Palette, accepting: str = "") -> None:
        self._pane = ReportPane(palette, "preview", lines=lines)
        self._keys = f"enter {accepting}  esc cancels" if accepting else "esc closes"
        self._answers = {"enter": True if accepting else None, "q": None}
        super().__init__(title, self._keys, self._pane)

    def on_resize(self) -> None:
        width, height = self.app.size
        rows = self._pane.wrapped(max(1, min(width, _WIDEST) - 2 * _FRAME))
        self._frame.styles.height = needed = len(list(islice(rows, height))) + _FRAME
        self._frame.border_subtitle = (
            f"more below: j k scroll  {self._keys}" if needed > height else self._keys
        )

    def on_key(self, event: events.Key) -> None:
        if event.key in SCROLL_KEYS:
            self._pane.move(SCROLL_KEYS[event.key])
        elif event.key in self._answers:
            event.stop()  # or it would bubble up to the app, and answer the next dialog too
            self.answer(self._answers[event.key])
