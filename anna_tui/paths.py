"""Where anna keeps its files."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import platformdirs

from anna_tui.errors import AnnaError

SYSTEM_HOME = Path("/var/lib/anna")
_LONGEST_FOLDER = 70  # bytes; a socket's whole path may take about 100


class UserFolder(NamedTuple):
    """A folder in which another program keeps the user's files, and which a variable can move."""

    variable: str | None
    default: str
    """What stands for the variable if it is not set, relative to the home folder."""
    below: str = ""

    def path(self) -> Path:
        moved = from_environment(self.variable) if self.variable else None
        return (moved or Path.home() / self.default) / self.below


def use_system_store() -> None:
    """Makes this process, and those that it starts, use the system's store. One account owns it."""
    with suppress(OSError):
        SYSTEM_HOME.mkdir(mode=0o700, exist_ok=True)
    if not SYSTEM_HOME.is_dir() or not os.access(SYSTEM_HOME, os.R_OK | os.W_OK | os.X_OK):
        raise AnnaError(
            f"This account cannot write to {SYSTEM_HOME}. Run anna as the account that owns it, or make it"
            f" with `sudo install -d -m 700 -o ACCOUNT {SYSTEM_HOME}`."
        )
    os.environ["ANNA_HOME"] = str(SYSTEM_HOME)


def store_file() -> Path:
    return (from_environment("ANNA_HOME") or platformdirs.user_data_path("anna")) / "context.db"


def config_file() -> Path:
    return (from_environment("ANNA_HOME") or platformdirs.user_config_path("anna")) / "config.toml"


def user_themes() -> Path:
    return config_file().with_name("themes")


def cache_folder() -> Path:
    return platformdirs.user_cache_path("anna")


def private_folder() -> Path:
    """A new temporary folder that only the user can enter, with a path that is short enough for a socket."""
    parent = None if len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_FOLDER else "/tmp"
    return Path(tempfile.mkdtemp(prefix="anna-", dir=parent))


def from_environment(name: str) -> Path | None:
    return Path(value).expanduser().absolute() if (value := os.environ.get(name)) else None
