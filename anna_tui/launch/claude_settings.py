"""Claude Code's settings and login, from wherever it would take them."""

import sys
from functools import cached_property
from pathlib import Path

from anna_tui.agents.claude_code import HOME
from anna_tui.errors import AnnaError
from anna_tui.jsonio import Json, as_object, as_text, object_in
from anna_tui.launch.gateways import parse_settings, read_settings, read_settings_text
from anna_tui.launch.spec import LaunchRequest, option_values
from anna_tui.machine.projects import project_of

MANAGED_FOLDER = Path(
    "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"
)
_ORGANISATION_PLANS = ("team", "enterprise")


class ClaudeSettings:
    """The layers of settings of one run."""

    def __init__(self, invocation: LaunchRequest) -> None:
        flag = (option_values(invocation.arguments, "--settings") or ["{}"])[-1]
        self.given_file = None if flag.lstrip().startswith("{") else invocation.folder / flag
        if self.given_file and not self.given_file.exists():
            raise AnnaError(f"The settings file {self.given_file} does not exist.")
        self.given = _read_given(self.given_file) if self.given_file else parse_settings(flag, "--settings")
        """What the user passed as `--settings`."""
        self._invocation = invocation

    def environment(self) -> Json:
        """The environment that Claude Code would have, and pass on to its programs."""
        environment: Json = dict(self._invocation.environment)
        for layer in self._layers:
            environment |= as_object(layer.get("env"))
        return environment

    def get(self, name: str) -> object:
        return next((layer[name] for layer in reversed(self._layers) if name in layer), None)

    def managed_variables(self) -> set[str]:
        """The variables that an administrator has set, which no flag overrides."""
        return {name for layer in _managed_layers() for name in as_object(layer.get("env"))}

    def is_forced_on(self, *names: str) -> bool:
        """Whether an administrator has turned one of these on, on this machine or from the server."""
        layers = [*_managed_layers(), object_in(_cached_policy())]
        return any(layer.get(name) is True for layer in layers for name in names)

    def forbids_mcp_flag(self) -> bool:
        """Whether a policy makes Claude Code refuse to start with `--mcp-config`."""
        return self.is_forced_on("disableSideloadFlags") or (MANAGED_FOLDER / "managed-mcp.json").exists()

    def has_cached_policy(self) -> bool:
        """Whether Claude Code has cached a policy, even an empty one, which says that there is none."""
        return bool(_cached_policy())

    def may_be_server_managed(self) -> bool:
        """Whether Claude Code has cached a policy, or its login is one that may have a policy."""
        cache = _cached_policy()
        if object_in(cache):
            return True
        logins = object_in(read_settings_text(HOME.path() / ".credentials.json"))
        login = as_object(logins.get("claudeAiOauth"))
        account = as_object(self._state.get("oauthAccount"))  # macOS has the login in a keychain
        if plan := as_text(login.get("subscriptionType") or account.get("organizationType")):
            return plan.removeprefix("claude_") in _ORGANISATION_PLANS
        # A key or a token does not show its plan. Without a proxy, Claude Code asks and caches the answer.
        environment = self.environment()
        has_anthropics_key = as_text(environment.get("ANTHROPIC_API_KEY")).startswith("sk-ant-")
        return not cache and bool(login or has_anthropics_key or environment.get("CLAUDE_CODE_OAUTH_TOKEN"))

    @cached_property
    def _state(self) -> Json:
        """Claude Code's own record, which can take megabytes."""
        folder = self._invocation.environment.get("CLAUDE_CONFIG_DIR") or Path.home()
        return read_settings(Path(folder) / ".claude.json")

    @cached_property
    def _layers(self) -> list[Json]:
        """Every source of settings, from the weakest to the strongest."""
        folder = self._invocation.folder
        chosen = option_values(self._invocation.arguments, "--setting-sources")
        files = [
            ("user", HOME.path() / "settings.json"),
            ("project", folder / ".claude" / "settings.json"),
            ("local", Path(project_of(str(folder))) / ".claude" / "settings.local.json"),
            ("local", folder / ".claude" / "settings.local.json"),
        ]
        wanted = [file for source, file in files if not chosen or source in chosen[-1]]
        return [self._state, *map(read_settings, wanted), self.given, *_managed_layers()]


def is_on(variable: object) -> bool:
    return str(variable).strip().lower() in ("1", "true", "yes", "on")


def _cached_policy() -> str:
    return read_settings_text(HOME.path() / "remote-settings.json")


def _managed_layers() -> list[Json]:
    additions = sorted(MANAGED_FOLDER.glob("managed-settings.d/*.json"))
    return [read_settings(file) for file in (MANAGED_FOLDER / "managed-settings.json", *additions)]


def _read_given(file: Path) -> Json:
    """Reads the file given as `--settings`, which may be a pipe, as from `<(…)`."""
    try:
        return parse_settings(file.read_text(encoding="utf-8-sig", errors="replace"), str(file))
    except OSError as error:
        raise AnnaError(f"Cannot read {file}: {error.strerror}.") from None
