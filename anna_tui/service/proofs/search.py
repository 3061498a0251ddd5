"""The course of a proof: controls, a bisection, repeats at the boundary, and cross-checks."""

import asyncio
import math
import posixpath

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.display import plural
from anna_tui.memory.text.diffs import is_test_file
from anna_tui.memory.text.phrases import listed, quoted, short_name
from anna_tui.model.checks import Failure
from anna_tui.model.proofs import ProofResult, TrialKind, TrialReading
from anna_tui.model.steps import Actor, Step
from anna_tui.redact import encodable
from anna_tui.service.proofs import variants
from anna_tui.service.proofs.bisection import bisect
from anna_tui.service.proofs.plans import Plan, State
from anna_tui.service.proofs.trials import Flaky, Trials

SLOW_SECONDS = 10.0
"""A check that takes longer is first bisected with its failing test alone."""
_MOST_LATER_STATES = 12
# Cargo and Go build what a snapshot's own lock file names, so theirs are not here.
_LOCK_FILES = {
    *("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock", "pixi.lock", "pylock.toml", "requirements.txt"),
    *("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"),
    *("Gemfile.lock", "composer.lock", "mix.lock"),
}
_AUTHORS = {Actor.AGENT: "", Actor.OUTSIDE: ", made outside the agent,", Actor.ANNA: ", made by anna,"}


class Conclusion(Struct, frozen=True):
    result: ProofResult
    because: str
    steps: tuple[Step, ...] = ()
    notes: tuple[str, ...] = ()
    is_new_test: bool = False
    files: tuple[str, ...] = ()


