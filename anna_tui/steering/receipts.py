"""What a session cost, what anna changed about that, and why the cache missed when it did."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.context.cache_life import cache_life
from anna_tui.model.blocks import Block
from anna_tui.model.rewrites import Effect, Rewrite
from anna_tui.model.turns import Purpose, SideCall, Turn, Usage

CostOf = Callable[[str, Usage, float, int], float | None]
"""Gives the dollars for one pass, from its model, usage, time and cache lifetime."""

_MARKED_SLACK = 64  # tokens
_AUTOMATIC_SLACK = 2048  # without markers, a cache grows in steps and leaves a prompt's end out


class MissCause(StrEnum):
    EXPIRED = "expired"
    COMPACTION = "compaction"
    MODEL = "model"
    AGENT = "agent"
    ANNA = "anna"
    UNKNOWN = "unknown"


class Miss(Struct, frozen=True):
    tokens: int
    cause: MissCause
    explanation: str
    block_id: str | None = None
    directive_id: int | None = None


class ReceiptLine(Struct, frozen=True):
    at: float
    turn: int | None
    purpose: Purpose
    model: str
    usage: Usage
    cost: float | None
    saved: float | None
    """What anna saved, in dollars. Negative where it cost money."""
    tokens_saved: int
    miss: Miss | None


class CallHistory(Struct, frozen=True):
    turns: Sequence[Turn]
    side_calls: Sequence[SideCall]
    blocks: Mapping[int, Block]
    changed_at: Mapping[int, list[float]]
    """For each block that the agent has changed, when it did."""
    rewrites: Sequence[Rewrite]
    note_tokens: Mapping[int, int]
    """The size of each block that anna added."""
    copied: Container[str] = ()
    """The message ids of the turns that another session paid for."""


class Receipt(Struct, frozen=True):
    lines: list[ReceiptLine]
    copied_turns: int = 0
    on_plan: bool = False
    """The session ran on a subscription, so that nobody paid these dollars."""

    @property
    def cost(self) -> float | None:
        return _total([line.cost for line in self.lines])

    @property
    def saved(self) -> float | None:
        return _total([line.saved for line in self.lines])


def receipt_of(history: CallHistory, cost_of: CostOf) -> Receipt:
    lines = list(_turn_lines(history, cost_of))
    copied = sum(turn.message_id in history.copied for turn in history.turns)
    for side in history.side_calls:
        cost = _cost(side, side.usage, cost_of)
        lines.append(ReceiptLine(side.at, None, side.purpose, side.model, side.usage, cost, 0.0, 0, None))
    return Receipt(sorted(lines, key=lambda line: line.at), copied_turns=copied)


def _turn_lines(history: CallHistory, cost_of: CostOf) -> Iterator[ReceiptLine]:
    before, saved_before = None, 0
    for turn in history.turns:
        if not (usage := turn.usage):
            continue
        if turn.message_id in history.copied:
            before = turn
            continue
        added = sum(tokens for number, tokens in history.note_tokens.items() if number in turn.context)
        tokens_saved, miss = turn.removed_tokens - added, _miss(before, turn, history) if before else None
        read = usage.cache_read_tokens + (saved_before if usage.cache_read_tokens and not miss else 0)
        if miss and miss.cause is MissCause.ANNA and before and before.usage:
            read = _cached(before.usage) + saved_before
        # Only the pass that shows the context can be compared with what it would have been.
        actual = replace(usage, extras=replace(usage.extras, passes=()))
        paid = _cost(turn, actual, cost_of)
        unsteered = _cost(turn, _without_anna(actual, tokens_saved, read), cost_of)
        cost = _cost(turn, usage, cost_of)
        saved = None if paid is None or unsteered is None else unsteered - paid
        yield ReceiptLine(
            turn.at, turn.number, Purpose.TURN, turn.model, usage, cost, saved, tokens_saved, miss
        )
        before, saved_before = turn, tokens_saved


def _cost(call: Turn | SideCall, usage: Usage, cost_of: CostOf) -> float | None:
    passes = usage.by_pass(call.model)
    return _total([cost_of(model, used, call.at, call.cache_seconds) for model, used in passes])


def _without_anna(usage: Usage, tokens_saved: int, read: int) -> Usage:
    """The same call with the agent's own bytes. What it would not have read, it would have written."""
    prompt = usage.prompt_tokens + tokens_saved
    read = max(0, min(read, prompt))
    written = max(0, usage.cache_read_tokens + usage.cache_write_tokens + tokens_saved - read)
    if not usage.cache_write_tokens:
        return replace(usage, prompt_tokens=prompt, cache_read_tokens=read)
    long = usage.extras.long_write_tokens
    extras = replace(usage.extras, long_write_tokens=long and long * written // usage.cache_write_tokens)
    return Usage(prompt, usage.output_tokens, read, written, extras=extras)


def _cached(usage: Usage) -> int:
    """What the next request could have read. Providers whose writes are free report none."""
    written = usage.cache_write_tokens
    return usage.cache_read_tokens + written if written else usage.prompt_tokens


def _miss(before: Turn, turn: Turn, history: CallHistory) -> Miss | None:
    if not before.usage or not turn.usage or not before.cache_seconds:
        return None
    missed = min(_cached(before.usage), turn.usage.prompt_tokens) - turn.usage.cache_read_tokens
    if missed <= (_MARKED_SLACK if before.usage.cache_write_tokens else _AUTOMATIC_SLACK):
        return None
    if turn.compacted:
        return Miss(missed, MissCause.COMPACTION, "the agent compacted")
    if turn.model != before.model:
        return Miss(missed, MissCause.MODEL, f"the model changed to {turn.model}")
    renewals = (
        s.at
        for s in history.side_calls
        if s.at < turn.at and s.usage.cache_read_tokens > before.usage.prompt_tokens / 2
    )
    idle = turn.at - max([before.at, *renewals])
    longest = cache_life(before.model, before.cache_seconds).most
    if idle > longest:
        return Miss(missed, MissCause.EXPIRED, f"the cache expired after {longest // 60} minutes")
    miss = _first_difference(before, turn, history, missed)
    if miss.cause is MissCause.UNKNOWN and idle > before.cache_seconds:
        return Miss(missed, MissCause.EXPIRED, f"the cache expired within {idle // 60:.0f} minutes")
    return miss


def _first_difference(before: Turn, turn: Turn, history: CallHistory, missed: int) -> Miss:
    applied = {
        r.key: r
        for r in history.rewrites
        if before.at < r.at <= turn.at and r.effect in (Effect.REPLACE, Effect.RESTORE)
    }
    now = iter(turn.context)
    for number in before.context:
        block, is_in_place = history.blocks[number], next(now, None) == number
        if rewrite := applied.get(block.key):
            what = f"anna's {rewrite.verb or 'restoring'} of block {block.id}"
            return Miss(missed, MissCause.ANNA, what, block.id, rewrite.directive_id)
        if not is_in_place and number in history.note_tokens:
            return Miss(missed, MissCause.ANNA, f"anna's note {block.id} was taken out", block.id)
        if not is_in_place and before.source is not turn.source:
            break  # the two sources do not show the same blocks
        if not is_in_place or any(before.at < at <= turn.at for at in history.changed_at.get(number, ())):
            return Miss(missed, MissCause.AGENT, f"the agent changed block {block.id}", block.id)
    return Miss(missed, MissCause.UNKNOWN, "nothing that anna can see changed")


def _total(amounts: list[float | None]) -> float | None:
    """The sum, or None if any amount is unknown."""
    return None if None in amounts else sum(filter(None, amounts), 0.0)
