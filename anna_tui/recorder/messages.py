"""What the recorder and its clients send each other.

Messages are pickled. Both ends are the same code, run by the same user, on a socket in a private folder.
"""

import asyncio
import pickle
from collections.abc import Callable
from typing import Any, NamedTuple

from anna_tui.errors import AnnaError, LockedStore, NewerStore, StoreError, cause_of
from anna_tui.jsonio import Unreadable

BEAT_SECONDS = 5.0
"""How often the recorder sends None, to show that it has not stalled."""
_LENGTH_BYTES = 8
_KINDS_OF_ERROR = (LockedStore, NewerStore, StoreError, Unreadable)


class JobCall(NamedTuple):
    """A call of `Executor.call`."""

    number: int
    kind: Callable[..., Any]
    method: Callable[..., Any]
    arguments: tuple[Any, ...]
    options: dict[str, Any]


class JobOutcome(NamedTuple):
    """How the call with that number ended."""

    number: int
    result: Any = None
    error: Exception | None = None


def portable(error: BaseException) -> Exception:
    """An error as another process may have it. A bug's is reduced to its place, which pickling would lose."""
    kind = next((each for each in _KINDS_OF_ERROR if isinstance(error, each)), None)
    return kind(str(error)) if kind else AnnaError(cause_of(error))


def send(writer: asyncio.StreamWriter, message: object) -> None:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    writer.write(len(data).to_bytes(_LENGTH_BYTES))
    writer.write(data)


async def receive(reader: asyncio.StreamReader) -> Any:
    """The next message. It raises ConnectionError at the end."""
    try:
        length = int.from_bytes(await reader.readexactly(_LENGTH_BYTES))
        return pickle.loads(await reader.readexactly(length))
    except asyncio.IncompleteReadError:
        raise ConnectionError from None
