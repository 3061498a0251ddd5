"""How an agent is started so that its requests go through anna."""

import os
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from anna_tui.jsonio import Json
from anna_tui.launch.claude_jobs import SettingsLink
from anna_tui.model.limits import CompactionSettings
from anna_tui.model.routes import Route

NO_SCRATCH = Path(os.devnull)
"""Stands for the scratch folder when no temporary file can be written."""


class McpServer(Struct, frozen=True):
    """How an agent starts anna's MCP server, over standard input and output."""

    name: str
    command: str
    arguments: list[str]
    environment: dict[str, str]
    """Paths, and no secret, to set for the server, since agents filter the environment that they pass on."""

    def definition(self) -> Json:
        return {"command": self.command, "args": self.arguments, "env": self.environment}


class Obstacle(Struct, frozen=True):
    """Why the agent would not be the same agent behind anna's proxy."""

    reason: str
    """A sentence, without its full stop."""
    can_be_overridden: bool = False
    """The proxy would work, at the price that `reason` names."""


class LaunchRequest(Struct, frozen=True):
    arguments: list[str]
    """The user's arguments for the agent."""
    environment: Mapping[str, str]
    folder: Path
    proxy_url: str | None
    """The proxy's address, or None if the agent's connection is to be left alone."""
    upstream: str | None
    """The provider or gateway that the user gave anna, if any."""
    scratch: Path
    """A private folder that lasts as long as the agent."""
    program: str = ""
    mcp: McpServer | None = None
    hook_socket: str | None = None
    """The path that anna's hooks call, unless the user wants none."""
    insists_on_proxy: bool = False

    def proxy_url_despite(self, obstacle: Obstacle | None) -> str | None:
        """The proxy's address, or None if the obstacle rules the proxy out."""
        is_clear = not obstacle or (obstacle.can_be_overridden and self.insists_on_proxy)
        return self.proxy_url if is_clear else None


class Launch(Struct, frozen=True):
    arguments: list[str]
    route: Route | None = None
    """The route of an agent with one provider."""
    warnings: tuple[str, ...] = ()
    environment: Mapping[str, str] = {}
    """Variables to set for the agent, over the user's own."""
    has_hooks: bool = False
    """Whether the agent runs anna's hooks. Without them, briefs go through the proxy."""
    keeps_proxy_briefs: bool = False
    """The proxy gives briefs all the same. The hooks take them only where it does not see the requests."""
    routes: Mapping[str, Route] = {}
    """The routes of an agent with several providers, by name."""
    their_environment: Mapping[str, object] = {}
    """The environment as the agent's settings make it. The proxy takes its way to the network from it."""
    obstacle: Obstacle | None = None
    settings_link: SettingsLink | None = None
    compaction: Mapping[str, CompactionSettings] = {}
    """What its settings say of compaction, by a part of a model's name. The longest that fits counts."""
    starts_session: bool = True
    """False for a subcommand such as `login`."""

    @property
    def all_routes(self) -> list[Route]:
        """The agent's routes, of which there are none if it runs without the proxy."""
        return [*filter(None, [self.route]), *self.routes.values()]


def proxy_variable(environment: Mapping[str, str], name: str) -> str:
    """The value of a variable such as `http_proxy`, or else of its spelling in upper case."""
    return environment.get(name) or environment.get(name.upper(), "")


def loopback_exemption(environment: Mapping[str, object]) -> dict[str, str]:
    """Variables that keep an agent from asking its network proxy for anna's address."""
    if not any(name.lower() in ("http_proxy", "https_proxy", "all_proxy") for name in environment):
        return {}
    lower, upper = (str(environment.get(name) or "") for name in ("no_proxy", "NO_PROXY"))
    lists = {"no_proxy": lower or upper, "NO_PROXY": upper or lower}  # programs differ in which they prefer
    return {
        name: f"{hosts},127.0.0.1".removeprefix(",")
        for name, hosts in lists.items()
        if hosts != "*" and "127.0.0.1" not in hosts.replace(",", " ").split()
    }


def asks_about_program(arguments: list[str]) -> bool:
    """Whether they ask for a program's help or version, so that no session will begin."""
    is_last = "--" not in arguments and arguments[-1:] in (["--help"], ["-h"], ["--version"])
    return is_last or arguments in (["help"], ["version"], ["-v"], ["-V"])


def option_values(arguments: list[str], *names: str) -> list[str]:
    """Every value given as `NAME VALUE` or `NAME=VALUE`."""
    return split_option(arguments, *names)[0]


def split_option(arguments: list[str], *names: str) -> tuple[list[str], list[str]]:
    """An option's values, and the arguments without it."""
    values: list[str] = []
    others: list[str] = []
    remaining = iter(arguments)
    for argument in remaining:
        name, equals, value = argument.partition("=")
        if argument == "--":
            others += [argument, *remaining]
        elif name not in names:
            others.append(argument)
        elif equals:
            values.append(value)
        elif (following := next(remaining, None)) is None:
            others.append(argument)  # the agent will say what is wrong with it
        else:
            values.append(following)
    return values, others
