"""Reads a session's blocks in order, and notes its tasks, edits, checks and claims.

All that it has to keep between two blocks is in its state, so it can stop and go on anywhere.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

from msgspec.structs import replace

from anna_tui.agents.registry import profile_of
from anna_tui.display import one_line
from anna_tui.jsonio import as_text
from anna_tui.memory.extract.backdrop import backdrop_after
from anna_tui.memory.extract.call_changes import Observed, Places
from anna_tui.memory.extract.cursor import BlockText, Extracted, ExtractorState, PendingToolCall, RunningCheck
from anna_tui.memory.extract.steps import StepReader, StepRecord
from anna_tui.memory.extract.worktree import in_checkout
from anna_tui.memory.text.diffs import Diff, is_test_file
from anna_tui.memory.text.ids import call_name, short_id
from anna_tui.memory.text.similarity import words_of_edit
from anna_tui.memory.text.statements import (
    claims_in,
    last_sentences,
    reason_for,
    reason_in,
    request_in,
    sentences_on_code,
)
from anna_tui.model.checks import CheckKind, Report, RunStatus
from anna_tui.model.memory import Claim, ClaimKind, Edit, Origin, SuiteRun, Task, TaskHabit
from anna_tui.model.parts import Kind, Role
from anna_tui.tools.call import ToolCall, read_call
from anna_tui.tools.checks.readers import reports_of, runs_checks
from anna_tui.tools.edits.detect import changes_of, commits, folder_after
from anna_tui.tools.outcome import ToolResult, read_stored_result
from anna_tui.wire.stored_json import arguments_in, raw_json

_MOST_WAITING = 40
_MOST_RUNNING = 4
_MOST_FILES = 40  # of one task
_LONGEST_OUTPUT = 400_000
_REASON_LASTS = 3  # calls that edit nothing; after that, the words were about something else


class Extractor:
    def __init__(
        self, state: ExtractorState, roots: Collection[str] = (), record: StepRecord | None = None
    ) -> None:
        """`roots` are all the folders that the working tree has been in."""
        self._roots = roots
        self.state = state
        self.findings = Extracted()
        self._steps = StepReader(state, record or StepRecord(), Places(state.checkout.root, roots))

    def read_steps(self) -> None:
        """Notes the edits that no call made. It comes before the blocks."""
        for edit in self._steps.edits_by_others():
            self.findings.edits.append(edit)
            self.findings.index[edit.id] = Diff(edit.change).fingerprint, []  # it has no task to recall

    def read(self, block: BlockText) -> None:
        origin, text = block.origin, block.content.text
        if block.role is Role.SYSTEM:
            return
        if block.kind is Kind.TOOL_CALL:
            self.on_call(origin, block.tool, arguments_in(raw_json(block.content)))
        elif block.kind is Kind.TOOL_RESULT:
            self.on_result(origin.call_id or "", read_stored_result(text, raw_json(block.content)))
        elif block.role is Role.USER:
            self.on_prompt(origin, text)
        elif reason := reason_in(sentences := last_sentences(text)):
            self.state.reason, self.state.calls_since_reason = reason, 0
            self.state.said_earlier = sentences_on_code(sentences, reason)
            if block.kind is Kind.MESSAGE:
                self.on_reply(origin, text)

    def on_call(self, origin: Origin, tool: str | None, arguments: Any) -> None:
        state = self.state
        reason = state.reason if state.calls_since_reason <= _REASON_LASTS else ""
        task_id = state.task.id if state.task else None
        state.waiting[origin.call_id or ""] = PendingToolCall(
            origin, tool, arguments, state.folder, reason, task_id, state.said_earlier if reason else ()
        )
        if len(state.waiting) > _MOST_WAITING:
            del state.waiting[next(iter(state.waiting))]

    def on_result(self, call_id: str, result: ToolResult) -> None:
        state = self.state
        if not (call := state.waiting.pop(call_id, None)):
            return
        tool_call = read_call(call.tool, call.arguments, call.folder)
        inferred = in_checkout(changes_of(tool_call, result), state.checkout.root, self._roots)
        changes = self._steps.changes_of(call_id, call.origin.at, tool_call, inferred)
        stashed = state.git.follow_stash(tool_call, [each.change for each in changes])
        for observed in changes:
            self.add_edit(call, tool_call, observed)
        state.commands.read(call.origin, tool_call, result, self.findings.commands)
        if self._polled(tool_call, result):
            return
        if not changes:
            state.calls_since_reason += 1
        state.backdrop = backdrop_after(state.backdrop, tool_call, result, call.origin.at)
        if commits(tool_call, result):
            state.git.commit()
            state.backdrop = replace(state.backdrop, committed_at=call.origin.at)
        if runs_checks(tool_call.commands):
            self._run(RunningCheck(call, (), "", stashed, state.backdrop), tool_call, result)
        if not profile_of(call.origin.agent).resets_shell_folder:
            state.folder = folder_after(tool_call, result, state.folder)

    def on_prompt(self, origin: Origin, text: str) -> None:
        if request := request_in(text):
            self.set_task(Task(short_id("t", origin.block_id), origin, request))
            self.state.reason = ""

    def on_reply(self, origin: Origin, text: str) -> None:
        state = self.state
        for kind, sentence in claims_in(text).items():
            if kind is ClaimKind.PREDICTION and (state.untested or state.red_run_id):
                state.prediction = Claim(origin, kind, sentence)
                self.findings.claims.append(state.prediction)
            elif kind is ClaimKind.DISCLAIMER and state.red_run_id:
                self.findings.claims.append(Claim(origin, kind, sentence, state.red_run_id))

    def add_edit(self, call: PendingToolCall, tool_call: ToolCall, observed: Observed) -> str:
        state, fields, change = self.state, tool_call.fields, observed.change
        # A fork that repeats the call has no steps. Going by the inference, the two still agree.
        as_typed = observed.inferred or change
        edit_id = self._id("e", call, change.file, as_typed.diff)
        if edit_id in self.findings.index and observed.step_id:  # the call changed it in several steps
            edit_id = self._id("e", call, change.file, observed.step_id)
        reason = call.reason or one_line(as_text(fields.get("description") or fields.get("instruction")))
        diff = Diff(change)
        if call.said_earlier:
            reason = reason_for(diff.changed_names, reason, call.said_earlier)
        undone = state.git.edited(edit_id, as_typed)
        edit = Edit(edit_id, call.origin, call.task_id, change, reason, undone, observed.step_id)
        self.findings.edits.append(edit)
        words = words_of_edit(edit, state.task.request if state.task else "")
        self.findings.index[edit_id] = diff.fingerprint, words
        state.untested = True
        if state.task:
            self.set_task(_after_edit(state.task, diff))
        return edit_id

    def _polled(self, tool_call: ToolCall, result: ToolResult) -> bool:
        """Whether the call asked for more of a check's output."""
        asked = set(tool_call.polls)
        jobs = [job for job in self.state.running.values() if asked.intersection(job.names)]
        for job in jobs:
            self._run(job, read_call(job.call.tool, job.call.arguments, job.call.folder), result)
        return bool(jobs)

    def _run(self, job: RunningCheck, tool_call: ToolCall, result: ToolResult) -> None:
        state, call = self.state, job.call
        run_id, output = self._id("r", call, tool_call.script), job.output + result.output
        is_empty_poll = job.names and result.jobs and not result.output  # a long run has many
        so_far = replace(result, output=output)
        reports = [] if is_empty_poll else reports_of(tool_call.commands, so_far, state.checkout.root)
        state.running.pop(run_id, None)
        is_decided = bool(reports) and all(map(_is_decided, reports))
        is_awaited = bool(job.names) and result.exit_code is None and not is_decided
        if result.jobs or is_awaited:
            names = (*result.jobs, *job.names)[:8]
            state.running[run_id] = replace(job, names=names, output=output[-_LONGEST_OUTPUT:])
            if len(state.running) > _MOST_RUNNING:
                del state.running[next(iter(state.running))]
        command = one_line(tool_call.script.rpartition("\nEOF\n")[2], 300)
        for id, report in _identified(run_id, reports):
            run = SuiteRun(id, call.origin, call.task_id, command, report, job.stashed, job.backdrop)
            self.findings.runs[id] = run
            if report.kind is CheckKind.TEST and _is_decided(report) and not (result.jobs or job.stashed):
                self._finish_run(run)

    def _finish_run(self, run: SuiteRun) -> None:
        state, status = self.state, run.report.status
        if state.prediction and state.untested:
            tested = replace(state.prediction, run_id=run.id, held=status is RunStatus.PASSED)
            self.findings.claims.append(tested)
        state.prediction, state.untested = None, False
        state.red_run_id = run.id if run.report.is_red else None
        if state.task:
            self.set_task(_after_run(state.task, status))

    def set_task(self, task: Task) -> None:
        self.state.task = self.findings.tasks[task.id] = task

    def _id(self, letter: str, call: PendingToolCall, *content: str) -> str:
        """A record's id, made from its call's id so that a call repeated by a fork still counts once."""
        project = self.state.former_project or self.state.checkout.project
        return short_id(letter, project, call_name(call.origin.call_id, call.origin.block_id), *content)