class ProofSearch:
    def __init__(self, plan: Plan, trials: Trials) -> None:
        self._plan, self._trials, self._store = plan, trials, plan.site.store
        self._states = list(plan.states)
        self._notes: list[str] = []
        self._had_test = False
        """The test was there at the green control."""

    async def conclude(self) -> Conclusion:
        try:
            return await self._conclude()
        except Flaky as flaky:
            return Conclusion(
                ProofResult.FLAKY, f"It both passed and failed on the files {flaky.state.name}."
            )

    async def _conclude(self) -> Conclusion:
        plan = self._plan
        if (red := await self._control(plan.reds, TrialReading.RED)) is None:
            return await self._not_reproduced(plan.reds[0], "The red run's snapshot")
        del self._states[red + 1 :]
        greens = [at for at in plan.greens if at <= red]
        if (green := await self._control(greens or [0], TrialReading.GREEN)) is None:
            if not greens:
                return await self._without_green()
            return await self._not_reproduced(greens[0], "The green run's snapshot")
        await self._carry_test_back(green)
        self._had_test = not await self._lacks_test(green)
        before, after = await self._last_boundary(green)
        for at, expected in ((before, TrialReading.GREEN), (after, TrialReading.RED)):
            if not await self._lacks_test(at) and not await self._trials.holds(self._states[at], expected):
                why = self._trials.why_skipped(self._states[at])
                because = f"The files {self._states[at].name} gave no result a second time: {quoted(why)}."
                return Conclusion(ProofResult.NOT_REPRODUCED, because)
        return await self._verdict(before, after)

    async def _control(self, candidates: list[int], expected: TrialReading) -> int | None:
        for at in candidates:
            if await self._read(at, TrialKind.CONTROL) is expected:
                return at
        return None

    async def _not_reproduced(self, at: int, subject: str) -> Conclusion:
        state = self._states[at]
        reading = await self._trials.reading(state, TrialKind.CONTROL)
        await self._trials.holds(state, reading)  # it may be flaky
        if reading is TrialReading.SKIPPED:
            because = f"{subject} gave another result: {quoted(self._trials.why_skipped(state))}."
        else:
            does = "passes" if reading is TrialReading.GREEN else "fails too"
            because = f"{subject} {does}, so it depends on something that the snapshots do not hold."
        return Conclusion(ProofResult.NOT_REPRODUCED, because, notes=self._lock_notes(0))

    async def _without_green(self) -> Conclusion:
        is_red = await self._trials.holds(self._states[0], TrialReading.RED)
        if not is_red or self._plan.is_first_vouched_for or self._lock_changes(0):
            return await self._not_reproduced(0, "The session's first snapshot")
        return Conclusion(ProofResult.ALREADY_FAILING, "It fails on the session's first snapshot too.")

    async def _carry_test_back(self, green: int) -> None:
        """Gives the test to the states that lack it, if it passes at first: the cause may be older."""
        if not await self._lacks_test(green):
            return

        async def with_test(state: State) -> State:
            red, files = self._states[-1].tree, [self._failure.file]
            tree = await asyncio.to_thread(variants.with_files_of, self._store, state.tree, red, files)
            return replace(state, tree=tree, name=f"{state.name}, with the new test")

        if not is_test_file(self._failure.file):  # its file holds the code too
            return
        if (
            await self._trials.reading(await with_test(self._states[green]), TrialKind.NEW_TEST)
            is TrialReading.GREEN
        ):
            self._notes.append("The test is new, and was added to the snapshots from before it.")
            for at in range(green, len(self._states)):
                if await self._lacks_test(at):
                    self._states[at] = await with_test(self._states[at])

    async def _last_boundary(self, green: int) -> tuple[int, int]:
        """The boundary after which it stays red. Red can come and go, and a bisection finds any boundary."""
        hints = await self._hints(green)
        while True:
            before, after = await bisect(green, len(self._states) - 1, self._probe, hints)
            self._trials.candidates = after - before
            if (later := await self._later_green(before, after)) is None:
                return before, after
            green = later

    async def _hints(self, green: int) -> tuple[int, ...]:
        is_slow = self._trials.done[0].seconds > SLOW_SECONDS
        red = len(self._states) - 1
        if not (is_slow and self._plan.rerun.alone and red - green > 2):
            return ()
        if await self._trials.alone(self._states[red]) is not TrialReading.RED:
            self._notes.append("The test fails only together with others.")
            return ()
        return await bisect(green, red, lambda at, _: self._trials.alone(self._states[at]))

    async def _later_green(self, before: int, after: int) -> int | None:
        """Looks where the boundary's change may have been mended, or everywhere if it explains too little."""
        later = range(len(self._states) - 2, after, -1)
        if not later or await self._without(before, after) is TrialReading.GREEN:
            files = {path for step in self._steps(before, after) for path in step.paths}
            touching = [at for at in later if any(files & {*step.paths} for step in self._steps(at, at + 1))]
            places = await self._undone_among(touching, before, after)
        else:
            places = list(later)
        tried = places[:: math.ceil(len(places) / _MOST_LATER_STATES) or 1]
        for at in tried:
            if await self._read(at, TrialKind.SEARCH) is TrialReading.GREEN:
                return at
        if tried != places:
            self._notes.append(
                f"Of {len(places)} later states that may have been green, {len(tried)} were tried."
            )
        return None

    async def _undone_among(self, places: list[int], before: int, after: int) -> list[int]:
        """The states that no longer have the boundary's change as it was made."""
        ends, undone = (self._states[before].tree, self._states[after].tree), []
        for at in places:
            tree = self._states[at].tree
            if await asyncio.to_thread(self._store.has, tree):
                without = await asyncio.to_thread(variants.without_step, self._store, tree, *ends)
                undone += [at] if without in (None, tree) else []
        return undone

    async def _without(self, before: int, after: int) -> TrialReading | None:
        """What the red state gives without the changes between two states, if they can be taken out."""
        if await self._lacks_test(before):
            return None
        trees = (self._states[at].tree for at in (-1, before, after))
        if not (tree := await asyncio.to_thread(variants.without_step, self._store, *trees)):
            return None
        name = f"at the red run, without {listed(step.id for step in self._steps(before, after))}"
        return await self._trials.reading(State(tree, name), TrialKind.WITHOUT_STEP)

    async def _verdict(self, before: int, after: int) -> Conclusion:
        steps, notes = self._steps(before, after), [*self._notes, *self._other_tests(before, after)]
        if locks := self._lock_changes(before):
            steps = self._steps(before, max(after, locks[-1][0]))
            because = f"It turns red with {_named(steps)}, but only on today's dependencies."
            return Conclusion(ProofResult.RANGE, because, steps, (*self._lock_notes(before), *notes))
        if not steps:
            return Conclusion(ProofResult.NOT_REPRODUCED, "It turns red with a change that is in no step.")
        if after - before > 1:
            why = quoted(self._trials.why_skipped(self._states[before + 1]) or "the test is not there")
            because = f"It turns red within {_named(steps)}. The states between them give no result: {why}."
            return Conclusion(ProofResult.RANGE, because, steps, tuple(notes))
        [step] = steps
        if hidden := await self._hidden_causes(step, before, after):
            because = f"It turns red where {listed(hidden, 3)} came into the snapshots or left them."
            return Conclusion(ProofResult.NOT_REPRODUCED, because)
        by_git = f"git {step.git_action}: " if step.is_from_git else ""
        subject = f"step {step.id} ({by_git}{listed(step.paths, 3)}){_AUTHORS[step.by]}"
        if step.is_uncertain or len(step.calls) > 1:
            notes.append("The step is certain, but not which call made it.")
        if await self._lacks_test(before):
            because = f"Proved: {subject} added the test, which fails from then on."
            return Conclusion(ProofResult.PROVED, because, steps, tuple(notes), True, (self._failure.file,))
        notes.append(await self._removal_note(before, after))
        note, files = await self._old_test(step, before, after)
        because = f"Proved: it passes before {subject} and fails after it."
        return Conclusion(
            ProofResult.PROVED, because, steps, tuple(filter(None, (*notes, note))), files=files
        )

    async def _hidden_causes(self, step: Step, before: int, after: int) -> list[str]:
        """The files that only came into view or went out of it, unless the step is red without them.

        They differ between the two copies, although nobody changed them at that moment.
        """
        changes = await asyncio.to_thread(self._store.compare, step.before.tree, step.after.tree)
        own = set(step.paths)
        if not (hidden := [change.path for change in changes if encodable(change.path) not in own]):
            return []
        trees = self._states[after].tree, self._states[before].tree
        tree = await asyncio.to_thread(variants.with_files_of, self._store, *trees, hidden)
        state = State(tree, f"after {step.id}, with its own changes alone")
        is_red = await self._trials.reading(state, TrialKind.CONTROL) is TrialReading.RED
        return [] if is_red else list(map(encodable, hidden))

    async def _removal_note(self, before: int, after: int) -> str:
        return {
            TrialReading.GREEN: "Without that step, the red run's files pass.",
            TrialReading.RED: "Without that step, the red run's files still fail: later work breaks it too.",
            TrialReading.SKIPPED: "Without that step, the red run's files give no result: they need it.",
            None: "Later steps changed the same lines, so it cannot be taken out alone.",
        }[await self._without(before, after)]

    async def _old_test(self, step: Step, before: int, after: int) -> tuple[str, tuple[str, ...]]:
        """If the step changed both code and test: a note on the old test, and the files that are at fault."""
        tests = tuple(path for path in step.paths if is_test_file(path))
        code = tuple(path for path in step.paths if path not in tests)
        if not (self._failure.name and self._failure.file in tests and code):
            return "", ()
        trees = self._states[after].tree, self._states[before].tree
        tree = await asyncio.to_thread(variants.with_files_of, self._store, *trees, tests)
        state = State(tree, f"after {step.id}, with the old test")
        if await self._trials.reading(state, TrialKind.OLD_TEST) is TrialReading.GREEN:
            return "The step changed the test too, and the old test passes on the new code.", tests
        return "The step changed the test too, but the old test does not pass on the new code either.", code

    def _other_tests(self, before: int, after: int) -> list[str]:
        """A note on the breakage's tests that do not turn red at this boundary."""
        reports = [self._trials.reports.get(self._states[at].tree) for at in (before, after)]
        earlier, later = (set(report.failed if report else ()) for report in reports)
        others = [name for name in self._plan.breakage.span.tests if name in earlier or name not in later]
        names = listed((short_name(name) for name in others if name != self._failure.name), 3)
        return (
            [f"This is about {short_name(self._failure.name)}, and does not explain {names}."]
            if names
            else []
        )

    def _lock_changes(self, since: int) -> list[tuple[int, str]]:
        """The states after this one that changed a lock file, each with that file."""
        return [
            (at, path)
            for at, state in enumerate(self._states)
            if at > since and state.step
            for path in state.step.paths
            if posixpath.basename(path) in _LOCK_FILES
        ]

    def _lock_notes(self, since: int) -> tuple[str, ...]:
        files = listed(path for _, path in self._lock_changes(since))
        return (f"{files} changed on the way, and snapshots hold no dependencies.",) if files else ()

    async def _probe(self, at: int, candidates: int) -> TrialReading:
        self._trials.candidates = candidates
        return await self._read(at, TrialKind.SEARCH)

    async def _read(self, at: int, purpose: TrialKind) -> TrialReading:
        """A state without the test is not run. It counts as green if the test has yet to be written."""
        if await self._lacks_test(at):
            return TrialReading.SKIPPED if self._had_test else TrialReading.GREEN
        return await self._trials.reading(self._states[at], purpose)

    async def _lacks_test(self, at: int) -> bool:
        def lacks() -> bool:
            tree, red = self._states[at].tree, self._states[-1].tree
            is_known = self._store.has(tree) and variants.has_test(self._store, red, self._failure)
            return is_known and not variants.has_test(self._store, tree, self._failure)

        return bool(self._trials.target) and await asyncio.to_thread(lacks)

    def _steps(self, before: int, after: int) -> tuple[Step, ...]:
        return tuple(state.step for state in self._states[before + 1 : after + 1] if state.step)

    @property
    def _failure(self) -> Failure:
        return self._trials.target.failure if self._trials.target else Failure()


def _named(steps: tuple[Step, ...]) -> str:
    if len(steps) == 1:
        return f"step {steps[0].id}"
    return f"{plural(len(steps), 'step')}, from {steps[0].id} to {steps[-1].id}"
