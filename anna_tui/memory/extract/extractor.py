"""Reads a session's blocks in order, and notes its tasks, edits, test runs and claims.

All that it has to keep between two blocks is in its bookmark, so it can stop and go on anywhere.
"""

from collections.abc import Collection
from typing import Any

from msgspec.structs import replace

from anna_tui.agents.registry import profile_of
from anna_tui.display import one_line
from anna_tui.jsonio import as_text
from anna_tui.memory.extract import aider, tasks
from anna_tui.memory.extract.cursor import BlockText, Extracted, ExtractorState, PendingToolCall, RunningCheck
from anna_tui.memory.extract.worktree import folder_after, in_checkout
from anna_tui.memory.text.diffs import Diff
from anna_tui.memory.text.ids import short_id
from anna_tui.memory.text.similarity import words_of_edit
from anna_tui.memory.text.statements import claims_in, reason_in, request_in
from anna_tui.model.changes import Change
from anna_tui.model.checks import Report, RunStatus
from anna_tui.model.memory import Claim, ClaimKind, Edit, Origin, SuiteRun, Task
from anna_tui.model.parts import Kind, Role
from anna_tui.tools.call import ToolCall, read_call
from anna_tui.tools.checks.report import report_of, runs_tests
from anna_tui.tools.edits.detect import changes_of, commits
from anna_tui.tools.outcome import ToolResult, read_stored_result
from anna_tui.wire.stored_json import arguments_in, raw_json

_MOST_WAITING = 40
_MOST_RUNNING = 4
_LONGEST_OUTPUT = 400_000
_REASON_LASTS = 3  # calls that edit nothing; after that, the words were about something else
_DISTINCTIVE_ID_LENGTH = 16


