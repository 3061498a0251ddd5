"""What an enforced rule refuses, or would have."""

from enum import StrEnum

from msgspec import Struct

from anna_tui.model.decisions import Decision, Enforcement


class Clause(StrEnum):
    """The ways in which a rule is enforced, named as the fields of an `Enforcement`."""

    PROTECT = "protect"
    FORBID = "forbid"
    REQUIRE = "require"


class Breach(Struct, frozen=True):
    """How a call, or the end of a turn, goes against an enforcement."""

    clause: Clause
    pattern: str
    subject: str = ""
    """The file that it changes, or the command that it runs."""


class PastBreach(Struct, frozen=True):
    breach: Breach
    session_id: str
    block_id: str
    call_id: str | None
    at: float


class RulePreview(Struct, frozen=True):
    """What an enforcement would have done in a project's history."""

    enforcement: Enforcement
    sessions: int
    calls: int
    turns_with_edits: int
    """Counted only if a command is required."""
    breaches: list[PastBreach]
    """The newest first."""
    unmatched: list[str]
    """The globs that match no file in the project now."""


class RuleRefusal(Struct, frozen=True):
    """Why an agent may not make a call, or stop."""

    rules: tuple[Decision, ...]
    reason: str
    """For the agent. If it is empty, only the user is told, and the agent is not held up."""
    notice: str
    """For the user."""
