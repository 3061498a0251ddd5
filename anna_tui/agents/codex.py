"""Codex. Its `-c` flag overrides one key of the user's configuration, for one run."""

import json
import tomllib
from functools import reduce
from typing import Any

from anna_tui import paths
from anna_tui.agents.codex_extras import hook_overrides, mcp_overrides
from anna_tui.agents.launch import Invocation, Launch, option_values, split_base_url
from anna_tui.config import read_toml
from anna_tui.wire.jsonio import Json, as_object, as_text

_BUILT_IN = "openai"


def launch(invocation: Invocation) -> Launch:
    config, arguments = _effective_config(invocation.arguments), invocation.arguments
    overrides, upstream, warnings = _routing(invocation, config) if invocation.proxy_url else ([], None, ())
    is_disabled = "hooks" in option_values(arguments, "--disable") or (
        as_object(config.get("features")).get("hooks") is False
        and "hooks" not in option_values(arguments, "--enable")
    )
    has_hooks = bool(invocation.hook_socket) and not is_disabled
    if has_hooks:
        flags = reduce(_merged, map(_override, option_values(arguments, "-c", "--config")), Json())
        overrides += hook_overrides(invocation.hook_socket or "", as_object(flags.get("hooks")))
    if invocation.mcp:
        overrides += mcp_overrides(invocation.mcp, config)
    return Launch(_with_overrides(arguments, overrides), upstream, warnings, has_hooks=has_hooks)


def _routing(invocation: Invocation, config: Json) -> tuple[list[str], str | None, tuple[str, ...]]:
    """Keeps the user's provider wherever it can: Codex only offers to resume that provider's sessions."""
    provider = as_text(config.get("model_provider")) or _BUILT_IN
    custom = as_object(as_object(config.get("model_providers")).get(provider))
    if "--oss" in invocation.arguments or (provider != _BUILT_IN and not custom):
        warning = (
            "Codex's built-in providers other than OpenAI cannot be routed, so anna will see no requests."
        )
        return [], None, (warning,)
    theirs = (
        custom.get("base_url")
        if custom
        else config.get("openai_base_url") or invocation.environment.get("OPENAI_BASE_URL")
    )
    upstream, path = split_base_url(theirs) if isinstance(theirs, str) and theirs else (None, "/v1")
    if invocation.upstream:
        upstream, path = invocation.upstream.rstrip("/").removesuffix("/v1"), "/v1"
    url = json.dumps(f"{invocation.proxy_url}{path}")
    if custom:
        overrides = [f"model_providers.{provider}.base_url={url}"]
    elif invocation.upstream:
        # Under its built-in provider Codex compacts in a way that only OpenAI's own servers support.
        definition = f'{{name="anna",base_url={url},wire_api="responses",requires_openai_auth=true}}'
        overrides = [f"model_providers.anna={definition}", 'model_provider="anna"']
    else:
        overrides = [f"openai_base_url={url}"]
    return overrides, upstream, ()


def _with_overrides(arguments: list[str], overrides: list[str]) -> list[str]:
    """The last override of a key wins, so anna's go right after the user's."""
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    ends = [i + 2 for i, argument in enumerate(options[:-1]) if argument in ("-c", "--config")]
    ends += [i + 1 for i, argument in enumerate(options) if argument.startswith(("-c=", "--config="))]
    at = max(ends, default=0)
    return [*arguments[:at], *(word for override in overrides for word in ("-c", override)), *arguments[at:]]


def _effective_config(arguments: list[str]) -> Json:
    base = _read("config.toml")
    profile = (option_values(arguments, "-p", "--profile") or [as_text(base.get("profile"))])[-1]
    profiles = [as_object(as_object(base.get("profiles")).get(profile)), _read(f"{profile}.config.toml")]
    return reduce(_merged, [*profiles, *map(_override, option_values(arguments, "-c", "--config"))], base)


def _read(name: str) -> Json:
    file = paths.codex_home() / name
    return read_toml(file, dict[str, Any]) if file.exists() else {}


def _override(assignment: str) -> Json:
    key, _, text = assignment.partition("=")
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        value = text.strip()  # as Codex does, it takes what is not TOML for a string
    return as_object(reduce(lambda inner, name: {name: inner}, reversed(key.strip().split(".")), value))


def _merged(base: Json, layer: Json) -> Json:
    nested = {
        key: _merged(as_object(base.get(key)), value)
        for key, value in layer.items()
        if isinstance(value, dict)
    }
    return base | layer | nested
