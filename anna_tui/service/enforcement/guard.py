"""Decides, for an agent's hooks, whether a call or a stop goes against a rule. It never grants anything."""

import asyncio
from contextlib import suppress
from pathlib import Path

from cachetools import LRUCache
from msgspec import Struct

from anna_tui.agents.registry import profile_of
from anna_tui.memory.rules import reasons
from anna_tui.memory.rules.breaches import breach_by, lifts_rule
from anna_tui.memory.rules.turns import TurnLedger
from anna_tui.model.briefs import ToolUse
from anna_tui.model.decisions import AuditAction, AuditEvent, Decider, Decision, Enforcement
from anna_tui.model.enforcement import Breach, Clause, RuleRefusal
from anna_tui.model.steps import Actor
from anna_tui.service.enforcement.files import DiskFiles
from anna_tui.service.projects.identity import place_of
from anna_tui.service.recording.privacy import is_excluded
from anna_tui.service.steps.hooked import HookedCall
from anna_tui.service.steps.tracker import Scene, Tracker
from anna_tui.service.workspace import Workspace
from anna_tui.store.decisions import records
from anna_tui.store.steps import records as steps
from anna_tui.tools.call import ToolCall, read_call
from anna_tui.tools.edits.files import is_disposable
from anna_tui.tools.outcome import read_result
from anna_tui.transcripts.codex_scripts import exit_codes

_MOST_SESSIONS = 1_000
_STEPS_TIMEOUT = 1.0  # seconds for which a stop waits for the last call's step to be stored


class _RuleInForce(Struct, frozen=True):
    rule: Decision
    enforcement: Enforcement
    files: DiskFiles


class _GuardedSession(Struct):
    home: str | None
    """The folder in which it was first seen. Its project's rules hold wherever the shell goes."""
    turn: TurnLedger
    was_sent_back: bool = False
    rollouts: set[str] = set()
    """The transcripts that have the exit codes which this turn's hooks left out."""


class RuleGuard:
    """Guards the sessions of one `anna run`. Rules are read anew for each call, so a change holds at once."""

    def __init__(self, workspace: Workspace, tracker: Tracker) -> None:
        self._workspace, self._tracker = workspace, tracker
        self._sessions: LRUCache[str, _GuardedSession] = LRUCache(_MOST_SESSIONS)

    def begin_turn(self, scene: Scene) -> None:
        session = self._session(scene)
        self._sessions[scene.session_id] = _GuardedSession(session.home, TurnLedger(self._workspace.clock()))

    async def before_call(self, scene: Scene, hooked: HookedCall) -> RuleRefusal | None:
        if not (in_force := await self._rules(scene)):
            return None
        return await asyncio.to_thread(_refusal, _call_of(scene, hooked.use), in_force)

    async def after_call(self, scene: Scene, hooked: HookedCall) -> None:
        session, use, now = self._session(scene), hooked.use, self._workspace.clock()
        if requiring := [each for each in await self._rules(scene) if each.enforcement.require]:
            required = [pattern for each in requiring for pattern in each.enforcement.require]
            call, result = _call_of(scene, use), read_result(use.output, use.failed)
            session.turn.note_call(call, result, now, required, requiring[0].files, use.call_id)
            if hooked.transcript and profile_of(hooked.agent).script_part_prefix:
                session.rollouts.add(hooked.transcript)

    async def at_stop(self, scene: Scene, *, can_go_on: bool = True) -> RuleRefusal | None:
        """Sends the agent back once a turn. After that, or if it cannot go on, only the user is told."""
        session = self._session(scene)
        required = [(each.rule, p) for each in await self._rules(scene) for p in each.enforcement.require]
        if required:
            await self._note_steps(scene.session_id, session.turn)
        for rollout in session.rollouts:
            with suppress(OSError, ValueError):
                session.turn.note_exit_codes(exit_codes(Path(rollout)))
        unmet = [
            (rule, Breach(Clause.REQUIRE, pattern, shortfall))
            for rule, pattern in required
            if (shortfall := session.turn.shortfall(pattern))
        ]
        is_final = session.was_sent_back or not can_go_on
        refusal = reasons.refusal_to_stop(unmet, is_final=is_final) if unmet else None
        if refusal and refusal.reason:
            session.was_sent_back = True
        else:
            self.begin_turn(scene)
        return refusal

    async def note_given(self, scene: Scene, refusal: RuleRefusal) -> None:
        """Adds a refusal that reached the agent to its rules' audit trails."""
        if not is_excluded(self._workspace, scene.folder):
            now, note = self._workspace.clock(), f"in session {scene.session_id}"
            events = [AuditEvent(r.id, now, AuditAction.ENFORCED, Decider.ANNA, note) for r in refusal.rules]
            await records.add_events(self._workspace.database, events)

    def _session(self, scene: Scene) -> _GuardedSession:
        if scene.session_id not in self._sessions:
            turn = TurnLedger(self._workspace.clock())
            self._sessions[scene.session_id] = _GuardedSession(scene.folder, turn)
        return self._sessions[scene.session_id]

    async def _rules(self, scene: Scene) -> list[_RuleInForce]:
        database, home = self._workspace.database, self._session(scene).home
        if not await records.any_enforced(database):
            return []
        found: dict[str, _RuleInForce] = {}
        for folder in filter(None, dict.fromkeys((home, scene.folder))):
            place = await place_of(database, folder)
            files = DiskFiles.around(place.root, place.project.folder)
            for rule in await records.rules(database, place.project.id, scene.session_id):
                if rule.enforced:
                    found.setdefault(rule.id, _RuleInForce(rule, rule.enforced, files))
        return list(found.values())

    async def _note_steps(self, session_id: str, turn: TurnLedger) -> None:
        """Adds the edits that only snapshots show, such as a script's."""
        await asyncio.wait([waiting := asyncio.create_task(self._tracker.settled())], timeout=_STEPS_TIMEOUT)
        waiting.cancel()
        for step in await steps.of_session(self._workspace.database, session_id, turn.began):
            is_edit = any(not (file.is_from_git or is_disposable(file.path)) for file in step.files)
            if is_edit and step.by is Actor.AGENT and not step.is_uncertain:
                turn.note_edit(step.at)


def _call_of(scene: Scene, use: ToolUse) -> ToolCall:
    return read_call(use.tool, use.arguments, scene.folder or "")


def _refusal(call: ToolCall, in_force: list[_RuleInForce]) -> RuleRefusal | None:
    for each in in_force:
        if breach := breach_by(call, each.enforcement, each.files):
            return reasons.refusal_of_call(each.rule, breach)
        if "anna" in call.script and lifts_rule(call, each.rule.id):
            return reasons.refusal_to_lift(each.rule)
    return None
