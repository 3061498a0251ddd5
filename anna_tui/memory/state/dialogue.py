"""Whose move it is, and whether the agent is getting anywhere."""

import re
from collections.abc import Sequence
from itertools import groupby, takewhile
from typing import Any

from msgspec import Struct

from anna_tui.display import one_line
from anna_tui.jsonio import as_object, as_objects
from anna_tui.memory.text.statements import prose_of, sentences_of
from anna_tui.model.blocks import Activity, StoredBlock
from anna_tui.model.parts import Kind, Role
from anna_tui.model.sessions import Waiting
from anna_tui.model.tools import Stop, ToolKind
from anna_tui.regexes import Regex
from anna_tui.tools.call import first_text
from anna_tui.tools.catalog import kind_of
from anna_tui.tools.outcome import read_result
from anna_tui.wire.stored_json import arguments_in, raw_json

_WAITS = Regex(r"(?i)\b(?:wait|write_stdin|sleep)(?![a-z])")
_ASKS_FOR_STATUS = Regex(
    r"^(?:tail|ps|pgrep) |\b(?:gh (?:pr (?:checks|view)|run)|glab ci|kubectl get|docker (?:ps|logs))\b"
)
_COURTESY = Regex(r"(?i)anything else|(?:how|what) (?:else )?can I (?:help|do)")
_CONFIRM = Regex(r"(?i)please confirm|(?:awaiting|waiting for) your (?:confirmation|approval|go)")
_SHIPPING = Regex(r"\b(?:git (?:-C \S{1,200} )?(?:commit|push)|gh (?:pr|release) create)\b")
_COMPLETION = Regex(
    r"(?i)(?:the )?(?:implementation|work|everything|all(?: \w+){0,2}) (?:is |are )?(?:now )?"
    r"(?:complete|done|finished|implemented)(?![\w ]{0,40}\b(?:but|except|for|so far)\b)"
)
SHIPPERS = (" commit", "git push", "gh pr create", "gh release create")
"""Words by which the store can find the calls that may ship work."""
_REPEATS = 3
_LEFT_AFTER = 1_800  # seconds


class Use(Struct, frozen=True):
    call: StoredBlock
    result: StoredBlock | None

    @property
    def kind(self) -> ToolKind:
        return kind_of(self.call.tool)

    @property
    def arguments(self) -> Any:
        return arguments_in(_raw(self.call))

    @property
    def output(self) -> str:
        return self.result.content.text if self.result else ""

    @property
    def failed(self) -> bool | None:
        return self.result.features.error or _stop_of(self.result) is not None if self.result else None


def _raw(block: StoredBlock) -> Any:
    """A block's JSON. None where the user keeps no text."""
    return raw_json(block.content) if block.content.shape else None


def _stop_of(block: StoredBlock) -> Stop | None:
    """Why a call was stopped. It is read from the text for agents' notes and an earlier release's blocks."""
    return block.features.stop or read_result(block.content.text, False).stop


def uses_in(blocks: Sequence[StoredBlock]) -> list[Use]:
    """Pairs calls with results. Gemini's can share an id, so those of one reply are answered in order."""
    uses: list[Use] = []
    unanswered: dict[str | None, list[int]] = {}
    for kind, neighbours in groupby(blocks, lambda block: block.kind):
        called: dict[str | None, list[int]] = {}
        for block in neighbours:
            if kind is Kind.TOOL_CALL:
                called.setdefault(block.call_id, []).append(len(uses))
                uses.append(Use(block, None))
            elif kind is Kind.TOOL_RESULT and (indices := unanswered.get(block.call_id)):
                index = indices.pop(0)
                uses[index] = Use(uses[index].call, block)
        unanswered |= called
    return uses


def ships(use: Use) -> bool:
    """Whether a call commits or publishes the work. A transcript often ends before its result."""
    is_command = use.call.features.activity is not Activity.EDIT
    return is_command and not use.failed and bool(_SHIPPING.search(use.call.content.text))


class Pause(Struct, frozen=True):
    """How a context ends."""

    waiting: Waiting | None = None
    question: str = ""
    cut_short: bool = False


