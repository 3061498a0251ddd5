"""The project and the working tree under which a session's memory is kept."""

from anna_tui.machine.projects import worktree_as_spelled
from anna_tui.model.memory import Checkout
from anna_tui.model.sessions import Session
from anna_tui.store.memory.checkouts import NO_PROJECT


def memory_of(session: Session) -> str:
    """The project whose memory the session shares. Without one, it has a memory of its own."""
    return session.project or NO_PROJECT + session.id


def checkout_of(session: Session) -> Checkout:
    root = session.root or (worktree_as_spelled(session.folder) if session.folder else "")
    return Checkout(memory_of(session), root)
