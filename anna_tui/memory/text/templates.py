"""Tells the text of a custom slash command from a typed prompt, by the command's template."""

from collections.abc import Iterator, Sequence

from anna_tui.model.parts import Kind, Role
from anna_tui.regexes import Regex
from anna_tui.wire.authorship import Piece

_SLOT = Regex(r"\$(?:[A-Z][A-Z_]*|\d+|\$)|\{\{args\}\}|!`[^`]*`|!\{.{0,500}\}")
_FILE_SLOT = Regex(r"@\{[^{}]*\}")  # Gemini CLI sends the file, and what follows, as further parts
_SHORTEST = 12  # characters; less wording than this is in typed prompts too


def expansion_indices(pieces: Sequence[Piece], templates: Sequence[str]) -> Iterator[int]:
    """The indices of the messages that a template gave, and of the files that it brought in."""
    wordings = [(_wording(each), bool(_FILE_SLOT.search(each))) for each in templates]
    start, has_files = 0, False
    for index, (kind, role, text) in enumerate(pieces):
        if role is Role.ASSISTANT:
            start, has_files = index + 1, False
        elif kind is Kind.MESSAGE:
            squeezed = " ".join(text.split())
            matches = [with_files for wording, with_files in wordings if _holds(squeezed, wording)]
            if any(matches):
                yield from range(start, index)  # a file that the template opens with
            if matches or has_files:
                has_files = has_files or any(matches)
                yield index


def _wording(template: str) -> list[str]:
    """The fixed words of the template's longest part without a file."""
    longest = max(_FILE_SLOT.split(template), key=len)
    return [" ".join(words.split()) for words in _SLOT.split(longest)]


def _holds(message: str, wording: list[str]) -> bool:
    if not message.startswith(wording[0]):
        return False
    at = 0
    for words in wording:
        if (at := message.find(words, at)) < 0:
            return False
        at += len(words)
    return sum(map(len, wording)) >= _SHORTEST
