"""Gives each block of a context its age, its flags and its staleness."""

import math
from collections.abc import Container, Iterable, Mapping, Sequence

from anna_tui.context.relations import calls_of, relate
from anna_tui.model.blocks import Block
from anna_tui.model.entries import Entry, Flag
from anna_tui.model.pins import Position
from anna_tui.model.runs import Runs
from anna_tui.model.turns import Turn

STALENESS_STEPS = (2_000, 10_000, 40_000, 160_000)
"""In tokens times turns. From the second step on, a block is stale."""


def entry_turns(turns: Iterable[Turn]) -> dict[int, int]:
    """For each block number, the latest turn at which the block entered the context."""
    entered: dict[int, int] = {}
    before = Runs()
    for turn in turns:
        after = turn.after
        entered.update(dict.fromkeys(after.without(before), turn.number))
        before = after
    return entered


def relevance_boost(references: int) -> float:
    return 1 + math.log2(1 + references)


def make_entries(
    blocks: Sequence[Block],
    turns: Sequence[int],
    tokens: Sequence[int],
    *,
    reported: Container[int],
    now: int,
    pins: Mapping[str, Position],
) -> list[Entry]:
    """`reported` has the numbers of the blocks that a provider's figure covers. `now` is the turn shown."""
    calls = calls_of(blocks)
    entries = []
    for index, relations in enumerate(relate(blocks, calls, turns)):
        block, call, flags = blocks[index], calls[index], relations.flags
        boost = relevance_boost(relations.references)
        staleness = max(0, now - turns[index]) * tokens[index] / boost
        pin = pins.get(block.id)
        if block.traits.redacted:
            flags |= {Flag.REDACTED}
        if staleness >= STALENESS_STEPS[1] and not pin and Flag.INSTRUCTIONS not in flags:
            flags |= {Flag.STALE}
        estimated = block.number not in reported
        entries.append(
            Entry(
                block,
                turns[index],
                tokens[index],
                estimated,
                call.traits,
                call.tool,
                relations,
                flags,
                boost,
                staleness,
                pin,
            )
        )
    return entries
