"""The globs of protected files, which work like the lines of a `.gitignore`."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import takewhile

_WILDCARDS = frozenset("*?[")


def covers(glob: str, path: str) -> bool:
    """Whether the glob matches a path, or a folder that holds it.

    The path is from the top of its worktree. One outside is absolute, and only an absolute glob matches it.
    """
    if path.startswith("/") and not glob.startswith("/"):
        return False
    pattern = _names(glob) if is_anchored(glob) else ["**", *_names(glob)]
    names = _names(path)
    ends = {0}  # how many of the path's names the pattern can have matched so far
    for part in pattern:
        if part == "**":
            ends = set(range(min(ends), len(names) + 1))
        else:
            ends = {at + 1 for at in ends if at < len(names) and _is_like(names[at], part)}
        if not ends:
            return False
    return any(ends)


def is_anchored(glob: str) -> bool:
    """Whether it starts at the top. One without a slash before its end matches at any depth."""
    return "/" in glob.rstrip("/")


def fixed_start(glob: str) -> str:
    """The file or folder that holds all of its matches. It is empty if they can be anywhere."""
    return "/".join(takewhile(_WILDCARDS.isdisjoint, _names(glob))) if is_anchored(glob) else ""


def has_wildcard(path: str) -> bool:
    return not _WILDCARDS.isdisjoint(path)


def _is_like(name: str, part: str) -> bool:
    return name == part or fnmatchcase(name, part)  # `[id].tsx` is also a name


def _names(path: str) -> Sequence[str]:
    return [name for name in path.split("/") if name not in ("", ".")]
