"""The commands whose output is always compressed, as a running proxy needs to know them."""

import math

from anna_tui import paths
from anna_tui.config import load_config
from anna_tui.context.traits import traits_of
from anna_tui.habits.naming import name_of
from anna_tui.habits.settings import resolve
from anna_tui.service.workspace import Workspace
from anna_tui.steering.budgeting import calls_worth_shortening
from anna_tui.store.history import preferences
from anna_tui.wire.request import Request

_SETTING = "always_compress"
_FRESH_SECONDS = 1.0


class AlwaysCompressed:
    """Follows the preference, so that a recommendation that is accepted reaches an agent at work."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._names: list[str] = workspace.config.always_compress
        self._was_preference = False
        self._read_at = -math.inf

    async def names(self) -> list[str]:
        workspace = self._workspace
        if abs((now := workspace.clock()) - self._read_at) >= _FRESH_SECONDS:
            stored = [each for each in await preferences.stored(workspace.database) if each.name == _SETTING]
            if stored:
                self._names = resolve(workspace.config, (), stored)[0].always_compress
            elif self._was_preference:
                self._names = load_config(paths.config_file()).always_compress
            self._was_preference, self._read_at = bool(stored), now
        return self._names


def brings_output_of(request: Request, names: list[str]) -> bool:
    """A quick look, before anything is stored."""
    calls = calls_worth_shortening(request)
    return any(name_of(call.tool, traits_of(call, None)) in names for call in calls)
