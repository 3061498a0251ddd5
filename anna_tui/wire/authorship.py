"""Finds the files, summaries and hooks' notes that agents put among what was said."""

import re
from collections.abc import Iterable, Iterator, Set
from hashlib import sha256

from msgspec.structs import replace

from anna_tui.agents import markers
from anna_tui.model.parts import Kind, Part, Role
from anna_tui.regexes import Regex
from anna_tui.wire.parts import note_part

Piece = tuple[Kind, Role, str]

_HASH_DIGITS = 12
_SKILL_RESULTS = ("Launching skill: ", "Launching command: ")
_COMMAND = "<command-message>"
_SKILL = "Base directory for this skill: "
_INTERRUPTION = "[Request interrupted"
# A brief, a note or pins, and how Claude Code introduces a hook's text.
_FRAME = r"<(anna-memory|anna-note|pinned_*)>\n(?:(?!<\1>\n).)*?\n</\1>"
_MERGED = Regex(rf"^[\w:.-]{{1,200}} hook additional context: (?:{_FRAME}\s*)+", re.DOTALL | re.MULTILINE)
_FRAMES = Regex(_FRAME, re.DOTALL)


def with_files_marked(parts: list[Part]) -> list[Part]:
    """A message in which each expanded command, skill and attached file is a reminder."""
    files = set(file_indices((part.kind, part.role, part.text) for part in parts))
    return [replace(part, kind=Kind.REMINDER) if index in files else part for index, part in enumerate(parts)]


def with_untyped_marked(parts: Iterable[Part], hashes: Set[str]) -> list[Part]:
    """The parts, with a reminder for each message whose hash anna's extension has listed."""

    def is_listed(part: Part) -> bool:
        if part.role is not Role.USER or part.kind is not Kind.MESSAGE:
            return False
        return sha256(part.text.encode(errors="ignore")).hexdigest()[:_HASH_DIGITS] in hashes

    return [replace(part, kind=Kind.REMINDER) if hashes and is_listed(part) else part for part in parts]


def mark_summary(parts: list[Part], start: int) -> None:
    """Marks a summary that is given as the answer to a made-up question. The history begins at `start`."""
    said = (index for index in range(start, len(parts)) if parts[index].kind is Kind.MESSAGE)
    question, answer = next(said, None), next(said, None)
    if question is None or answer is None or parts[question].text not in markers.SUMMARY_QUESTIONS:
        return
    if parts[answer].role is Role.ASSISTANT:
        parts[question] = replace(parts[question], kind=Kind.REMINDER)
        parts[answer] = replace(parts[answer], kind=Kind.SUMMARY)


def file_indices(pieces: Iterable[Piece]) -> Iterator[int]:
    """The indices of texts that look like a message or a summary, but are a file that was announced."""
    expansions, follows_read = 0, False
    for index, (kind, role, text) in enumerate(pieces):
        is_file = follows_read
        follows_read = kind is Kind.REMINDER and text.startswith(markers.FILE_ANNOUNCEMENTS)
        if role is Role.ASSISTANT or text.startswith(_INTERRUPTION):
            expansions, is_file = 0, False
        elif kind is Kind.TOOL_RESULT:
            if text.startswith(_SKILL_RESULTS):
                expansions += 1
        elif role is Role.USER and text.startswith(_COMMAND):
            is_file, expansions = is_file or expansions > 0, expansions or 1  # the model can call one too
        elif role is Role.USER and expansions and _may_be_expansion(kind, text):
            is_file, expansions = True, expansions - 1
        if is_file and kind in (Kind.MESSAGE, Kind.SUMMARY):
            yield index


def _may_be_expansion(kind: Kind, text: str) -> bool:
    """Whether it can be a command's text. Claude Code may put reminders and images before that."""
    if kind is Kind.REMINDER:
        return text.startswith(_SKILL) or markers.kind_of_user_text(text) is not Kind.REMINDER
    return kind in (Kind.MESSAGE, Kind.SUMMARY)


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
