"""The short pieces of memory that an agent is given, and the moments that call for one."""

from enum import StrEnum
from typing import Any

from msgspec import Struct


class Occasion(StrEnum):
    START = "start"
    PROMPT = "prompt"
    TOOL = "tool"  # a call has just returned
    COMPACTION = "compaction"  # has just happened


class ToolUse(Struct, frozen=True):
    tool: str
    arguments: Any
    """An object, or a custom tool's free text."""
    output: str
    """The result, as the model is given it."""
    failed: bool = False
    call_id: str | None = None


class BriefTrigger(Struct, frozen=True):
    """A moment that may call for a brief. The store may not even know its session yet."""

    occasion: Occasion
    session_id: str
    agent: str
    folder: str | None
    """The agent's working folder."""
    prompt: str = ""
    use: ToolUse | None = None


class Topic(StrEnum):
    """A kind of brief, named as in `config.toml`."""

    START = "start"
    PROMPT = "prompt"
    REPEAT = "repeat"
    RED = "red"
    COLLISION = "collision"
    COMPACTION = "compaction"


class Item(Struct, frozen=True):
    """One record in a brief."""

    key: str
    """What it has in common with any item that tells the agent the same thing."""
    text: str
    about: str | None = None
    """The record's id."""
    file: str | None = None
    test: str | None = None
    """With `file`, the mistake that it warns of."""
    is_pitfall: bool = False
    """Each is a short line, so only the brief's size limits their number."""


class Brief(Struct, frozen=True):
    project: str
    session_id: str
    agent: str
    topic: Topic
    items: tuple[Item, ...]
    text: str


class Handoff(Struct, frozen=True):
    """Where a session's work stood at one moment, for another agent."""

    session_id: str
    at: float
    items: tuple[Item, ...]
    text: str


class BriefCounts(Struct, frozen=True):
    given: int
    fixes_after: int
    repeats_after: int


class Channel(StrEnum):
    HOOK = "hook"
    PROXY = "proxy"
