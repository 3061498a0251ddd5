"""Listing, setting and resetting preferences."""

from typing import Any

from msgspec.structs import replace

from anna_tui import paths
from anna_tui.config import Config, load_config, names_in, theme_files
from anna_tui.habits import settings
from anna_tui.model.habits import Preference, SetBy, Setting
from anna_tui.service.workspace import Workspace
from anna_tui.store.history import preferences


async def current_config(workspace: Workspace) -> Config:
    """As a process that started now would have it."""
    file = paths.config_file()
    return settings.resolve(load_config(file), names_in(file), await preferences.stored(workspace.database))[
        0
    ]


async def all_settings(workspace: Workspace) -> list[Setting]:
    found = settings.settings_of(
        await current_config(workspace),
        names_in(paths.config_file()),
        await preferences.stored(workspace.database),
    )
    themes = tuple(theme_files())
    return [replace(each, type="choice", choices=themes) if each.name == "theme" else each for each in found]


async def get_setting(workspace: Workspace, name: str) -> Setting:
    settings.check_name(name)
    return next(setting for setting in await all_settings(workspace) if setting.name == name)


async def set_preference(workspace: Workspace, name: str, text: str) -> Setting:
    """From what the user typed."""
    setting = await get_setting(workspace, name)
    await store_preference(workspace, setting, settings.parse(setting, text), SetBy.USER)
    return await get_setting(workspace, name)


async def store_preference(workspace: Workspace, setting: Setting, value: Any, by: SetBy) -> None:
    value = settings.value_of(settings.changed(Config(), setting.name, value), setting.name)
    await preferences.save(
        workspace.database, setting, Preference(setting.name, value, workspace.clock(), by)
    )


async def reset_preference(workspace: Workspace, name: str | None) -> list[str]:
    """All of them, without a name. Returns the names of those that had been set."""
    removed = await preferences.remove(workspace.database, name)
    if name and not removed:
        settings.check_name(name)
    return removed


def statement(setting: Setting) -> str:
    """What to tell the user after a change."""
    later = (
        "" if setting.name in ("always_compress", "experience") else ", for each anna that starts from now on"
    )
    return f"{setting.name} is {settings.as_text(setting.value) or 'empty'}{later}."
