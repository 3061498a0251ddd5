"""Gives OpenCode anna's plugin for one run. The plugin itself is `hooks/opencode.mjs`."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from anna_tui.agents.opencode import DATA, PROFILE
from anna_tui.jsonio import Json, as_text, value_at
from anna_tui.launch.integration import SNAPSHOT_TIMEOUT, START_TIMEOUT
from anna_tui.launch.spec import LaunchRequest

_SOURCE = Path(__file__).parents[1] / "hooks" / "opencode.mjs"
_MODULE = "anna.mjs"
# OpenCode installs a library from npm in the background, but waits for it once it has any plugin. Offline,
# npm's retries would make that over a minute. The plugin takes these out of the environment as it loads.
_IMPATIENT_NPM = {"npm_config_fetch_retries": "0", "npm_config_fetch_timeout": "5000"}


def takes_plugin(invocation: LaunchRequest) -> bool:
    """Whether the user wants hooks, and the sessions run in this process, with plugins switched on."""
    arguments = invocation.arguments
    is_pure = "--pure" in arguments or invocation.environment.get("OPENCODE_PURE") in ("1", "true")
    is_client = arguments[:1] == ["attach"] or any(each.partition("=")[0] == "--attach" for each in arguments)
    return bool(invocation.hook_socket) and not is_pure and not is_client


def with_plugin(config: Json, invocation: LaunchRequest) -> Json:
    """The config with anna's plugin after the user's. The plugin does nothing until `write_plugin`."""
    (file := invocation.scratch / _MODULE).write_text("export {};\n")
    theirs = config.get("plugin")
    return config | {"plugin": [*(theirs if isinstance(theirs, list) else ()), file.as_uri()]}


def npm_variables(environment: Mapping[str, str]) -> dict[str, str]:
    set_by_user = {name.lower() for name in environment}
    return {name: value for name, value in _IMPATIENT_NPM.items() if name not in set_by_user}


def write_plugin(invocation: LaunchRequest, ours: Iterable[str], routed: list[Json]) -> dict[str, str]:
    """Writes the module that OpenCode loads, and returns the variables that it needs until then.

    `ours` names the variables that anna sets, and `routed` has the models that go through the proxy.
    """
    arguments, theirs = invocation.arguments, invocation.environment
    for_start = npm_variables(theirs)
    run = {
        "socket": invocation.hook_socket,
        "agent": PROFILE.name,
        "store": str(_store(theirs)),
        "isHeadless": "run" in arguments and not {"-i", "--interactive"} & set(arguments),
        "routedProviders": sorted({as_text(model.get("providerID")) for model in routed}),
        "modelsWithoutCallIds": [
            f"{model.get('providerID')}/{model.get('id')}"
            for model in routed
            if value_at(model, "api", "npm") == "@ai-sdk/google"
        ],
        "variablesForStart": list(for_start),
        "theirVariables": {name: theirs.get(name) for name in ours},
        "startSeconds": START_TIMEOUT,
        "snapshotSeconds": SNAPSHOT_TIMEOUT,
    }
    (invocation.scratch / _MODULE).write_text(
        f"import {{ pluginFor }} from {json.dumps(str(_SOURCE))};\n"
        f"export const anna = pluginFor({json.dumps(run)});\n"
    )
    return for_start


def _store(environment: Mapping[str, str]) -> Path:
    """The database that has its sessions. A build from another channel than the stable one has its own."""
    folder = DATA.path()
    if named := environment.get("OPENCODE_DB"):
        return folder / named
    stores = filter(Path.is_file, folder.glob("opencode*.db"))
    return max(stores, key=lambda file: file.stat().st_mtime, default=folder / "opencode.db")
