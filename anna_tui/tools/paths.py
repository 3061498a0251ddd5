"""Paths as agents spell them. They may be from another machine, so the disk is never asked."""

import posixpath
from functools import lru_cache

from anna_tui.regexes import Regex

HOME = Regex(r"(?:\w:)?/(?:home|Users)/[^/]+|/root")
_HERE = Regex(r"\$(?:PWD\b|\{PWD\}|\(pwd\)|\(git rev-parse --show-toplevel\))")


@lru_cache(maxsize=512)
def absolute(path: str, folder: str) -> str:
    """The path as seen from the folder, with forward slashes. It stays relative if the folder is unknown."""
    path = path.replace("\\", "/")
    if here := _HERE.match(path):
        path = "." + path[here.end() :]
    is_rooted = path[1:3] == ":/" or path.startswith(("~", "$"))
    return posixpath.normpath(path if is_rooted else posixpath.join(folder.replace("\\", "/"), path))


def without_tilde(path: str, folder: str) -> str:
    """The path with its `~` spelled out. The home is not known, but a folder within it shows it."""
    return home[0] + path[1:] if path.startswith("~/") and (home := HOME.match(folder)) else path


def from_root(path: str, root: str) -> str:
    """The path as seen from the root, if it is within it."""
    root = absolute(root, "")
    path = without_tilde(path, root)
    return "." if path == root else path.removeprefix(f"{root}/")