def _identified(run_id: str, reports: list[Report]) -> Iterator[tuple[str, Report]]:
    """A call's reports with their ids. These go by kind and place, which more output does not change."""
    counts: Counter[CheckKind] = Counter()
    for report in reports:
        counts[report.kind] += 1
        own_id = short_id("r", run_id, report.kind, str(counts[report.kind]))
        yield run_id if report.kind is CheckKind.TEST else own_id, report


def _is_decided(report: Report) -> bool:
    return report.status is not RunStatus.UNKNOWN


def _after_edit(task: Task, diff: Diff) -> Task:
    file, habit = diff.change.file, task.habit
    if task.first_try is None and task.runs and not (task.untested or diff.is_cosmetic or is_test_file(file)):
        habit = TaskHabit.TESTS_FIRST if any(map(is_test_file, task.files)) else TaskHabit.BASELINE
    untested = task.untested if diff.is_cosmetic else task.untested + 1
    files = task.files if file in task.files else (*task.files, file)[:_MOST_FILES]
    return replace(task, files=files, edits=task.edits + 1, untested=untested, habit=habit)


def _after_run(task: Task, status: RunStatus) -> Task:
    first_try = task.first_try
    if first_try is None and task.untested and not all(map(is_test_file, task.files)):
        first_try = status is RunStatus.PASSED
    return replace(task, runs=task.runs + 1, untested=0, first_try=first_try, status=status)
