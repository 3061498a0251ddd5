"""Launches pi with an extension for one run (`pi.mjs`), which brings its requests and its events to anna.

Its base URLs stay as they are, since pi chooses by them what to put into a request.
"""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from anna_tui.agents.pi import HOME, PROFILE
from anna_tui.jsonio import Json, as_object, as_text, object_in
from anna_tui.launch.compaction import tokens_in
from anna_tui.launch.gateways import read_settings_text, without_version
from anna_tui.launch.integration import SNAPSHOT_TIMEOUT, START_TIMEOUT
from anna_tui.launch.spec import Launch, LaunchRequest, Obstacle, option_values, proxy_variable
from anna_tui.model.limits import CompactionSettings
from anna_tui.model.routes import Route

_EXTENSION = Path(__file__).with_suffix(".mjs")
_SUBCOMMANDS = {"install", "remove", "uninstall", "update", "list", "config", "auth", "mcp"}
_UNREADABLE = {
    "amazon-bedrock/": "Amazon Bedrock",
    "google-ai-ultra/": "Google AI Ultra",
    "radius/": "Radius",
    "(?:google/|google-vertex/)?gemini-2": "Gemini 2",  # pi leaves the calls' ids out of its requests
}
"""The built-in models whose requests anna cannot read, by how `PROVIDER/MODEL` opens."""


def launch(invocation: LaunchRequest) -> Launch:
    arguments = invocation.arguments
    if _SUBCOMMANDS.intersection(arguments[:1]):  # they start no session, and take no extension
        return Launch(arguments, starts_session=False)
    own, project = (object_in(read_settings_text(each / "settings.json")) for each in _folders(invocation))
    obstacle = _obstacle(arguments, own | project) if invocation.proxy_url else None
    proxy_url, upstream = invocation.proxy_url_despite(obstacle), invocation.upstream
    hooks = {"socket": invocation.hook_socket, "start": START_TIMEOUT, "snapshot": SNAPSHOT_TIMEOUT}
    options = {
        "proxy": proxy_url and {"url": proxy_url, "hasUpstream": bool(upstream)},
        "hooks": invocation.hook_socket and hooks,
        "mcp": invocation.mcp and {"name": invocation.mcp.name, **invocation.mcp.definition()},
    }
    # pi shows this name. Of a .js file it would leave a copy in a cache.
    entry = invocation.scratch / "anna.mjs"
    entry.write_text(
        f"import extend from {json.dumps(str(_EXTENSION))};\n"
        f"export default (pi) => extend(pi, {json.dumps(options)});\n"
    )
    return Launch(
        ["--extension", str(entry), *arguments],
        Route(upstream and without_version(upstream), PROFILE.name) if proxy_url else None,
        obstacle=obstacle,
        has_hooks=bool(invocation.hook_socket),
        their_environment=_network_proxies(invocation.environment, own),
        compaction=_compaction(as_object(own.get("compaction")) | as_object(project.get("compaction"))),
    )


def _folders(invocation: LaunchRequest) -> tuple[Path, Path]:
    """Where the user's settings are, and the project's."""
    given = option_values(invocation.arguments, "--agent-dir")
    home = invocation.folder / Path(given[-1]).expanduser() if given else HOME.path()
    return home, invocation.folder / ".pi"


def _obstacle(arguments: list[str], settings: Json) -> Obstacle | None:
    """Judges the model that pi starts with. If another is chosen later, the extension tells the user."""
    model = f"{as_text(settings.get('defaultProvider'))}/{as_text(settings.get('defaultModel'))}"
    if given := option_values(arguments, "--model"):
        model = "/".join([*option_values(arguments, "--provider")[-1:], given[-1]])
    for pattern, name in _UNREADABLE.items():
        if re.match(pattern, model):
            reason = f"pi starts on {name}, which anna cannot follow through a proxy"
            return Obstacle(reason, can_be_overridden=True)
    return None


def _network_proxies(environment: Mapping[str, str], settings: Json) -> dict[str, str]:
    """pi has a setting for a network proxy, takes the one for HTTP for HTTPS too, and ignores ALL_PROXY."""
    configured = as_text(settings.get("httpProxy")).strip()
    plain = proxy_variable(environment, "http_proxy") or configured
    secure = proxy_variable(environment, "https_proxy") or configured or plain
    ignored = {name: "" for name in environment if name.lower() == "all_proxy"}
    chosen = {"HTTP_PROXY": plain, "HTTPS_PROXY": secure}
    return ignored | {name: url for name, url in chosen.items() if url}


def _compaction(settings: Json) -> dict[str, CompactionSettings]:
    overrides = as_object(settings.get("modelOverrides")).items()
    by_model = {"": settings} | {name.partition("/")[2]: settings | as_object(its) for name, its in overrides}
    return {
        model: CompactionSettings(
            reserve=tokens_in(its.get("reserveTokens")), is_off=settings.get("enabled") is False
        )
        for model, its in by_model.items()
    }
