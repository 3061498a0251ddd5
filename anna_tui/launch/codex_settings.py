"""Codex's configuration and login, from wherever it would take them."""

import base64
import re
import tomllib
from functools import reduce
from itertools import chain
from pathlib import Path
from typing import Any

from anna_tui.agents.codex import HOME
from anna_tui.config import read_toml
from anna_tui.jsonio import Json, as_object, as_text, object_in, value_at
from anna_tui.launch.gateways import read_settings_text
from anna_tui.launch.spec import LaunchRequest, option_values
from anna_tui.regexes import Regex

SYSTEM_FOLDER = Path("/etc/codex")
_BUILT_IN = "openai"
_ATTACHED = Regex(r"(-[pc])([^=].*)", re.DOTALL)
_PERSONAL_PLANS = ("free", "go", "plus", "pro", "prolite")


class CodexSettings:
    """The configuration of one run, and the provider that it selects. Codex ignores `OPENAI_BASE_URL`."""

    def __init__(self, invocation: LaunchRequest) -> None:
        self._environment = invocation.environment
        self.arguments = arguments = _with_values_detached(invocation.arguments)
        self.flags = reduce(_merged, map(_override, option_values(arguments, "-c", "--config")), Json())
        self.managed = _read(SYSTEM_FOLDER / "managed_config.toml")
        """An administrator's configuration, which outranks the flags."""
        self.config = reduce(_merged, [*_own_layers(arguments), self.flags, self.managed])
        self.provider = as_text(self.config.get("model_provider")) or _BUILT_IN
        self.is_built_in = self.provider == _BUILT_IN
        in_table = ("model_providers", self.provider, "base_url")
        self.url_key = ("openai_base_url",) if self.is_built_in else in_table
        self.base_url = as_text(value_at(self.config, *self.url_key))

    def has_workspace_login(self) -> bool:
        """Whether Codex may be signed in to a ChatGPT workspace. A login that anna cannot read may be one."""
        if self._environment.get("CODEX_API_KEY") and self.arguments[:1] in (["exec"], ["e"]):
            return False  # the key takes the login's place
        if self._environment.get("CODEX_ACCESS_TOKEN"):
            return True
        login = object_in(read_settings_text(HOME.path() / "auth.json"))
        store = self.config.get("cli_auth_credentials_store")
        if store == "keyring" or (store == "auto" and not login):
            return True
        token = as_text(value_at(login, "tokens", "id_token"))
        return bool(token) and login.get("auth_mode") != "apikey" and _plan_in(token) not in _PERSONAL_PLANS


def _with_values_detached(arguments: list[str]) -> list[str]:
    """`-pwork` becomes `-p work`, for the options that bear on where requests go."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    words = (match.groups() if (match := _ATTACHED.fullmatch(each)) else [each] for each in arguments[:end])
    return [*chain.from_iterable(words), *arguments[end:]]


def _own_layers(arguments: list[str]) -> list[Json]:
    """The files' configuration and then the chosen profile's, the weakest first."""
    own = {} if "--ignore-user-config" in arguments else _read(HOME.path() / "config.toml")
    base = _merged(_read(SYSTEM_FOLDER / "config.toml"), own)
    profile = (option_values(arguments, "-p", "--profile") or [as_text(base.get("profile"))])[-1]
    in_table = as_object(value_at(base, "profiles", profile))
    return [base, in_table, _read(HOME.path() / f"{profile}.config.toml")]


def _plan_in(token: str) -> object:
    try:
        claims = object_in(base64.urlsafe_b64decode(token.split(".")[1] + "==").decode())
    except (IndexError, ValueError):
        return None
    return value_at(claims, "https://api.openai.com/auth", "chatgpt_plan_type")


def _read(file: Path) -> Json:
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
