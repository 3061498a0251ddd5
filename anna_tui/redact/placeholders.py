"""What stands in a stored text where a secret was."""

import re
from collections.abc import Iterable

from msgspec import Struct

from anna_tui.regexes import Regex

PLACEHOLDER_START = "[REDACTED "
PLACEHOLDER = Regex(r"\[REDACTED [\w #/]{1,50}\]")
"""Whatever has a placeholder's form, also if a user wrote it."""
# Only anna's own kinds, since a user may well write `[REDACTED customer name]` and mean just that.
_KIND = r"(?:[A-Za-z]{1,20} )?(?:key|key id|token|secret|password|credential|hash|cookie|webhook|JWT)"
OWN_PLACEHOLDER = Regex(re.escape(PLACEHOLDER_START) + rf"({_KIND})(?: #(\d{{1,7}})/\d{{1,7}})?\]")
"""One that anna wrote. Its groups are the kind and, in a text that the user is changing, the number."""


class Secret(Struct, frozen=True):
    """A span of a text, and what its placeholder calls it."""

    start: int
    end: int
    kind: str


def has_placeholder(text: str) -> bool:
    return bool(OWN_PLACEHOLDER.search(text))


def replaced(text: str, secrets: Iterable[Secret]) -> str:
    """The text with a placeholder for each secret. They come in order, and do not overlap."""
    pieces, position = [], 0
    for secret in secrets:
        pieces += [text[position : secret.start], f"{PLACEHOLDER_START}{secret.kind}]"]
        position = secret.end
    return "".join(pieces) + text[position:]
