import pytest

from anna_tui.errors import AnnaError
from anna_tui.model.directives import Position
from anna_tui.service.steering.pins import move_pin, pin, pin_text, pins_in
from tests.support.clients import noise
from tests.support.transcripts import ClaudeLog, entry_for


@pytest.fixture
def log(project):
    log = ClaudeLog(project / "session.jsonl")
    log.user("Never edit migrations/.")
    log.reply(
        {"type": "thinking", "thinking": "Hm.", "signature": "abc"}, "Understood.", model="claude-haiku-4-5"
    )
    return log


async def test_a_pin_on_a_session_that_is_not_live_says_when_it_takes_effect(workspace, log):
    rule = (await log.view(workspace)).entries[1].block
    [warning] = (await pin(workspace, [rule], Position.RECENCY_TOP)).warnings
    assert "once it is resumed through anna" in warning
    assert (await log.view(workspace)).zones["recency"][0].pin is Position.RECENCY_TOP


async def test_one_refusal_pins_nothing(workspace, log):
    view = await log.view(workspace)
    unseen, rule, thinking, _ = (entry.block for entry in view.entries)
    for refused, reason in ((thinking, "Thinking cannot be pinned"), (unseen, "has not seen")):
        with pytest.raises(AnnaError, match=reason):
            await pin(workspace, [rule, refused], Position.PRIMACY_TOP)
    assert await pins_in(workspace, view.session.id) == []


async def test_pins_together_may_take_a_tenth_of_the_window(workspace, log):
    calls = [log.tool("Bash", {"command": "make"}, noise(tag, 900)) for tag in "ab"]
    log.reply("Done.", model="claude-haiku-4-5")
    first, second = [entry_for(await log.view(workspace), call).block for call in calls]
    await pin(workspace, [first], Position.PRIMACY_TOP)
    with pytest.raises(AnnaError, match=r"10% of the window \(20k tokens\)"):
        await pin(workspace, [second], Position.PRIMACY_TOP)


async def test_a_pin_moves_through_its_zone_and_no_further(workspace, log):
    session = (await log.view(workspace)).session
    [first], [second] = [
        (await pin_text(workspace, session, t, Position.PRIMACY_BOTTOM)).blocks for t in "ab"
    ]
    assert [await move_pin(workspace, second, -1) for _ in range(3)] == [True, True, False]
    pins = await pins_in(workspace, session.id)
    assert [(pin.block_id, pin.position) for pin in pins] == [
        (second.id, "primacy-top"),
        (first.id, "primacy-bottom"),
    ]
