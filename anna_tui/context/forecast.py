"""The size of a turn's prompt, foretold from the turn before it and what changed since."""

from collections.abc import Mapping, Sequence
from itertools import takewhile

from msgspec import Struct

from anna_tui.context.calibration import Calibration, Measures, measures_of
from anna_tui.model.blocks import Block
from anna_tui.model.parts import Kind, Role
from anna_tui.model.ranges import BlockRanges
from anna_tui.model.turns import Turn, Usage

_LEAST_CALL_FRAME = 30
_WIRE_ONLY = (Kind.UNSEEN, Kind.SYSTEM, Kind.TOOL_DEFINITION, Kind.REMINDER)


class Forecast(Struct, frozen=True):
    tokens: int
    measures: Measures
    instructive: bool
    """The context only grew, so the error says something about the calibration."""


def forecast(
    before: Turn, context: BlockRanges, blocks: Mapping[int, Block], calibration: Calibration
) -> Forecast:
    if not before.usage:
        return Forecast(sum(calibration.estimate(blocks[number]) for number in context), {}, False)
    after = before.after
    reply = [blocks[number] for number in before.reply]
    added = [blocks[number] for number in context.without(after)]
    gone = [blocks[number] for number in after.without(context)]
    mixed = any(block.kind is Kind.UNSEEN for block in (*added, *gone))
    if mixed:
        # One turn is from the wire and one from a transcript. What only the wire shows was in both.
        added, gone = ([b for b in each if b.kind not in _WIRE_ONLY] for each in (added, gone))
    measures: Measures = {"turn": 1}
    known = before.usage.prompt_tokens + _fixed(added) - _fixed(gone)
    if bills_all_of(before.usage, reply):
        known += before.usage.output_tokens
    else:
        measures_of(reply, into=measures)["unbilled reply"] = 1
    measures_of(added, into=measures)
    measures_of(gone, -1, into=measures)
    if not gone and any(map(is_prompt, added)):
        earlier = (blocks[number] for number in reversed(list(after)))
        thinking = [b for b in takewhile(lambda b: not is_prompt(b), earlier) if b.kind is Kind.THINKING]
        measures["shed thinking"] = -sum(block.size.fixed or block.size.counted for block in thinking)
    return Forecast(max(1, round(known + calibration.tokens(measures))), measures, not (gone or mixed))


def bills_all_of(usage: Usage, reply: Sequence[Block]) -> bool:
    """Whether the output count covers the reply. Many transcripts hold the one from the stream's start."""
    if usage.reasoning_tokens is not None:
        return True
    calls = sum(block.kind is Kind.TOOL_CALL for block in reply)
    return usage.output_tokens >= sum(block.size.counted for block in reply) + _LEAST_CALL_FRAME * calls


def hidden_thinking(usage: Usage, reply: Sequence[Block], calibration: Calibration) -> int:
    """The output tokens that the reply's text does not account for."""
    if usage.reasoning_tokens is not None:
        return max(0, usage.reasoning_tokens - sum(b.size.counted for b in reply if b.kind is Kind.THINKING))
    return max(0, round(usage.output_tokens - calibration.tokens(measures_of(reply))))


def is_prompt(block: Block) -> bool:
    return block.kind is Kind.MESSAGE and block.role is Role.USER


def _fixed(blocks: Sequence[Block]) -> int:
    return sum(block.size.fixed for block in blocks)
