"""What the proxy keeps in memory about each session that passes through it."""

from cachetools import LRUCache
from msgspec import Struct, field

from anna_tui.model.briefs import Brief
from anna_tui.steering.plan import SteeringState
from anna_tui.store.directives import Marker

MAX_LIVE_SESSIONS = 256


class LiveSession(Struct):
    """One session, from one request to the next.

    Whatever has to last is in the store. So a session that is evicted comes back as it would after a restart.
    """

    id: str
    has_started: bool = False
    """It has been given what a session starts with, or there was nothing to give."""

    state: SteeringState | None = None
    marker: Marker | None = None
    """The store's marker when `state` was read. None has it read again."""
    cached_until: float = 0.0
    """When the provider's cache lapses. The store learns of a request only once it is answered."""
    answered_keys: set[str] = field(default_factory=set)
    """Of blocks that an answered request is known to have held."""
    summary_being_replaced: str | None = None
    """If its last request asked for a summary, the digest of the one that it had, or "" for none."""

    folder: str | None = None
    """Where its first turn said that the agent works, or "" if nowhere."""
    was_briefed: bool = False
    """Briefs have been looked for at least once, so the one for its start is no longer due."""
    unconfirmed_briefs: tuple[Brief, ...] = ()
    """Those offered with a request that the provider has yet to accept."""


class LiveSessions(LRUCache[str, LiveSession]):
    """The most recently active sessions, by id. Asking for another adds it."""

    def __init__(self) -> None:
        super().__init__(MAX_LIVE_SESSIONS)

    def __missing__(self, session_id: str) -> LiveSession:
        session = self[session_id] = LiveSession(session_id)
        return session
