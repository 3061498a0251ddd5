"""How an agent is started so that its requests go through anna."""

from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from msgspec import Struct

from anna_tui.model.routes import Route


class McpServer(Struct, frozen=True):
    """How an agent starts anna's MCP server, over standard input and output."""

    name: str
    command: str
    arguments: list[str]
    environment: dict[str, str]
    """To be set for it, since agents filter their own. It holds paths, and no secret."""


class Invocation(Struct, frozen=True):
    arguments: list[str]
    """The user's, for the agent."""
    environment: Mapping[str, str]
    folder: Path
    proxy_url: str | None
    """None if the agent's connection is to be left alone."""
    upstream: str | None
    """If the user gave anna one."""
    scratch: Path
    """A private folder that lasts as long as the agent."""
    program: str = ""
    mcp: McpServer | None = None
    hook_socket: str | None = None
    """The path that anna's hooks call, unless the user wants none."""


class Launch(Struct, frozen=True):
    arguments: list[str]
    upstream: str | None
    """None leaves it to each request to show its provider."""
    warnings: tuple[str, ...] = ()
    environment: Mapping[str, str] = {}
    """Set for the agent, over the user's own."""
    has_hooks: bool = False
    """Without them, briefs go through the proxy."""
    routes: Mapping[str, Route] = {}
    """By name, for an agent with several providers."""
    their_environment: Mapping[str, object] = {}
    """As the agent's own settings make it. The proxy takes the way to the network from it."""


def loopback_exemption(environment: Mapping[str, object]) -> dict[str, str]:
    """An agent behind a network proxy would otherwise ask that proxy for anna's address."""
    if not any(name.lower() in ("http_proxy", "https_proxy", "all_proxy") for name in environment):
        return {}
    theirs = environment.get("no_proxy") or environment.get("NO_PROXY")
    return dict.fromkeys(("no_proxy", "NO_PROXY"), f"{theirs},127.0.0.1" if theirs else "127.0.0.1")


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


def split_base_url(url: str) -> tuple[str, str]:
    """The upstream, and the path that the agent keeps, so that it builds the same paths as before."""
    parts = urlsplit(url)
    return parts._replace(path="").geturl(), parts.path.rstrip("/")
