"""What stands in a stored text where a secret was."""

import re
from collections.abc import Iterable

from msgspec import Struct

PLACEHOLDER_START = "[REDACTED "
PLACEHOLDER = re.compile(r"\[REDACTED [\w #/]{1,50}\]")


class Secret(Struct, frozen=True):
    """A span of a text, and what its placeholder calls it."""

    start: int
    end: int
    kind: str

    @property
    def placeholder(self) -> str:
        return f"{PLACEHOLDER_START}{self.kind}]"


def replaced(text: str, secrets: Iterable[Secret]) -> str:
    """The text with a placeholder for each secret. They come in order, and do not overlap."""
    pieces, position = [], 0
    for secret in secrets:
        pieces += [text[position : secret.start], secret.placeholder]
        position = secret.end
    return "".join(pieces) + text[position:]
