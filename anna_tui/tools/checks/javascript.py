"""What JavaScript's runners have in common: stack traces, and suites that are shown by indentation."""

from collections.abc import Sequence

from anna_tui.regexes import Regex
from anna_tui.tools.checks.lines import excerpt, first, without_foreign_frames

_FRAME = Regex(r"\s*+(?:at |❯ )?(?:.*[( ])?(?:file://)?([^\s():]+\.[cm]?[jt]sx?):\d++:\d++\)?$")  # noqa: RUF001
_SOURCE_NEARBY = Regex(r"\s*+(?:> *+(?=\d))?\d*+ ?\|")


def explanation(body: Sequence[str]) -> str:
    """A failure's text. Of the source around the error, it keeps only the line that the caret points at."""
    kept = [
        line
        for line, below in zip(body, [*body[1:], ""], strict=False)
        if not _SOURCE_NEARBY.match(line) or below.strip(" |").startswith("^")
    ]
    return excerpt(without_foreign_frames(kept), _FRAME)


def outermost_file(body: Sequence[str]) -> str:
    """The project's last frame, which is the test's own if the trace is whole."""
    return first(_FRAME, reversed(without_foreign_frames(body)))


class Outline:
    """The suites that enclose a line."""

    def __init__(self) -> None:
        self._open: list[tuple[int, str]] = []

    def path_to(self, line: str, title: str) -> list[str]:
        depth = len(line) - len(line.lstrip())
        while self._open and self._open[-1][0] >= depth:
            self._open.pop()
        self._open.append((depth, title))
        return [title for _, title in self._open]
