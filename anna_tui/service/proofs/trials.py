"""Runs a proof's check on one state after another, and keeps what each run showed."""

import asyncio
from collections.abc import Callable

from anna_tui.memory.blame.readings import FollowedFailure, reproduced, why_not
from anna_tui.model.checks import Report, RunStatus
from anna_tui.model.proofs import Progress, Trial, TrialKind, TrialReading
from anna_tui.model.snapshots import SnapshotGone
from anna_tui.redact import redact
from anna_tui.sandbox.processes import Execution
from anna_tui.sandbox.runner import Sandbox
from anna_tui.service.proofs.plans import Plan, State
from anna_tui.tools.checks.readers import reports_of
from anna_tui.tools.outcome import ToolResult
from anna_tui.tools.shell import commands_in

REPEATS = 3
"""How many runs have to agree on a state that a result rests on."""


class Flaky(Exception):
    """The same files were both green and red."""

    def __init__(self, state: State) -> None:
        self.state = state


class Trials:
    def __init__(self, plan: Plan, sandbox: Sandbox, on_progress: Callable[[Progress], None]) -> None:
        self._plan, self._sandbox, self._on_progress = plan, sandbox, on_progress
        self._readings: dict[str, list[TrialReading]] = {}
        self.done: list[Trial] = []
        self.reports: dict[str, Report] = {}
        """The latest for each tree."""
        self.target: FollowedFailure | None = None
        """The failure that is followed, once a run has reproduced it."""
        self.candidates = plan.proposal.steps

    async def reading(self, state: State, purpose: TrialKind) -> TrialReading:
        """What a state gives. It runs only if no state with the same files has."""
        known = self._readings.get(state.tree)
        return known[0] if known else await self._run(state, purpose)

    async def holds(self, state: State, expected: TrialReading) -> bool:
        """Whether a state gives this reading every time. Raises `Flaky` if it gives both green and red."""
        while len(readings := self._readings.get(state.tree, [])) < REPEATS:
            if TrialReading.SKIPPED in readings:
                break
            await self._run(state, TrialKind.REPEAT)
        return set(readings) == {expected}

    async def alone(self, state: State) -> TrialReading:
        """What the failing test gives without the others. It proves nothing, since order may matter."""
        return await self._read(state, TrialKind.ALONE, self._plan.rerun.alone)

    def why_skipped(self, state: State) -> str:
        return next((each.why for each in self.done if each.state == state.name and each.why), "")

    async def _run(self, state: State, purpose: TrialKind) -> TrialReading:
        reading = await self._read(state, purpose, self._plan.rerun.script)
        (readings := self._readings.setdefault(state.tree, [])).append(reading)
        if {TrialReading.GREEN, TrialReading.RED} <= set(readings):
            raise Flaky(state)
        return reading

    async def _read(self, state: State, purpose: TrialKind, script: str) -> TrialReading:
        self._on_progress(Progress(tuple(self.done), purpose, state.name, self.candidates))
        try:
            outcome = await self._sandbox.run(state.tree, script)
        except SnapshotGone:
            outcome = Execution("its snapshot is no longer kept", None, 0)
        reading, span = TrialReading.SKIPPED, self._plan.breakage.span
        if report := await asyncio.to_thread(self._report, script, outcome):
            self.target = self.target or reproduced(span, report)
            reading = (self.target or FollowedFailure(span.failures[0], span.scope)).reading(report)
            if purpose is not TrialKind.ALONE:
                self.reports[state.tree] = report
        if not self.target and reading is TrialReading.RED:
            reading = TrialReading.SKIPPED
        why = redact(why_not(report, outcome.output)) if reading is TrialReading.SKIPPED else ""
        self.done.append(Trial(purpose, state.name, reading, round(outcome.seconds, 2), why))
        return reading

    def _report(self, script: str, outcome: Execution) -> Report | None:
        if outcome.exit_code is None:
            return None
        site, scope = self._plan.site, self._plan.breakage.span.scope
        commands = commands_in(script, str(site.worktree / site.folder))
        reports = reports_of(commands, ToolResult(outcome.output, outcome.exit_code), str(site.worktree))
        decided = [
            each for each in reports if each.kind is scope.kind and each.status is not RunStatus.UNKNOWN
        ]
        return max(decided, key=lambda each: each.runner == scope.runner, default=None)
