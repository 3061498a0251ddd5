"""Where anna keeps its files."""

import os
from pathlib import Path

import platformdirs


def store_file() -> Path:
    return (_anna_home() or platformdirs.user_data_path("anna")) / "context.db"


def config_file() -> Path:
    return (_anna_home() or platformdirs.user_config_path("anna")) / "config.toml"


def user_themes() -> Path:
    return config_file().with_name("themes")


def cache_folder() -> Path:
    return platformdirs.user_cache_path("anna")


def claude_home() -> Path:
    return _from_environment("CLAUDE_CONFIG_DIR") or Path.home() / ".claude"


def codex_home() -> Path:
    return _from_environment("CODEX_HOME") or Path.home() / ".codex"


def _anna_home() -> Path | None:
    return _from_environment("ANNA_HOME")


def _from_environment(name: str) -> Path | None:
    return Path(value).expanduser().absolute() if (value := os.environ.get(name)) else None
