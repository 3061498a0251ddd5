"""Commands that change a setting, or answer a recommendation."""

from collections.abc import Awaitable, Callable
from functools import partial

from anna_tui.display import one_line, printable
from anna_tui.model.habits import Habit, Setting
from anna_tui.settings import as_text
from anna_tui.ui.shared_actions.base import CommandGroup
from anna_tui.ui.widgets import menus
from anna_tui.ui.widgets.dialogs import Chooser, Prompt

_RESET = ""


class Preferring(CommandGroup):
    async def action_settings(self) -> None:
        from anna_tui.service.settings import all_settings

        choices = menus.settings(await all_settings(self._workspace), self._app.palette)
        await self._choose("Settings", choices, self._ask_for_value)

    async def action_advice(self) -> None:
        from anna_tui.render.habits import NO_ADVICE
        from anna_tui.service.history.recommendations import open_advice

        found = await open_advice(self._workspace)
        choices = menus.advice(found, self._app.palette)
        await self._ask(
            Chooser("Recommendations", choices, self._app.palette, NO_ADVICE),
            lambda advice: self._answer_advice(advice.habit, advice.text),
        )

    async def action_helpful(self) -> None:
        from anna_tui.service.history.recommendations import mark_helpful

        self._app.tell(f"Marked {await mark_helpful(self._workspace)} as helpful.")

    async def _ask_for_value(self, setting: Setting) -> None:
        apply = partial(self._set, setting.name)
        values = ("true", "false") if setting.type == "boolean" else setting.choices
        if not values:
            title = f"{setting.name}. Leave it empty to reset it"
            return await self._ask(Prompt(title, as_text(setting.value)), apply)
        options = [(value, value, "in use" * (value == as_text(setting.value))) for value in values]
        options.append((_RESET, "reset", "to config.toml's value, or the default"))
        choices, now = menus.options(options, self._app.palette), as_text(setting.value)
        return await self._ask(Chooser(setting.name, choices, self._app.palette, start=now), apply)

    async def _set(self, name: str, text: str) -> None:
        from anna_tui.service import settings

        if text.strip() == _RESET:
            await settings.reset_preference(self._workspace, name)
        else:
            await settings.set_preference(self._workspace, name, text)
        setting = await settings.get_setting(self._workspace, name)
        if name == "theme":
            self._app.use_theme(setting.value)
        self._app.tell(settings.statement(setting))
        await self.action_settings()

    async def _answer_advice(self, habit: Habit, text: str) -> None:
        from anna_tui.service.history import recommendations

        options: list[tuple[Callable[..., Awaitable[object]], str, str]] = [
            *[(recommendations.accept, "accept", "put it into effect")] * bool(habit.recommendation),
            (recommendations.confirm, "confirm", "it is so, but change nothing"),
            (recommendations.dismiss, "dismiss", "do not offer it again"),
        ]

        async def answer(verb: Callable[..., Awaitable[object]]) -> None:
            await verb(self._workspace, habit.id)
            await self._done(f"{next(name for each, name, _ in options if each is verb).capitalize()}ed.")

        await self._choose(printable(one_line(text, 96)), menus.options(options, self._app.palette), answer)
