"""Launches Copilot CLI, which takes a plugin and an MCP server for one run, and a provider from variables."""

import json
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

import json5
from msgspec.structs import replace

from anna_tui.agents.copilot import HOME, PROFILE
from anna_tui.jsonio import as_text
from anna_tui.launch.compaction import tokens_in
from anna_tui.launch.gateways import read_settings, split_base_url, without_version
from anna_tui.launch.integration import SNAPSHOT_TIMEOUT, START_TIMEOUT, hook_definition
from anna_tui.launch.spec import Launch, LaunchRequest, Obstacle, proxy_variable
from anna_tui.model.limits import CompactionSettings
from anna_tui.model.routes import Route

_BASE_URL = "COPILOT_PROVIDER_BASE_URL"
"""It keeps this from the programs that it starts, like all of its provider's variables."""
_SETTINGS = ("settings.json", "config.json")
_WITHOUT_SESSION = (
    "completion config help instruction login lsp mcp memories plugin sandbox sessions skill update version"
)
_PATIENCE = {"SessionStart": START_TIMEOUT} | dict.fromkeys(
    ("PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop"), SNAPSHOT_TIMEOUT
)
_REMOVE_DATA_FOLDER = {"type": "command", "command": 'rmdir "$COPILOT_PLUGIN_DATA" 2>/dev/null || true'}
"""It makes an empty folder for each path that it loads a plugin from, and each run has its own."""


def launch(invocation: LaunchRequest) -> Launch:
    if set(_WITHOUT_SESSION.split()).intersection(invocation.arguments[:1]):
        return Launch(invocation.arguments, starts_session=False)
    options = []  # each with "=", since some would otherwise take what follows for more values
    if invocation.hook_socket:
        options.append(f"--plugin-dir={_write_plugin(invocation.scratch, invocation.hook_socket)}")
    if server := invocation.mcp:
        servers = json.dumps({"mcpServers": {server.name: server.definition()}})
        options += [f"--additional-mcp-config={servers}", f"--allow-tool={server.name}"]
    obstacle = _obstacle(invocation) if invocation.proxy_url else None
    window = tokens_in(invocation.environment.get("COPILOT_PROVIDER_MAX_PROMPT_TOKENS"))
    direct = Launch(
        [*options, *invocation.arguments],
        has_hooks=bool(invocation.hook_socket),
        obstacle=obstacle,
        compaction={"": CompactionSettings(window=window)},
    )
    if not (proxy_url := invocation.proxy_url_despite(obstacle)):
        return direct
    (upstream, path), proxies = _provider(invocation), _network_proxies(invocation.environment)
    exemption = _exemption(invocation.environment, proxy_url) if proxies else {}
    # It keeps these from the programs that it starts, which must not lose a list of the user's.
    hidden = [f"--secret-env-vars={name}" for name in exemption if name not in invocation.environment]
    return replace(
        direct,
        arguments=[*hidden, *direct.arguments],
        route=Route(upstream, PROFILE.name),
        environment={_BASE_URL: f"{proxy_url}{path}"} | exemption,
        their_environment=proxies,
    )


def _obstacle(invocation: LaunchRequest) -> Obstacle | None:
    if not (invocation.environment.get(_BASE_URL) or invocation.upstream):
        return Obstacle(f"{_BASE_URL} is not set, and setting it would replace your Copilot subscription")
    if invocation.environment.get("COPILOT_PROVIDER_TRANSPORT") == "websockets":
        return Obstacle("COPILOT_PROVIDER_TRANSPORT asks for WebSockets, which anna cannot relay")
    return None


def _provider(invocation: LaunchRequest) -> tuple[str, str]:
    """The upstream, and the path of its base URL. That has no prefix, since it decides Azure's endpoint."""
    if not invocation.upstream:
        return split_base_url(PROFILE.title, invocation.environment[_BASE_URL])
    adds_version = invocation.environment.get("COPILOT_PROVIDER_TYPE") in ("anthropic", "azure")
    return without_version(invocation.upstream), "" if adds_version else "/v1"


def _network_proxies(environment: Mapping[str, str]) -> dict[str, str]:
    """It takes the network proxy for either scheme for the other too, or else one from its settings."""
    plain, secure = (proxy_variable(environment, name) for name in ("http_proxy", "https_proxy"))
    configured = (read_settings(HOME.path() / name, json5.loads).get("proxyUrl") for name in _SETTINGS)
    if not (usual := secure or plain or next(filter(None, map(as_text, configured)), None)):
        return {}
    return {"HTTP_PROXY": plain or usual, "HTTPS_PROXY": usual}


def _exemption(environment: Mapping[str, str], proxy_url: str) -> dict[str, str]:
    """Takes anna's port alone past the network proxy. Of the variable's two spellings, it prefers this."""
    hosts = proxy_variable(environment, "no_proxy")
    return {} if hosts == "*" else {"no_proxy": f"{hosts},{urlsplit(proxy_url).netloc}".removeprefix(",")}


def _write_plugin(scratch: Path, socket: str) -> Path:
    hooks = {
        own: [hook_definition(socket, PROFILE.name, _PATIENCE.get(event, 0), own)]
        for own, event in PROFILE.hooks.events.items()
    }
    for own in ("sessionStart", "sessionEnd"):  # a run may be killed, or have no prompt to start a session
        hooks[own].append(_REMOVE_DATA_FOLDER)
    (folder := scratch / "plugin").mkdir()
    for name, content in {"plugin.json": {"name": "anna"}, "hooks.json": {"hooks": hooks}}.items():
        (folder / name).write_text(json.dumps(content), encoding="utf-8")
    return folder
