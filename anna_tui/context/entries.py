"""Gives each block of a context its age, its flags and its staleness."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence

from anna_tui.context.relations import calls_of, relate
from anna_tui.model.blocks import Block
from anna_tui.model.directives import Position
from anna_tui.model.entries import BlockFlag, BlockState, Entry, Treatment, TreeHistory
from anna_tui.model.ranges import BlockRanges
from anna_tui.model.turns import Turn

STALENESS_STEPS = (2_000, 10_000, 40_000, 160_000)
"""In tokens times turns. From the second step on, a block is stale."""
_WHOLE = (BlockState.KEPT, BlockState.QUEUED)
_STALE = frozenset({BlockFlag.STALE})
_GRADE_SHARES = (0.5, 0.25, 0.1, 0.03)


class EntryTurns:
    """When blocks entered a context. Asked again with more turns, it goes on from where it stopped."""

    def __init__(self) -> None:
        self._turns: list[Turn] = []
        self._entered: dict[int, int] = {}

    def after(self, turns: list[Turn]) -> dict[int, int]:
        """For each block number, the latest of the turns at which the block entered the context."""
        done = self._turns if turns[: len(self._turns)] == self._turns else []
        entered, before = (dict(self._entered), done[-1].after) if done else ({}, BlockRanges())
        for turn in turns[len(done) :]:
            after = turn.after
            entered.update(dict.fromkeys(after.without(before), turn.number))
            before = after
        self._turns, self._entered = turns, entered
        return entered


def make_entries(
    blocks: Sequence[Block],
    turns: Sequence[int],
    treatments: Sequence[Treatment],
    *,
    now: int,
    pins: Mapping[str, Position],
    instructing: Collection[str] = (),
    tree: TreeHistory | None = None,
) -> list[Entry]:
    """An entry for each block, as of the turn `now`. `instructing` is as in `relate`."""
    calls, entries = calls_of(blocks), []
    # There are only a few sets of flags. Sharing them keeps a large context in the processor's cache.
    distinct: dict[frozenset[BlockFlag], frozenset[BlockFlag]] = {}
    whole = [treatment.state in _WHOLE for treatment in treatments]
    entered = {block.number: turn for block, turn in zip(blocks, turns, strict=True)}
    call_turns = [entered[call.number] for call in calls]
    related = relate(blocks, calls, call_turns, whole, instructing, tree or TreeHistory())
    for block, call, turn, call_turn, treatment, relations in zip(
        blocks, calls, turns, call_turns, treatments, related, strict=True
    ):
        boost, pin = 1 + math.log2(1 + relations.references), pins.get(block.id)
        staleness = max(0, now - turn) * treatment.tokens / boost
        flags = relations.flags | treatment.flags if treatment.flags else relations.flags
        if block.features.redacted:
            flags |= {BlockFlag.REDACTED}
        if staleness >= STALENESS_STEPS[1] and not pin and BlockFlag.INSTRUCTIONS not in flags:
            flags = flags | _STALE if flags else _STALE
        flags = distinct.setdefault(flags, flags)
        entries.append(
            Entry(
                block, turn, call_turn, treatment.tokens, treatment, call.features, call.tool,
                relations, flags, boost, staleness, pin,
            )
        )  # fmt: skip
    return entries


def staleness_scale(values: Iterable[float]) -> list[float]:
    """The staleness at which each of four grades begins, among these values.

    In a long session nearly everything is past the fixed steps, so each grade is also kept to a share.
    """
    ranked = sorted(values, reverse=True) or [0]
    return [
        max(step, ranked[int(share * len(ranked))])
        for step, share in zip(STALENESS_STEPS, _GRADE_SHARES, strict=True)
    ]
