"""Aider has no tools. Its edits are in its model's replies, and their outcomes in its own reports."""

from typing import TYPE_CHECKING

from anna_tui.jsonio import as_object
from anna_tui.memory.extract.cursor import AiderProposal, BlockText, PendingToolCall
from anna_tui.memory.extract.worktree import in_checkout
from anna_tui.memory.text.ids import short_id
from anna_tui.memory.text.statements import reason_in
from anna_tui.model.memory import Origin
from anna_tui.model.parts import Kind, Role
from anna_tui.tools import aider
from anna_tui.tools.call import ToolCall
from anna_tui.tools.edits.aider import TextEdit, edits_in
from anna_tui.tools.outcome import ToolResult
from anna_tui.wire.stored_json import raw_json

if TYPE_CHECKING:
    from anna_tui.memory.extract.extractor import Extractor


def read(noticer: "Extractor", passage: BlockText) -> None:
    origin, text, mark = passage.origin, passage.content.text, noticer.bookmark
    if passage.role is Role.ASSISTANT:
        if text.strip() != "Ok.":
            mark.on_wire = "logged" not in as_object(raw_json(passage.content))
            _propose(noticer, origin, text)
    elif passage.kind is Kind.TOOL_RESULT:
        if not mark.on_wire:  # the notes in its history would tell the same again, and late
            _report(noticer, origin, text)
    elif aider.is_report(text):
        _report(noticer, origin, text)
    else:
        mark.proposal, mark.last_output = None, ""
        noticer.prompt(origin, text)


def _propose(noticer: "Extractor", origin: Origin, text: str) -> None:
    """A history says which edits were applied. The wire tells only of failures, and may end here."""
    mark, edits = noticer.bookmark, edits_in(text, noticer.bookmark.whole_files is not False)
    introduction = text.partition(edits[0].file + "\n")[0] if edits else text
    call = PendingToolCall(
        origin, None, {}, mark.folder, reason_in(introduction), mark.task.id if mark.task else None
    )
    task, mark.last_output = mark.task, ""
    assumed = _text_edits(noticer, call, edits) if mark.on_wire else []
    mark.proposal = AiderProposal(call, edits, assumed, task) if edits else None
    mark.untested |= bool(edits)
    noticer.claims(origin, text)


def _report(noticer: "Extractor", origin: Origin, text: str) -> None:
    mark, proposal = noticer.bookmark, noticer.bookmark.proposal
    if proposal and (not proposal.assumed or aider.is_rejection(text)):
        _withdraw(noticer, proposal)
        if _text_edits(noticer, proposal.call, aider.applied(proposal.edits, text)) or proposal.assumed:
            mark.proposal = None
    if aider.tells_of_commit(text):
        mark.git.commit()
    commands = aider.commands_in_report(text)
    if aider.tells_of_undo(text):
        commands.append(aider.Ran("git reset --hard HEAD~1", ""))
    for ran in commands:
        seen, mark.last_output = mark.last_output, short_id("o", ran.command, ran.output[:200].strip())
        if seen != mark.last_output:
            noticer.call(origin, "shell", {"command": ran.command})
            noticer.result(origin.call_id or "", ToolResult(ran.output, ran.exit_code))


def _text_edits(noticer: "Extractor", call: PendingToolCall, edits: list[TextEdit]) -> list[str]:
    changes = in_checkout(aider.changes_by(edits, call.folder), noticer.bookmark.checkout.root)
    return [noticer.edit(call, ToolCall("", call.folder, {}), change) for change in changes]


def _withdraw(noticer: "Extractor", proposal: AiderProposal) -> None:
    found = noticer.findings
    found.edits = [edit for edit in found.edits if edit.id not in proposal.assumed]
    for edit_id in proposal.assumed:
        found.withdrawn[edit_id] = proposal.call.origin.at
        noticer.bookmark.git.uncommitted.pop(edit_id, None)
    if proposal.assumed and proposal.task:
        noticer.put(proposal.task)
