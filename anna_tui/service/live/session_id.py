"""Finds the session of a request: by its headers, or else by its history."""

import re
from collections import deque
from collections.abc import Sequence

from cachetools import FIFOCache, LRUCache

from anna_tui.agents.profile import Delegation
from anna_tui.agents.registry import PROFILES
from anna_tui.model.parts import Part, Role
from anna_tui.model.turns import Purpose
from anna_tui.regexes import Regex
from anna_tui.service.live.exchange import Identity, Incoming
from anna_tui.store import rewrites, sessions
from anna_tui.store.database import Database
from anna_tui.wire.keys import in_conversation
from anna_tui.wire.replies import delegated_tasks, is_subagent
from anna_tui.wire.request import Request

_ASKS_FOR_SUMMARY = Regex(r"summar", re.IGNORECASE)
_SHORTEST_SUMMARY = 30
_SUMMARIES_KEPT = 32
_DELEGATIONS_KEPT = 32
_LEFT_OUT_KEPT = 1_024
_UNIQUE_CALL_ID = 8  # characters
_MAKERS_OF_CALL_IDS = [profile.name for profile in PROFILES if profile.makes_call_ids]


class Clues:
    """What recording has learned of a proxy's sessions, and the store does not hold.

    The proxy keeps them and sends them with each request, so they outlast any recorder.
    """

    def __init__(self) -> None:
        self.summaries: FIFOCache[str, str] = FIFOCache(_SUMMARIES_KEPT)
        """For each session whose last reply may be a summary, that reply."""
        self.delegations: deque[tuple[str, str]] = deque(maxlen=_DELEGATIONS_KEPT)
        """The tasks that sessions gave to sub-agents, each with its session."""
        self.left_out: LRUCache[str, None] = LRUCache(_LEFT_OUT_KEPT)
        """The sessions that are excluded or forgotten. Their later requests may name no folder."""


class SessionFinder:
    """The one place that decides which session a request belongs to."""

    def __init__(self) -> None:
        self.clues = Clues()

    async def identify(self, database: Database, incoming: Incoming) -> Identity | None:
        """A turn that belongs to no known session begins a new one. Any other call then has none."""
        if incoming.caller.session_id:
            return Identity(incoming.caller.session_id)
        known = (
            await _by_prefix(database, incoming)
            or self._by_summary(incoming.request.parts)
            or await _by_calls(database, incoming)
            or await _by_insertion(database, incoming)
        )
        if known or incoming.purpose is not Purpose.TURN:
            return known
        return Identity(incoming.new_id, is_new=True)

    def note_reply(self, session_id: str, request: Request, reply: Sequence[Part]) -> None:
        self.clues.summaries.pop(session_id, None)
        asked = [part.text for part in request.parts[-1:] if part.role is not Role.ASSISTANT]
        if asked and _ASKS_FOR_SUMMARY.search(asked[0], 0, 2000):
            self.note_summary(session_id, reply)

    def note_summary(self, session_id: str, reply: Sequence[Part]) -> None:
        said = [part.text.strip() for part in reply if in_conversation(part)]
        if said and len(said[-1]) >= _SHORTEST_SUMMARY:
            self.clues.summaries[session_id] = said[-1]

    def note_delegations(self, delegation: Delegation, session_id: str, reply: Sequence[Part]) -> None:
        tasks = filter(None, delegated_tasks(delegation, reply))
        self.clues.delegations.extend((task, session_id) for task in tasks)

    def parent_of(self, delegation: Delegation, request: Request) -> str | None:
        if not is_subagent(delegation, request.parts):
            return None
        opening = next((part.text for part in request.parts if in_conversation(part)), "")
        return next((parent for task, parent in reversed(self.clues.delegations) if task in opening), None)

    def _by_summary(self, parts: Sequence[Part]) -> Identity | None:
        for session_id, summary in reversed(list(self.clues.summaries.items())):
            for index, part in enumerate(parts):
                if summary in part.text:
                    return Identity(session_id, index)
        return None


async def _by_prefix(database: Database, incoming: Incoming) -> Identity | None:
    """Finds the session that shares the longest history with the request."""
    held = incoming.request.held_by_server
    ends = {held: 0} if held else incoming.prefix_hashes
    known = await sessions.with_prefix_hashes(database, ends)
    if not held and is_opening(incoming.request.parts):
        # The same opening words start a new conversation, unless they are still unanswered.
        known = [(prefix, session_id, at_tip) for prefix, session_id, at_tip in known if at_tip]
    if not known:
        return None
    _, session_id, _ = max(reversed(known), key=lambda found: (ends[found[0]], found[2]))
    return Identity(session_id)


async def _by_calls(database: Database, incoming: Incoming) -> Identity | None:
    """Finds a session by the call ids that its agent made, even if the headers no longer show that agent."""
    if not incoming.request.format.leaves_out_call_ids:
        return None
    ids = [
        part.call_id
        for part in incoming.request.parts
        if part.call_id and part.call_id != part.tool and len(part.call_id) >= _UNIQUE_CALL_ID
    ]
    for agent in _MAKERS_OF_CALL_IDS:
        if ids and (session_id := await sessions.with_tool_call(database, agent, ids, incoming.at)):
            return Identity(session_id)
    return None


async def _by_insertion(database: Database, incoming: Incoming) -> Identity | None:
    """Finds a session by the text that anna added to it, which must be repeated while recording is behind."""
    if is_opening(incoming.request.parts):
        return None
    session_id = await rewrites.session_inserting_at(database, incoming.prefix_hashes)
    return Identity(session_id) if session_id else None


def is_opening(parts: Sequence[Part]) -> bool:
    """Whether the model has yet to say anything in these parts."""
    return all(part.role is not Role.ASSISTANT for part in parts)
