import pytest

from anna_tui.render.pull_requests import markdown_of
from anna_tui.service.reviews.queries import review_of
from anna_tui.service.sessions import get_session
from anna_tui.ui.keymap import REVIEW_ACTIONS
from tests.support.proofs import UNITTEST
from tests.support.steps import BAD, GOOD
from tests.support.work import Work

pytestmark = pytest.mark.slow


def words(driver, selector):
    return " ".join(driver.text(selector).split())


async def test_a_step_is_shown_with_its_request_reason_checks_and_diff(work, screen):
    async with screen("monday") as driver:
        await driver.press("V")
        assert "3 files +3 -1 1 finding" in words(driver, "Title")
        assert "> red step 2 test_add" in words(driver, "#findings")
        assert "-1 != 5" in words(driver, "#evidence")
        await driver.press("2", "g", "j")
        assert "> 2 agent calc.py +1 -1 broke test_add" in words(driver, "#steps")
        shown = words(driver, "#evidence")
        assert "Speed up the sums." in shown and "Subtracting is cheaper" in shown
        assert f"1 def add(a, b): 2 - {GOOD} 2 + {BAD}" in shown
        await driver.press("j")
        assert "test (unittest) was RED" in words(driver, "#evidence")


async def test_the_files_show_the_net_change(work, screen):
    await work.change("notes.txt", "one", "two")
    await work.store()
    async with screen("monday") as driver:
        await driver.press("V", ".", "G")
        assert "> notes.txt +1 -0 2 steps new" in words(driver, "#files")
        assert "+two" in words(driver, "#evidence") and "one" not in words(driver, "#evidence").split()


async def test_a_live_session_moves_neither_the_cursor_nor_the_text(work, screen):
    await work.write("long.txt", "".join(f"line {number}\n" for number in range(200)))
    await work.store()
    async with screen("monday") as driver:
        await driver.press("V", "2", "G", "3", "pagedown", "pagedown")
        subject, before = driver.app.overlay.subject, driver.text("#evidence")
        work.outside("mine.txt", "by hand\n")
        await work.write("[/b]\x1b.txt", "\x1b[2J\n")
        await work.store()
        await driver.settle()
        assert "outside mine.txt" in words(driver, "#steps") and "[/b]" in driver.text("#steps")
        assert driver.app.overlay.subject.id == subject.id
        assert driver.text("#evidence").split("\n")[0] == before.split("\n")[0]
        await driver.press("2", "G")
        assert "\x1b" not in driver.text()


async def test_a_deleted_test_is_in_pane_4_and_leads_to_its_evidence(work, screen):
    removal = await work.change(
        "test_calc.py", "def test_add(self):\n        self.assertEqual(calc.add(2, 3), 5)", "pass"
    )
    await work.run(UNITTEST)
    await work.store()
    async with screen("monday") as driver:
        assert "TEST REMOVED test_add, from test_calc.py. It was red" in words(driver, "#memory")
        assert "No check is known" not in words(driver, "#memory")
        await driver.press("4")
        await driver.press_until("j", lambda: "REMOVED" in driver.panes.memory.current.text)
        await driver.press("enter", "enter")
        assert "- def test_add(self):" in words(driver, "#evidence") and not driver.text("#findings")
        await driver.press("q", "2")
        assert driver.app.overlay.subject.origin.call_id == removal


async def test_from_a_step_to_what_the_model_saw_and_back(work, screen):
    async with screen("monday") as driver:
        await driver.press("V", "2", "g", "j")
        step = driver.app.overlay.subject
        await driver.press("w")
        assert (driver.app.screen, driver.app.view.turn) == (driver.app.context, step.origin.turn)
        await driver.press("V")
        assert driver.app.overlay.subject.id == step.id


async def test_any_session_can_be_reviewed_copied_and_sent_a_note(workspace, project, work, screen):
    (imported := Work(project, "imported")).break_total()
    await imported.store(workspace)
    async with screen("monday") as driver:
        await driver.app.show_review("imported")
        await driver.press("2", "y", "n", *"Mind", "enter")
        assert "cart.py" in driver.text("#steps") and "without snapshots" in words(driver, "#evidence")
        session = await get_session(workspace, "imported")
        assert driver.app.clipboard == markdown_of(await review_of(workspace, session))
        assert driver.app.view.session.id == "monday"
        assert await workspace.database.column("SELECT session_id FROM directives") == ["imported"]
        for key in "UBQ":
            await driver.press(key)
            assert "no snapshot" in driver.toasts[-1] and driver.app.screen is driver.app.overlay


@pytest.mark.parametrize("size", [(200, 50), (20, 6)])
@pytest.mark.parametrize("session", ["monday", None])
async def test_every_action_can_be_taken_anywhere(workspace, project, screen, session, size):
    if session:
        (work := Work(project)).break_total()
        await work.store(workspace)
    async with screen(session, size) as driver:
        for action in REVIEW_ACTIONS:
            if not (driver.app.overlay and driver.app.overlay.NAME == "review"):
                await driver.app.open_screen("review")
            await driver.app.screen_actions.perform(action.id)
            await driver.drain()
            if driver.app.screen not in (driver.app.overlay, driver.app.context):
                await driver.press("escape")
        assert driver.app.is_running
