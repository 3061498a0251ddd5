"""Actions that change a setting, or answer a recommendation."""

from collections.abc import Awaitable, Callable
from functools import partial

from anna_tui.display import one_line, printable
from anna_tui.model.habits import Habit, Setting
from anna_tui.render.habits import NO_ADVICE
from anna_tui.service import settings
from anna_tui.service.history import recommendations
from anna_tui.settings import as_text
from anna_tui.ui.shared_actions.base import ScreenActions
from anna_tui.ui.widgets import menus
from anna_tui.ui.widgets.dialogs import Prompt

_RESET = ""


class SettingsActions(ScreenActions):
    async def action_settings(self) -> None:
        choices = menus.settings(await settings.all_settings(self._workspace), self._host.palette)
        await self._choose("Settings", choices, self._ask_for_value)

    async def action_advice(self) -> None:
        found = await recommendations.open_advice(self._workspace)
        await self._choose(
            "Recommendations",
            menus.advice(found, self._host.palette),
            lambda advice: self._answer_advice(advice.habit, advice.text),
            empty=NO_ADVICE,
        )

    async def action_helpful(self) -> None:
        self._host.toast(f"Marked {await recommendations.mark_helpful(self._workspace)} as helpful.")

    async def _ask_for_value(self, setting: Setting) -> None:
        apply = partial(self._set, setting.name)
        now, palette = as_text(setting.value), self._host.palette
        if not (values := ("true", "false") if setting.type == "boolean" else setting.choices):
            return await self._ask(Prompt(f"{setting.name}. Leave it empty to reset it", now), apply)
        reset = menus.options([(_RESET, "reset", "to config.toml's value, or the default")], palette)
        return await self._choose(setting.name, menus.values(values, now, palette) + reset, apply, start=now)

    async def _set(self, name: str, text: str) -> None:
        if text.strip() == _RESET:
            await settings.reset_preference(self._workspace, name)
        else:
            await settings.set_preference(self._workspace, name, text)
        setting = await settings.get_setting(self._workspace, name)
        if name == "theme":
            self._host.use_theme(setting.value)
        self._host.toast(settings.statement(setting))
        await self.action_settings()

    async def _answer_advice(self, habit: Habit, text: str) -> None:
        options: list[tuple[Callable[..., Awaitable[object]], str, str]] = [
            (recommendations.confirm, "confirm", "it is so, but change nothing"),
            (recommendations.dismiss, "dismiss", "do not offer it again"),
        ]
        if habit.recommendation:
            options.insert(0, (recommendations.accept, "accept", "put it into effect"))

        async def answer(verb: Callable[..., Awaitable[object]]) -> None:
            await verb(self._workspace, habit.id)
            await self._done(f"{next(name for each, name, _ in options if each is verb).capitalize()}ed.")

        await self._choose_option(printable(one_line(text, 96)), options, answer)
