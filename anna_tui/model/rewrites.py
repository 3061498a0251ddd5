"""What anna has done to a session's requests. Each is stored before it is sent, and then repeated."""

from collections.abc import Iterable
from enum import StrEnum

from msgspec import Struct

from anna_tui.model.blocks import Size
from anna_tui.model.directives import Verb

BINDING_KEY = "binding"
NO_BRIEFS_KEY = "no briefs"


class InsertionStatus(StrEnum):
    ACTIVE = "active"
    RETIRED = "retired"  # its history was compacted
    WITHDRAWN = "withdrawn"  # its note was undone, or the provider refused it


class Insertion(Struct, frozen=True):
    """Text that anna adds to every request whose history passes through `prefix_hash`."""

    prefix_hash: str
    text: str
    directive_ids: tuple[int, ...]
    """The pins that it restates, or its note."""
    status: InsertionStatus = InsertionStatus.ACTIVE
    at: float = 0.0


class Effect(StrEnum):
    REPLACE = "replace"
    RESTORE = "restore"
    REMOVE = "remove"
    STALE = "stale"  # thinking after a change, which this model takes as it is
    VOID = "void"  # thinking that is still sent, and that the provider leaves out
    BIND = "bind"  # under BINDING_KEY: requests ask the provider to leave out such thinking
    ADAPT = "adapt"  # what this session's provider needs, under one of the keys that name no block


class Secrets(Struct, frozen=True):
    """Where the agent's block has the secrets that a rewrite's numbered placeholders stand for."""

    digest: str
    """The hash of that block. The spans mean nothing in any other."""
    spans: tuple[tuple[int, int], ...]


class Rewrite(Struct, frozen=True):
    """What becomes of the block with this key, until a later rewrite of that key."""

    key: str
    effect: Effect
    text: str = ""
    size: Size = Size()
    verb: Verb | None = None
    directive_id: int | None = None
    accepted: bool = True
    """False until the provider has accepted a request that carries it."""
    at: float = 0.0
    secrets: Secrets | None = None

    @property
    def alters(self) -> bool:
        """Whether the model is given something other than the agent's own block."""
        return self.effect in (Effect.REPLACE, Effect.REMOVE, Effect.VOID)


def thinking_key(model: str) -> str:
    """The key of the rewrite whose text names what the model needs done to thinking after a change."""
    return f"thinking of {model}"


def bridge_key(model: str) -> str:
    """The key of the rewrite which notes that the model needs a reply between a tool and a user."""
    return f"bridge for {model}"


def latest(rewrites: Iterable[Rewrite], as_of: float | None = None) -> dict[str, Rewrite]:
    return {each.key: each for each in rewrites if as_of is None or each.at <= as_of}


def sent_directives(insertions: Iterable[Insertion]) -> set[int]:
    """The ids of the pins and notes that have gone out, and have not been withdrawn."""
    kept = (each for each in insertions if each.status is not InsertionStatus.WITHDRAWN)
    return {id for each in kept for id in each.directive_ids}


def handed_notes(insertions: Iterable[Insertion]) -> set[int]:
    """The ids of the notes that a hook has put into the agent's own history."""
    return {id for each in insertions if not each.prefix_hash for id in each.directive_ids}
