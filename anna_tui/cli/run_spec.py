"""What the processes of one `anna run` know about it."""

import os
import shutil
from pathlib import Path

import msgspec

from anna_tui.launch.claude_jobs import SettingsLink
from anna_tui.model.actions import CommandUse
from anna_tui.model.briefs import Handoff
from anna_tui.model.limits import CompactionSettings
from anna_tui.model.routes import Route

_VARIABLE = "ANNA_RUN_SPEC"  # not an argument, since a URL can hold a password


class RunSpec(msgspec.Struct, frozen=True):
    """Sockets are given by their descriptors."""

    scratch: str | None
    began: float
    proxy: int | None
    hooks: int | None
    mcp: int | None
    route: Route | None
    routes: dict[str, Route]
    keeps_proxy_briefs: bool
    bypass_reason: str | None
    """Why the store is not to be used."""
    settings_link: SettingsLink | None
    compaction: dict[str, CompactionSettings]
    handoff: Handoff | None
    use: CommandUse | None
    """The run's entry in the history, but for how it ends."""
    expects_session: bool = True
    """False if the agent is only to log in, print its version or the like."""

    @classmethod
    def from_environment(cls) -> "RunSpec":
        return msgspec.json.decode(os.environ.pop(_VARIABLE), type=cls)

    def as_variables(self) -> dict[str, str]:
        return {_VARIABLE: msgspec.json.encode(self).decode()}

    @property
    def sockets(self) -> list[int]:
        return [each for each in (self.proxy, self.hooks, self.mcp) if each is not None]

    @property
    def is_recorded(self) -> bool:
        return not self.bypass_reason and (self.proxy, self.hooks) != (None, None)

    @property
    def marker_file(self) -> Path:
        """The file that exists once a hook has called."""
        return Path(self.scratch or os.devnull, "heard")

    def clean_up(self) -> None:
        if self.settings_link:
            self.settings_link.release()
        if self.scratch:
            shutil.rmtree(self.scratch, ignore_errors=True)
