"""How large a context may grow before its agent compacts it, and the evidence for that."""

from enum import StrEnum

from msgspec import Struct


class CompactionSettings(Struct, frozen=True, omit_defaults=True):
    """What an agent's own settings and variables say about when it compacts."""

    window: int | None = None
    """The window that it takes the model to have."""
    ceiling: int | None = None
    """The most of that window that it uses."""
    share: float | None = None
    """The share of the window at which it compacts."""
    tokens: int | None = None
    """The size at which it compacts."""
    reserve: int | None = None
    """The room that it keeps free."""
    is_off: bool = False
    is_untuned: bool = False
    """It is not known to keep to the smaller window that its profile presumes for some models."""


class Trigger(Struct, frozen=True):
    """What set off a compaction, as its agent states it."""

    is_automatic: bool
    tokens: int | None = None


def trigger_named(name: object, tokens: int | None = None) -> Trigger | None:
    return Trigger(name == "auto", tokens) if name in ("auto", "manual") else None


class Basis(StrEnum):
    """Where a limit comes from."""

    USER = "user"
    STATED = "stated"
    RECORD = "record"
    TABLE = "table"
    WINDOW = "window"  # no point of compaction is known, or the context has outgrown each


class Limit(Struct, frozen=True):
    tokens: int
    basis: Basis
