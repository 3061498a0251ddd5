"""Names the session of a request whose headers do not: by its system prompt, or as a hook introduced it."""

import re
from collections import deque

from cachetools import LRUCache
from msgspec import Struct
from msgspec.structs import replace

from anna_tui.model.parts import Kind, Part
from anna_tui.wire.callers import Caller
from anna_tui.wire.keys import in_conversation
from anna_tui.wire.request import Request

_MOST_SUBAGENTS = 256


class _Subagent(Struct, frozen=True):
    session_id: str
    parent_id: str
    task: str


class Introductions:
    def __init__(self) -> None:
        self._subagents: deque[_Subagent] = deque(maxlen=_MOST_SUBAGENTS)
        self._by_opening: LRUCache[str, _Subagent] = LRUCache(_MOST_SUBAGENTS)

    def note_subagent(self, session_id: str, parent_id: str, task: str) -> None:
        if task.strip():
            self._subagents.append(_Subagent(session_id, parent_id, task.strip()))

    def named(self, caller: Caller, request: Request, session_line: str) -> Caller:
        """The caller with its session. A sub-agent that no hook has introduced is left to its history."""
        opening = next(filter(in_conversation, request.parts), None)
        if opening and (child := self._subagent(opening, caller.is_subagent)):
            return replace(caller, session_id=child.session_id, parent_id=child.parent_id)
        system = (part.text for part in request.parts if part.kind is Kind.SYSTEM)
        # The last counts, since the project's own instructions come earlier and could spell the same line.
        *_, stated = None, *(id for text in system for id in re.findall(session_line, text))
        return replace(caller, parent_id=stated) if caller.is_subagent else replace(caller, session_id=stated)

    def _subagent(self, opening: Part, is_subagent: bool) -> _Subagent | None:
        """A sub-agent's history opens with its task, or with a summary that quotes it."""
        if is_subagent and opening.digest not in self._by_opening:
            fitting = [each for each in self._subagents if each.task in opening.text]
            if opening.kind is not Kind.SUMMARY:  # several can be given the same task
                fitting = [each for each in fitting if each not in self._by_opening.values()]
            if fitting:
                self._by_opening[opening.digest] = max(fitting, key=lambda each: len(each.task))
        return self._by_opening.get(opening.digest)
