"""What an agent's module in this package provides."""

from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec import Struct

from anna_tui.model.signals import Presence
from anna_tui.paths import UserFolder


class PresenceReader(Struct, frozen=True):
    agent: str
    home: UserFolder
    present: Callable[[Path], Iterator[Presence]]
    """The open sessions of the agents that have this folder as their own."""
    session_variable: str | None = None
    """What names the session in a command's environment, if only a command's start shows it was allowed."""
