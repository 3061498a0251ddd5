"""Matches a transcript's tool calls to those that the wire shows without ids, whichever is stored first.

OpenCode makes up an id where Google gives none, and logs it without ever sending it.
"""

from collections import defaultdict, deque

from msgspec.structs import replace

from anna_tui.agents.registry import profile_of
from anna_tui.model.blocks import Block
from anna_tui.model.parts import KeyedPart, Kind, Part
from anna_tui.model.ranges import BlockRanges
from anna_tui.model.turns import ContextDelta, Source, Turn
from anna_tui.service.recording.session_buffer import SessionBuffer


def adopt_imported(step: ContextDelta, context: BlockRanges, buffer: SessionBuffer) -> ContextDelta:
    """Gives imported calls and results the keys that they have in a request, where steering looks for them.

    They keep their call ids, and the request's parts take those, since a result is redacted by its call.
    """
    if all(buffer.knows(each.key) for each in step.sent if _is_unnamed(each.part)):
        return step
    stored = [buffer.blocks[number] for number in context]
    results = {block.call_id: block for block in stored if block.kind is Kind.TOOL_RESULT}
    calls: dict[str, deque[Block]] = defaultdict(deque)
    for block in stored:
        if block.kind is Kind.TOOL_CALL and block.key.startswith(f"call:{block.call_id}#"):
            calls[block.digest].append(block)
    sent, unanswered = [], deque[Block | None]()
    for each in step.sent:
        own = None
        if _is_unnamed(each.part):
            alike = calls[each.part.digest]
            own = alike.popleft() if alike and not buffer.knows(each.key) else None
            unanswered.append(own)
        elif each.part.kind is Kind.TOOL_RESULT and unanswered and (call := unanswered.popleft()):
            own = results.get(call.call_id)
            each = replace(each, part=replace(each.part, call_id=call.call_id))
        if own and not buffer.knows(each.key):
            buffer.rekey(own, each.key)
        sent.append(each)
    return replace(step, sent=tuple(sent))


class UnnamedCalls:
    """The wire's blocks for the call ids in one session's transcript."""

    def __init__(self) -> None:
        self._blocks: dict[tuple[str | None, Kind], Block] = {}

    def matched(self, steps: list[ContextDelta], buffer: SessionBuffer) -> list[ContextDelta]:
        """The steps, with such calls and their results under the keys that the wire gave them."""
        if profile_of(steps[0].session.agent).withholds_call_ids:
            self._blocks |= _adopted_in(buffer)
        turns = defaultdict(list)
        for turn in buffer.turns.values():
            if turn.source is Source.WIRE and turn.usage and _unnamed_in(turn, buffer):
                turns[turn.usage.counts].append(turn)
        for step in steps:
            # Only their token counts show which turn is which.
            if step.call and step.call.usage and len(alike := turns[step.call.usage.counts]) == 1:
                self._pair(step, alike[0], buffer)
        if not self._blocks:
            return steps
        return [
            replace(step, sent=self._renamed(step.sent), reply=self._renamed(step.reply)) for step in steps
        ]

    def _pair(self, step: ContextDelta, turn: Turn, buffer: SessionBuffer) -> None:
        logged = [each.part for each in step.reply if each.part.kind is Kind.TOOL_CALL]
        calls = _unnamed_in(turn, buffer)
        if [part.tool for part in logged] != [call.tool for call in calls]:
            return
        for blocks in (calls, _results_of(turn, buffer)):
            for part, block in zip(logged, blocks, strict=False):  # a run can end before its results are sent
                self._blocks[part.call_id, block.kind] = block

    def _renamed(self, parts: tuple[KeyedPart, ...]) -> tuple[KeyedPart, ...]:
        renamed = []
        for each in parts:
            if call := self._blocks.get((each.part.call_id, Kind.TOOL_CALL)):
                block = self._blocks.get((each.part.call_id, each.part.kind))
                renamed.append(KeyedPart((block or each).key, replace(each.part, call_id=call.call_id)))
            else:
                renamed.append(each)
        return tuple(renamed)


def _is_unnamed(part: Part | Block) -> bool:
    return part.kind is Kind.TOOL_CALL and part.call_id == part.tool


def _adopted_in(buffer: SessionBuffer) -> dict[tuple[str | None, Kind], Block]:
    """The imported calls whose keys no longer hold their ids, and their results."""
    stored = buffer.blocks.values()
    by_content = (block for block in stored if block.key.startswith(f"call:{block.digest}#"))
    ids = {call.call_id for call in by_content if call.call_id and not _is_unnamed(call)}
    return {(block.call_id, block.kind): block for block in stored if block.call_id in ids}


def _unnamed_in(turn: Turn, buffer: SessionBuffer) -> list[Block]:
    reply = (buffer.blocks[number] for number in turn.reply)
    return [block for block in reply if _is_unnamed(block)]


def _results_of(turn: Turn, buffer: SessionBuffer) -> list[Block]:
    """The results that the next request added, in the order of their calls."""
    following = next((each for each in buffer.turns.values() if each.number == turn.number + 1), None)
    added = (buffer.blocks[number] for number in following.context.without(turn.after)) if following else ()
    return [block for block in added if block.kind is Kind.TOOL_RESULT]
