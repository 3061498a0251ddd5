import asyncio
import re
from contextlib import nullcontext

import pytest

from anna_tui.demo import story
from anna_tui.service.context.view import view_context
from anna_tui.service.directives import active_directives
from anna_tui.service.steering import pins
from anna_tui.service.steering.suspensions import suspend
from tests.support.proxy import eventually

pytestmark = pytest.mark.slow


async def changed(workspace):
    entries = (await view_context(workspace, "demo")).entries
    return [(entry.subject.label[:17], entry.state) for entry in entries if entry.state != "kept"]


async def test_a_change_shows_its_price_and_waits_for_an_answer(workspace, demo, screen):
    async with screen() as driver:
        await driver.press("2", *"jjjjj", "d")
        assert "One-off cost" in str(driver.app.screen.query_one("Static").content)
        await driver.press("escape")
        assert await changed(workspace) == []
        await driver.press("d", "f")
        assert await changed(workspace) == [("package-lock.json", "queued")]
        await driver.press("c", "enter")
        assert await changed(workspace) == [("package-lock.json", "compressed")] and "(was 5" in driver.text()
        await driver.press("z", "z", "Z")
        assert await changed(workspace) == [("package-lock.json", "queued")]
        await driver.press("u", "enter")
        assert await changed(workspace) == []


async def test_a_range_is_dropped_with_a_lesson_and_a_note_is_queued(workspace, demo, screen):
    async with screen() as driver:
        await driver.press("2", *"jjjjvj", "D", *"No.", "enter")
        await driver.press("enter")
        await driver.press("n", *"Hi.", "enter")
        assert [state for _, state in await changed(workspace)] == ["dropped"] * 3 + ["queued"]


async def test_the_built_in_editor_makes_a_version_with_a_diff(workspace, demo, screen):
    async with screen() as driver:
        await driver.press("2", "e", *"Now: ", "escape")
        await driver.press("escape", "e", "escape")  # a cancelled draft is resumed
        await driver.press("enter", ".")
        assert "+Now: Login is broken" in driver.text("#detail")


async def test_an_editor_that_fails_is_reported(workspace, demo, screen, monkeypatch):
    monkeypatch.setenv("EDITOR", "false")
    async with screen() as driver:
        driver.app.suspend = nullcontext  # there is no terminal to hand over
        await driver.press("2", "e")
        assert driver.toasts[-1] == "false exited with 1, so nothing was changed."
        assert driver.app.screen is driver.app.context


async def test_a_held_request_shows_its_age_and_its_key(workspace, player, screen):
    async def is_held():
        return (await view_context(workspace, "demo")).controls.is_holding(workspace.clock())

    async with screen(size=(80, 24)) as driver:
        await driver.press("i")
        turn = asyncio.create_task(player.play(story.LIVE[0]))
        await eventually(is_held)
        await driver.settle()
        assert "HELD 0:00  a sends request 15" in driver.text()
        await driver.press("a")
        await asyncio.wait_for(turn, 120)
        await driver.press("i")
        assert "turn 15" in driver.text() and "HOLD" not in driver.text()


async def test_one_key_accepts_the_plan_and_one_pins_a_lost_block_back(workspace, player, screen):
    for scripted in story.LIVE[:5]:
        await player.play(scripted)
    async with screen() as driver:
        assert "PLAN" in driver.text()
        await driver.press("A")
        assert "PLAN" not in driver.text() and await changed(workspace)
        await player.play(story.LIVE[5])
        await driver.settle()
        await driver.press("C", *"session.py", "enter")
        assert (
            "def login"
            in (await pins.pinned_texts(workspace, await active_directives(workspace, "demo")))[-1].text
        )


async def test_a_compressed_block_is_copied_as_the_model_has_it(demo, screen):
    async with screen() as driver:
        await driver.press("2", "j", "j", "j", "y")
        original = driver.app.clipboard
        await driver.press("c", "enter")
        await driver.press("y")
        assert driver.app.clipboard == driver.panes.zone.row.subject.treatment.text != original


async def test_a_rule_with_a_secret_is_refused_and_a_suspended_one_stays_in_view(workspace, demo, screen):
    async with screen() as driver:
        await driver.press("r", *"Use ghp_", *"a1" * 18, "enter")
        assert "looks like a secret" in str(driver.toasts[-1])
        await driver.press("r", *"Use tabs.", "enter")
        pin = (await pins.pins_in(workspace, "demo"))[-1]
        async with workspace.database.transaction():
            await suspend(workspace, "demo", [pin.directive_id])
        await driver.settle()
        assert re.search(r"\bS .*Use tabs|Use tabs.*\bS\b", driver.text())
