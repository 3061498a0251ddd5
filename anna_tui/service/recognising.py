"""Tells conversations apart by their history, for clients that name no session."""

import re
from collections.abc import Sequence

from msgspec import Struct

from anna_tui.model.parts import Part, Role
from anna_tui.store import sessions
from anna_tui.store.database import Database
from anna_tui.wire.keys import in_conversation, trails
from anna_tui.wire.request import Request

_ASKS_FOR_SUMMARY = re.compile(r"summar", re.IGNORECASE)
_SHORTEST_SUMMARY = 30
_SUMMARIES_KEPT = 32


class Recognised(Struct, frozen=True):
    session_id: str
    summary: int | None = None
    """If the history was replaced by a summary, the index of the part that holds it."""


class Recogniser:
    def __init__(self) -> None:
        self._summaries: dict[str, str] = {}
        """For each session whose last reply may be a summary, that reply."""

    async def recognise(self, database: Database, request: Request) -> Recognised | None:
        held = request.held_by_server
        places = {held: 0} if held else trails(request.parts)
        known = await sessions.on_trails(database, places)
        if not held and is_opening(request.parts):
            # The same opening words start a new conversation, unless they are still unanswered.
            known = [(trail, session_id, at_tip) for trail, session_id, at_tip in known if at_tip]
        if known:
            _, session_id, _ = max(reversed(known), key=lambda found: (places[found[0]], found[2]))
            return Recognised(session_id)
        return self._by_summary(request.parts)

    def note_reply(self, session_id: str, request: Request, reply: Sequence[Part]) -> None:
        self._summaries.pop(session_id, None)
        said = [part.text.strip() for part in reply if in_conversation(part)]
        asked = [part.text for part in request.parts[-1:] if part.role is not Role.ASSISTANT]
        if (
            said
            and asked
            and len(said[-1]) >= _SHORTEST_SUMMARY
            and _ASKS_FOR_SUMMARY.search(asked[0], 0, 2000)
        ):
            self._summaries[session_id] = said[-1]
            if len(self._summaries) > _SUMMARIES_KEPT:
                del self._summaries[next(iter(self._summaries))]

    def _by_summary(self, parts: Sequence[Part]) -> Recognised | None:
        for session_id, summary in reversed(self._summaries.items()):
            for index, part in enumerate(parts):
                if summary in part.text:
                    return Recognised(session_id, index)
        return None


def is_opening(parts: Sequence[Part]) -> bool:
    return all(part.role is not Role.ASSISTANT for part in parts)
