"""A first step for a task, from the strongest thing that memory knows about it."""

from collections.abc import Iterator, Sequence

from anna_tui.memory.text import phrases
from anna_tui.memory.text.edit_outcomes import is_instructive
from anna_tui.model.breakages import Breakage
from anna_tui.model.findings import Match, Outcome, Pattern, PatternKind
from anna_tui.model.memory import Task


def first_steps(
    task: Task | None,
    open_breakages: Sequence[Breakage],
    related: Sequence[Match],
    patterns: Sequence[Pattern],
) -> Iterator[str]:
    """The steps that memory can suggest, best first."""
    for breakage in open_breakages:
        if culprit := breakage.culprit:
            role = "the proved cause of" if breakage.is_proved else "the first suspect for"
            yield (
                f"Look at the edit to {culprit.file} {phrases.turn_or_author(culprit.origin)}:"
                f" it is {role} {phrases.what_failed(breakage)}, which still fails."
            )
    outcomes = [outcome for match in related for outcome in match.outcomes if is_instructive(outcome)]
    for outcome in outcomes:
        if outcome.kind.is_warning:
            edit = outcome.edit
            yield f"Read {edit.id} before editing {edit.file}: {phrases.consequences(outcome)}."
    files = {*(task.files if task else ()), *(each.edit.file for match in related for each in match.outcomes)}
    for pattern in patterns:
        if pattern.kind is PatternKind.BREAKING and pattern.file in files:
            tests = phrases.listed(map(phrases.short_name, pattern.tests))
            yield f"Run {tests} after any edit to {pattern.file}."
    if task and task.untested:
        yield "Run the tests: the latest edits have not been tested."
    for outcome in outcomes:
        if outcome.kind is Outcome.FIXED:
            edit = outcome.edit
            yield f"Start from {edit.id}, a similar edit to {edit.file}: {phrases.consequences(outcome)}."
    if task and not task.runs and not task.edits:
        yield "Run the tests before any edit, so that an old failure can be told from a new one."
