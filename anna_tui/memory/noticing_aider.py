"""Aider has no tools. Its edits are in its model's replies, and their outcomes in its own reports."""

from typing import TYPE_CHECKING

from anna_tui.memory import reports
from anna_tui.memory.bookmarks import Call, Passage, Proposal
from anna_tui.memory.changes.replies import TextEdit, edits_in
from anna_tui.memory.checkouts import in_checkout
from anna_tui.memory.ids import short_id
from anna_tui.memory.invocations import Invocation, Result
from anna_tui.memory.statements import reason_in
from anna_tui.model.memory import Origin
from anna_tui.model.parts import Kind, Role
from anna_tui.wire.jsonio import as_object
from anna_tui.wire.shapes import raw_json

if TYPE_CHECKING:
    from anna_tui.memory.noticing import Noticer


def read(noticer: "Noticer", passage: Passage) -> None:
    origin, text, mark = passage.origin, passage.content.text, noticer.bookmark
    if passage.role is Role.ASSISTANT:
        if text.strip() != "Ok.":
            mark.on_wire = "logged" not in as_object(raw_json(passage.content))
            _propose(noticer, origin, text)
    elif passage.kind is Kind.TOOL_RESULT:
        if not mark.on_wire:  # the notes in its history would tell the same again, and late
            _report(noticer, origin, text)
    elif reports.is_report(text):
        _report(noticer, origin, text)
    else:
        mark.proposal, mark.last_output = None, ""
        noticer.prompt(origin, text)


def _propose(noticer: "Noticer", origin: Origin, text: str) -> None:
    """A history says which edits were applied. The wire tells only of failures, and may end here."""
    mark, edits = noticer.bookmark, edits_in(text, noticer.bookmark.whole_files is not False)
    introduction = text.partition(edits[0].file + "\n")[0] if edits else text
    call = Call(origin, None, {}, mark.folder, reason_in(introduction), mark.task.id if mark.task else None)
    task, mark.last_output = mark.task, ""
    assumed = _text_edits(noticer, call, edits) if mark.on_wire else []
    mark.proposal = Proposal(call, edits, assumed, task) if edits else None
    mark.untested |= bool(edits)
    noticer.claims(origin, text)


def _report(noticer: "Noticer", origin: Origin, text: str) -> None:
    mark, proposal = noticer.bookmark, noticer.bookmark.proposal
    if proposal and (not proposal.assumed or reports.is_rejection(text)):
        _withdraw(noticer, proposal)
        if _text_edits(noticer, proposal.call, reports.applied(proposal.edits, text)) or proposal.assumed:
            mark.proposal = None
    if reports.tells_of_commit(text):
        mark.git.commit()
    commands = reports.commands_in_report(text)
    if reports.tells_of_undo(text):
        commands.append(reports.Ran("git reset --hard HEAD~1", ""))
    for ran in commands:
        seen, mark.last_output = mark.last_output, short_id("o", ran.command, ran.output[:200].strip())
        if seen != mark.last_output:
            noticer.call(origin, "shell", {"command": ran.command})
            noticer.result(origin.call_id or "", Result(ran.output, ran.exit_code))


def _text_edits(noticer: "Noticer", call: Call, edits: list[TextEdit]) -> list[str]:
    changes = in_checkout(reports.changes_by(edits, call.folder), noticer.bookmark.checkout.root)
    return [noticer.edit(call, Invocation("", call.folder, {}), change) for change in changes]


def _withdraw(noticer: "Noticer", proposal: Proposal) -> None:
    found = noticer.findings
    found.edits = [edit for edit in found.edits if edit.id not in proposal.assumed]
    for edit_id in proposal.assumed:
        found.withdrawn[edit_id] = proposal.call.origin.at
        noticer.bookmark.git.uncommitted.pop(edit_id, None)
    if proposal.assumed and proposal.task:
        noticer.put(proposal.task)
