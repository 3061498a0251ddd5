from itertools import product

import pytest
from textual.color import Color

from anna_tui import paths
from anna_tui.config import theme_files
from anna_tui.errors import AnnaError
from anna_tui.ui.themes import load_palette


async def test_a_users_theme_fills_in_from_the_shipped_one_and_can_be_chosen(demo, screen):
    paths.user_themes().mkdir(parents=True)
    (paths.user_themes() / "mine.toml").write_text('[colors]\npin = "red"\n')
    assert list(theme_files()) == ["dark", "high-contrast", "light", "terminal", "mine"]
    async with screen() as driver:
        await driver.press(":", *"theme", "enter")
        await driver.press(*"mine", "enter")
        assert driver.app.palette.colors == load_palette("dark").colors | {"pin": "red"}


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ('colors.pin = "reddish"', "not a colour"),
        ('colors.pim = "red"', "no colour named"),
        ('syntax = "monokay"', "no syntax style"),
    ],
)
def test_a_bad_theme_is_reported(line, problem):
    paths.user_themes().mkdir(parents=True)
    (paths.user_themes() / "mine.toml").write_text(line)
    with pytest.raises(AnnaError, match=problem):
        load_palette("mine")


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
