"""The agents whose own files show which sessions are open."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from anna_tui.model.signals import Presence
from anna_tui.presence import claude_code, codex, copilot

_READERS = {reader.agent: reader for reader in (claude_code.READER, codex.READER, copilot.READER)}


def own_homes() -> dict[str, str]:
    """Where each of those agents keeps its files, by this process's variables."""
    return {agent: str(reader.home.path()) for agent, reader in _READERS.items()}


def session_variable(agent: str) -> str | None:
    return _READERS[agent].session_variable if agent in _READERS else None


def presences(other_homes: Iterable[Mapping[str, str]] = ()) -> dict[str, Presence]:
    """The open sessions, by their ids. While no file changes, it takes a few system calls for each."""
    places = {place for homes in (own_homes(), *other_homes) for place in homes.items()}
    return {
        each.session_id: each
        for agent, home in sorted(places)
        if agent in _READERS
        for each in _READERS[agent].present(Path(home))
    }
