"""Makes Textual read keys in the locale's encoding."""

import codecs
import locale
from functools import partial

from textual.drivers import linux_driver


def decode_keys_by_locale() -> None:
    """Textual 8.2 has no setting for this: it takes input for UTF-8, and crashes at any other byte."""
    decoder = partial(codecs.getincrementaldecoder(locale.getpreferredencoding(False)), "replace")
    linux_driver.getincrementaldecoder = lambda _: decoder  # type: ignore[attr-defined, assignment]
