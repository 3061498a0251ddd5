"""Runs every way of finding a secret over a text."""

from anna_tui.keywords import Keywords
from anna_tui.model.blocks import Exposure
from anna_tui.redact.assignments import assigned_secrets
from anna_tui.redact.forms import FORM_KEYWORDS, secrets_by_form
from anna_tui.redact.listings import listed_secrets
from anna_tui.redact.names import KEYWORDS
from anna_tui.redact.options import secrets_in_options
from anna_tui.redact.placeholders import PLACEHOLDER, Secret
from anna_tui.redact.tables import HEADINGS, secrets_in_tables
from anna_tui.redact.tokens import tokens_in
from anna_tui.redact.values import MASK

_KEYWORDS = Keywords([*KEYWORDS, *FORM_KEYWORDS, *HEADINGS])


def search(text: str, exposure: Exposure | None) -> list[Secret]:
    plain = _plain(text)
    lower = plain.lower()
    keywords = _KEYWORDS.found_in(lower)  # each finder tries only the patterns that need one of these
    found = [
        *tokens_in(plain),
        *secrets_by_form(plain, lower, keywords),
        *secrets_in_options(plain),
        *assigned_secrets(plain, lower, keywords, exposure),
        *secrets_in_tables(plain, lower, keywords),
        *listed_secrets(plain, exposure),
    ]
    return _merged([each for each in found if plain[each.start : each.end].strip(MASK)])


def _plain(text: str) -> str:
    """An ASCII text of the same length, in which earlier placeholders are masked.

    Escaped line breaks and tabs become real ones, since tool output often comes wrapped in JSON.
    """
    if not text.isascii():
        text = text.replace("→", "\t").encode("ascii", "replace").decode()  # the arrow follows a line number
    if "\\" in text:
        text = text.replace("\\n", " \n").replace("\\r", "  ").replace("\\t", " \t")
    return PLACEHOLDER.sub(lambda found: MASK * len(found[0]), text)


def _merged(found: list[Secret]) -> list[Secret]:
    """Joins the secrets that overlap. Of those that start together, the first found names the whole."""
    merged: list[Secret] = []
    for secret in sorted(found, key=lambda each: each.start):
        if merged and secret.start < (last := merged[-1]).end:
            merged[-1] = Secret(last.start, max(last.end, secret.end), last.kind)
        else:
            merged.append(secret)
    return merged
