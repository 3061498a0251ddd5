"""Makes Textual read keys in the locale's encoding."""

import codecs
import sys
from functools import partial

from textual.drivers import linux_driver


def decode_keys_by_locale() -> None:
    """Textual 8.2 has no setting for this: it takes input for UTF-8, and crashes at any other byte."""
    encoding = sys.__stdin__.encoding if sys.__stdin__ else "utf-8"
    decoder = partial(codecs.getincrementaldecoder(encoding), "replace")
    linux_driver.getincrementaldecoder = lambda _: decoder  # type: ignore[attr-defined, assignment]
