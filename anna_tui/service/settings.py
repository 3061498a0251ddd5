"""Listing, setting and resetting preferences."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from msgspec.structs import asdict, replace

from anna_tui import paths, settings
from anna_tui.config import Config, load_config, names_in, theme_files
from anna_tui.errors import AnnaError, StoreError
from anna_tui.model.habits import Preference, SetBy, Setting
from anna_tui.service.workspace import Workspace, open_workspace
from anna_tui.store import settings as preferences


async def current_config(workspace: Workspace) -> Config:
    """As a process that started now would have it."""
    file = paths.config_file()
    stored = await preferences.stored(workspace.database)
    return settings.resolve(load_config(file), names_in(file) if stored else (), stored)[0]


async def follow_settings(workspace: Workspace) -> None:
    """Gives the workspace whatever the user has changed since it last looked, in any process."""
    try:
        now = await current_config(workspace)
    except StoreError:
        raise
    except (AnnaError, OSError):
        return  # a file that is half edited: the last good settings stand, and every command reports it
    before = asdict(workspace.last_read)
    changes = {name: value for name, value in asdict(now).items() if value != before[name]}
    workspace.config, workspace.last_read = replace(workspace.config, **changes), now


@asynccontextmanager
async def second_workspace(first: Workspace, patience: float) -> AsyncIterator[Workspace]:
    """The same store and settings, on a connection of its own.

    It knows which of those settings are the user's, so `follow_settings` sees one go back to its default.
    """
    config, last_read = first.config, first.last_read
    async with open_workspace(first.database.path, config, first.clock, patience) as second:
        yield replace(second, last_read=last_read)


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
    await follow_settings(workspace)


async def reset_preference(workspace: Workspace, name: str | None) -> list[str]:
    """All of them, without a name. Returns the names of those that had been set."""
    removed = await preferences.remove(workspace.database, name)
    if name and not removed:
        settings.check_name(name)
    await follow_settings(workspace)
    return removed


def statement(setting: Setting) -> str:
    """What to tell the user after a change."""
    is_stricter = setting.name in ("privacy", "excluded_projects") and setting.value != setting.default
    stays = " What is stored already stays until you `anna forget` it." * is_stricter
    return f"{setting.name} is {settings.as_text(setting.value) or 'empty'}.{stays}"


def _from_here(folder: Any) -> Any:
    """Someone who types `.` means where they are, and a stored path that is relative starts from home."""
    if not isinstance(folder, str) or not folder or folder.startswith("~"):
        return folder
    return os.path.abspath(folder)  # noqa: PTH100 - it also resolves `..`
