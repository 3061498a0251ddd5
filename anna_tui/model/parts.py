"""A piece of context as a source presents it, before it is stored as a block."""

from enum import StrEnum
from typing import Any

from msgspec import Struct


class Kind(StrEnum):
    SYSTEM = "system"
    TOOL_DEFINITION = "tool_definition"
    MESSAGE = "message"
    REMINDER = "reminder"  # text that the agent, not the user, put into the conversation
    THINKING = "thinking"
    TOOL_CALL = "tool_call"
    TOOL_RESULT = "tool_result"
    IMAGE = "image"
    DOCUMENT = "document"
    SUMMARY = "summary"
    NOTE = "note"  # text that came from anna
    UNSEEN = "unseen"  # what the provider counted and the source does not show


class Role(StrEnum):
    SYSTEM = "system"
    USER = "user"
    ASSISTANT = "assistant"


class Image(Struct, frozen=True):
    """An image's size, which is 0 if it is given by reference."""

    width: int = 0
    height: int = 0
    low_detail: bool = False


class Part(Struct, frozen=True):
    kind: Kind
    role: Role
    text: str
    digest: str
    """The hash of its normalised, unredacted content."""
    identity: str
    """The part's key without its occurrence number. Stored rewrites depend on how it is made."""
    raw: Any
    call_id: str | None = None
    tool: str | None = None
    arguments: Any = None
    failed: bool = False
    opaque: bool = False
    """The model is given more than `text` shows."""
    images: tuple[Image, ...] = ()
    seconds: float | None = None
    """How long a result's tool ran, if the source says."""


class KeyedPart(Struct, frozen=True):
    """A part, with the key that tells it from its repeats in one context."""

    key: str
    part: Part
