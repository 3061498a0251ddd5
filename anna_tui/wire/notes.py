"""Finds what anna's hooks have put into an agent's own history."""

import re

from msgspec.structs import replace

from anna_tui.model.parts import Kind, Part
from anna_tui.wire.parts import note_part

# A brief, a note or pins, and how Claude Code introduces a hook's text.
_FRAME = r"<(anna-memory|anna-note|pinned_*)>\n(?:(?!<\1>\n).)*?\n</\1>"
_MERGED = re.compile(
    rf"^[\w:.-]{{1,200}} hook additional context: (?:{_FRAME}\s*)+", re.DOTALL | re.MULTILINE
)
_FRAMES = re.compile(_FRAME, re.DOTALL)


def split_notes(part: Part) -> tuple[Part, list[Part]]:
    """Cuts hooks' notes out of a reminder that Claude Code joined them to. The rest keeps its identity."""
    if part.kind is not Kind.REMINDER or " hook additional context: <" not in part.text:
        return part, []
    notes = [
        note_part(frame[0]) for found in _MERGED.finditer(part.text) for frame in _FRAMES.finditer(found[0])
    ]
    if not notes or not (rest := _MERGED.sub("", part.text)).strip():
        return part, []
    return replace(part, text=rest, raw=part.raw | {"text": rest}), notes
