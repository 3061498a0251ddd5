import pytest

from anna_tui.service.memory.queries import what_broke
from anna_tui.ui.keymap import MEMORY_ACTIONS
from tests.support.work import BAD, ROOT, Work

pytestmark = pytest.mark.slow


async def test_from_a_consequence_to_what_the_model_saw(week, screen):
    async with screen("thursday") as driver:
        await driver.press("m", "2", "+")
        assert all(word in driver.text("#consequences") for word in ("claude-code", "Broke", "fix:"))
        await driver.press("right", "right")
        assert "claude-code" not in driver.text("#consequences")
        await driver.press("2", "g")
        await driver.press_until("j", lambda: "test_total: fixed" in driver.app.overlay.line.text)
        await driver.press("enter")
        assert f"+{BAD}" in driver.text("#reader") and "The same mistake was made" in driver.text("#reader")
        await driver.press_until("j", lambda: "Suspect 1" in driver.app.overlay.line.text)
        turn = driver.app.overlay.line.origin.turn
        await driver.press("w")
        view = driver.app.context.view
        assert (driver.app.screen, view.session.id, view.turn) == (driver.app.context, "wednesday", turn)


async def test_correcting_a_verdict_and_a_lesson(workspace, week, screen):
    async with screen("thursday") as driver:
        await driver.press("4", "enter", "V", *"flaky", "enter")
        assert "Flaky: test_total" in driver.text("#reader")
        await driver.press("e", *"Timing", "enter")
        assert "Lesson (yours): Timing" in driver.text("#reader")
        await driver.press("V", *"close", "enter", "q", "q")
        assert "test_total" not in driver.text("#memory")
    assert (await what_broke(workspace, ROOT))[0].correction.lesson == "Timing"


async def test_asking(week, screen):
    async with screen("thursday") as driver:
        await driver.press("m", "/", *"speeding", "enter")
        assert "Speed up the cart." in driver.text("#reader")
        await driver.press("escape", "W", *"cart.py", "enter")
        assert "Reason: " in driver.text("#reader")
        await driver.press("escape", "T")
        assert "failed  test  turn" in driver.text("#reader")
        await driver.press("escape", "W", *"cart.py:3", "enter")
        assert "Cannot read" in driver.toasts[-1]


async def test_new_breakages_appear_and_the_cursor_stays(workspace, project, screen):
    (work := Work(project)).break_total()
    await work.store(workspace)
    async with screen("monday") as driver:
        assert "BROKE  test_total" in driver.text("#memory")
        await driver.press("m", "2", "j")
        before = driver.app.overlay.line.about
        work.edit("mail.py", "retries = 1", "retries = 0")
        work.red("tests/test_mail.py::test_[/b]\x1b")
        await work.store(workspace)
        await driver.settle()
        assert "test_[/b]" in driver.text("#consequences") and "\x1b" not in driver.text()
        assert driver.app.overlay.line.about == before


async def test_a_prediction_is_shown_with_its_makers_record(week, screen):
    async with screen("thursday") as driver:
        assert "0 of 1 held" in " ".join(driver.text("#memory").split())
        await driver.press("3", "G")
        assert "0 of 1 held" in " ".join(driver.text("#detail").split())


@pytest.mark.parametrize("size", [(120, 36), (20, 6)])
@pytest.mark.parametrize("session", ["thursday", None])
async def test_every_action_can_be_taken_anywhere(workspace, project, screen, session, size):
    if session:
        (work := Work(project, session)).break_total()
        await work.store(workspace)
    async with screen(session, size) as driver:
        for action in MEMORY_ACTIONS:
            if not driver.app.overlay:
                await driver.press("m", "j", "j")
            await driver.app.screen_actions.perform(action.id)
            await driver.drain()
            if driver.app.screen not in (driver.app.overlay, driver.app.context):
                await driver.press("escape")
        assert driver.app.is_running
