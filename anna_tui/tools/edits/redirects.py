"""Output that a shell sends to a file: by `>`, `>>` or `tee`."""

import posixpath
import re
from collections.abc import Iterator

from anna_tui.model.changes import Change, ChangeKind
from anna_tui.regexes import Regex
from anna_tui.tools.edits import diffs
from anna_tui.tools.edits.substitutions import sed_diff
from anna_tui.tools.options import arguments_of
from anna_tui.tools.shell import Command

_FILTER = Regex("cat|sed|awk|jq|yq|sort|head|tail|tr|echo|printf|curl|perl|tee|:")
_LOG = Regex(r"\A/dev/|\.(?:log|out|err|pid)\Z|/(?:NUL|\$null)\Z", re.IGNORECASE)
_NOTE_SUFFIXES = {"", ".txt", ".diff", ".patch"}
_REPORTING = Regex(r"test|spec|lint|bench|cover|jest|mypy|ruff|audit")
_ESCAPE = Regex(r"\\([nt\\])")
_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\"}
_CONVERSION = Regex(r"%[-\d.]{0,8}[a-z%]")


def printed(command: Command) -> str | None:
    """The command's output, if the command spells it out."""
    match command.program, command.words[1:]:
        case ("cat", [] | ["-"]) | ("tee", _):
            return command.stdin
        case "echo", ["-e" | "-ne" | "-en", *words]:
            return _unescaped(" ".join(words)) + "\n"
        case ("echo", ["-n", *words]) | ("echo", words):
            return " ".join(words) + "\n"
        case ("printf", ["--", template, *values]) | ("printf", [template, *values]):
            return _formatted(_unescaped(template), values)
    return None


def redirected(command: Command, origin: Command) -> Iterator[Change]:
    """The files that the command's output is written to. `origin` starts its pipeline."""
    targets = list(command.writes)
    if command.program == "tee":
        given = arguments_of(command.words[1:])
        appends = given.has("-a", "--append")
        targets += [(name, appends) for name in given.operands]
    files = [(command.path(name), appends) for name, appends in targets if name]
    if not (files := [(file, appends) for file, appends in files if not _is_capture(file, origin)]):
        return
    known = sed_diff(command) if command.program == "sed" else diffs.added(printed(command) or "")
    diff = known or diffs.typed(origin)
    for file, appends in files:
        yield Change(file, ChangeKind.MODIFY if appends else ChangeKind.WRITE, diff)


def _is_capture(file: str, origin: Command) -> bool:
    """Whether the output is kept to be read, and not as part of the project."""
    if _LOG.search(file):
        return True
    if _FILTER.fullmatch(origin.program) or origin.words[:2] == ["git", "show"]:
        return False
    stem, suffix = posixpath.splitext(posixpath.basename(file))
    if suffix in _NOTE_SUFFIXES:
        return not stem.startswith("requirements")
    return any(
        _REPORTING.search(word[:40]) for word in [origin.program, *origin.words[1:3]] if "/" not in word
    )


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: _ESCAPES[found[1]], text)


def _formatted(template: str, values: list[str]) -> str:
    """What `printf` prints. It uses its template again while values remain."""
    remaining = values[::-1]

    def fill(conversion: re.Match[str]) -> str:
        return "%" if conversion[0] == "%%" else remaining.pop() if remaining else ""

    pieces = [_CONVERSION.sub(fill, template)]
    while 0 < len(remaining) < len(values) and len(template) < 200:
        pieces.append(_CONVERSION.sub(fill, template))
    return "".join(pieces)
