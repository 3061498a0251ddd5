"""Runs git's plumbing, in the user's repository or in a store of anna's own."""

import os
import subprocess
import time
from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.model.snapshots import FIRST_DEADLINE, FailureKind, SnapshotFailure
from anna_tui.regexes import Regex

# These say where the user's settings are, and so which files are ignored.
_USERS_SETTINGS = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM")
_STORE_SETTINGS = {
    "core.attributesFile": os.devnull,
    "core.compression": "1",
    "core.fileMode": "true",
    "core.hooksPath": os.devnull,
    "core.ignoreCase": "false",
    "core.precomposeUnicode": "false",
    "core.protectHFS": "false",
    "core.protectNTFS": "false",
    "core.symlinks": "true",
    "gc.auto": "0",
    "index.version": "4",
    "maintenance.auto": "false",
    "pack.threads": "1",
    "pack.windowMemory": "64m",
}
_NO_ROOM = Regex(r"No space left|Disk quota exceeded|Out of diskspace")


class GitFailure(SnapshotFailure):
    def __init__(self, command: str, complaint: str) -> None:
        kind = FailureKind.NO_ROOM if _NO_ROOM.search(complaint) else FailureKind.FAILED
        last_line = complaint.strip().rpartition("\n")[2].removeprefix("fatal: ").rstrip(".")
        super().__init__(kind, f"git {command} failed: {last_line or 'it was ended'}.")
        self.complaint = complaint


class Deadline:
    def __init__(self, seconds: float = FIRST_DEADLINE) -> None:
        self.seconds = seconds
        self._end = time.monotonic() + seconds

    def remaining(self) -> float:
        """The seconds that are left. Raises if there are none."""
        if (left := self._end - time.monotonic()) <= 0:
            raise self.missed()
        return left

    def missed(self) -> SnapshotFailure:
        return SnapshotFailure(FailureKind.LATE, f"The snapshot took more than {self.seconds:g} s.")


class Git(Struct, frozen=True):
    folder: Path
    variables: Mapping[str, str]
    settings: Mapping[str, str]
    deadline: Deadline
    locks: tuple[int, ...] = ()
    """Git inherits these, so that they stay held if it outlives anna."""

    def run(self, *arguments: str, given: bytes = b"", accepted: Iterable[int] = (0,)) -> bytes:
        """The command's output. Raises unless its exit status is `accepted`."""
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        options = [word for name, value in self.settings.items() for word in ("-c", f"{name}={value}")]
        try:
            done = subprocess.run(
                ["git", "-C", self.folder, *options, *arguments],
                input=given,
                capture_output=True,
                env={**inherited, "LC_ALL": "C", **self.variables},
                timeout=self.deadline.remaining(),
                pass_fds=self.locks,
                start_new_session=True,  # Ctrl-C in the terminal is meant for the agent
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise self.deadline.missed() from None
        except FileNotFoundError:
            raise SnapshotFailure(FailureKind.REFUSED, "git is not installed.") from None
        if done.returncode not in accepted:
            raise GitFailure(arguments[0], done.stderr.decode(errors="replace"))
        return done.stdout

    def text(self, *arguments: str, given: bytes = b"", accepted: Iterable[int] = (0,)) -> str:
        return os.fsdecode(self.run(*arguments, given=given, accepted=accepted)).removesuffix("\n")

    def fields(self, *arguments: str, given: Iterable[str] = (), accepted: Iterable[int] = (0,)) -> list[str]:
        """Runs a command whose input and output are fields that each end with a NUL."""
        joined = os.fsencode("".join(f"{field}\0" for field in given))
        return os.fsdecode(self.run(*arguments, given=joined, accepted=accepted)).split("\0")[:-1]

    def with_index(self, index: Path, worktree: Path) -> "Git":
        places = {"GIT_INDEX_FILE": str(index), "GIT_WORK_TREE": str(worktree)}
        return replace(self, folder=worktree, variables={**self.variables, **places})

    def with_setting(self, name: str, value: str) -> "Git":
        return replace(self, settings={**self.settings, name: value})


def users_git(top: Path, deadline: Deadline) -> Git:
    """Git in the user's repository. Only for commands that never write: `git diff`, for one, does."""
    variables = {name: os.environ[name] for name in _USERS_SETTINGS if name in os.environ}
    variables |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_CEILING_DIRECTORIES": str(top.parent), "GIT_FLUSH": "0"}
    return Git(top, variables, {"core.fsmonitor": ""}, deadline)


def private_git(repository: Path, deadline: Deadline | None = None, locks: tuple[int, ...] = ()) -> Git:
    """Git in a repository of anna's, with none of the user's settings."""
    variables = {
        "GIT_DIR": str(repository),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_ATTR_NOSYSTEM": "1",
        "HOME": os.devnull,
        "XDG_CONFIG_HOME": os.devnull,
    }
    return Git(Path("/"), variables, _STORE_SETTINGS, deadline or Deadline(), locks)
