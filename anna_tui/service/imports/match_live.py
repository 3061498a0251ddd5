"""Makes one session of a transcript and the wire's view of it, and lets the wire go first.

Gemini CLI and Aider name no session in their requests, so the proxy has given theirs an id of its own.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from anna_tui.agents.registry import profile_of
from anna_tui.model.parts import Kind
from anna_tui.model.sessions import SessionFacts
from anna_tui.model.turns import ContextDelta
from anna_tui.service.projects.identity import place_of
from anna_tui.service.recording.openings import CLOCK_SLACK, LATEST_START, opens_as_forgotten
from anna_tui.service.workspace import Workspace
from anna_tui.store import delivery, files, forgotten, leases, sessions
from anna_tui.wire.replies import has_lasting_id


class LiveMatcher:
    def __init__(self, workspace: Workspace, waits_for_wire: bool) -> None:
        """With `waits_for_wire`, it holds steps back for as long as a proxy may still record them."""
        self._workspace = workspace
        self._waits_for_wire = waits_for_wire
        self._ids: dict[str, str] = {}
        self.held: dict[str, list[ContextDelta]] = {}

    async def release(self, steps: Sequence[ContextDelta]) -> list[ContextDelta]:
        """The steps to record now, from these and those held before, under their sessions' stored ids."""
        for step in steps:
            self.held.setdefault(step.session.id, []).append(step)
        live = await proxied_sessions(self._workspace) if self._waits_for_wire and self.held else set()
        released: list[ContextDelta] = []
        for own_id, its_steps in list(self.held.items()):
            if own_id not in self._ids and (found := await self._find(its_steps, live)):
                self._ids[own_id] = found
            if (id := self._ids.get(own_id)) and id not in live:
                del self.held[own_id]
                released += await self._renamed(its_steps, id)
        return released

    async def _renamed(self, steps: list[ContextDelta], id: str) -> list[ContextDelta]:
        facts = steps[-1].session
        if _is_named_on_wire(facts):
            return steps
        parent = facts.parent_id
        if parent:  # it may be stored under the proxy's id. Its file's name ends with the start of its own
            imported = (await files.imported(self._workspace.database)).items()
            ending = f"-{parent[:8]}.jsonl"
            parent = next((file.session_id for path, file in imported if path.endswith(ending)), parent)
        return [replace(step, session=replace(step.session, id=id, parent_id=parent)) for step in steps]

    async def _find(self, steps: list[ContextDelta], live: set[str]) -> str | None:
        """The id to store the steps' session under. None while it is too early to tell."""
        database, facts = self._workspace.database, steps[-1].session
        if _is_named_on_wire(facts) or await sessions.get(database, facts.id, 0):
            return facts.id
        first = next((step for step in steps if step.call and step.reply), None)
        if not first and self._waits_for_wire:
            return None
        if first and (matched := await self._match_live_session(first, facts)):
            return matched
        if await opens_as_forgotten(database, steps):
            await forgotten.add(database, "session", [facts.id], self._workspace.clock())
            return facts.id  # which no recorder takes now
        if not first:
            return facts.id
        for session_id in live:  # its first turn may not be stored yet
            other = await sessions.get(database, session_id, 0)
            if not other or (other.agent == facts.agent and not other.turns):
                return None
        return facts.id

    async def _match_live_session(self, first: ContextDelta, facts: SessionFacts) -> str | None:
        """The session with the same first reply. Words can recur, so they need the same prompt and hour."""
        keys = {each.key for each in first.reply if has_lasting_id(each.part)}
        is_unique = bool(keys)
        if not is_unique:
            prompts = [each for each in first.sent if each.part.kind is Kind.MESSAGE]
            keys = {each.key for each in (*prompts[-1:], *first.reply) if each.part.kind is Kind.MESSAGE}
        if not keys:
            return None
        database = self._workspace.database
        project = (await place_of(database, facts.folder, first.at)).project.id if facts.folder else None
        fitting = [
            each
            for each in await sessions.with_block_keys(database, facts.agent, keys, first.at - CLOCK_SLACK)
            if (is_unique or each.started < first.at + LATEST_START)
            and (not project or each.project in (project, None))
        ]
        # A chat starts before its first request, so one that started earlier is the second best.
        best = min(fitting, key=lambda c: (c.started < first.at - 2, abs(c.started - first.at)), default=None)
        return best.id if best else None


def _is_named_on_wire(facts: SessionFacts) -> bool:
    """Whether the proxy knows the session by its own id. A system prompt names no sub-agent."""
    profile = profile_of(facts.agent)
    return profile.names_its_session and not (facts.parent_id and profile.session_line)


async def proxied_sessions(workspace: Workspace) -> set[str]:
    database, now = workspace.database, workspace.clock()
    live = await leases.live_sessions(database, now)
    return {id for id in live if not await delivery.is_unproxied(database, id, now)}
