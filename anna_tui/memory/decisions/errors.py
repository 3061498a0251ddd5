"""Error decisions: from a breakage, and from a command that keeps failing."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.display import one_line
from anna_tui.memory.text import phrases
from anna_tui.memory.text.explanations import why_in
from anna_tui.memory.text.phrases import listed, quoted
from anna_tui.model.blocks import Activity
from anna_tui.model.breakages import Breakage, EditRef, Verdict
from anna_tui.model.checks import CheckKind, RunStatus
from anna_tui.model.decisions import DecisionType, Draft, ErrorDetails, PendingLink, Relation
from anna_tui.regexes import Regex
from anna_tui.tools.outcome import read_result

KEEPS_FAILING = 3
USERS_LESSON = "the user's lesson is"
_MOST_STREAKS, _MOST_STEPS = 20, 6
_WITHOUT_CAUSE = (Verdict.UNKNOWN, Verdict.ALREADY_FAILING)
_PLUMBING = Regex(r" (?:2>&1|\| ?(?:head|tail)\b).*")
_ERROR_WORDS = Regex(
    r"error|fatal|panic|denied|not found|no such|cannot|can't|unable|refused|invalid", re.IGNORECASE
)


def deserves_decision(breakage: Breakage) -> bool:
    """Whether a breakage is a regression, keeps failing, or has a lesson from the user.

    A build error that is gone by the next run, or a new test that starts red, is ordinary work. So are red CI
    and lint: after a push or a formatter's run, the record cannot tell whether they still are red.
    """
    if breakage.kind in (CheckKind.CI, CheckKind.LINT):
        return bool(breakage.correction.lesson)
    span, failures = breakage.span, 1 + len(breakage.span.still_red)
    has_failed_a_test = breakage.kind is CheckKind.TEST and span.scope.status is RunStatus.FAILED
    is_regression = breakage.verdict is Verdict.BROKE and (has_failed_a_test or failures > 1)
    return is_regression or failures >= KEEPS_FAILING or bool(breakage.correction.lesson)


def breakage_draft(breakage: Breakage, task_of: Mapping[str, str], repeats_id: str | None) -> Draft:
    """The error decision about a breakage. `task_of` has the task of each of its edits and runs, by id."""
    span, culprit, error = breakage.span, breakage.culprit, phrases.failure_of(breakage, 100)
    cause = None if breakage.verdict in _WITHOUT_CAUSE else phrases.reasoning(breakage)
    if culprit and breakage.verdict is Verdict.BROKE:
        cause = _edits([culprit])
    if lesson := breakage.correction.lesson:
        cause = f"{cause or 'unknown'}; {USERS_LESSON} {quoted(lesson, 300)}"
    steps = [_edits(attempt.edits) for attempt in breakage.repair.attempts if attempt.edits]
    resolution = phrases.status(breakage) if breakage.ending else None
    if resolution:
        steps.append(_edits(breakage.repair.fixes) if breakage.repair.fixes else "no edit")
    return Draft(
        breakage.id,
        DecisionType.ERROR,
        span.red.origin.session_id,
        (span.green or span.latest).origin.at,
        span.red.origin.block_id,
        f"{error}; {resolution or 'still open'}",
        ErrorDetails(error, cause, tuple(steps[-_MOST_STEPS:]), resolution, breakage.id),
        tuple(_links(breakage, task_of, repeats_id)),
    )


def _links(breakage: Breakage, task_of: Mapping[str, str], repeats_id: str | None) -> Iterator[PendingLink]:
    yield PendingLink(breakage.id, Relation.REPEATS, False)
    if repeats_id:
        yield PendingLink(repeats_id, Relation.REPEATS, True)
    caused_in = task_of.get(breakage.culprit.edit_id) if breakage.culprit else None
    if parent := caused_in or task_of.get(breakage.span.red.run_id):
        yield PendingLink(parent, Relation.CAUSED_BY if caused_in else Relation.AROSE_IN, True)
    fixed_in = task_of.get(breakage.honest_fixes[-1].edit_id) if breakage.honest_fixes else None
    if fixed_in and fixed_in != parent:
        yield PendingLink(fixed_in, Relation.FIXES, False)


def _edits(edits: Sequence[EditRef]) -> str:
    reason = next((f" ({quoted(why, 80)})" for each in edits if (why := why_in(each.reason))), "")
    return f"an edit to {listed(each.file for each in edits)}{reason}"


class Try(Struct, frozen=True):
    """A command or an edit, and how it went."""

    at: float
    block_id: str
    """The block of its result."""
    activity: Activity
    label: str
    failed: bool
    task_id: str | None


class Streak(Struct, frozen=True):
    first: Try
    last_failure: Try
    failures: int = 1
    steps: tuple[str, ...] = ()
    """The last thing that was done before each further try."""
    success: Try | None = None


class Streaks(Struct):
    """The commands that failed when they were last run."""

    by_command: dict[str, Streak] = {}
    last_step: str | None = None

    def follow(self, tries: Iterable[Try]) -> list[Streak]:
        """Takes in further tries, and returns the streaks that changed and are long enough to record."""
        changed: dict[str, Streak] = {}
        for each in tries:
            command = _PLUMBING.sub("", each.label) if each.activity is Activity.SHELL else None
            if command and (streak := self._tried(command, each)) and streak.failures >= KEEPS_FAILING:
                changed[streak.first.block_id] = streak
            self.last_step = f"running {quoted(command, 80)}" if command else f"an edit to {each.label}"
        return list(changed.values())

    def _tried(self, command: str, this: Try) -> Streak | None:
        streak = self.by_command.pop(command, None)
        if streak:
            is_retry = self.last_step in (None, f"running {quoted(command, 80)}")
            steps = (*streak.steps, "trying again" if is_retry else self.last_step or "")[-_MOST_STEPS:]
            if not this.failed:
                return replace(streak, steps=steps, success=this)
            streak = replace(streak, last_failure=this, failures=streak.failures + 1, steps=steps)
        if this.failed:
            self.by_command[command] = streak or Streak(this, this)
            if len(self.by_command) > _MOST_STREAKS:
                del self.by_command[next(iter(self.by_command))]
        return streak


def streak_draft(streak: Streak, session_id: str, output: str) -> Draft:
    """The error decision about a command that keeps failing. `output` is that of its last failure."""
    first, last = streak.first, streak.last_failure
    error = f"The command {quoted(_PLUMBING.sub('', first.label), 100)} failed {streak.failures} times"
    lines = [line for line in read_result(output, True).output[-4_000:].split("\n") if line.strip()]
    said = next((line for line in reversed(lines) if _ERROR_WORDS.search(line)), lines[-1] if lines else "")
    cause = f"it said {quoted(one_line(said, 160))}" if said else None
    resolution = "it then worked" if streak.success else None
    return Draft(
        first.block_id,
        DecisionType.ERROR,
        session_id,
        (streak.success or last).at,
        last.block_id,
        f"{error}; {resolution or 'still open'}",
        ErrorDetails(error, cause, streak.steps, resolution),
        (PendingLink(first.task_id, Relation.AROSE_IN, True),) if first.task_id else (),
    )
