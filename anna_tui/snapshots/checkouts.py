"""What the user's git says about one of their working trees. Nothing here writes."""

import os
from collections.abc import Collection
from pathlib import Path

from anna_tui import paths
from anna_tui.regexes import Regex
from anna_tui.snapshots.git import Deadline, GitFailure, users_git
from anna_tui.snapshots.stamps import Stamp, content_of, stamp_of

_MATCH = Regex(rb"HEAD:([^\0]++)\0([^\n]++)\n")


def is_checkout(folder: Path) -> bool:
    """Whether a folder is the top of a working tree. An empty `.git`, as a sandbox leaves, does not count."""
    return any(map(os.path.isfile, (folder / ".git", folder / ".git" / "HEAD")))


def committed_among(top: Path, texts: Collection[bytes], deadline: Deadline) -> list[tuple[str, bytes]]:
    """Each place at which HEAD has one of the one-line texts: the file, and the text."""
    plain = (
        "--no-color",
        "--no-line-number",
        "--no-column",
        "--no-recurse-submodules",
    )  # whatever is configured
    search = "grep", *plain, "--text", "--only-matching", "--fixed-strings", "-z", "-f", "-", "HEAD", "--"
    # Git ends with 128 if there is no commit yet.
    found = users_git(top, deadline).run(*search, given=b"\n".join(texts), accepted=(0, 1, 128))
    return [(os.fsdecode(path), text) for path, text in _MATCH.findall(found)]


class WorkingTree:
    """One working tree's HEAD, and its rules about files. Paths are relative to its top."""

    def __init__(self, top: Path, deadline: Deadline) -> None:
        self.top = top
        git = users_git(top, deadline)
        self.git_folder = (top / git.text("rev-parse", "--git-common-dir")).resolve()
        self._own_folder = top / git.text("rev-parse", "--git-dir")  # a linked worktree's differs
        self._head: tuple[Stamp, str | None, str | None] = (None, None, None)
        self._ignore_file: tuple[Stamp, Path] = (None, top)
        self._tracked: tuple[Stamp, list[str]] = (None, [])

    def head(self, deadline: Deadline) -> tuple[str | None, str | None]:
        """The commit and the branch that are checked out."""
        known, commit, branch = self._head
        own = (self._own_folder / name for name in ("HEAD", "reftable"))
        shared = (self.git_folder / name for name in (f"refs/heads/{branch}", "packed-refs", "reftable"))
        if (stamp := list(map(stamp_of, (*own, *shared)))) != known:
            git = users_git(self.top, deadline)
            try:
                commit, ref = git.text("rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--").split("\n")[
                    :2
                ]
            except GitFailure:  # there is no commit yet
                commit, ref = None, git.text("symbolic-ref", "HEAD")
            branch = None if ref == "HEAD" else ref.removeprefix("refs/heads/")
            self._head = stamp, commit, branch
        return commit, branch

    def rules(self, deadline: Deadline) -> Stamp:
        """A stamp of the ignore rules that lie outside the tree."""
        users = paths.UserFolder("XDG_CONFIG_HOME", ".config", "git").path()
        main = paths.from_environment("GIT_CONFIG_GLOBAL") or Path.home() / ".gitconfig"
        settings = list(map(stamp_of, (self.git_folder / "config", main, users / "config")))
        if settings != self._ignore_file[0]:
            query = "config", "--path", "--default", str(users / "ignore"), "core.excludesFile"
            self._ignore_file = (
                settings,
                self.top / (users_git(self.top, deadline).text(*query) or os.devnull),
            )
        return content_of(self._ignore_file[1]), content_of(self.git_folder / "info" / "exclude")

    def ignored_among(self, names: Collection[str], deadline: Deadline) -> set[str]:
        """Those that match an ignore rule, tracked or not."""
        if not names:
            return set()
        literal = (f"./{name}" for name in names)  # a leading colon would begin a pattern
        found = users_git(self.top, deadline).fields(
            "check-ignore", "--no-index", "-z", "--stdin", given=literal, accepted=(0, 1)
        )
        return {name.removeprefix("./") for name in found}

    def lfs_among(self, names: Collection[str], deadline: Deadline) -> set[str]:
        if not names:
            return set()
        found = users_git(self.top, deadline).fields("check-attr", "-z", "--stdin", "filter", given=names)
        return {name for name, value in zip(found[::3], found[2::3], strict=True) if value == "lfs"}

    def tracked_though_ignored(self, rules: Stamp, deadline: Deadline) -> list[str]:
        """The tracked files that match an ignore rule. `rules` is a stamp of all the rules."""
        if (stamp := (stamp_of(self._own_folder / "index"), rules)) != self._tracked[0]:
            git = users_git(self.top, deadline)
            self._tracked = stamp, git.fields("ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
        return self._tracked[1]
