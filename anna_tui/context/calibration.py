"""Turns the public tokenizer's counts into a model's own, and learns how from the reported usage.

A block's tokens are a weighted sum of a few measures of it. Each turn reports one such sum, the growth
of the prompt, and a Kalman filter moves the weights toward it in proportion to their uncertainty.
"""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from operator import itemgetter, mul

from msgspec import Struct

from anna_tui.context.models import claude_version, gpt_version
from anna_tui.model.blocks import Block
from anna_tui.model.parts import Kind

Measures = dict[str, float]

_CATEGORIES = {
    Kind.TOOL_CALL: "call",
    Kind.TOOL_RESULT: "result",
    Kind.THINKING: "thinking",
    Kind.REMINDER: "reminder",
}
# The tokens that frame one block of each category.
_CLAUDE_FRAMES = {"listing": 30, "result": 20, "call": 50, "thinking": 20, "reminder": 30, "prose": 5}
_OTHER_FRAMES = {"listing": 12, "result": 12, "call": 12, "thinking": 0, "reminder": 4, "prose": 4}
_NAMES = {
    each: (f"{each} frame", "counted", f"{each} counted", "characters", "lines", "capitals", "symbols")
    for each in _CLAUDE_FRAMES
}
_WEIGHTS_OF = {names[0]: itemgetter(*names) for names in _NAMES.values()}
_SURPRISE_LIMIT = 4.0  # in variances; beyond it a turn probably held something that anna did not see
_SHIFT_AFTER = 3  # that many surprises in one direction are a new ratio, not accidents
_FORGETTING = 0.002


class Calibration(Struct, frozen=True):
    weights: dict[str, float]
    covariance: list[list[float]]
    surprises: int = 0
    """How many turns in a row were far over (positive) or far under (negative) their forecast."""

    def tokens(self, measures: Mapping[str, float]) -> float:
        return sum(self.weights[name] * amount for name, amount in measures.items())

    def estimate(self, block: Block) -> int:
        """The block's tokens, and at least half the public count: a frame can be learned as negative."""
        names, amounts = _measured(block)
        weighed = round(sum(map(mul, _WEIGHTS_OF[names[0]](self.weights), amounts)))
        return max(1, block.size.counted // 2, weighed) + block.size.fixed


def measures_of(blocks: Iterable[Block], sign: int = 1, into: Measures | None = None) -> Measures:
    total = {} if into is None else into
    for block in blocks:
        for name, amount in zip(*_measured(block), strict=True):
            total[name] = total.get(name, 0) + sign * amount
    return total


def _measured(block: Block) -> tuple[tuple[str, ...], tuple[float, ...]]:
    """The names and amounts of a block's measures.

    Those of texture are taken relative to typical text, so that they do not rival `counted`.
    """
    size, counted = block.size, block.size.counted
    return _NAMES["listing" if block.features.numbered else _CATEGORIES.get(block.kind, "prose")], (
        1,
        counted,
        counted,
        size.characters - 3.5 * counted,
        size.lines - 0.08 * counted,
        size.capitals - 0.15 * counted,
        size.symbols - 0.4 * counted,
    )


@lru_cache
def is_public(model: str) -> bool:
    """Whether the public tokenizer is the model's own."""
    return bool(gpt_version(model)) or model.startswith(("o1", "o3", "o4", "codex"))


@lru_cache
def _priors(model: str) -> dict[str, tuple[float, float]]:
    """Each weight's mean and standard deviation before any usage is seen."""
    claude = claude_version(model)
    ratio = 1.0 if not claude else 1.55 if claude >= (4, 7) else 1.17
    spread, texture = 0.2 if is_public(model) else 1.0, 1.0 if claude else 0.0
    priors = {
        "counted": (ratio, 0.15 * spread),
        "characters": (0.04 * texture, 0.04 * spread),
        "lines": (0.0, 0.3 * spread),
        "capitals": (0.2 * texture, 0.15 * spread),
        "symbols": (0.1 * texture, 0.1 * spread),
        "turn": (0.0, 10 * spread),
        "unbilled reply": (20.0, 20.0),
        # The share of earlier thinking that the provider leaves out once the user speaks again.
        "shed thinking": (float(is_public(model) and (gpt_version(model) or (0, 0)) < (5, 6)), 0.3),
    }
    for category, frame in (_CLAUDE_FRAMES if claude else _OTHER_FRAMES).items():
        priors[f"{category} counted"] = (0.0, 0.07 * spread)
        priors[f"{category} frame"] = (frame, 30 * spread)
    return priors


def calibration_for(model: str, stored: Calibration | None = None) -> Calibration:
    """The model's stored calibration, or a fresh one if that is about other measures."""
    priors = _priors(model)
    if stored and list(stored.weights) == list(priors):
        return stored
    variances = [deviation**2 for _, deviation in priors.values()]
    covariance = [[v if i == j else 0.0 for j in range(len(variances))] for i, v in enumerate(variances)]
    return Calibration({name: mean for name, (mean, _) in priors.items()}, covariance)


def learn(calibration: Calibration, model: str, measures: Measures, error: float) -> Calibration:
    """The calibration after one turn. `error` is the reported tokens less the forecast from `measures`."""
    amounts = [measures.get(name, 0.0) for name in calibration.weights]
    pulls = [sum(map(mul, row, amounts)) for row in calibration.covariance]
    variance = sum(map(mul, pulls, amounts)) + _noise(model, measures)
    surprise = error**2 / variance / _SURPRISE_LIMIT
    surprises = _count_surprises(calibration.surprises, surprise, error, measures)
    if abs(surprises) >= _SHIFT_AFTER:
        ratio = calibration.weights["counted"] + error / measures["counted"]
        return Calibration(calibration.weights | {"counted": ratio}, calibration_for(model).covariance)
    gains = [pull / (variance * max(1.0, surprise)) for pull in pulls]
    weights = {
        name: w + gain * error for (name, w), gain in zip(calibration.weights.items(), gains, strict=True)
    }
    kept = 1 - _FORGETTING
    covariance = [
        [(cell - gain * pull) * kept for cell, pull in zip(row, pulls, strict=True)]
        for row, gain in zip(calibration.covariance, gains, strict=True)
    ]
    for index, (_, deviation) in enumerate(_priors(model).values()):
        covariance[index][index] += deviation**2 * _FORGETTING
    return Calibration(weights, covariance, surprises)


def _noise(model: str, measures: Measures) -> float:
    scale = 0.3 if is_public(model) else 1.0
    framing = 30 + 50 * measures.get("unbilled reply", 0)
    wording = 0.025 * measures.get("counted", 0)
    return (scale * framing) ** 2 + (scale * wording) ** 2 + (0.1 * measures.get("shed thinking", 0)) ** 2


def _count_surprises(so_far: int, surprise: float, error: float, measures: Measures) -> int:
    if measures.get("counted", 0) < 300:  # too little text to say anything about the ratio
        return so_far
    if surprise < 1 or abs(error) < 0.15 * measures["counted"]:
        return 0
    return max(so_far, 0) + 1 if error > 0 else min(so_far, 0) - 1
