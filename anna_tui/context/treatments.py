"""What anna's rewrites and the user's directives make of each block in a view."""

from collections.abc import Mapping

from msgspec import Struct

from anna_tui.context.calibration import Calibration
from anna_tui.context.sizes import rewritten_tokens
from anna_tui.model.blocks import Block, Size
from anna_tui.model.directives import Directive, Verb
from anna_tui.model.entries import BlockFlag, BlockState, Treatment
from anna_tui.model.parts import Kind
from anna_tui.model.rewrites import Effect, Rewrite

_NO_FLAGS: frozenset[BlockFlag] = frozenset()
_STATES = {Verb.COMPRESS: BlockState.COMPRESSED, Verb.EDIT: BlockState.EDITED}


class Steered(Struct, frozen=True):
    """The rewrites and directives of a view. One of an earlier turn has only that turn's rewrites."""

    at_last_turn: Mapping[str, Rewrite]
    now: Mapping[str, Rewrite]
    wanted: Mapping[str, Directive | None] = {}
    """By block id: the change that the user asks for, or None to have the block as it was."""
    flags: Mapping[str, BlockFlag] = {}
    """By block id, like `wanted`."""

    def concerns(self, block: Block) -> bool:
        by_key = block.key in self.at_last_turn or block.key in self.now
        return by_key or block.id in self.wanted or block.id in self.flags


def treat(block: Block, reported: int | None, steered: Steered, calibration: Calibration) -> Treatment:
    """What becomes of a block. `reported` is its share of the last turn's prompt, if it was in it."""
    if reported is not None and not steered.concerns(block):  # as with nearly all
        return Treatment(reported, reported, False)
    sent = _altering(steered.at_last_turn.get(block.key))
    rewrite, queued = _next_sent(block, steered)
    share = reported if rewrite == sent else None
    tokens = rewritten_tokens(block, rewrite, calibration) if share is None else share
    original = tokens if not rewrite else reported if reported and not sent else calibration.estimate(block)
    if queued:
        state = BlockState.QUEUED
    else:
        state = _STATES.get(rewrite.verb or Verb.DROP, BlockState.DROPPED) if rewrite else BlockState.KEPT
    flags = frozenset({flag}) if (flag := steered.flags.get(block.id)) else _NO_FLAGS
    text = rewrite.text or None if rewrite else None
    return Treatment(tokens, original, share is None, state, text, flags, pending=rewrite != sent)


def _next_sent(block: Block, steered: Steered) -> tuple[Rewrite | None, bool]:
    """The rewrite that the next request will carry, and whether a change is waiting besides."""
    current = steered.now.get(block.key)
    if block.id not in steered.wanted or block.kind is Kind.TOOL_DEFINITION:
        return _altering(current), False
    if not (directive := steered.wanted[block.id]):
        return None, False
    is_applied = bool(current and current.directive_id == directive.id)
    if is_applied or directive.waits:
        return _altering(current), not is_applied
    text, size = directive.text or "", directive.size or Size()
    return Rewrite(block.key, Effect.REPLACE, text, size, directive.verb), False


def _altering(rewrite: Rewrite | None) -> Rewrite | None:
    return rewrite if rewrite and rewrite.alters else None
