"""Launches OpenCode, whose OPENCODE_CONFIG_CONTENT outranks the user's files for one run.

Its settings come from many places and its providers from a catalogue, so OpenCode itself is asked for both.
"""

import json
import re
import subprocess
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryFile

import json5

from anna_tui.errors import AnnaError
from anna_tui.jsonio import Json, as_object, as_text, object_in, value_at
from anna_tui.launch.children import StartupFile
from anna_tui.launch.compaction import tokens_in
from anna_tui.launch.gateways import RouteCollector, existing_paths, parse_settings, read_settings_text
from anna_tui.launch.opencode_plugin import npm_variables, takes_plugin, with_plugin, write_plugin
from anna_tui.launch.spec import Launch, LaunchRequest, loopback_exemption, option_values
from anna_tui.model.limits import CompactionSettings
from anna_tui.regexes import Regex

_CONTENT = "OPENCODE_CONFIG_CONTENT"
_STARTUP_FILE = StartupFile("BASH_ENV", mark="OPENCODE")
_UNROUTED = "OpenCode's requests to {} cannot be routed through anna. `anna run --no-proxy` follows them."
_TIMEOUT_SECONDS = 120
_LONGEST_ANSWER, _USUAL_RESERVE = 32_000, 20_000
_MOST_MODELS = 1_000  # their limits reach anna's server in one variable, of at most 128 KB
_LISTED_MODEL = Regex(r"^\{$.*?^\}$", re.MULTILINE | re.DOTALL)
# Where these libraries send requests when the catalogue gives no address.
_DEFAULT_URLS = {
    "@ai-sdk/anthropic": "https://api.anthropic.com/v1",
    "@ai-sdk/openai": "https://api.openai.com/v1",
    "@ai-sdk/google": "https://generativelanguage.googleapis.com/v1beta",
    "@ai-sdk/groq": "https://api.groq.com/openai/v1",
    "@ai-sdk/mistral": "https://api.mistral.ai/v1",
    "@ai-sdk/xai": "https://api.x.ai/v1",
}
_URL_VARIABLES = {"@ai-sdk/anthropic": "ANTHROPIC_BASE_URL", "@ai-sdk/openai": "OPENAI_BASE_URL"}


def launch(invocation: LaunchRequest) -> Launch:
    config = parse_settings(invocation.environment.get(_CONTENT, ""), _CONTENT, json5.loads)
    asking: dict[str, str] = {}
    if has_hooks := takes_plugin(invocation):
        config = with_plugin(config, invocation)
        # Asked without a plugin, it would exit in the middle of npm's work, whose lock then holds up the run.
        asking = npm_variables(invocation.environment) | {_CONTENT: json.dumps(config)}
    if server := invocation.mcp:
        command = [server.command, *server.arguments]
        entry = {"type": "local", "command": command, "environment": server.environment}
        _put(config, ("mcp", server.name), entry | {"timeout": _TIMEOUT_SECONDS * 1000})
    routing, configured, models = RouteCollector(invocation), Json(), []
    if invocation.proxy_url:
        configured = parse_settings(_ask(invocation, asking, "debug", "config"), "OpenCode's config")
        models = [*map(object_in, _LISTED_MODEL.findall(_ask(invocation, asking, "models", "--verbose")))]
    unrouted = _route_providers(invocation, config, routing, configured, models) if models else []
    environment = {_CONTENT: json.dumps(config)}
    if routing.routes:
        environment |= loopback_exemption(invocation.environment)
        environment = _STARTUP_FILE.undoing(environment, invocation.environment, invocation.scratch)
    if has_hooks:
        routed = [model for model in models if model.get("providerID") not in unrouted]
        environment |= write_plugin(invocation, environment, routed)
    compaction = {
        as_text(value_at(model, "api", "id") or model.get("id")): _compaction(model, configured)
        for model in models[:_MOST_MODELS]
    }
    return Launch(
        invocation.arguments,
        warnings=tuple(map(_UNROUTED.format, unrouted)),
        environment=environment,
        has_hooks=has_hooks,
        keeps_proxy_briefs=True,
        routes=routing.routes,
        compaction=compaction,
    )


