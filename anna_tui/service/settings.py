"""Listing, setting and resetting preferences."""

import os
from typing import Any

from msgspec.structs import replace

from anna_tui import paths, settings
from anna_tui.config import Config, names_in, theme_files
from anna_tui.model.habits import Preference, SetBy, Setting
from anna_tui.service.workspace import Workspace
from anna_tui.store import settings as preferences


async def all_settings(workspace: Workspace) -> list[Setting]:
    """Every setting as it stands now. It raises for a faulty config.toml, with which no change would show."""
    await workspace.settings.reload(workspace.database)
    found = settings.settings_of(
        workspace.config,
        names_in(paths.config_file()),
        await preferences.stored(workspace.database),
    )
    themes = tuple(theme_files())
    return [replace(each, type="choice", choices=themes) if each.name == "theme" else each for each in found]


async def get_setting(workspace: Workspace, name: str) -> Setting:
    settings.check_name(name)
    return next(setting for setting in await all_settings(workspace) if setting.name == name)


async def set_preference(workspace: Workspace, name: str, text: str) -> Setting:
    """Sets a preference to the value that the user typed."""
    setting = await get_setting(workspace, name)
    value = settings.parse(setting, text)
    if name == "excluded_projects":
        value = [each if each in setting.value else _from_here(each) for each in value]
    await store_preference(workspace, setting, value, SetBy.USER)
    return await get_setting(workspace, name)


async def store_preference(workspace: Workspace, setting: Setting, value: Any, by: SetBy) -> None:
    value = settings.value_of(settings.changed(Config(), setting.name, value), setting.name)
    await preferences.save(
        workspace.database, setting, Preference(setting.name, value, workspace.clock(), by)
    )
    await workspace.refresh_settings()


async def reset_preference(workspace: Workspace, name: str | None) -> list[str]:
    """Removes one preference, or all if no name is given. Returns the names of those that had been set."""
    removed = await preferences.remove(workspace.database, name)
    if name and not removed:
        settings.check_name(name)
    await workspace.refresh_settings()
    return removed


def statement(setting: Setting) -> str:
    """What to tell the user after a change."""
    is_stricter = setting.name in ("privacy", "excluded_projects") and setting.value != setting.default
    stays = " What is stored already stays until you `anna forget` it." if is_stricter else ""
    return f"{setting.name} is {settings.as_text(setting.value) or 'empty'}.{stays}"


def _from_here(folder: Any) -> Any:
    """A typed folder made absolute, since a relative path in the store would start from home."""
    if not isinstance(folder, str) or not folder or folder.startswith("~"):
        return folder
    return os.path.abspath(folder)  # noqa: PTH100 - it also resolves `..`
