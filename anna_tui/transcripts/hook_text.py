"""Finds what anna's hooks have put into a context, without reading its transcript record by record."""

import json
import mmap
from contextlib import suppress
from pathlib import Path

from anna_tui.regexes import Regex

_REPLY = Regex(rb'"role": ?"assistant"')
# As it is spelled inside a JSON string.
_FRAME = Regex(rb'<(anna-memory|pinned_*)>\\n(?:(?!<\1>\\n)(?:[^"\\]|\\.)){1,12000}?\\n</\1>')


def holds_a_reply(transcript: Path) -> bool:
    """Whether a transcript has a reply yet. Until it does, it may have only its opening records."""
    with transcript.open("rb") as file:
        return any(line.endswith(b"\n") and _REPLY.search(line) for line in file)


def frames_in(transcript: Path) -> set[str]:
    """The briefs and pins since its last compaction."""
    from anna_tui.transcripts.registry import FORMATS  # a new session has no use for the readers

    frames, marks = set[str](), [each.compaction_mark for each in FORMATS if each.compaction_mark]
    if not transcript.stat().st_size:
        return frames
    with transcript.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as whole:
        context = whole[max(0, *map(whole.rfind, marks)) :]
    for found in _FRAME.finditer(context):
        with suppress(ValueError):  # not JSON, so the importer reports that line
            frames.add(json.loads(b'"%s"' % found[0]))
    return frames
