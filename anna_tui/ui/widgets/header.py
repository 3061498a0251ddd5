"""The lines above and below the panes: the session, its budget, and the keys."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from rich.cells import cell_len
from rich.style import Style
from rich.text import Text

from anna_tui import display
from anna_tui.context.cache_life import CacheLife, cache_life
from anna_tui.context.zones import NEAR_LIMIT
from anna_tui.model.allowances import Allowance
from anna_tui.model.blocks import Zone
from anna_tui.model.views import ContextView
from anna_tui.render.budgets import turns_left_phrase
from anna_tui.ui.keymap import Hints, Keymap
from anna_tui.ui.themes import Palette
from anna_tui.ui.widgets.pane import LineWidget, cut, tabs

ZONE_GLYPHS = {Zone.PRIMACY: "▓", Zone.MIDDLE: "▒", Zone.RECENCY: "█"}
_ROOMY = 100


def cache_state(left: float, life: CacheLife) -> str:
    """How long the cache is sure to last, given the seconds that are `left` until it is surely gone."""
    if left <= 0:
        return "cache cold"
    if (sure := left - (life.most - life.least)) <= 0:
        return "cache unsure"
    span = f"{sure // 60:.0f}m" if sure >= 60 else f"{sure:.0f}s"
    return f"cache {span}+" if life.most > life.least else f"cache {span}"


class Header(LineWidget):
    def __init__(self, keymap: Keymap, palette: Palette, clock: Callable[[], float]) -> None:
        super().__init__(palette)
        self._keys = keymap
        self._clock = clock
        self._cache = ""
        self._view: ContextView | None = None
        self._query = ""
        self.allowance: Allowance | None = None

    def show(self, view: ContextView | None, query: str) -> None:
        self._view, self._query = view, query
        self.tick()
        self.refresh()

    def show_allowance(self, allowance: Allowance | None) -> None:
        if allowance != self.allowance:
            self.allowance = allowance
            self.refresh()

    def tick(self) -> None:
        """Counts the cache's life down, in minutes until the last, so that an idle screen sends little."""
        view, cache = self._view, ""
        if view and view.turns:
            life = cache_life(view.turns[-1].model, view.turns[-1].cache_seconds)
            cache = cache_state(view.cache_expires - self._clock(), life)
        if cache != self._cache:
            self._cache = cache
            self.refresh()

    def line(self, y: int) -> Text | None:
        if y == 0:
            return self._session_line()
        return self._budget_line(self._view) if self._view else None

    def _session_line(self) -> Text:
        palette, view = self.palette, self._view
        left = Text.assemble((" anna  ", palette["accent"]))
        left.stylize("bold")
        if not view:
            return left + Text("no session yet", palette["dim"])
        session, right = view.session, Text()
        project = f"{Path(session.project_folder).name}: " if session.project_folder else ""
        left.append(display.printable(project + (session.title or session.id)))
        if self._query:
            right.append(f"  /{display.printable(self._query)}", palette["accent"])
        if view.turn:
            back = f"{self._keys.key('back')} returns"
            right.append(f"  AS SENT at turn {view.turn} of {len(view.turns)}, {back}", palette["warning"])
        else:
            if self.size.width >= _ROOMY:
                right.append(display.printable(f"  {session.agent}  {session.model or ''}"), palette["dim"])
            right.append(f"  turn {view.now}")
            if view.autopilot:
                right.append("  autopilot", palette["accent"])
            if view.turns:
                right.append(f"  {self._cache}", palette["dim"])
            if allowance := self.allowance:
                color = "error" if allowance.used >= 1 else "warning" if allowance.is_nearly_used else "dim"
                right.append(display.printable(f"  {_in_brief(allowance, self._clock())}"), palette[color])
        right.append(*(("  LIVE ", palette["success"]) if session.live else ("  not live ", palette["dim"])))
        return cut(left, max(8, self.size.width - right.cell_len), pad=True) + right

    def _budget_line(self, view: ContextView) -> Text:
        share = view.used / view.budget
        used = display.size_of(view.used, view.estimated)
        figures = f" {used} of {display.tokens(view.budget)}  {share:.0%} "
        if share >= NEAR_LIMIT:
            figures += " over budget " if share > 1 else " nearly full "
        if view.turns_left is not None and share <= 1:
            figures += f" {turns_left_phrase(view.turns_left)} "
        width, whole = max(1, self.size.width - len(figures) - 3), max(view.budget, view.used)
        bar, filled, so_far = Text(" ["), 0, 0
        for zone, entries in view.zones.items():
            tokens = sum(entry.tokens for entry in entries)
            so_far += tokens
            cells = min(width - filled, max(round(so_far / whole * width) - filled, 1 if tokens else 0))
            bar.append(ZONE_GLYPHS[zone] * cells, self.palette[zone])
            filled += cells
        color = "error" if share > 1 else "warning" if share >= NEAR_LIMIT else "foreground"
        return Text.assemble(
            bar, ("·" * (width - filled), self.palette["border"]), "]", (figures, self.palette[color])
        )


