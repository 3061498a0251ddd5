"""Recognises a compaction that the agent did not announce."""

from collections.abc import Mapping

from anna_tui.model.blocks import Block
from anna_tui.model.parts import Kind, Role
from anna_tui.model.ranges import BlockRanges


def was_compacted(before: BlockRanges, context: BlockRanges, blocks: Mapping[int, Block]) -> bool:
    """Whether a history lost its beginning, or gained a summary. A rewind cuts only its end."""
    gone, added = before.without(context), context.without(before)
    if not gone:
        return False
    if any(blocks[number].kind is Kind.SUMMARY for number in added):
        return True
    replies = [n for n in before if blocks[n].role is Role.ASSISTANT and blocks[n].kind is not Kind.THINKING]
    lost = set(gone)
    # A window that slides loses about as much as it gains, and is no compaction.
    return bool(replies) and replies[0] in lost and replies[-1] not in lost and len(gone) > 2 * len(added)
