"""Whether a call changes a protected file, or runs a forbidden command."""

import posixpath
import shlex
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

from anna_tui.memory.rules.commands import is_named_by
from anna_tui.memory.rules.globs import covers, fixed_start, has_wildcard
from anna_tui.memory.text.diffs import is_within
from anna_tui.model.decisions import Enforcement
from anna_tui.model.enforcement import Breach, Clause
from anna_tui.regexes import Regex
from anna_tui.tools.call import ToolCall
from anna_tui.tools.edits.files import is_disposable
from anna_tui.tools.shell import started_by
from anna_tui.tools.targets import WriteTarget, targets_of

_CACHE = Regex(r"(?:\A|/)(?:__pycache__|\.\w{0,20}cache)(?:/|\Z)|\.(?:pyc|DS_Store)\Z")
_ALTERNATIVES = Regex(r"(?<!\$)\{([^{}]*,[^{}]*)\}")


class ProjectFiles(Protocol):
    """A project's files. A place is a path from the top of a worktree, or an absolute one outside them."""

    def places_of(self, path: str) -> list[str]:
        """Where a call's path is, as it is spelled and without links. None if that is not known."""

    def matches_of(self, pattern: str) -> Iterable[str]:
        """The paths that a shell's pattern stands for."""

    def files_in(self, path: str) -> Iterable[str]:
        """The paths of the files at or below a path, without those in folders such as `node_modules`."""


def breach_by(call: ToolCall, enforcement: Enforcement, files: ProjectFiles) -> Breach | None:
    """The first way in which a call goes against an enforcement, before it has run."""
    if breach := forbidden_in(call, enforcement.forbid):
        return breach
    for target in _expanded(targets_of(call), files) if enforcement.protect else ():
        for glob in enforcement.protect:
            if place := next(_protected(target, glob, files), None):
                return Breach(Clause.PROTECT, glob, place)
    return None


def forbidden_in(call: ToolCall, patterns: Sequence[str]) -> Breach | None:
    for words in started_by(call.script) if patterns else ():
        for pattern in patterns:
            if is_named_by(pattern, words):
                return Breach(Clause.FORBID, pattern, shlex.join(words))
    return None


def lifts_rule(call: ToolCall, rule_id: str) -> bool:
    """Whether it has anna's own command line withdraw or replace the rule."""
    return any(
        len(name := word.removeprefix("--supersedes=")) > 1 and rule_id.startswith(name)
        for words in started_by(call.script)
        if is_named_by("anna withdraw", words)
        or is_named_by("anna confirm", words)
        or is_named_by("anna decide --supersedes", words)
        for word in words[2:]
    )


def is_protected(place: str, glob: str) -> bool:
    """Whether the glob covers it. A cache is no part of the folder that it is in."""
    return covers(glob, place) and not (_CACHE.search(place) and not _CACHE.search(glob))


def alternatives_of(pattern: str) -> list[str]:
    """What the braces in `src/{a,b}.py` stand for. Only the first pair is read."""
    if not (found := _ALTERNATIVES.search(pattern[:1_000])):
        return [pattern]
    return [pattern[: found.start()] + each + pattern[found.end() :] for each in found[1].split(",")]


def _expanded(targets: Iterable[WriteTarget], files: ProjectFiles) -> Iterator[WriteTarget]:
    for target in dict.fromkeys(targets):
        for path in alternatives_of(target.path):
            matches = list(files.matches_of(path)) if has_wildcard(path) else []
            yield from (WriteTarget(each, target.is_removed) for each in matches or [path])


def _protected(target: WriteTarget, glob: str, files: ProjectFiles) -> Iterator[str]:
    start = fixed_start(glob)
    for place in files.places_of(target.path):
        if is_protected(place, glob):
            yield place
        elif target.is_removed and (folder := _folder_to_search(target.path, place, start)):
            inside = (each for file in files.files_in(folder) for each in files.places_of(file))
            yield from (each for each in inside if is_protected(each, glob))


def _folder_to_search(path: str, place: str, start: str) -> str | None:
    """The part of a removed folder in which a glob with this fixed start can match."""
    folder = "" if place == "." else place.strip("/")
    if start and (not folder or is_within(start, folder)):
        return posixpath.join(path, start.removeprefix(folder).lstrip("/")).rstrip("/")
    can_match = is_within(folder, start) if start else not place.startswith("/")
    return path if can_match and not is_disposable(place) else None
