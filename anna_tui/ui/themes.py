"""Themes: TOML files that name colours by what they mean."""

from pathlib import Path

from msgspec import Struct
from rich.style import Style
from textual.color import Color, ColorParseError
from textual.theme import BUILTIN_THEMES, Theme

from anna_tui import paths
from anna_tui.config import SHIPPED_THEMES, read_toml, theme_files
from anna_tui.errors import AnnaError

_ANSI_SELECTION = {"input-selection-background": "ansi_white", "input-selection-foreground": "ansi_black"}


class _ThemeFile(Struct, frozen=True, forbid_unknown_fields=True):
    dark: bool = True
    syntax: str | None = None
    colors: dict[str, str] = {}


class Palette(Struct, frozen=True):
    name: str
    dark: bool
    syntax: str
    colors: dict[str, str]
    styles: dict[str, Style]

    def __getitem__(self, meaning: str) -> Style:
        return self.styles[meaning]

    def textual_theme(self) -> Theme:
        colors, ansi = self.colors, self.colors["background"].startswith("ansi_")
        return Theme(
            name=f"anna-{self.name}",
            dark=self.dark,
            ansi=ansi,
            primary=colors["accent"],
            **{name: colors[name] for name in ("accent", "warning", "error", "success", "foreground")},  # type: ignore[arg-type]
            **dict.fromkeys(("background", "surface", "panel"), colors["background"]),  # type: ignore[arg-type]
            variables=(BUILTIN_THEMES["ansi-dark"].variables | _ANSI_SELECTION if ansi else {})
            | {f"anna-{meaning}": color for meaning, color in colors.items()},
        )


def load_palette(name: str) -> Palette:
    files = theme_files()
    if name not in files:
        raise AnnaError(
            f"There is no theme {name!r}. Choose from {', '.join(files)}, or add it to {paths.user_themes()}."
        )
    theme = read_toml(files[name], _ThemeFile)
    if theme.syntax and files[name].parent != SHIPPED_THEMES:
        _check_syntax(theme.syntax, files[name])
    base = read_toml(SHIPPED_THEMES / ("dark.toml" if theme.dark else "light.toml"), _ThemeFile)
    if unknown := theme.colors.keys() - base.colors.keys():
        raise AnnaError(
            f"{files[name]}: there is no colour named {min(unknown)!r}. There are {', '.join(base.colors)}."
        )
    colors = base.colors | theme.colors
    styles = {meaning: _style(meaning, color, files[name]) for meaning, color in colors.items()}
    return Palette(name, theme.dark, theme.syntax or base.syntax or "default", colors, styles)


def _style(meaning: str, color: str, file: Path) -> Style:
    try:
        parsed = Color.parse(color).rich_color
    except ColorParseError:
        raise AnnaError(
            f"{file}: {color!r} is not a colour. Write {meaning} like #7fb4ff or ansi_blue."
        ) from None
    if meaning == "cursor":
        if parsed.is_default:  # reversed, each colour of the line would become a patch of background
            return Style(color=parsed, bold=True, reverse=True)
        return Style(bold=True, bgcolor=parsed)
    return Style(color=parsed)


def _check_syntax(style: str, file: Path) -> None:
    """Refuses an unknown syntax style. Rich would fall back to its default without a word."""
    from pygments.styles import get_all_styles

    if style not in (known := ["ansi_dark", "ansi_light", *get_all_styles()]):
        raise AnnaError(f"{file}: there is no syntax style {style!r}. Choose from {', '.join(known)}.")
