"""Decides whether a request is the first after a compaction."""

from cachetools import LRUCache
from msgspec import Struct

from anna_tui.service.live.exchange import Identity, Incoming
from anna_tui.service.live.session_id import is_opening
from anna_tui.service.live.sessions import LiveSession
from anna_tui.steering.insertions import summary_index

_SUMMARIES_KEPT = 1_024


class Compaction(Struct, frozen=True):
    """What a turn's request shows of a compaction."""

    summary: int | None
    """The index of its newest summary, however old that is."""
    new_summary: int | None
    """The same, if no turn can have been made on it. Only then may steering add text behind it."""
    calls_for_brief: bool
    """A likely compaction is enough for that, since a brief goes at the end and breaks no cache."""


def summary_of(incoming: Incoming, identity: Identity) -> int | None:
    return incoming.summary if identity.summary is None else identity.summary


class CompactionDetector:
    def __init__(self) -> None:
        self._seen: LRUCache[str, bool] = LRUCache(_SUMMARIES_KEPT)
        """Digests of summaries, of all sessions: a request may have to be judged before its own is known."""

    def has_unseen_summary(self, incoming: Incoming) -> bool:
        index = incoming.summary
        return index is not None and not self._seen.get(incoming.request.parts[index].digest)

    def note_summary_request(self, incoming: Incoming, session: LiveSession) -> None:
        parts = incoming.request.parts
        index = summary_index(parts, compacted=False)
        session.summary_being_replaced = "" if index is None else parts[index].digest

    def detect(self, incoming: Incoming, identity: Identity, session: LiveSession) -> Compaction:
        """Judges a turn's request. It is asked once for each, since it remembers what it has seen."""
        is_stated = incoming.caller.compacted
        if (index := summary_of(incoming, identity)) is None:
            return Compaction(None, None, is_stated)
        parts = incoming.request.parts
        digest = parts[index].digest
        is_evident = is_stated or is_opening(parts[index:])
        was_requested = session.summary_being_replaced not in (None, digest)
        has_appeared = session.was_briefed and digest not in self._seen
        session.summary_being_replaced, self._seen[digest] = None, True
        return Compaction(index, index if is_evident or was_requested else None, is_evident or has_appeared)
