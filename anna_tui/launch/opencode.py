"""Launches OpenCode, whose OPENCODE_CONFIG_CONTENT outranks the user's files for one run.

Its settings come from many places and its providers from a catalogue, so OpenCode itself is asked for both.
"""

import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryFile

import json5

from anna_tui.errors import AnnaError
from anna_tui.jsonio import Json, as_object, as_text, object_in, value_at
from anna_tui.launch.children import StartupFile
from anna_tui.launch.gateways import RouteCollector, existing_paths, parse_settings, read_settings_text
from anna_tui.launch.spec import Launch, LaunchRequest, loopback_exemption, option_values

_CONTENT = "OPENCODE_CONFIG_CONTENT"
# A plugin would reach other shells than bash too, but makes OpenCode wait minutes for npm when offline.
_STARTUP_FILE = StartupFile("BASH_ENV", mark="OPENCODE")
_TIMEOUT_SECONDS = 120
_LISTED_MODEL = re.compile(r"^\{$.*?^\}$", re.MULTILINE | re.DOTALL)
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
    if server := invocation.mcp:
        command = [server.command, *server.arguments]
        entry = {"type": "local", "command": command, "environment": server.environment}
        _put(config, ("mcp", server.name), entry | {"timeout": _TIMEOUT_SECONDS * 1000})
    routing = RouteCollector(invocation)
    unrouted = _route_providers(invocation, config, routing) if invocation.proxy_url else []
    warnings = tuple(f"OpenCode's requests to {name} cannot be routed through anna." for name in unrouted)
    environment = {_CONTENT: json.dumps(config)}
    if routing.routes:
        environment |= loopback_exemption(invocation.environment)
        environment = _STARTUP_FILE.undoing(environment, invocation.environment, invocation.scratch)
    return Launch(invocation.arguments, None, warnings, environment, routes=routing.routes)


def _route_providers(invocation: LaunchRequest, config: Json, routing: RouteCollector) -> list[str]:
    """Routes the user's providers, and returns those that it cannot. Naming another would switch it on."""
    configured = parse_settings(_ask(invocation, "debug", "config"), "OpenCode's config")
    signed_in, unrouted = _signed_in(invocation), []
    for name, urls in _model_urls(invocation).items():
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


def _model_urls(invocation: LaunchRequest) -> dict[str, dict[str, str]]:
    """Each model's address, by provider. It is empty where it is worked out as a request is made."""
    urls: dict[str, dict[str, str]] = defaultdict(dict)
    for model in map(object_in, _LISTED_MODEL.findall(_ask(invocation, "models", "--verbose"))):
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


def _ask(invocation: LaunchRequest, *question: str) -> str:
    arguments, folder = invocation.arguments, invocation.folder
    projects = existing_paths(folder, (*option_values(arguments, "--dir"), *arguments[:1]))
    project = next((each for each in projects if each.name != "run" and each.is_dir()), folder)
    asked = f"`opencode {' '.join(question)}`"
    with TemporaryFile(dir=invocation.scratch) as answer:  # it exits before a pipe has taken a long one
        try:
            done = subprocess.run(
                [invocation.program, *question],
                cwd=project,
                env={**invocation.environment, "PWD": str(project)},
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
