"""Launches Codex, whose `-c` flag overrides one key of the user's configuration for one run."""

import hashlib
import json
from typing import Any

from anna_tui.agents.codex import COMPACTION_SHARE, PROFILE, USABLE_SHARE
from anna_tui.jsonio import Json, as_object, as_objects, as_text, value_at
from anna_tui.launch.codex_settings import CodexSettings
from anna_tui.launch.compaction import tokens_in
from anna_tui.launch.gateways import split_base_url
from anna_tui.launch.integration import SNAPSHOT_TIMEOUT, START_TIMEOUT, hook_definition
from anna_tui.launch.spec import Launch, LaunchRequest, McpServer, Obstacle, loopback_exemption, option_values
from anna_tui.model.limits import CompactionSettings
from anna_tui.model.routes import Route

_OPENAI = "https://api.openai.com"
_GRACE_SETTING, _GRACE_MS = "mcp_optional_startup_grace_ms", 5_000
_PATIENCE = {"SessionStart": START_TIMEOUT} | dict.fromkeys(
    ("PreToolUse", "PostToolUse", "Stop"), SNAPSHOT_TIMEOUT
)
_EVENTS = {
    "SessionStart": "session_start",
    "SubagentStart": "subagent_start",
    "UserPromptSubmit": "user_prompt_submit",
    "PreToolUse": "pre_tool_use",
    "PermissionRequest": "permission_request",
    "PostToolUse": "post_tool_use",
    "Stop": "stop",
}


def launch(invocation: LaunchRequest) -> Launch:
    settings = CodexSettings(invocation)
    arguments, config = settings.arguments, settings.config
    obstacle = _obstacle(invocation, settings) if invocation.proxy_url else None
    is_routed = invocation.proxy_url_despite(obstacle)
    overrides, route = _routing(invocation, settings) if is_routed else ([], None)
    is_disabled = "hooks" in option_values(arguments, "--disable") or (
        value_at(config, "features", "hooks") is False and "hooks" not in option_values(arguments, "--enable")
    )
    has_hooks = bool(invocation.hook_socket) and not is_disabled
    if has_hooks:
        overrides += _hook_overrides(invocation.hook_socket or "", settings.flags)
    if invocation.mcp:
        overrides += _mcp_overrides(invocation.mcp, config)
    return Launch(
        _with_overrides(arguments, overrides),
        route,
        environment=loopback_exemption(invocation.environment) if route else {},
        has_hooks=has_hooks,
        obstacle=obstacle,
        compaction=_compaction(config),
    )


def _compaction(config: Json) -> dict[str, CompactionSettings]:
    window, tokens = map(
        tokens_in, map(config.get, ("model_context_window", "model_auto_compact_token_limit"))
    )
    if window and tokens:
        tokens = min(tokens, round(COMPACTION_SHARE * window))
    return {"": CompactionSettings(window=window and round(USABLE_SHARE * window), tokens=tokens)}


def _obstacle(invocation: LaunchRequest, settings: CodexSettings) -> Obstacle | None:
    table = as_object(value_at(settings.config, "model_providers", settings.provider))
    is_signed = "aws" in table or settings.provider.startswith("amazon-bedrock")
    if "--oss" in invocation.arguments or is_signed or not (settings.is_built_in or table):
        return Obstacle("Of Codex's built-in providers, anna can route only OpenAI")
    managed = settings.managed
    if as_text(value_at(managed, *settings.url_key)) or (invocation.upstream and "model_provider" in managed):
        return Obstacle("A managed configuration fixes Codex's provider")
    if not settings.base_url and settings.has_workspace_login():
        change = "Behind a proxy, Codex skips the regional backend that a ChatGPT workspace may require"
        return Obstacle(change, can_be_overridden=True)
    return None


def _routing(invocation: LaunchRequest, settings: CodexSettings) -> tuple[list[str], Route]:
    """The overrides and the route. The provider stays where it can: Codex resumes only its sessions."""
    if invocation.upstream:
        route, path = Route(invocation.upstream.rstrip("/").removesuffix("/v1")), "/v1"
    elif settings.base_url:
        upstream, path = split_base_url(settings.provider, settings.base_url)
        route = Route(upstream)
    else:
        route, path = Route(_OPENAI, follows_chatgpt_login=True), "/v1"
    url = json.dumps(f"{invocation.proxy_url}{path}")
    if settings.is_built_in and invocation.upstream:
        # Under its built-in provider Codex compacts in a way that only OpenAI's own servers support.
        definition = f'{{name="anna",base_url={url},wire_api="responses",requires_openai_auth=true}}'
        return [f"model_providers.anna={definition}", 'model_provider="anna"'], route
    return [f"{'.'.join(settings.url_key)}={url}"], route


def _with_overrides(arguments: list[str], overrides: list[str]) -> list[str]:
    """Puts anna's overrides right after the user's, since the last override of a key wins."""
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    ends = [i + 2 for i, argument in enumerate(options[:-1]) if argument in ("-c", "--config")]
    ends += [i + 1 for i, argument in enumerate(options) if argument.startswith(("-c=", "--config="))]
    at = max(ends, default=0)
    return [*arguments[:at], *(word for override in overrides for word in ("-c", override)), *arguments[at:]]


def _hook_overrides(socket: str, flags: Json) -> list[str]:
    """The overrides that add anna's hooks to those in the user's own flags.

    Codex runs a hook only if the hash of its definition is trusted. Anna names the hashes of its own, so
    every other hook stays as trusted as it was.
    """
    theirs = as_object(flags.get("hooks"))
    overrides, state = [], dict(as_object(theirs.get("state")))
    for event, name in _EVENTS.items():
        hook = hook_definition(socket, PROFILE.name, _PATIENCE.get(event, 0))
        earlier = as_objects(theirs.get(event))
        overrides.append(f"hooks.{event}={_toml([*earlier, {'hooks': [hook]}])}")
        state[f"/<session-flags>/config.toml:{name}:{len(earlier)}:0"] = {"trusted_hash": _hash(name, hook)}
    return [*overrides, f"hooks.state={_toml(state)}"]


def _mcp_overrides(server: McpServer, config: Json) -> list[str]:
    """The overrides that add the MCP server, and make Codex wait for it longer than its usual second."""
    definition = server.definition() | {"default_tools_approval_mode": "approve"}
    grace = [] if _GRACE_SETTING in config else [f"{_GRACE_SETTING}={_GRACE_MS}"]
    return [f"mcp_servers.{server.name}={_toml(definition)}", *grace]


def _hash(event: str, hook: Json) -> str:
    """The `currentHash` that `hooks/list` of `codex app-server` reports. Asking it would take a second."""
    definition = {"event_name": event, "hooks": [hook | {"async": False}]}
    canonical = json.dumps(definition, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(canonical.encode(errors='replace')).hexdigest()}"


def _toml(value: Any) -> str:
    """A value as TOML on one line, as `-c` takes it."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return f"[{','.join(map(_toml, value))}]"
    return json.dumps(value, ensure_ascii=False, default=str)