def _compaction(model: Json, configured: Json) -> CompactionSettings:
    """OpenCode keeps room for an answer, out of a model's limit on input or else out of its window."""
    window, most_in, most_out = (
        tokens_in(value_at(model, "limit", name)) for name in ("context", "input", "output")
    )
    if not window or value_at(configured, "compaction", "auto") is False:
        return CompactionSettings(window=window, is_off=True)
    answer = min(most_out or _LONGEST_ANSWER, _LONGEST_ANSWER)
    reserve = tokens_in(value_at(configured, "compaction", "reserved")) or min(answer, _USUAL_RESERVE)
    return CompactionSettings(
        window=window, tokens=tokens_in(most_in - reserve if most_in else window - answer)
    )


def _route_providers(
    invocation: LaunchRequest, config: Json, routing: RouteCollector, configured: Json, models: list[Json]
) -> list[str]:
    """Routes the user's providers, and returns those that it cannot. Naming another would switch it on."""
    signed_in, unrouted = _signed_in(invocation), []
    for name, urls in _model_urls(invocation, models).items():
        theirs = as_text(value_at(configured, "provider", name, "options", "baseURL"))
        distinct = [theirs] if theirs else sorted(set(urls.values()))
        if name in signed_in or not all(url.startswith("http") and "${" not in url for url in distinct):
            unrouted.append(name)
        elif len(distinct) == 1:
            _put(config, ("provider", name, "options", "baseURL"), routing.add(name, distinct[0]))
        else:
            for model, url in urls.items():
                ours = routing.add(f"{name}-{distinct.index(url)}", url)
                _put(config, ("provider", name, "models", model, "provider", "api"), ours)
    return unrouted


def _model_urls(invocation: LaunchRequest, models: list[Json]) -> dict[str, dict[str, str]]:
    """Each model's address, by provider. It is empty where it is worked out as a request is made."""
    urls: dict[str, dict[str, str]] = defaultdict(dict)
    for model in models:
        api = as_object(model.get("api"))
        library = as_text(api.get("npm"))
        theirs = invocation.environment.get(_URL_VARIABLES.get(library, ""))
        url = as_text(api.get("url")) or theirs or _DEFAULT_URLS.get(library, "")
        urls[as_text(model.get("providerID"))][as_text(model.get("id"))] = url
    return urls


def _signed_in(invocation: LaunchRequest) -> set[str]:
    """The providers that are signed in with a subscription, for which a plugin chooses the address."""
    data = Path(invocation.environment.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    logins = object_in(read_settings_text(data / "opencode" / "auth.json"))
    return {name for name, login in logins.items() if as_object(login).get("type") == "oauth"}


def _ask(invocation: LaunchRequest, variables: Mapping[str, str], *question: str) -> str:
    arguments, folder = invocation.arguments, invocation.folder
    projects = existing_paths(folder, (*option_values(arguments, "--dir"), *arguments[:1]))
    project = next((each for each in projects if each.name != "run" and each.is_dir()), folder)
    asked = f"`opencode {' '.join(question)}`"
    with TemporaryFile(dir=invocation.scratch) as answer:  # it exits before a pipe has taken a long one
        try:
            done = subprocess.run(
                [invocation.program, *question],
                cwd=project,
                env={**invocation.environment, **variables, "PWD": str(project)},
                stdin=subprocess.DEVNULL,
                stdout=answer,
                stderr=subprocess.DEVNULL,
                timeout=_TIMEOUT_SECONDS,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise AnnaError(f"{asked} failed ({error}), so anna cannot tell its gateway.") from None
        if done.returncode:
            raise AnnaError(f"{asked} failed, so anna cannot tell its gateway. Run it to see why.")
        answer.seek(0)
        return answer.read().decode(errors="replace")


def _put(config: Json, path: tuple[str, ...], value: object) -> None:
    for name in path[:-1]:
        config[name] = as_object(config.get(name))
        config = config[name]
    config[path[-1]] = value
