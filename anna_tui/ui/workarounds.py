"""Where anna departs from what Textual 8.2 does, and why."""

import codecs
import sys
from functools import partial

from rich.text import Text
from textual.app import App
from textual.drivers import linux_driver

from anna_tui.display import printable
from anna_tui.errors import AnnaError, full_report


class PatchedApp(App[None]):
    def __init__(self, *, no_color: bool) -> None:
        _decode_keys_by_locale()
        super().__init__(ansi_color=no_color or None)

    def refresh_css(self, animate: bool = True) -> None:
        """Waits until there is a screen. Textual would parse the stylesheet only to parse it again."""
        if self.screen_stack:
            super().refresh_css(animate)
        else:
            self.stylesheet.set_variables(self.get_css_variables())

    def write_to_terminal(self, text: str) -> None:
        """Sends an escape sequence between frames. Textual sets no title, and sends no notification."""
        if self._driver and not self.is_headless:
            self._driver.write(text)

    def action_help_quit(self) -> None:
        """Quits at ctrl+c, as people expect. Textual answers it with a hint."""
        self.exit()

    def _fatal_error(self) -> None:
        """Reports a crash without the local variables, which here hold the user's conversations."""
        error = sys.exception()
        self.panic(Text(printable(f"anna: {error}") if isinstance(error, AnnaError) else full_report(error)))


def _decode_keys_by_locale() -> None:
    """Reads keys in the locale's encoding. Textual takes them for UTF-8, and crashes at any other byte."""
    encoding = sys.__stdin__.encoding if sys.__stdin__ else "utf-8"
    decoder = partial(codecs.getincrementaldecoder(encoding), "replace")
    linux_driver.getincrementaldecoder = lambda _: decoder  # type: ignore[attr-defined, assignment]
