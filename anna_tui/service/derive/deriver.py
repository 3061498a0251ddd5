"""What a deriver is: a named, versioned step that turns a session's new blocks into records."""

from collections.abc import Awaitable, Callable

from msgspec import Struct

from anna_tui.model.sessions import Session
from anna_tui.service.workspace import Workspace
from anna_tui.store.cursors import Cursor

Save = Callable[[], Awaitable[None]]
"""Writes a step's records and its new cursor. It runs in a transaction, unless another process came first."""


class Deriver(Struct, frozen=True):
    name: str
    version: int
    """The version of its rules. Once it is raised, each session is read from its start when next used."""
    step: Callable[[Workspace, Session, Cursor], Awaitable[Save | None]]
    """Reads on from the cursor, outside the write lock. It gives None if it cannot go on for now."""
    cursors: str
    """The query for its cursors: see `store.cursors`."""
    across_sessions: Callable[[Workspace, str | None], Awaitable[object]] | None = None
    """Work that spans the sessions of a project, or of every project. It follows the steps."""


def idle_before(workspace: Workspace) -> float:
    """A session is idle if it was last active before this time."""
    return workspace.clock() - 60 * workspace.config.idle_minutes
