"""The variables that keep a check from installing anything, and from sharing a cache with the project."""

import os
from pathlib import Path

_NO_INSTALLS = {
    "UV_NO_SYNC": "1",
    "UV_OFFLINE": "1",
    "PIP_NO_INDEX": "1",
    "PIXI_FROZEN": "true",
    "PIXI_NO_INSTALL": "true",
    "MISE_AUTO_INSTALL": "false",
    "npm_config_offline": "true",
    "npm_config_yes": "false",
    "npm_config_update_notifier": "false",
    "npm_config_verify_deps_before_run": "false",
    "pnpm_config_verify_deps_before_run": "false",
    "YARN_ENABLE_NETWORK": "0",
    "COREPACK_ENABLE_NETWORK": "0",
    "CARGO_NET_OFFLINE": "true",
    "GOPROXY": "off",
}
_CACHES = ("CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR", "GOCACHE", "UV_CACHE_DIR", "npm_config_cache")
OWN_VARIABLES = {*_NO_INSTALLS, *_CACHES, "PYTHONPYCACHEPREFIX"}
"""A command's own values for these are dropped."""


def variables(caches: Path, temporary: Path) -> dict[str, str]:
    """The user's environment, for one run. `caches` lasts for one proof."""
    dropped = ("GIT_", "PYTHONPYCACHEPREFIX", "FORCE_COLOR", "OLDPWD")
    return {
        **{name: value for name, value in os.environ.items() if not name.startswith(dropped)},
        **_NO_INSTALLS,
        **{name: str(caches / name.lower()) for name in _CACHES},
        "GOFLAGS": f"{os.environ.get('GOFLAGS', '')} -count=1".strip(),  # or a repeat is not run
        "PYTHONDONTWRITEBYTECODE": "1",
        "TMPDIR": str(temporary),
        "NO_COLOR": "1",
    }
