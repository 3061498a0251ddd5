"""A task's tally, kept up as its edits and test runs come in."""

from msgspec.structs import replace

from anna_tui.memory.text.diffs import Diff, is_test_file
from anna_tui.model.checks import RunStatus
from anna_tui.model.memory import Task, TaskHabit

_MOST_FILES = 40


def after_edit(task: Task, diff: Diff) -> Task:
    file, habit = diff.change.file, task.habit
    if task.first_try is None and task.runs and not (task.untested or diff.is_cosmetic or is_test_file(file)):
        habit = TaskHabit.TESTS_FIRST if any(map(is_test_file, task.files)) else TaskHabit.BASELINE
    untested = task.untested + (not diff.is_cosmetic)
    return replace(task, files=_with(task.files, file), edits=task.edits + 1, untested=untested, habit=habit)


def after_run(task: Task, status: RunStatus) -> Task:
    first_try = task.first_try
    if first_try is None and task.untested and not all(map(is_test_file, task.files)):
        first_try = status is RunStatus.PASSED
    return replace(task, runs=task.runs + 1, untested=0, first_try=first_try, status=status)


def _with(files: tuple[str, ...], file: str) -> tuple[str, ...]:
    return files if file in files or len(files) >= _MOST_FILES else (*files, file)
