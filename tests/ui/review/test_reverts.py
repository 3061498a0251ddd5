import pytest

from anna_tui.model.entries import BlockState
from tests.support.reverts import disk
from tests.support.steps import BAD, GOOD

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "keys",
    ["V", "V 2 g j", "m", "m enter", "4"],
    ids=["finding", "step", "breakage", "chain", "pane 4"],
)
async def test_it_previews_and_then_keeps_later_work(work, screen, keys):
    before = disk(work.folder)
    async with screen("monday") as driver:
        await driver.press(*keys.split(), "U")
        assert f"+    {GOOD}" in driver.text("#preview")
        await driver.press("escape")
        assert disk(work.folder) == before
        await driver.press("U", "enter")
        assert driver.app.screen.query_one("Input").value.startswith("A change to calc.py broke test_add")
    assert disk(work.folder) == before | {"calc.py": (f"def add(a, b):\n    {GOOD}\n".encode(), False)}


async def test_an_edit_can_be_taken_back(work, screen):
    async with screen("monday") as driver:
        await driver.press("m", "E", "U", "enter")
    assert not (work.folder / "later.txt").exists() and BAD in (work.folder / "calc.py").read_text()


async def test_the_dead_end_is_dropped_with_the_users_lesson(work, screen):
    async with screen("monday") as driver:
        await driver.press("V", "U", "enter", *"Sums", "enter", "enter")
        changed = [each for each in driver.app.view.entries if each.block.call_id == work.culprit]
        assert {each.state for each in changed} == {BlockState.DROPPED}
        assert any("Sums" in each.treatment.text for each in changed)


async def test_a_revert_is_a_step_that_can_be_taken_back(work, screen):
    before = disk(work.folder)
    async with screen("monday") as driver:
        await driver.press("V", "U", "enter", "escape")
        await driver.press("2", "G")
        assert "anna" in driver.text("#steps") and disk(work.folder) != before
        await driver.press("U", "enter")
        assert driver.app.screen is driver.app.overlay
    assert disk(work.folder) == before


async def test_a_conflict_is_shown_and_nothing_changes(work, screen):
    work.outside("calc.py", "def add(a, b):\n    return a - b - 1\n")
    before = disk(work.folder)
    async with screen("monday") as driver:
        await driver.press("V", "U")
        assert "Cannot take back" in driver.text() and "calc.py:2" in driver.text()
        await driver.press("enter")
        assert driver.app.screen is driver.app.overlay
    assert disk(work.folder) == before


async def test_a_file_that_changes_under_the_preview_is_left_alone(work, screen):
    async with screen("monday") as driver:
        await driver.press("V", "U")
        work.outside("calc.py", "mine\n")
        await driver.press("enter")
        assert "Nothing was changed" in driver.toasts[-1]
    assert (work.folder / "calc.py").read_text() == "mine\n"


@pytest.mark.parametrize(("choice", "code"), [("after", BAD), ("before", GOOD)])
async def test_a_session_is_put_back_to_a_step(work, screen, choice, code):
    async with screen("monday") as driver:
        await driver.press("V", "2", "g", "j", "B", *choice, "enter")
        assert "delete later.txt" in driver.text("#preview")
        await driver.press("enter")
    assert code in (work.folder / "calc.py").read_text()
    assert [(work.folder / name).exists() for name in ("notes.txt", "later.txt")] == [True, False]


async def test_the_context_screen_takes_nothing_back_from_outside_pane_4(work, screen):
    async with screen("monday") as driver:
        await driver.press("U")
        assert driver.app.screen is driver.app.context and "Move to" in driver.toasts[-1]