class Extractor:
    def __init__(self, bookmark: ExtractorState, roots: Collection[str] = ()) -> None:
        """`roots` are all the folders that the working tree has been in."""
        self._roots = roots
        self.bookmark = bookmark
        self.findings = Extracted()

    def read(self, passage: BlockText) -> None:
        origin, text = passage.origin, passage.content.text
        has_tool_calls = profile_of(origin.agent).has_tool_calls
        if passage.role is Role.SYSTEM:
            if not has_tool_calls and passage.kind is Kind.SYSTEM:
                self.bookmark.whole_files = self.bookmark.whole_files or "*file listing*" in text
        elif not has_tool_calls and passage.kind is not Kind.THINKING:
            aider.read(self, passage)
        elif passage.kind is Kind.TOOL_CALL:
            self.call(origin, passage.tool, arguments_in(raw_json(passage.content)))
        elif passage.kind is Kind.TOOL_RESULT:
            self.result(origin.call_id or "", read_stored_result(text, raw_json(passage.content)))
        elif passage.role is Role.USER:
            self.prompt(origin, text)
        elif reason := reason_in(text):
            self.bookmark.reason, self.bookmark.calls_since_reason = reason, 0
            if passage.kind is Kind.MESSAGE:
                self.claims(origin, text)

    def call(self, origin: Origin, tool: str | None, arguments: Any) -> None:
        mark = self.bookmark
        reason = mark.reason if mark.calls_since_reason <= _REASON_LASTS else ""
        task_id = mark.task.id if mark.task else None
        mark.waiting[origin.call_id or ""] = PendingToolCall(
            origin, tool, arguments, mark.folder, reason, task_id
        )
        if len(mark.waiting) > _MOST_WAITING:
            del mark.waiting[next(iter(mark.waiting))]

    def result(self, call_id: str, result: ToolResult) -> None:
        mark = self.bookmark
        if not (call := mark.waiting.pop(call_id, None)):
            return
        invocation = read_call(call.tool, call.arguments, call.folder)
        if self._polled(invocation, result):
            return
        changes = in_checkout(changes_of(invocation, result), mark.checkout.root, self._roots)
        stashed = mark.git.follow_stash(invocation, changes)
        for change in changes:
            self.edit(call, invocation, change)
        mark.calls_since_reason += not changes
        if commits(invocation, result):
            mark.git.commit()
        if runs_tests(invocation.commands):
            self._run(RunningCheck(call, (), "", stashed), invocation, result)
        if not profile_of(call.origin.agent).resets_shell_folder:
            mark.folder = folder_after(invocation, result, mark.folder)

    def prompt(self, origin: Origin, text: str) -> None:
        mark = self.bookmark
        if request := request_in(text):
            self.put(Task(short_id("t", origin.block_id), origin, request))
            mark.reason = ""

    def claims(self, origin: Origin, text: str) -> None:
        mark = self.bookmark
        for kind, sentence in claims_in(text).items():
            if kind is ClaimKind.PREDICTION and (mark.untested or mark.red_run_id):
                mark.prediction = Claim(origin, kind, sentence)
                self.findings.claims.append(mark.prediction)
            elif kind is ClaimKind.DISCLAIMER and mark.red_run_id:
                self.findings.claims.append(Claim(origin, kind, sentence, mark.red_run_id))

    def edit(self, call: PendingToolCall, invocation: ToolCall, change: Change) -> str:
        mark, fields = self.bookmark, invocation.fields
        edit_id = self._id("e", call, change.file, change.diff)
        reason = call.reason or one_line(as_text(fields.get("description") or fields.get("instruction")))
        undone = mark.git.edited(edit_id, change)
        edit, diff = Edit(edit_id, call.origin, call.task_id, change, reason, undone), Diff(change)
        self.findings.edits.append(edit)
        self.findings.index[edit_id] = (
            diff.fingerprint,
            words_of_edit(edit, mark.task.request if mark.task else ""),
        )
        mark.untested = True
        if mark.task:
            self.put(tasks.after_edit(mark.task, diff))
        return edit_id

    def _polled(self, invocation: ToolCall, result: ToolResult) -> bool:
        """Whether the call asked for more of a test run's output."""
        asked = set(invocation.polls)
        jobs = [job for job in self.bookmark.running.values() if asked.intersection(job.names)]
        for job in jobs:
            self._run(job, read_call(job.call.tool, job.call.arguments, job.call.folder), result)
        return bool(jobs)

    def _run(self, job: RunningCheck, invocation: ToolCall, result: ToolResult) -> None:
        mark, call = self.bookmark, job.call
        run_id, output = self._id("r", call, invocation.script), job.output + result.output
        report = report_of(invocation.commands, replace(result, output=output), mark.checkout.root)
        mark.running.pop(run_id, None)
        is_awaited = bool(job.names) and result.exit_code is None and not _is_decided(report)
        if result.jobs or is_awaited:
            mark.running[run_id] = RunningCheck(
                call, (*result.jobs, *job.names)[:8], output[-_LONGEST_OUTPUT:], job.stashed
            )
            if len(mark.running) > _MOST_RUNNING:
                del mark.running[next(iter(mark.running))]
        if report:
            command = one_line(invocation.script.rpartition("\nEOF\n")[2], 300)
            run = self.findings.runs[run_id] = SuiteRun(
                run_id, call.origin, call.task_id, command, report, job.stashed
            )
            if _is_decided(report) and not result.jobs and not job.stashed:
                self._settle(run)

    def _settle(self, run: SuiteRun) -> None:
        mark, status = self.bookmark, run.report.status
        if mark.prediction and mark.untested:
            self.findings.claims.append(
                replace(mark.prediction, run_id=run.id, held=status is RunStatus.PASSED)
            )
        mark.prediction, mark.untested = None, False
        mark.red_run_id = run.id if run.report.is_red else None
        if mark.task:
            self.put(tasks.after_run(mark.task, status))

    def put(self, task: Task) -> None:
        self.bookmark.task = self.findings.tasks[task.id] = task

    def _id(self, letter: str, call: PendingToolCall, *content: str) -> str:
        """A fork or a resumed session repeats calls under their old ids, and they still happened once."""
        call_id = call.origin.call_id or ""
        name = call_id if len(call_id) >= _DISTINCTIVE_ID_LENGTH else call.origin.block_id
        project = self.bookmark.former_project or self.bookmark.checkout.project
        return short_id(letter, project, name, *content)


def _is_decided(report: Report | None) -> bool:
    return report is not None and report.status is not RunStatus.UNKNOWN
