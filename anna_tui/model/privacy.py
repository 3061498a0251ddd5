"""What stands for a block whose text the user does not want stored."""

from anna_tui.model.blocks import Block

WITHHELD = "text not stored"
"""The label of such a block."""
NO_TEXT = 'its text was not stored (privacy = "metadata")'


def is_withheld(block: Block) -> bool:
    return block.features.label == WITHHELD
