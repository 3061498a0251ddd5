"""Reads a session's blocks in order, and notes its tasks, edits, test runs and claims.

All that it has to keep between two blocks is in its bookmark, so it can stop and go on anywhere.
"""

from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from anna_tui.display import one_line
from anna_tui.memory import reports, tasks
from anna_tui.memory.changes.reading import changes_of, commits
from anna_tui.memory.changes.replies import TextEdit, edits_in
from anna_tui.memory.checkouts import GitState, folder_after, in_checkout
from anna_tui.memory.diffs import Diff
from anna_tui.memory.ids import short_id
from anna_tui.memory.invocations import Invocation, Result, invocation_of, result_in
from anna_tui.memory.runners.reading import report_of, runs_tests
from anna_tui.memory.similarity import words_of_edit
from anna_tui.memory.statements import claims_in, reason_in, request_in
from anna_tui.model.blocks import Content
from anna_tui.model.changes import Change
from anna_tui.model.memory import Checkout, Claim, ClaimKind, Edit, Origin, SuiteRun, Task
from anna_tui.model.parts import Kind, Role
from anna_tui.model.suites import Report, Status
from anna_tui.wire.callers import AIDER, OPENCODE
from anna_tui.wire.jsonio import as_object, as_text
from anna_tui.wire.shapes import arguments_in, raw_json

_MOST_WAITING = 40
_MOST_RUNNING = 4
_LONGEST_OUTPUT = 400_000
_REASON_LASTS = 3  # calls that edit nothing; after that, the words were about something else
_DISTINCTIVE_ID_LENGTH = 16


class Passage(Struct, frozen=True):
    origin: Origin
    kind: Kind
    role: Role
    tool: str | None
    content: Content


class Call(Struct, frozen=True):
    origin: Origin
    tool: str | None
    arguments: Any
    folder: str
    reason: str
    task_id: str | None


class Job(Struct, frozen=True):
    """A test run that has yet to finish."""

    call: Call
    names: tuple[str, ...]
    output: str
    stashed: bool


class Proposal(Struct, frozen=True):
    """The edits in a reply to Aider, until it says what became of them."""

    call: Call
    edits: list[TextEdit]
    assumed: list[str]
    """The ids under which they are on record meanwhile."""
    task: Task | None
    """As it was without them."""


class Bookmark(Struct):
    checkout: Checkout
    folder: str
    """Where the agent's shell stands."""
    next_number: int = 0
    task: Task | None = None
    reason: str = ""
    calls_since_reason: int = 0
    waiting: dict[str, Call] = field(default_factory=dict)
    running: dict[str, Job] = field(default_factory=dict)
    git: GitState = field(default_factory=GitState)
    prediction: Claim | None = None
    untested: bool = False
    red_run_id: str | None = None
    proposal: Proposal | None = None
    on_wire: bool = False
    """The last reply to Aider came from the wire, and not from its history."""
    whole_files: bool | None = None
    """Whether Aider asks for whole files. None if its system prompt has not been seen."""
    last_output: str = ""
    """A digest of the command output that Aider has just reported. It sends a test's output twice."""


class Findings(Struct):
    tasks: dict[str, Task] = field(default_factory=dict)
    edits: list[Edit] = field(default_factory=list)
    index: dict[str, tuple[str | None, list[str]]] = field(default_factory=dict)
    """Each edit's fingerprint and words, by its id."""
    runs: dict[str, SuiteRun] = field(default_factory=dict)
    claims: list[Claim] = field(default_factory=list)
    withdrawn: dict[str, float] = field(default_factory=dict)
    """The edits from earlier findings that were not made after all, with their times."""


