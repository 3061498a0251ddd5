import pytest

from anna_tui.store import backlogs
from tests.support.offices import Office

pytestmark = pytest.mark.slow


@pytest.fixture
async def office(workspace, home):
    office = Office(workspace, home)
    await office.ended("old", "Batch the updates.", branch="batching")
    await office.live("docs", "Update the guide.", "Updated it.", minutes_ago=9)
    office.asking = await office.live("prices", "Round the prices.", "Should they round up or down?")
    return office


def cursor(driver):
    return driver.app.screen.session.id


async def test_it_says_who_needs_the_user_and_opens_that_session(office, screen):
    async with screen(None, (80, 24), on_board=True) as driver:
        assert "2 live, 1 needs you" in driver.text("Headline") and not driver.app.view
        assert driver.text("#live").startswith("> QUESTION") and "round up or down?" in driver.text("#live")
        assert all(words in driver.text("#earlier") for words in ("batching", "0 files", "$0.0", "Batch the"))
        await driver.press("enter")
        assert "shop: Round the prices." in driver.text("Header")
        await driver.press("s", "j", "j")
        assert cursor(driver) == "old" and " q back " in driver.text("Footer")
        await driver.press("q")
        assert driver.app.view.session.id == "prices" and not driver.app.overlay


async def test_with_no_session_open_only_the_key_for_quitting_leaves(office, screen):
    async with screen(None, on_board=True) as driver:
        await driver.press("escape", "s")
        assert driver.app.screen.NAME == "board" and " q quit " in driver.text("Footer")
        await driver.app.screen_actions.perform("quit")
    assert driver.app.return_code == 0


async def test_the_cursor_follows_the_most_urgent_until_the_user_places_it(office, screen):
    async with screen(None, on_board=True) as driver:
        await office.live("urgent", "Add refunds.", "Should they cover shipping?", minutes_ago=20)
        await driver.settle()
        assert cursor(driver) == "urgent"
        await driver.press("j")
        await office.live("older", "Add coupons.", "Should they stack?", minutes_ago=25)
        await driver.settle()
        assert cursor(driver) == "prices"
        await office.quit(office.asking)
        await driver.settle()
        assert cursor(driver) == "prices" and "Round the prices." in driver.text("#earlier")


async def test_a_review_returns_to_the_board_as_it_was_left(office, screen):
    async with screen(None, on_board=True) as driver:
        await driver.press("/", *"BATCHING", "enter")
        assert "Nothing matches." in driver.text("#live") and cursor(driver) == "old"
        await driver.press("V")
        assert driver.app.screen.NAME == "review" and "Batch the updates." in driver.text("#title")
        await driver.press("q")
        assert "/BATCHING" in driver.text("Headline")
        await driver.press("escape")
        assert "QUESTION" in driver.text("#live") and cursor(driver) == "old"


async def test_the_filter_finds_a_status(office, screen):
    async with screen("old") as driver:
        await driver.press("s", "/", *"done", "enter", "enter")
        assert driver.app.view.session.id == "docs"


async def test_the_hand_over_can_be_read_and_copied(office, screen):
    async with screen(None, on_board=True) as driver:
        await driver.press("H")
        assert "anna run --from prices AGENT" in driver.text("#preview")
        await driver.press("enter")
        assert "Round the prices." in driver.app.clipboard


async def test_a_narrow_screen_shows_the_details_on_request(office, screen):
    async with screen(None, (80, 24), on_board=True) as driver:
        assert not driver.text("#details")
        await driver.press("3")
        assert "Worktree  /srv/shop" in driver.text("#details") and not driver.text("#live")
        await driver.press("q", "tab")
        assert cursor(driver) == "old"


async def test_twelve_sessions_fit_a_small_screen_with_what_each_is_doing(workspace, home, screen):
    office = Office(workspace, home)
    for number in range(12):
        await office.live(f"s{number}", "Work.", f"Finished part {number:02}.")
    async with screen(None, (80, 24), on_board=True) as driver:
        assert all(f"part {number:02}" in driver.text("#live") for number in range(12))


async def test_sessions_with_one_title_are_told_apart(workspace, home, screen):
    office = Office(workspace, home)
    for number in range(40):
        request = "Review the code changes against the base branch, and list what is wrong with them."
        await office.ended(f"s{number}", request, f"Fault {number:02} is left.", minutes_ago=2_000 + number)
    async with screen(None, on_board=True) as driver:
        assert "Fault 00" in driver.text("#earlier")
        await driver.press("G")
        assert "Fault 39" in driver.text("#earlier")


async def test_an_empty_board_welcomes_and_shows_an_import(workspace, home, screen):
    async with screen(None, (80, 24), on_board=True) as driver:
        assert "anna run claude" in driver.text("#live") and "anna demo" in driver.text("#earlier")
        await driver.press("enter", "V", "H", "tab", "j", "k", "2")
        assert driver.toasts == ["There is no session here."] * 3
        await backlogs.save(workspace.database, "follower", 41, workspace.clock())
        await Office(workspace, home).ended("old", "Batch the updates.")
        await driver.settle()
        assert "importing, 41 transcripts left" in driver.text("Headline") and cursor(driver) == "old"


async def test_outside_text_stays_text(workspace, home, screen):
    text = "x [/a] \x1b[2J"
    office = Office(workspace, home)
    await office.live("one", text, text, root="/srv/[b]\x1b[2J", branch="[/c]\x9b")
    await office.ended("two", text, text, root="/srv/[b]\x1b[2J", branch="[/c]\x9b")
    async with screen(None, (200, 50), on_board=True) as driver:
        for keys in ((), ("j",)):
            await driver.press(*keys)
            shown = driver.text() + str(driver.app.screen.earlier.border_title)
            assert "x [/a] \\x1b[2J" in shown and "\x1b" not in shown and "\x9b" not in shown
