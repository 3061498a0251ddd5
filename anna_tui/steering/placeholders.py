"""Keeps the placeholders for secrets from the model, and the secrets off the disk.

An edit or a compression is made from a block's stored text, and numbers the placeholders that it keeps:
`[REDACTED password #2/3]` is the second of the block's three. The proxy lines the stored text up with the
request's, notes where each secret lies, and copies it from there into every request that has the change.
"""

import re
from collections.abc import Sequence
from itertools import count

from anna_tui.errors import AnnaError
from anna_tui.model.blocks import Exposure
from anna_tui.redact import encodable, redact, secrets_in
from anna_tui.redact.placeholders import OWN_PLACEHOLDER, PLACEHOLDER_START, has_placeholder, replaced

_CONTEXT = 200  # characters on each side by which a placeholder is told from the others
_HOLDS_SECRET = (
    "The {} holds what looks like a secret. anna stores no secrets, so it could not send this one."
    " Name the variable or the file that has it instead."
)

Span = tuple[int, int]


def check_sendable(text: str, what: str) -> None:
    """Raises if typed words hold a secret or a placeholder, since anna stores what it sends."""
    if has_placeholder(text):
        raise AnnaError(f"The {what} has a placeholder, which the model would take for the real value.")
    if has_placeholder(redact(text)):
        raise AnnaError(_HOLDS_SECRET.format(what))


def check_no_new_secret(text: str, stored: str, exposure: Exposure | None) -> None:
    """Raises if an edit adds a secret. Lines that the store has already never count as one."""
    known = set(stored.split("\n"))
    plain = OWN_PLACEHOLDER.sub(rf"{PLACEHOLDER_START}\1]", text)
    redacted = set(redact(plain, exposure).split("\n"))
    if any(line not in known and line not in redacted for line in plain.split("\n")):
        raise AnnaError(_HOLDS_SECRET.format("new text"))


def numbered(stored: str) -> str:
    total, numbers = len(OWN_PLACEHOLDER.findall(stored)), count(1)
    return OWN_PLACEHOLDER.sub(
        lambda found: f"{PLACEHOLDER_START}{found[1]} #{next(numbers)}/{total}]", stored
    )


def numbered_after(text: str, stored: str) -> str:
    """Gives each placeholder in a changed text its number in the stored one, or refuses to guess."""
    originals = [found[0] for found in OWN_PLACEHOLDER.finditer(numbered(stored))]
    numbers = {placeholder: number for number, placeholder in enumerate(originals)}
    before, after = _surroundings(stored), _surroundings(text)
    is_in_order = [each[1] for each in before] == [each[1] for each in after]
    places = count()

    def original(found: re.Match[str]) -> str:
        place = next(places)
        if found[2]:
            number = numbers.get(found[0])
        else:
            number = _sole_match(after[place], before)
            number = place if number is None and is_in_order else number
        if number is None:
            line = text.count("\n", 0, found.start()) + 1
            raise AnnaError(
                f"anna cannot tell which of the block's secrets the placeholder on line {line} stands for."
                " Take it out, or edit the block in an editor, where its placeholders are numbered."
            )
        return originals[number]

    return OWN_PLACEHOLDER.sub(original, text)


def secret_spans(stored: str, real: str) -> list[Span] | None:
    """Where the real text has each placeholder's secret. None if that is in doubt."""
    if len(pieces := literal_pieces(stored)) == 1:
        return None
    real = encodable(real)
    earliest = _gaps(pieces, real)
    backwards = _gaps([piece[::-1] for piece in reversed(pieces)], real[::-1]) or []
    latest = [(len(real) - end, len(real) - start) for start, end in reversed(backwards)]
    if earliest is None or earliest == latest:
        return earliest
    # A private key has line breaks of its own, so the text between two secrets may also be inside one.
    found = secrets_in(real)
    return [(each.start, each.end) for each in found] if replaced(real, found) == stored else None


def literal_pieces(stored: str) -> list[str]:
    """The text around its placeholders."""
    return OWN_PLACEHOLDER.split(stored)[:: OWN_PLACEHOLDER.compiled.groups + 1]


def filled(text: str, secrets: Sequence[str]) -> str:
    """The text with its secrets put back. A missing one leaves a gap that nobody takes for a value."""

    def secret(found: re.Match[str]) -> str:
        number = int(found[2] or 0)
        return secrets[number - 1] if 0 < number <= len(secrets) else "…"

    return OWN_PLACEHOLDER.sub(secret, text)


def before_placeholder(label: str) -> str:
    """A label up to its first placeholder, which may have been cut short."""
    start, found, _ = label.partition(PLACEHOLDER_START.rstrip())
    return f"{start}…" if found else label


def whole_cut(text: str, limit: int) -> int:
    """The nearest place up to `limit` at which a text can be cut without splitting a placeholder."""
    start = text.rfind(PLACEHOLDER_START, 0, limit + len(PLACEHOLDER_START) - 1)
    found = OWN_PLACEHOLDER.match(text, start) if start >= 0 else None
    return start if found and found.end() > limit else limit


def _surroundings(text: str) -> list[tuple[str, ...]]:
    """For each placeholder, from the most telling: two lines, its line, its lead-in, and its name."""
    found: list[tuple[str, ...]] = []
    pieces = literal_pieces(text)
    for index, placeholder in enumerate(OWN_PLACEHOLDER.finditer(text)):
        *above, lead = pieces[index][-_CONTEXT:].split("\n")
        name, rest = placeholder[1], pieces[index + 1][:_CONTEXT].partition("\n")[0]
        line = f"{lead}\0{name}\0{rest}"
        found.append((f"{above[-1:]}{line}", line, f"{lead}\0{name}", name))
    return found


def _sole_match(wanted: tuple[str, ...], known: Sequence[tuple[str, ...]]) -> int | None:
    for level, surrounding in enumerate(wanted):
        matches = [number for number, each in enumerate(known) if each[level] == surrounding]
        if len(matches) == 1:
            return matches[0]
    return None


def _gaps(pieces: Sequence[str], real: str) -> list[Span] | None:
    """The spans between the pieces, with each as early as it can be."""
    first, *middle, last = pieces
    if not (real.startswith(first) and real.endswith(last)):
        return None
    spans, start, end = [], len(first), len(real) - len(last)
    for piece in middle:
        if (found := real.find(piece, start + 1, end)) < 0:
            return None
        spans.append((start, found))
        start = found + len(piece)
    return [*spans, (start, end)] if start < end else None
