"""Launches Gemini CLI. Each way of signing in has a base URL variable, which outranks `.env` files."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import json5

from anna_tui.agents.gemini_cli import PROFILE
from anna_tui.jsonio import Json, value_at
from anna_tui.launch.children import StartupFile
from anna_tui.launch.compaction import share_in
from anna_tui.launch.gateways import Api, RouteCollector, read_dotenv, read_settings
from anna_tui.launch.spec import Launch, LaunchRequest, Obstacle, loopback_exemption
from anna_tui.model.limits import CompactionSettings

_BY_KEY = Api("google", ("GOOGLE_GEMINI_BASE_URL",), "https://generativelanguage.googleapis.com")
_BY_LOGIN = Api("code-assist", ("CODE_ASSIST_ENDPOINT",), "https://cloudcode-pa.googleapis.com")
_VERTEX = Api("vertex", ("GOOGLE_VERTEX_BASE_URL",), "")  # its host depends on the location
_APIS = (_BY_KEY, _BY_LOGIN, _VERTEX)
# It takes settings for one run only from a file that root owns. Another GEMINI_CLI_HOME would reach the
# programs that it starts, and swallow what the user changes in their settings during the run.
_NO_HOOKS = "Gemini CLI takes no hooks for one run, so anna sees no permission prompt and refuses no call."
_NO_MCP = "Gemini CLI takes no MCP server for one run. To add anna's: gemini mcp add -s user anna anna mcp"
_MARKS = ("GEMINI_CLI", "GEMINI_PROJECT_DIR")  # for its commands and MCP servers, and for its hooks
_STARTUP_FILE = StartupFile("BASH_ENV", mark="GEMINI_CLI")


def launch(invocation: LaunchRequest) -> Launch:
    settings = _Settings(invocation)
    warnings = [_NO_HOOKS] if invocation.hook_socket else []
    if not settings.get("mcpServers", "anna"):
        warnings.append(_NO_MCP)
    in_file = read_dotenv(settings.dotenv, interpolate=False) if settings.dotenv else {}
    obstacle = _obstacle(invocation, settings, in_file) if invocation.proxy_url else None
    if not invocation.proxy_url_despite(obstacle):
        return Launch(invocation.arguments, None, tuple(warnings), obstacle=obstacle)
    theirs = in_file | dict(invocation.environment)
    routing = RouteCollector(invocation, PROFILE.name)
    environment = routing.agent_variables(_APIS, theirs, _MARKS) | loopback_exemption(theirs)
    chosen = settings.get("security", "auth", "selectedType") or theirs.get("GEMINI_CLI_AUTH_OVERRIDE")
    if not chosen and (chosen := _implied_sign_in(theirs)):
        # It would take anna's base URL for a way of signing in, and one that it then refuses.
        environment["GEMINI_CLI_AUTH_OVERRIDE"] = chosen
    if chosen == "vertex-ai" and _VERTEX.name not in routing.routes:
        warnings.append(
            "Set GOOGLE_VERTEX_BASE_URL for Gemini CLI's requests to Vertex AI to pass through anna."
        )
    loaded = theirs if settings.is_trusted else invocation.environment
    return Launch(
        invocation.arguments,
        None,
        tuple(warnings),
        _STARTUP_FILE.undoing(environment, loaded, invocation.scratch),
        routes=routing.routes,
        their_environment=loaded,
        compaction={"": CompactionSettings(share=share_in(settings.get("model", "compressionThreshold")))},
    )


class _Settings:
    """Gemini CLI's settings. Those of a folder that the user does not trust are left out."""

    def __init__(self, invocation: LaunchRequest) -> None:
        self._home = Path(invocation.environment.get("GEMINI_CLI_HOME") or Path.home())
        self._layers = [_read(self._home / ".gemini" / "settings.json")]
        self.is_trusted = self._trusts(invocation)
        if self.is_trusted:
            self._layers.insert(0, _read(invocation.folder / ".gemini" / "settings.json"))
        ignores_local = "--ignore-env" in invocation.arguments or self.get("advanced", "ignoreLocalEnv")
        files = (
            folder / name
            for folder in (invocation.folder, *invocation.folder.parents, self._home)
            for name in (".gemini/.env", ".env")
            if name != ".env" or not ignores_local or folder == self._home
        )
        self.dotenv = next((file for file in files if file.is_file()), None)

    def get(self, *path: str) -> Any:
        values = (value_at(layer, *path) for layer in self._layers)
        return next((value for value in values if value is not None), None)

    def _trusts(self, invocation: LaunchRequest) -> bool:
        environment = invocation.environment
        stated = environment.get("GEMINI_CLI_TRUST_WORKSPACE")
        if "--skip-trust" in invocation.arguments:
            stated = "true"
        if stated == "false" or environment.get("GEMINI_RESTRICTED_MODE") == "true":
            return False
        if stated == "true" or self.get("security", "folderTrust", "enabled") is False:
            return True
        file = (
            environment.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or self._home / ".gemini/trustedFolders.json"
        )
        rules = sorted(_read(Path(file)).items(), key=lambda rule: len(rule[0]), reverse=True)
        for name, level in rules:
            if invocation.folder.is_relative_to(Path(name).parent if level == "TRUST_PARENT" else name):
                return level in ("TRUST_FOLDER", "TRUST_PARENT")
        return False


def _read(file: Path) -> Json:
    return read_settings(file, json5.loads)  # they may have comments


def _obstacle(invocation: LaunchRequest, settings: _Settings, in_file: Mapping[str, str]) -> Obstacle | None:
    environment = invocation.environment
    if not settings.is_trusted and any(
        api.base_url(in_file) and not api.base_url(environment) for api in _APIS
    ):
        return Obstacle(f"{settings.dotenv} names a gateway, and this folder is not trusted")
    sandbox = (
        environment.get("GEMINI_SANDBOX")
        or bool({"-s", "--sandbox", "--sandbox=true"} & set(invocation.arguments))
        or settings.get("tools", "sandbox")
    )
    sandbox = sandbox.get("enabled") if isinstance(sandbox, dict) else sandbox
    is_native = sys.platform == "darwin" and sandbox in (True, "1", "true", "sandbox-exec")
    if sandbox and sandbox not in ("0", "false") and not is_native:
        return Obstacle("Gemini CLI's sandbox is a container, which cannot reach loopback")
    return None


def _implied_sign_in(environment: Mapping[str, str]) -> str | None:
    if environment.get("GOOGLE_GENAI_USE_GCA") == "true":
        return "oauth-personal"
    if environment.get("GOOGLE_GENAI_USE_VERTEXAI") == "true":
        return "vertex-ai"
    if environment.get("GEMINI_API_KEY"):
        return "gemini-api-key"
    by_machine = "true" in (environment.get("CLOUD_SHELL"), environment.get("GEMINI_CLI_USE_COMPUTE_ADC"))
    return "compute-default-credentials" if by_machine else None