def pause_at(ending: Sequence[StoredBlock]) -> Pause:
    """How a context ends. A call without a result may be running or may need permission."""
    spoken = [each for each in ending if _is_spoken(each)]
    if not spoken or (last := spoken[-1]).kind is Kind.SUMMARY:
        return Pause()
    if last.role is not Role.ASSISTANT:
        return Pause(Waiting.PROMPT if _stop_of(last) is Stop.DECLINED else None, cut_short=True)
    reply = list(takewhile(lambda each: each.role is Role.ASSISTANT, reversed(spoken)))
    if calls := [Use(each, None) for each in reply if each.kind is Kind.TOOL_CALL]:
        question = next(filter(None, map(_asked_by, calls)), "")
        return Pause(Waiting.ANSWER if question else None, question, cut_short=True)
    if as_object(_raw(last)).get("phase") == "commentary":
        return Pause(cut_short=True)
    question = _asked_in(last.content.text)
    return Pause(Waiting.ANSWER if question else Waiting.PROMPT, question)


def _is_spoken(block: StoredBlock) -> bool:
    if block.kind is Kind.REMINDER:
        return _stop_of(block) is Stop.DECLINED
    return block.kind in (Kind.MESSAGE, Kind.TOOL_CALL, Kind.TOOL_RESULT, Kind.SUMMARY)


def _asked_by(use: Use) -> str:
    if use.kind is ToolKind.PROPOSE_PLAN:
        return "It asks you to approve its plan."
    if use.kind is not ToolKind.ASK:
        return ""
    fields = as_object(use.arguments)
    asked = (
        first_text(each, "question", "message") for each in as_objects(fields.get("questions")) or [fields]
    )
    return one_line(" ".join(asked), 200) or "It has put a question to you."


def _asked_in(reply: str) -> str:
    """A question in its last paragraph, or just before a closing list of choices."""
    paragraphs = prose_of(reply).strip().split("\n\n")
    ends_in_list = bool(re.match(r"\s*(?:[-*]|\w[.)]) ", paragraphs[-1]))
    closing = paragraphs[-2].rpartition("\n")[2] if ends_in_list and len(paragraphs) > 1 else paragraphs[-1]
    for sentence in reversed(sentences_of(closing[-1_000:])):
        if (sentence.endswith("?") or _CONFIRM.search(sentence)) and not _COURTESY.search(sentence):
            return one_line(sentence, 200)
    return ""


def interrupts(prompt: StoredBlock, before: StoredBlock) -> bool:
    """Whether a prompt came while the agent was at work, and not after the work had long been left."""
    is_of_agent = before.kind is not Kind.MESSAGE or before.role is Role.ASSISTANT
    return is_of_agent and pause_at([before]).cut_short and prompt.at - before.at < _LEFT_AFTER


def reports_completion(reply: StoredBlock) -> bool:
    """Whether a closing reply says that all of the work is done."""
    is_closing = reply.role is Role.ASSISTANT and not pause_at([reply]).cut_short
    return is_closing and any(map(_COMPLETION.match, sentences_of(reply.content.text[:1_000])))


def loop_in(uses: Sequence[Use]) -> str | None:
    """Describes a call that gave the same result again and again: failing, or with nothing in between.

    To try again after a wait is polling, so only the calls since the last wait count.
    """
    since_wait = list(takewhile(lambda use: not _waits(use), reversed(uses)))[::-1]
    done = [use for use in since_wait if use.result and use.call.content.text]
    signatures = [(use.call.tool, use.call.content.text, use.output) for use in done]
    for use, signature in list(zip(done, signatures, strict=True))[-2:]:
        if use.failed and (count := signatures.count(signature)) >= _REPEATS:
            return f"{use.call.tool} {use.call.features.label} failed in the same way {count} times."
    if signatures and signatures[-_REPEATS:] == [signatures[-1]] * _REPEATS:
        call = done[-1].call
        return f"{call.tool} {call.features.label} gave the same result {_REPEATS} times in a row."
    return None


def _waits(use: Use) -> bool:
    """Whether a call lets time pass, or asks after work that goes on elsewhere."""
    call = use.call
    if call.features.activity is Activity.EDIT:
        return False
    text = f"{call.features.label}\n{call.tool}\n{call.content.text}"
    return use.kind is ToolKind.POLL or bool(_WAITS.search(text) or _ASKS_FOR_STATUS.search(text))
