"""How large each block is: measured when it is stored, and reconciled with the provider's total."""

import string
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate, pairwise

from msgspec.structs import replace

from anna_tui.context.calibration import Calibration
from anna_tui.context.forecast import is_prompt
from anna_tui.context.models import image_tokens
from anna_tui.model.blocks import Block, BlockFeatures, Size
from anna_tui.model.parts import Kind, Part, Role
from anna_tui.model.rewrites import Effect, Rewrite

_CAPITALS, _SYMBOLS = string.ascii_uppercase.encode(), string.punctuation.encode()
# A provider's total that is further than both of these above the estimates is no tokenizer's difference.
_MOST_SPREAD, _MOST_SPREAD_TOKENS = 0.3, 100
UNACCOUNTED = Block(
    "unlisted", "", -1, "unaccounted", Kind.UNSEEN, Role.SYSTEM, None, None, 1, 0, "", Size(),
    BlockFeatures(
        "Not accounted for: tokens that the provider counted and the request does not show, such as a"
        " gateway's own prompt, the provider's own tools, or history that it keeps on its side.",
        opaque=True,
    ),
)  # fmt: skip
"""Stands in a view for what `reconcile` leaves over. It is never stored, and its label is its text."""


def measure(part: Part, model: str, count: Callable[[str], int]) -> Size:
    if part.kind is Kind.UNSEEN:
        return Size()
    data = part.text.encode()
    return Size(
        counted=count(part.text),
        characters=len(data),
        lines=data.count(b"\n"),
        capitals=len(data) - len(data.translate(None, _CAPITALS)),
        symbols=len(data) - len(data.translate(None, _SYMBOLS)),
        fixed=sum(image_tokens(image, model) for image in part.images),
    )


def rewritten_tokens(block: Block, rewrite: Rewrite | None, calibration: Calibration) -> int:
    if not rewrite or not rewrite.alters:
        return calibration.estimate(block)
    return calibration.estimate(replace(block, size=rewrite.size)) if rewrite.effect is Effect.REPLACE else 0


def reconcile(
    blocks: Sequence[Block], rewrites: Mapping[str, Rewrite], calibration: Calibration, reported: int | None
) -> list[int]:
    """Tokens for each block of one request, adding up to `reported` if the provider gave a figure.

    If that is more than the blocks can explain, each keeps its estimate and the rest is left over.
    """
    estimates = _estimates(blocks, rewrites, calibration)
    if reported is None or not blocks:
        return estimates
    # What cannot be read takes the difference, so that it is not spread over the blocks that can.
    unreadable = [i for i, b in enumerate(blocks) if b.features.opaque and b.kind is not Kind.THINKING]
    unseen = [index for index in unreadable if blocks[index].kind is Kind.UNSEEN]
    missing = reported - sum(estimates)
    if missing >= 0 and (takers := unseen or unreadable):
        for index, share in zip(takers, _apportion(missing, [1] * len(takers)), strict=True):
            estimates[index] += share
        return estimates
    if missing > max(_MOST_SPREAD_TOKENS, _MOST_SPREAD * sum(estimates)):
        return estimates
    return _apportion(reported, estimates)


def _estimates(
    blocks: Sequence[Block], rewrites: Mapping[str, Rewrite], calibration: Calibration
) -> list[int]:
    sheds = calibration.weights["shed thinking"] > 0.8
    last_prompt = max((i for i, block in enumerate(blocks) if is_prompt(block)), default=0) if sheds else 0
    return [
        0
        if block.kind is Kind.UNSEEN or (block.kind is Kind.THINKING and index < last_prompt)
        else rewritten_tokens(block, rewrites.get(block.key), calibration)
        for index, block in enumerate(blocks)
    ]


def _apportion(total: int, weights: list[int]) -> list[int]:
    """Split the total by the weights. Rounding the running sum makes the shares add up exactly."""
    whole = sum(weights) or 1
    bounds = (total * so_far // whole for so_far in accumulate(weights, initial=0))
    return [end - start for start, end in pairwise(bounds)]
