"""What a search looks for, and what it finds."""

from enum import StrEnum

from msgspec import Struct


class Query(Struct, frozen=True):
    phrases: tuple[str, ...]
    """The parts that have a word, and so can be looked up in the index."""
    symbols: tuple[str, ...]
    """The parts that have none, such as `->`, which only the text itself shows."""


class SearchScope(Struct, frozen=True):
    project: str | None = None
    session_id: str | None = None


class HitType(StrEnum):
    BLOCK = "block"
    EDIT = "edit"
    DECISION = "decision"


class Hit(Struct, frozen=True, kw_only=True):
    type: HitType
    id: str
    """The id of the block, the edit or the decision."""
    label: str
    """A block's role or tool, an edit's files, or a decision's type."""
    at: float
    project: str | None
    project_folder: str | None = None
    session_id: str | None
    agent: str | None = None
    block_id: str | None = None
    turn: int | None = None
    """The first turn that holds the block, or None if none does yet."""
    snippet: str = ""
    marks: tuple[tuple[int, int], ...] = ()
    """Where the query's words start and stop in the snippet."""
    score: float = 0.0
