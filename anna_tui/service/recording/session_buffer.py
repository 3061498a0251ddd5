"""One session's blocks and turns in memory, and what a step does to them."""

from collections.abc import Iterable
from itertools import chain

from msgspec import Struct, field
from msgspec.structs import replace

from anna_tui.context.calibration import Calibration, learn
from anna_tui.context.compaction import was_compacted
from anna_tui.context.forecast import Forecast, forecast, hidden_thinking
from anna_tui.context.sizes import rewritten_tokens
from anna_tui.model.blocks import Block, Content
from anna_tui.model.parts import KeyedPart, Kind
from anna_tui.model.ranges import BlockRanges
from anna_tui.model.rewrites import Rewrite
from anna_tui.model.turns import NO_EXTRAS, ContextDelta, ModelCall, Source, Turn
from anna_tui.service.recording.blocks import Prepared, new_block
from anna_tui.wire.parts import digest


class Changes(Struct):
    """What has yet to be written to the store."""

    blocks: list[tuple[Block, Content]] = field(default_factory=list)
    resized: dict[int, Block] = field(default_factory=dict)
    rekeyed: list[Block] = field(default_factory=list)
    turns: dict[str, Turn] = field(default_factory=dict)
    discarded: list[Turn] = field(default_factory=list)


class SessionBuffer:
    def __init__(
        self, session_id: str, blocks: dict[int, Block], turns: list[Turn], side_calls: set[str]
    ) -> None:
        self.session_id = session_id
        self.blocks = blocks
        self.turns = {turn.message_id: turn for turn in turns}
        self.last = turns[-1] if turns else None
        self._numbers = {block.key: number for number, block in blocks.items()}
        self._side_calls = side_calls
        self._changes = Changes()
        self._is_out_of_order = False
        self._wire_turns = {n: t.message_id for t in turns if t.source is Source.WIRE for n in t.reply}
        """For each block that a reply on the wire held, by number, that reply's turn."""
        self._by_reply = {turn.reply: turn for turn in turns if turn.reply.spans}

    def knows(self, key: str) -> bool:
        return key in self._numbers

    def lacks(self, keyed: KeyedPart, source: Source) -> bool:
        """Whether the part is new or has changed. Only the wire can show a change."""
        number = self._numbers.get(keyed.key)
        return number is None or (source is Source.WIRE and self.blocks[number].digest != keyed.part.digest)

    def has_turn_of(self, step: ContextDelta) -> bool:
        """Whether this very request is on record, as when a recorder stored it and died before it said so."""
        same_time = [t for t in self.turns.values() if t.source is Source.WIRE and t.at == step.at]
        if not same_time or not all(self.knows(keyed.key) for keyed in (*step.sent, *step.reply)):
            return False
        sent, reply = set(self.numbers(step.sent)), self.numbers(step.reply)
        return any(sent <= set(t.context) and (not step.call or reply == list(t.reply)) for t in same_time)

    def add_block(self, block_id: str | None, keyed: KeyedPart, prepared: Prepared, at: float) -> None:
        """Adds a block or, given no id, a new version of the block that has the part's key."""
        if block_id:
            block = new_block(block_id, self.session_id, len(self.blocks), keyed, prepared, at)
        else:
            old = self.blocks[self._numbers[keyed.key]]
            block = new_block(old.id, self.session_id, old.number, keyed, prepared, at)
            block = replace(block, kind=old.kind, version=old.version + 1)
        self.blocks[block.number], self._numbers[block.key] = block, block.number
        self._changes.blocks.append((block, prepared.content))

    def rekey(self, block: Block, key: str) -> None:
        del self._numbers[block.key]
        self.blocks[block.number], self._numbers[key] = replace(block, key=key), block.number
        self._changes.rekeyed.append(self.blocks[block.number])

    def numbers(self, parts: Iterable[KeyedPart]) -> list[int]:
        return [self._numbers[keyed.key] for keyed in parts]

    def add_turn(
        self, seen: Turn, before: Turn | None, calibration: Calibration
    ) -> tuple[Turn | None, Calibration]:
        """Merges a turn with what is known of it. `before` is the turn that its source had before it."""
        if seen.message_id in self._side_calls:
            return before, calibration
        if seen.source is Source.WIRE:
            seen, before = self._resolve_repeats(seen, before)
        known = self.turns.get(seen.message_id)
        if not known and before and seen.source is Source.TRANSCRIPT and self._wire_turns:
            seen = replace(seen, at=max(seen.at, before.at))  # Aider's history has only the time of its start
        turn = _merged(known, seen) if known else replace(seen, number=len(self.turns) + 1)
        if before and before.message_id != turn.message_id and turn.predicted_tokens is None:
            turn, calibration = self._predict(turn, before, calibration)
        if turn != known:
            self._put(turn)
            self._size_thinking(turn, calibration)
        return turn, calibration

    def message_id(self, call: ModelCall, context: BlockRanges, reply: BlockRanges, source: Source) -> str:
        """The id of a call's turn: its own, that of a matching turn on record, or its context's hash."""
        if call.message_id:
            return call.message_id
        known = self._by_reply.get(reply) if source is Source.TRANSCRIPT else None
        if known and known.usage and call.usage and known.usage.counts == call.usage.counts:
            return known.message_id  # its file is read again, perhaps with more or less of its history
        shared = reversed(list(reply)) if source is Source.TRANSCRIPT else ()
        by_reply = (id for number in shared if (id := self._wire_turns.get(number, "")) in self.turns)
        by_usage = (
            t.message_id
            for t in (self.turns.values() if self._wire_turns else ())
            if t.source is Source.WIRE and t.usage and call.usage and t.usage.counts == call.usage.counts
        )
        return next(chain(by_reply, by_usage), None) or digest(str(context))

    def removed_by(self, rewrites: Iterable[Rewrite], calibration: Calibration) -> tuple[int, int]:
        """The tokens that the rewrites took out, before and after calibration."""
        altered = [(self.blocks[self._numbers[each.key]], each) for each in rewrites if self.knows(each.key)]
        return (
            sum(block.size.counted + block.size.fixed - each.size.counted for block, each in altered),
            sum(
                calibration.estimate(block) - rewritten_tokens(block, each, calibration)
                for block, each in altered
            ),
        )

    def take_changes(self) -> Changes:
        if self._is_out_of_order:
            for number, turn in enumerate(sorted(self.turns.values(), key=_order), 1):
                if turn.number != number:
                    self._put(replace(turn, number=number))
            self._is_out_of_order = False
        changes, self._changes = self._changes, Changes()
        return changes

    def _resolve_repeats(self, seen: Turn, before: Turn | None) -> tuple[Turn, Turn | None]:
        if before and before.source is Source.WIRE and before.context == seen.context:
            del self.turns[before.message_id]
            self._changes.discarded.append(before)
            self.last = max(self.turns.values(), key=_order, default=None)
            before = self.last
        known = self.turns.get(seen.message_id)
        if known and known.source is Source.WIRE:  # a server that reuses ids
            seen = replace(seen, message_id=f"{seen.message_id}/{len(self.turns) + 1}")
        return seen, before

    def _predict(self, turn: Turn, before: Turn, calibration: Calibration) -> tuple[Turn, Calibration]:
        expected = forecast(before, turn.context, self.blocks, calibration)
        compacted = turn.compacted or was_compacted(before.after, turn.context, self.blocks)
        if turn.removed_size == before.removed_size:
            turn = replace(turn, removed_tokens=before.removed_tokens)
        else:
            untouched = expected.tokens + (before.removed_tokens if before.usage else 0)
            expected = Forecast(max(1, untouched - turn.removed_tokens), {}, instructive=False)
            if turn.usage and turn.removed_size and not compacted:  # the usage says better than an estimate
                turn = replace(turn, removed_tokens=untouched - turn.usage.prompt_tokens)
        if turn.usage and expected.instructive and before.model == turn.model:
            calibration = learn(
                calibration, turn.model, expected.measures, turn.usage.prompt_tokens - expected.tokens
            )
        return replace(turn, predicted_tokens=expected.tokens, compacted=compacted), calibration

    def _put(self, turn: Turn) -> None:
        self.turns[turn.message_id] = self._changes.turns[turn.message_id] = turn
        if turn.source is Source.WIRE:
            self._wire_turns |= dict.fromkeys(turn.reply, turn.message_id)
        if not self.last or self.last.message_id == turn.message_id or _order(turn) > _order(self.last):
            self.last = turn
        self._is_out_of_order |= self.last.number != len(self.turns)  # an earlier turn arrived late

    def _size_thinking(self, turn: Turn, calibration: Calibration) -> None:
        reply = [self.blocks[number] for number in turn.reply]
        sealed = [block for block in reply if block.kind is Kind.THINKING and block.features.opaque]
        if turn.usage and sealed:
            share = hidden_thinking(turn.usage, reply, calibration) // len(sealed)
            for block in sealed:
                resized = replace(block, size=replace(block.size, fixed=share))
                self.blocks[block.number] = self._changes.resized[block.number] = resized


