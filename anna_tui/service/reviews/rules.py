"""Gathers what a review needs to find the enforced rules that were broken."""

import asyncio
from collections.abc import Sequence

from anna_tui.memory.reviews.rules import ForbiddenCall, RuleTerm, terms_in_force
from anna_tui.memory.rules.breaches import forbidden_in
from anna_tui.memory.rules.reasons import REFUSED
from anna_tui.model.blocks import StoredBlock
from anna_tui.model.enforcement import Clause
from anna_tui.model.memory import Origin
from anna_tui.model.parts import Kind
from anna_tui.model.sessions import Session
from anna_tui.service.enforcement.history import stored_call, stored_result
from anna_tui.service.projects.checkouts import memory_of
from anna_tui.service.workspace import Workspace
from anna_tui.store import blocks, reviews
from anna_tui.store.decisions import records

_ALL = -1


async def terms_of(workspace: Workspace, session: Session) -> list[RuleTerm]:
    database = workspace.database
    if not await records.any_enforced(database):
        return []
    return terms_in_force(await records.once_enforced(database, memory_of(session), session.id))


class ForbiddenCalls:
    """Finds the calls of a session and its sub-agents that no hook refused. It reads each block once."""

    def __init__(self, workspace: Workspace, session: Session, terms: Sequence[RuleTerm]) -> None:
        self.basis = session.id, terms
        self._workspace, self._session = workspace, session
        self._terms = [term for term in terms if term.clause is Clause.FORBID]
        self._next: dict[str, int] = {}
        self._waiting: dict[tuple[str, str | None], ForbiddenCall] = {}
        self._found: list[ForbiddenCall] = []

    async def so_far(self) -> list[ForbiddenCall]:
        database, kinds = self._workspace.database, (Kind.TOOL_CALL, Kind.TOOL_RESULT)
        for id in await reviews.family_of(database, self._session.id) if self._terms else ():
            if new := await blocks.texts_from(database, id, self._next.get(id, 0), kinds, _ALL):
                self._found += await asyncio.to_thread(self._read, id, new)
                self._next[id] = new[-1].number + 1
        return sorted(self._found, key=lambda each: each.origin)

    def _read(self, session_id: str, new: list[StoredBlock]) -> list[ForbiddenCall]:
        found = []
        for block in new:
            if block.kind is Kind.TOOL_CALL:
                if call := self._forbidden(session_id, block):
                    self._waiting[session_id, block.call_id] = call
            elif (call := self._waiting.pop((session_id, block.call_id), None)) and _has_run(block):
                found.append(call)
        return found

    def _forbidden(self, session_id: str, block: StoredBlock) -> ForbiddenCall | None:
        session = self._session
        terms = {term.pattern: term for term in self._terms if term.since <= block.at}
        if not (terms and (breach := forbidden_in(stored_call(block, session), list(terms)))):
            return None
        place = block.at, session_id, block.number, block.id, block.call_id, session.turns
        origin = Origin(*place, session.agent, session.model or "")
        return ForbiddenCall(terms[breach.pattern], breach.subject, origin)


def _has_run(result: StoredBlock) -> bool:
    """A script can catch a refusal, and is then not marked as refused."""
    return not (stored_result(result).never_ran or REFUSED in result.content.text)
