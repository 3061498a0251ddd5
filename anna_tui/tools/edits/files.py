"""Commands that remove, move and copy whole files."""

import posixpath
from collections.abc import Iterator

from anna_tui.model.changes import Change, ChangeKind
from anna_tui.regexes import Regex
from anna_tui.tools.edits import diffs
from anna_tui.tools.options import arguments_of
from anna_tui.tools.shell import Command

_DISPOSABLE = Regex(
    r"(?:\A|/)(?:__pycache__|node_modules|\.\w{0,20}cache|\.?venv|\.tox|\.next|\.turbo|\.gradle|htmlcov)(?:/|\Z)"
    r"|(?:\A|/)(?:build|_build|dist|target|out|obj|coverage)(?:/\*|/debug|/release)?\Z"
    r"|\.(?:pyc|o|log|out|bak|orig|rej|tmp|pid|egg-info|coverage|tsbuildinfo|DS_Store)\Z"
    r"|(?:\A|/)\.git/"
)


def remove(command: Command) -> list[Change]:
    given = arguments_of(command.words[1:])
    if given.has("--cached", "-n", "--dry-run"):
        return []
    names, diff = [name for name in given.operands if name not in ("", "{}")], diffs.typed(command)
    return [Change(command.path(name), ChangeKind.DELETE, diff) for name in names if _matters(name)]


def move(command: Command) -> Iterator[Change]:
    diff = diffs.typed(command)
    for source, target in transfers(command):
        if _matters(source):
            yield Change(command.path(source), ChangeKind.MOVE, diff)
        if _matters(target):
            way = ChangeKind.MOVE if _matters(source) else ChangeKind.WRITE
            yield Change(command.path(target), way, diff)


def copy(command: Command) -> list[Change]:
    targets, diff = (target for _, target in transfers(command)), diffs.typed(command)
    return [Change(command.path(target), ChangeKind.WRITE, diff) for target in targets if _matters(target)]


def transfers(command: Command) -> list[tuple[str, str]]:
    """Each source of a `cp` or `mv`, with the name that it gets."""
    given = arguments_of(command.words[1:], "-t --target-directory")
    if folder := given.value("-t", "--target-directory"):
        sources = given.operands
    elif len(given.operands) < 2:
        return []
    else:
        *sources, folder = given.operands
        if len(sources) == 1 and not _is_folder(folder, sources[0]):
            return [(sources[0], folder)]
    return [(name, posixpath.join(folder[:4096], posixpath.basename(name.rstrip("/")))) for name in sources]


def _is_folder(target: str, source: str) -> bool:
    """Whether the target looks like a folder. A file seldom loses its extension by being moved."""
    name = posixpath.basename(target)
    return name in ("", ".", "..") or (
        "." not in name and _matters(source) and "." in posixpath.basename(source)
    )


def is_disposable(name: str) -> bool:
    """Whether it is a cache, a log, build output or installed packages."""
    return bool(_DISPOSABLE.search(name.rstrip("/")))


def _matters(name: str) -> bool:
    return not is_disposable(name)