def _order(turn: Turn) -> tuple[float, int]:
    return turn.at, turn.number


def _merged(known: Turn, seen: Turn) -> Turn:
    """Two records of one turn, merged. The wire prevails, and a transcript may give a reply in pieces."""
    if seen.source is Source.WIRE:
        compacted = known.compacted or seen.compacted
        return replace(
            seen, number=known.number, predicted_tokens=known.predicted_tokens, compacted=compacted
        )
    if known.source is Source.WIRE:
        usage = known.usage or seen.usage
        if usage and seen.usage and usage.extras == NO_EXTRAS:  # an earlier release kept only the counts
            usage = replace(usage, extras=seen.usage.extras)
        return replace(known, usage=usage, compacted=known.compacted or seen.compacted)
    known = replace(known, usage=seen.usage or known.usage)
    if seen.reply == known.reply and seen.at == known.at and len(seen.context) > len(known.context):
        known = replace(known, context=seen.context)  # more of its history has been found
    if seen.context != known.context:
        known = replace(known, reply=known.reply.plus(seen.reply.without(known.reply)))
    else:  # it is being read again, perhaps by better rules
        known = replace(known, reply=seen.reply, cache_seconds=seen.cache_seconds)
    return replace(known, at=min(known.at, seen.at) if seen.is_copied else known.at, is_copied=seen.is_copied)