class Noticer:
    def __init__(self, bookmark: Bookmark) -> None:
        self.bookmark = bookmark
        self.findings = Findings()

    def read(self, passage: Passage) -> None:
        origin, text = passage.origin, passage.content.text
        if passage.role is Role.SYSTEM:
            if origin.agent == AIDER and passage.kind is Kind.SYSTEM:
                self.bookmark.whole_files = self.bookmark.whole_files or "*file listing*" in text
        elif origin.agent == AIDER and passage.kind is not Kind.THINKING:
            self._read_aider(passage)
        elif passage.kind is Kind.TOOL_CALL:
            self.call(origin, passage.tool, arguments_in(raw_json(passage.content)))
        elif passage.kind is Kind.TOOL_RESULT:
            self.result(origin.call_id or "", result_in(text, raw_json(passage.content)))
        elif passage.role is Role.USER:
            self._prompt(origin, text)
        elif reason := reason_in(text):
            self.bookmark.reason, self.bookmark.calls_since_reason = reason, 0
            if passage.kind is Kind.MESSAGE:
                self._claims(origin, text)

    def call(self, origin: Origin, tool: str | None, arguments: Any) -> None:
        mark = self.bookmark
        reason = mark.reason if mark.calls_since_reason <= _REASON_LASTS else ""
        task_id = mark.task.id if mark.task else None
        mark.waiting[origin.call_id or ""] = Call(origin, tool, arguments, mark.folder, reason, task_id)
        if len(mark.waiting) > _MOST_WAITING:
            del mark.waiting[next(iter(mark.waiting))]

    def result(self, call_id: str, result: Result) -> None:
        mark = self.bookmark
        if not (call := mark.waiting.pop(call_id, None)):
            return
        invocation = invocation_of(call.tool, call.arguments, call.folder)
        if self._polled(invocation, result):
            return
        changes = in_checkout(changes_of(invocation, result), mark.checkout.root)
        stashed = mark.git.follow_stash(invocation, changes)
        for change in changes:
            self._edit(call, invocation, change)
        mark.calls_since_reason += not changes
        if commits(invocation, result):
            mark.git.commit()
        if runs_tests(invocation.commands):
            self._run(Job(call, (), "", stashed), invocation, result)
        if call.origin.agent != OPENCODE:  # its tool has the same name as Claude Code's, but no lasting shell
            mark.folder = folder_after(invocation, result, mark.folder)

    def _read_aider(self, passage: Passage) -> None:
        origin, text, mark = passage.origin, passage.content.text, self.bookmark
        if passage.role is Role.ASSISTANT:
            if text.strip() != "Ok.":
                mark.on_wire = "logged" not in as_object(raw_json(passage.content))
                self._propose(origin, text)
        elif passage.kind is Kind.TOOL_RESULT:
            if not mark.on_wire:  # the notes in its history would tell the same again, and late
                self._report(origin, text)
        elif reports.is_report(text):
            self._report(origin, text)
        else:
            mark.proposal, mark.last_output = None, ""
            self._prompt(origin, text)

    def _propose(self, origin: Origin, text: str) -> None:
        """A history says which edits were applied. The wire tells only of failures, and may end here."""
        mark, edits = self.bookmark, edits_in(text, self.bookmark.whole_files is not False)
        introduction = text.partition(edits[0].file + "\n")[0] if edits else text
        call = Call(
            origin, None, {}, mark.folder, reason_in(introduction), mark.task.id if mark.task else None
        )
        task, mark.last_output = mark.task, ""
        assumed = self._text_edits(call, edits) if mark.on_wire else []
        mark.proposal = Proposal(call, edits, assumed, task) if edits else None
        mark.untested |= bool(edits)
        self._claims(origin, text)

    def _report(self, origin: Origin, text: str) -> None:
        mark, proposal = self.bookmark, self.bookmark.proposal
        if proposal and (not proposal.assumed or reports.is_rejection(text)):
            self._withdraw(proposal)
            if self._text_edits(proposal.call, reports.applied(proposal.edits, text)) or proposal.assumed:
                mark.proposal = None
        if reports.tells_of_commit(text):
            mark.git.commit()
        commands = reports.commands_in_report(text)
        if reports.tells_of_undo(text):
            commands.append(reports.Ran("git reset --hard HEAD~1", ""))
        for ran in commands:
            seen, mark.last_output = mark.last_output, short_id("o", ran.command, ran.output[:200].strip())
            if seen != mark.last_output:
                self.call(origin, "shell", {"command": ran.command})
                self.result(origin.call_id or "", Result(ran.output, ran.exit_code))

    def _text_edits(self, call: Call, edits: list[TextEdit]) -> list[str]:
        changes = in_checkout(reports.changes_by(edits, call.folder), self.bookmark.checkout.root)
        return [self._edit(call, Invocation("", call.folder, {}), change) for change in changes]

    def _withdraw(self, proposal: Proposal) -> None:
        found = self.findings
        found.edits = [edit for edit in found.edits if edit.id not in proposal.assumed]
        for edit_id in proposal.assumed:
            found.withdrawn[edit_id] = proposal.call.origin.at
            self.bookmark.git.uncommitted.pop(edit_id, None)
        if proposal.assumed and proposal.task:
            self._put(proposal.task)

    def _prompt(self, origin: Origin, text: str) -> None:
        mark = self.bookmark
        if request := request_in(text):
            self._put(Task(short_id("t", origin.block_id), origin, request))
            mark.reason = ""

    def _claims(self, origin: Origin, text: str) -> None:
        mark = self.bookmark
        for kind, sentence in claims_in(text).items():
            if kind is ClaimKind.PREDICTION and (mark.untested or mark.red_run_id):
                mark.prediction = Claim(origin, kind, sentence)
                self.findings.claims.append(mark.prediction)
            elif kind is ClaimKind.DISCLAIMER and mark.red_run_id:
                self.findings.claims.append(Claim(origin, kind, sentence, mark.red_run_id))

    def _edit(self, call: Call, invocation: Invocation, change: Change) -> str:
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
            self._put(tasks.after_edit(mark.task, diff))
        return edit_id

    def _polled(self, invocation: Invocation, result: Result) -> bool:
        """Whether the call asked for more of a test run's output."""
        asked = set(invocation.polls)
        jobs = [job for job in self.bookmark.running.values() if asked.intersection(job.names)]
        for job in jobs:
            self._run(job, invocation_of(job.call.tool, job.call.arguments, job.call.folder), result)
        return bool(jobs)

    def _run(self, job: Job, invocation: Invocation, result: Result) -> None:
        mark, call = self.bookmark, job.call
        run_id, output = self._id("r", call, invocation.script), job.output + result.output
        report = report_of(invocation.commands, replace(result, output=output), mark.checkout.root)
        mark.running.pop(run_id, None)
        is_awaited = bool(job.names) and result.exit_code is None and not _is_decided(report)
        if result.jobs or is_awaited:
            mark.running[run_id] = Job(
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
            self.findings.claims.append(replace(mark.prediction, run_id=run.id, held=status is Status.PASSED))
        mark.prediction, mark.untested = None, False
        mark.red_run_id = run.id if run.report.is_red else None
        if mark.task:
            self._put(tasks.after_run(mark.task, status))

    def _put(self, task: Task) -> None:
        self.bookmark.task = self.findings.tasks[task.id] = task

    def _id(self, letter: str, call: Call, *content: str) -> str:
        """A fork or a resumed session repeats calls under their old ids, and they still happened once."""
        call_id = call.origin.call_id or ""
        name = call_id if len(call_id) >= _DISTINCTIVE_ID_LENGTH else call.origin.block_id
        return short_id(letter, self.bookmark.checkout.project, name, *content)


def _is_decided(report: Report | None) -> bool:
    return report is not None and report.status is not Status.UNKNOWN
