"""Tells conversations apart by their history, for clients that name no session."""

import re
from collections import deque
from collections.abc import Sequence

from msgspec import Struct

from anna_tui.agents.profile import Delegation
from anna_tui.model.parts import Part, Role
from anna_tui.store import calls, sessions
from anna_tui.store.database import Database
from anna_tui.wire.callers import Caller
from anna_tui.wire.keys import in_conversation, prefix_hashes
from anna_tui.wire.replies import delegated_tasks, is_subagent
from anna_tui.wire.request import Request

_ASKS_FOR_SUMMARY = re.compile(r"summar", re.IGNORECASE)
_SHORTEST_SUMMARY = 30
_SUMMARIES_KEPT = 32
_DELEGATIONS_KEPT = 32
_UNIQUE_CALL_ID = 8  # characters


class Recognised(Struct, frozen=True):
    session_id: str
    summary: int | None = None
    """If the history was replaced by a summary, the index of the part that holds it."""


class Recogniser:
    def __init__(self) -> None:
        self._summaries: dict[str, str] = {}
        """For each session whose last reply may be a summary, that reply."""
        self._delegations: deque[tuple[str, str]] = deque(maxlen=_DELEGATIONS_KEPT)
        """The tasks that sessions gave to sub-agents, each with its session."""

    async def recognise(
        self, database: Database, caller: Caller, request: Request, now: float
    ) -> Recognised | None:
        held = request.held_by_server
        places = {held: 0} if held else prefix_hashes(request.parts)
        known = await sessions.with_prefix_hashes(database, places)
        if not held and is_opening(request.parts):
            # The same opening words start a new conversation, unless they are still unanswered.
            known = [(prefix_hash, session_id, at_tip) for prefix_hash, session_id, at_tip in known if at_tip]
        if known:
            _, session_id, _ = max(reversed(known), key=lambda found: (places[found[0]], found[2]))
            return Recognised(session_id)
        return self._by_summary(request.parts) or await _by_calls(database, caller, request, now)

    def note_reply(self, session_id: str, request: Request, reply: Sequence[Part]) -> None:
        self._summaries.pop(session_id, None)
        asked = [part.text for part in request.parts[-1:] if part.role is not Role.ASSISTANT]
        if asked and _ASKS_FOR_SUMMARY.search(asked[0], 0, 2000):
            self.note_summary(session_id, reply)

    def note_summary(self, session_id: str, reply: Sequence[Part]) -> None:
        said = [part.text.strip() for part in reply if in_conversation(part)]
        if said and len(said[-1]) >= _SHORTEST_SUMMARY:
            self._summaries[session_id] = said[-1]
            if len(self._summaries) > _SUMMARIES_KEPT:
                del self._summaries[next(iter(self._summaries))]

    def note_delegations(self, delegation: Delegation, session_id: str, reply: Sequence[Part]) -> None:
        self._delegations.extend((task, session_id) for task in delegated_tasks(delegation, reply) if task)

    def parent_of(self, delegation: Delegation, request: Request) -> str | None:
        if not is_subagent(delegation, request.parts):
            return None
        opening = next((part.text for part in request.parts if in_conversation(part)), "")
        return next((session_id for task, session_id in reversed(self._delegations) if task in opening), None)

    def _by_summary(self, parts: Sequence[Part]) -> Recognised | None:
        for session_id, summary in reversed(self._summaries.items()):
            for index, part in enumerate(parts):
                if summary in part.text:
                    return Recognised(session_id, index)
        return None


async def _by_calls(database: Database, caller: Caller, request: Request, now: float) -> Recognised | None:
    """Finds a session by the call ids that its agent made, which are in its transcript too."""
    if not caller.profile.makes_call_ids:
        return None
    ids = [
        part.call_id
        for part in request.parts
        if part.call_id and part.call_id != part.tool and len(part.call_id) >= _UNIQUE_CALL_ID
    ]
    session_id = await calls.session_with(database, caller.agent, ids, now) if ids else None
    return Recognised(session_id) if session_id else None


def is_opening(parts: Sequence[Part]) -> bool:
    return all(part.role is not Role.ASSISTANT for part in parts)
