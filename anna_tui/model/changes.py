"""What one tool call did to one file."""

from enum import StrEnum

from msgspec import Struct


class ChangeKind(StrEnum):
    MODIFY = "modify"
    WRITE = "write"  # the whole file, over one that may have been there
    CREATE = "create"
    DELETE = "delete"
    MOVE = "move"
    FORMAT = "format"  # by a formatter, which is not meant to change behaviour
    RESTORE = "restore"  # back to what git has: checkout, restore, reset --hard, revert
    STASH = "stash"
    UNSTASH = "unstash"
    DEPENDENCY = "dependency"


WHOLE_TREE = "."


class Change(Struct, frozen=True):
    file: str
    """A folder or a pattern where the call names no single file."""
    way: ChangeKind
    diff: str
    """Lines that start with `+`, `-`, a space or `@@`. Where they cannot be known, `$` and the command."""

    @property
    def added(self) -> list[str]:
        return [line[1:] for line in self.diff.split("\n") if line[:1] == "+"]

    @property
    def removed(self) -> list[str]:
        return [line[1:] for line in self.diff.split("\n") if line[:1] == "-"]
