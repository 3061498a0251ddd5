import random

import pytest

from anna_tui.context.calibration import Calibration, calibration_for
from anna_tui.context.models import encoding_of, image_tokens
from anna_tui.machine.tokenizer import counter
from anna_tui.model.parts import Image
from anna_tui.service.workspace import open_workspace
from tests.support.clients import noise
from tests.support.transcripts import ClaudeLog


def billed_at(log, ratio, turns, seed=0):
    """A session whose provider counts `ratio` times what o200k does."""
    chance, count = random.Random(seed), counter("o200k_base")
    log.user("Go.")
    for turn in range(turns):
        output = noise(f"turn{turn}", chance.randrange(50, 300))
        log.tool("Bash", {"command": "show"}, output)
        log.tokens += round(ratio * count(output)) + 70 - 400
    log.reply("Done.")


def errors_on_growth(view):
    prompts = [turn.usage.prompt_tokens for turn in view.turns]
    pairs = zip(view.turns[1:], prompts, strict=False)
    return [
        abs(turn.predicted_tokens - turn.usage.prompt_tokens) / (turn.usage.prompt_tokens - before)
        for turn, before in pairs
    ]


@pytest.mark.parametrize("ratio", [0.5, 1.15, 1.7, 3.0])
async def test_any_ratio_is_learned(workspace, project, ratio):
    billed_at(log := ClaudeLog(project / "a.jsonl"), ratio, 14)
    view = await log.view(workspace)
    assert view.turns[0].predicted_tokens is None
    assert max(errors_on_growth(view)[-5:]) < 0.03


async def test_what_was_learned_carries_over_and_is_unlearned_when_it_stops_holding(workspace, project):
    errors = []
    for name, ratio in (("first", 1.6), ("second", 1.6), ("third", 0.9)):
        billed_at(log := ClaudeLog(project / f"{name}.jsonl", session=name), ratio, 14, seed=len(name))
        errors.append(errors_on_growth(await log.view(workspace)))
    assert errors[1][0] < 0.03 < errors[0][0]
    assert max(errors[2][-5:]) < 0.03 < errors[2][0]


async def test_a_forecast_never_sees_its_own_turns_usage(project):
    forecasts = []
    for surprise in (0, 50_000):
        billed_at(log := ClaudeLog(project / str(surprise) / "a.jsonl"), 1.2, 5)
        log.user("More.")
        log.tokens += surprise
        log.reply("Done.")
        async with open_workspace(project / f"{surprise}.db") as workspace:
            forecasts.append([turn.predicted_tokens for turn in (await log.view(workspace)).turns])
    assert forecasts[0] == forecasts[1]


@pytest.mark.parametrize(
    ("model", "image", "tokens"),
    [
        ("claude-sonnet-4-5", Image(1000, 1000), 36 * 36),
        ("claude-sonnet-4-5", Image(4000, 4000), 1568),
        ("claude-opus-4-7", Image(4000, 4000), 4784),
        ("gpt-4o", Image(1024, 1024), 85 + 4 * 170),
        ("gpt-4o", Image(4000, 4000, low_detail=True), 85),
        ("gpt-4.1-mini", Image(1024, 1024), 32 * 32),
    ],
)
def test_images_go_by_the_providers_formula(model, image, tokens):
    assert image_tokens(image, model) == tokens


def test_the_encoding_follows_the_model():
    assert [encoding_of(m) for m in ("gpt-4-turbo", "gpt-4o", "gpt-4.1", "claude-opus-5")] == [
        "cl100k_base"
    ] + ["o200k_base"] * 3


async def test_a_short_message_has_tokens_whatever_frame_was_learned(workspace, project):
    (log := ClaudeLog(project / "a.jsonl")).user("Can you review the changes in this branch?")
    block, fresh = (await log.view(workspace)).entries[-1].block, calibration_for("claude-opus-4-6")
    skewed = Calibration(fresh.weights | {"prose frame": -40.0}, fresh.covariance)
    assert 1 < block.size.counted // 2 <= skewed.estimate(block) < fresh.estimate(block)