def _in_brief(allowance: Allowance, now: float) -> str:
    """When it resets is worth the room only once it is nearly used."""
    brief, resets = f"{allowance.window} {allowance.used:.0%}", allowance.resets_at
    return (
        f"{brief}, resets {display.upcoming(resets, now)}" if resets and allowance.is_nearly_used else brief
    )


class Title(LineWidget):
    """The top line of a screen with tabs."""

    def __init__(self, palette: Palette, name: str) -> None:
        super().__init__(palette, "title")
        self.heading, self._tabs, self._current = name, "", ""

    def show(self, names: Sequence[str], current: str) -> None:
        self._tabs, self._current = tabs(names, current), current
        self.refresh()

    def line(self, y: int) -> Text | None:
        bright = self.palette["accent"] + Style(bold=True)
        left = Text.assemble((" anna  ", bright), display.printable(self.heading))
        is_crowded = cell_len(f" {self.heading}{self._tabs} ") > self.size.width
        names = self._tabs.replace("  ", " ") if is_crowded else self._tabs
        right = Text(display.printable(f"{names} "), self.palette["dim"])
        right.highlight_words([f"<{self._current}>"], bright)
        if left.cell_len + right.cell_len > self.size.width:
            left = left[len(" anna ") :]
        return cut(left, max(8, self.size.width - right.cell_len), pad=True) + right


class Footer(LineWidget):
    def __init__(self, keymap: Keymap, palette: Palette, places: Mapping[str, Hints]) -> None:
        super().__init__(palette)
        self._keys = keymap
        self._places = places
        self._hints: Hints = {}
        self._leaving = ""
        self._status = ""

    @property
    def offered(self) -> list[str]:
        """The few actions that matter most where the user is, by their ids."""
        return list(self._hints)

    def show_status(self, status: str) -> None:
        """Says what is going on in the background, on a line of its own above the hints."""
        self._status = status
        self.set_class(bool(status), "-busy").refresh()

    def show(self, place: str, leaving: str = "back") -> None:
        """Offers the hints for a place on the screen. `leaving` is what the key for quitting does there."""
        hints = self._places[place]
        if (hints, leaving) != (self._hints, self._leaving):
            self._hints, self._leaving = hints, leaving
            self.refresh()

    def line(self, y: int) -> Text | None:
        if self._status and y == 0:
            return cut(Text(display.printable(f" {self._status}"), self.palette["warning"]), self.size.width)
        return self._hint_line()

    def _hint_line(self) -> Text:
        """The hints that fit, and always the way to the other keys."""
        palette = {"palette": "commands"} if self.size.width >= _ROOMY else {}
        right = self._joined(self._keyed({**palette, "help": "keys", "quit": self._leaving}))
        room, fitting = self.size.width - right.cell_len, []
        for key, hint in self._keyed(self._hints):
            if (room := room - cell_len(key) - len(hint) - 3) >= 0:
                fitting.append((key, hint))
        left = self._joined(fitting)
        left.truncate(max(0, self.size.width - right.cell_len), pad=True)
        return left + right

    def _keyed(self, hints: Hints) -> list[tuple[str, str]]:
        return [(self._keys.key(name), hint) for name, hint in hints.items() if self._keys.keys[name]]

    def _joined(self, hints: list[tuple[str, str]]) -> Text:
        key_style, hint_style = self.palette["accent"], self.palette["dim"]
        return Text.assemble(
            *(piece for key, hint in hints for piece in ((f" {key}", key_style), (f" {hint} ", hint_style)))
        )
