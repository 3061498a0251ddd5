"""Cuts git's hunks down to the code that they change. Blame takes all of an edit's lines as evidence."""

import re
from itertools import takewhile

from anna_tui.regexes import Regex

_HEADER = Regex(r"^@@ [^@\n]{1,60}@@ ?", re.MULTILINE)


def narrowed(diff: str) -> str:
    """The hunks without line numbers, and without the context that lies in a neighbouring definition."""
    hunks = _HEADER.split(diff.replace("\r\n", "\n"))[1:]
    return "\n".join(line for hunk in hunks for line in _narrowed(*hunk.split("\n")))


def _narrowed(heading: str, *body: str) -> list[str]:
    lines = [line for line in body if line[:1] in (" ", "+", "-")]
    if not (changed := [place for place, line in enumerate(lines) if line[0] != " "]):
        return []
    above, middle, below = lines[: changed[0]], lines[changed[0] : changed[-1] + 1], lines[changed[-1] + 1 :]
    if _is_top_level(next((line for line in middle if line[1:].strip()), "")):
        heading, above = "", []
    elif starts := [place for place, line in enumerate(above) if _is_top_level(line)]:
        heading, above = "", above[starts[-1] :]
    below = list(takewhile(lambda line: not _is_top_level(line), below))
    return [f"@@ {heading}".rstrip(), *above, *middle, *below]


def _is_top_level(line: str) -> bool:
    return bool(line[1:2].strip())
