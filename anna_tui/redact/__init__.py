"""Takes secrets out of text before it is stored.

The result is the text with some spans replaced by placeholders, and all else as it was.
"""

from functools import lru_cache

from anna_tui.model.blocks import Exposure
from anna_tui.redact.placeholders import Secret, replaced


def redact(text: str, exposure: Exposure | None = None) -> str:
    """The text without its secrets, and fit for SQLite. `exposure` is what its tool call says of it."""
    text = encodable(text)
    return replaced(text, secrets_in(text, exposure))


redact_short = lru_cache(maxsize=1024)(redact)
"""As `redact`, for names, settings and paths, which come again and again."""


def encodable(text: str) -> str:
    """The text without lone surrogates, which SQLite does not accept."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def secrets_in(text: str, exposure: Exposure | None = None) -> list[Secret]:
    """The secrets of a text, in order and without overlaps."""
    from anna_tui.redact.search import search  # most commands never need its modules

    return search(text, exposure)
