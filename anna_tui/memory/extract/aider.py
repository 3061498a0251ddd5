"""The extractor for Aider, whose edits are in its model's replies and their outcomes in its reports."""

from anna_tui.jsonio import as_object
from anna_tui.memory.extract.cursor import AiderProposal, BlockText, PendingToolCall
from anna_tui.memory.extract.extractor import Extractor
from anna_tui.memory.extract.worktree import in_checkout
from anna_tui.memory.text.ids import short_id
from anna_tui.memory.text.statements import last_sentences, reason_in
from anna_tui.model.memory import Origin
from anna_tui.model.parts import Kind, Role
from anna_tui.tools import aider
from anna_tui.tools.call import ToolCall
from anna_tui.tools.edits.aider import TextEdit, edits_in
from anna_tui.tools.outcome import ToolResult
from anna_tui.wire.aider import message_id
from anna_tui.wire.stored_json import raw_json


class AiderExtractor(Extractor):
    def read(self, block: BlockText) -> None:
        origin, text, state = block.origin, block.content.text, self.state
        if block.role is Role.SYSTEM:
            if block.kind is Kind.SYSTEM:
                state.whole_files = state.whole_files or "*file listing*" in text
        elif block.kind is Kind.THINKING:
            super().read(block)
        elif block.role is Role.ASSISTANT:
            if text.strip() != "Ok.":
                state.on_wire = "logged" not in as_object(raw_json(block.content))
                self._propose(origin, text)
        elif block.kind is Kind.TOOL_RESULT:
            if not state.on_wire:  # the notes in its history would tell the same again, and late
                self._report(origin, text)
        elif aider.is_report(text):
            self._report(origin, text)
        else:
            state.proposal, state.last_output = None, ""
            self.on_prompt(origin, text)

    def _propose(self, origin: Origin, text: str) -> None:
        """Notes the edits in a reply. On the wire they count at once, since Aider only reports failures."""
        state, edits = self.state, edits_in(text, self.state.whole_files is not False)
        introduction = text.partition(edits[0].file + "\n")[0] if edits else text
        reason = reason_in(last_sentences(introduction))
        call = PendingToolCall(origin, None, {}, state.folder, reason, state.task.id if state.task else None)
        task, state.last_output = state.task, ""
        reply_id = message_id(text)
        assumed = self._text_edits(call, reply_id, edits) if state.on_wire else []
        state.proposal = AiderProposal(call, edits, assumed, task, reply_id) if edits else None
        state.untested |= bool(edits)
        self.on_reply(origin, text)

    def _report(self, origin: Origin, text: str) -> None:
        state, proposal = self.state, self.state.proposal
        if proposal and (not proposal.assumed or aider.is_rejection(text)):
            self._withdraw(proposal)
            applied = aider.applied(proposal.edits, text)
            if self._text_edits(proposal.call, proposal.reply_id, applied) or proposal.assumed:
                state.proposal = None
        if aider.reports_commit(text):
            state.git.commit()
        commands = aider.commands_in_report(text)
        if aider.reports_undo(text):
            commands.append(aider.CommandRun("git reset --hard HEAD~1", ""))
        for ran in commands:
            seen, state.last_output = state.last_output, short_id("o", ran.command, ran.output[:200].strip())
            if seen != state.last_output:
                self.on_call(origin, "shell", {"command": ran.command})
                self.on_result(origin.call_id or "", ToolResult(ran.output, ran.exit_code))

    def _text_edits(self, call: PendingToolCall, reply_id: str, edits: list[TextEdit]) -> list[str]:
        inferred = in_checkout(aider.changes_by(edits, call.folder), self.state.checkout.root)
        tool_call = ToolCall("", call.folder, {})
        changes = self._steps.changes_of(reply_id, call.origin.at, tool_call, inferred)
        return [self.add_edit(call, tool_call, observed) for observed in changes]

    def _withdraw(self, proposal: AiderProposal) -> None:
        found = self.findings
        found.edits = [edit for edit in found.edits if edit.id not in proposal.assumed]
        for edit_id in proposal.assumed:
            found.withdrawn[edit_id] = proposal.call.origin.at
            found.index.pop(edit_id, None)
            self.state.git.uncommitted.pop(edit_id, None)
        if proposal.assumed and proposal.task:
            self.set_task(proposal.task)
