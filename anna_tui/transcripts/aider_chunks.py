"""Splits Aider's chat history into the user's prompts, the model's replies and Aider's own notes.

Prompts start with `#### ` and notes with `> `, and so may a reply's headings and quotations. Aider's
own lines end in two spaces, and only a reply follows a blank line without a mark.
"""

from enum import Enum, auto

from msgspec import Struct

from anna_tui.regexes import Regex

_HEADING = "# aider chat started at"
_NO_BREAK_SPACES = str.maketrans("\u00a0\u2007\u202f", "   ")  # editors and browsers put them for spaces
_LINE_BREAK = "  "
# For a history that an editor has trimmed.
_FIRST_NOTE = Regex(r"> (?:Tokens: |\d+ prompt tokens|Applied edit to |Add |Allow |The LLM |\S+$)")
_REPORT_START = Regex(r"> # \d+ SEARCH/REPLACE")
_REPORT_GOES_ON = Regex(r"$|# The other |Don't re-send|Just reply with fixed")


class Voice(Enum):
    START = auto()
    PROMPT = auto()
    REPLY = auto()
    NOTE = auto()


class Chunk(Struct):
    voice: Voice
    lines: list[str]

    @property
    def text(self) -> str:
        return "\n".join(self.lines).strip("\n")


def is_heading(line: str) -> bool:
    """Whether it is the line that Aider writes each time it starts."""
    return line.translate(_NO_BREAK_SPACES).startswith(_HEADING)


class Splitter:
    def __init__(self) -> None:
        self._chunk: Chunk | None = None
        self._has_breaks = False
        self._after_blank = True
        self._in_note = False
        """Whether a note is unfinished. Only its first line has a mark, and only its last a line break."""
        self._report_ended = False

    def take(self) -> Chunk | None:
        """What has gathered, once it is over or the file ends."""
        chunk, self._chunk = self._chunk, None
        return chunk

    def feed(self, line: str) -> Chunk | None:
        """Returns the chunk that this line ends, if it ends one."""
        voice, text = self._classify(line)
        self._after_blank = not line.strip()
        if self._chunk and (voice is None or voice is self._chunk.voice is Voice.REPLY):
            self._chunk.lines.append(text)
            return None
        if voice is None:
            return None
        ended, self._chunk = self._chunk, Chunk(voice, [text])
        return ended

    def _classify(self, line: str) -> tuple[Voice | None, str]:
        """A line's voice and its text. A line that belongs to the chunk before it has no voice."""
        plain, trimmed = line.translate(_NO_BREAK_SPACES), line.rstrip()  # the text keeps its own spaces
        has_break = plain.endswith(_LINE_BREAK)
        last = self._chunk.voice if self._chunk else None
        if plain.startswith(_HEADING):
            self._in_note = False
            return Voice.START, plain.removeprefix(_HEADING).strip()
        if self._in_note and self._note_goes_on(plain.rstrip(), has_break):
            return None, trimmed
        if plain.startswith("> ") or trimmed == ">":
            is_known = not self._has_breaks and _FIRST_NOTE.match(plain.rstrip())
            if has_break or is_known or last is not Voice.REPLY:
                self._has_breaks |= has_break
                self._in_note = not has_break and (self._has_breaks or bool(_REPORT_START.match(plain)))
                self._report_ended = False
                return Voice.NOTE, trimmed[2:]
        elif (plain.startswith("#### ") or trimmed == "####") and (has_break or not self._has_breaks):
            self._has_breaks |= has_break
            if has_break or last is not Voice.PROMPT or not self._after_blank or line[5:6] == "/":
                is_new = last is not Voice.PROMPT or self._after_blank
                return Voice.PROMPT if is_new else None, line[5:-2] if has_break else line[5:]
        if not trimmed or (last is Voice.NOTE and not self._after_blank):
            self._in_note = bool(trimmed) and self._has_breaks and not has_break
            return None, line if last is Voice.REPLY else trimmed
        return Voice.REPLY, line

    def _note_goes_on(self, line: str, has_break: bool) -> bool:
        if self._has_breaks:
            self._in_note = not has_break
            return True
        self._in_note = not line.startswith("> ") and (
            not self._report_ended or bool(_REPORT_GOES_ON.match(line))
        )
        self._report_ended |= line.startswith("The SEARCH section must")
        return self._in_note
