"""What keeps a user oriented: the footer, empty panes, choosers and a cursor in view."""

import pytest

from tests.support.transcripts import SESSION, ClaudeLog

pytestmark = pytest.mark.slow


async def test_the_footer_follows_the_pane(demo, screen):
    async with screen() as driver:
        assert " s board " in driver.text("Footer") and " q quit " in driver.text("Footer")
        await driver.press("enter")
        assert " . tab " in driver.text("Footer") and " q back " in driver.text("Footer")
        await driver.press("h", ".")
        assert " . next " in driver.text("Footer") and "enter" not in driver.text("Footer")


async def test_with_no_session_each_pane_says_what_it_is_for(screen):
    async with screen(None) as driver:
        for key in "12345tb":
            await driver.press(key)
            pane = driver.panes.current.id
            assert "will be here" in " ".join(driver.text(f"#{pane}").split()), pane
        await driver.press("s")
        assert "No sessions yet" in driver.text("#earlier")


async def test_the_cursor_stays_in_view_when_a_banner_takes_a_line(workspace, screen, project):
    (log := ClaudeLog(project / "a.jsonl")).chat(12)
    await log.view(workspace)
    async with screen(SESSION, (80, 24), recent_turns=12) as driver:
        await driver.press("i")
        assert "HOLD is on" in driver.text() and "\n>" in driver.text("#recency")


async def test_the_cursor_of_a_chooser_steps_over_headings(demo, screen):
    async with screen() as driver:
        past_the_second_heading = ["down"] * (len(driver.app.screen.footer.offered) + 1)
        await driver.press("?", "up", *past_the_second_heading, "enter")
        assert driver.panes.zone.id == "middle"
        await driver.press("?", *"steer")
        assert "Nothing matches." in driver.text("#choices")


async def test_a_chooser_spells_out_what_its_line_cuts(demo, screen):
    async with screen(size=(80, 24)) as driver:
        await driver.press("O", *"oversized")
        assert "first sent." not in driver.text("#choices") and "sent." in driver.text("#more")


async def test_the_memory_screen_opens_on_a_record(week, screen):
    async with screen("thursday") as driver:
        await driver.press("m", "enter")
        assert "Broke: test_total" in driver.text("#reader")


async def test_pane_4_shows_what_the_session_fixed(week, screen):
    async with screen("wednesday") as driver:
        assert "FIXED  test_total, by the edit at turn" in driver.text("#memory")


async def test_tab_and_a_click_move_between_panes(week, screen):
    async with screen("thursday") as driver:
        visited = []
        for key in ("tab", "tab", "tab", "tab", "tab", "tab", "shift+tab", "m", "tab", "5", "tab"):
            await driver.press(key)
            visited.append(driver.app.screen.pane.id)
        assert visited[:7] == ["detail", "memory", "actions", "timeline", "breakdown", "primacy", "breakdown"]
        assert visited[7:] == ["to-act-on", "consequences", "decisions", "to-act-on"]
        for pane in ("rates", "middle"):
            await driver.pilot.click(f"#{pane}")
            await driver.drain()
            assert driver.app.screen.pane.id == pane
            await driver.press("m")
