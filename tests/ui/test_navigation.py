"""What keeps a user oriented: the footer, empty panes, choosers, a cursor in view and readable colours."""

from itertools import product

import pytest
from textual.color import Color

from anna_tui.ui import hints
from anna_tui.ui.keymap import CONTEXT_ACTIONS, HISTORY_ACTIONS, MEMORY_ACTIONS
from anna_tui.ui.themes import load_palette
from tests.support.transcripts import SESSION, ClaudeLog


@pytest.mark.parametrize(
    ("actions", "offered"),
    [
        (CONTEXT_ACTIONS, [hints.ZONE, hints.NO_SESSION, *hints.SIDE_PANES.values()]),
        (MEMORY_ACTIONS, [hints.MEMORY, hints.DECISIONS, hints.READING]),
        (HISTORY_ACTIONS, [hints.ACTIONS, hints.CHART, hints.HABITS]),
    ],
)
def test_a_footer_offers_only_its_screens_actions(actions, offered):
    assert {name for each in offered for name in each} <= {action.id for action in actions}


async def test_the_footer_follows_the_pane(demo, screen):
    async with screen() as driver:
        assert " s sessions " in driver.text("Footer") and " q quit " in driver.text("Footer")
        await driver.press("enter")
        assert " . tab " in driver.text("Footer") and " q back " in driver.text("Footer")
        await driver.press("h", ".")
        assert " . next " in driver.text("Footer") and "enter" not in driver.text("Footer")


async def test_with_no_session_each_pane_says_what_it_is_for(screen):
    async with screen(None) as driver:
        for key in "12345tb":
            await driver.press(key)
            pane = driver.board.pane.id
            assert "will be here" in " ".join(driver.text(f"#{pane}").split()), pane
        await driver.press("s")
        assert "No sessions yet" in driver.text("#choices")


async def test_the_cursor_stays_in_view_when_a_banner_takes_a_line(workspace, screen, project):
    (log := ClaudeLog(project / "a.jsonl")).chat(12)
    await log.view(workspace)
    async with screen(SESSION, (80, 24), recent_turns=12) as driver:
        await driver.press("i")
        assert "HOLD is on" in driver.text() and "\n>" in driver.text("#recency")


async def test_the_cursor_of_a_chooser_steps_over_headings(demo, screen):
    async with screen() as driver:
        await driver.press("?", "up", "down", "enter")
        assert driver.board.zone.id == "middle"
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
        assert "FIXED  test_total, by the edit at turn" in driver.text("#glance")


def luminance(color):
    shares = (value / 255 for value in Color.parse(color).rgb)
    linear = (share / 12.92 if share <= 0.04045 else ((share + 0.055) / 1.055) ** 2.4 for share in shares)
    return sum(weight * value for weight, value in zip((0.2126, 0.7152, 0.0722), linear, strict=True))


@pytest.mark.parametrize("theme", ["dark", "light", "high-contrast"])
def test_text_is_readable_on_the_background_and_under_the_cursor(theme):
    """By WCAG's contrast ratio. The cursor's line is bold, for which 3 is enough."""
    colors, least = load_palette(theme).colors, {"background": 4.5, "cursor": 3}
    for text, ground in product(colors.keys() - {"border", *least}, least):
        darker, lighter = sorted((luminance(colors[text]), luminance(colors[ground])))
        assert (lighter + 0.05) / (darker + 0.05) >= least[ground], (text, ground)
