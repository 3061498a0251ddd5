"""Routes, by which one proxy serves several providers. Each has a base URL of its own."""

from collections.abc import Mapping
from urllib.parse import quote

from msgspec import Struct

AGENT_HEADER, SESSION_HEADER = "x-anna-agent", "x-anna-session"
RUN_HEADERS = "x-anna-run-"
"""How the headers begin that anna's own code in an agent adds for the proxy. They are not forwarded."""
UPSTREAM_HEADER = f"{RUN_HEADERS}upstream"
UNTYPED_HEADER = f"{RUN_HEADERS}untyped"
"""Lists the texts in the user's turns that the user did not type, each by the start of its SHA-256."""
_PREFIX = "/anna/"


class Inherited(Struct, frozen=True):
    """A variable through which the programs that an agent starts may come by a route's address."""

    variable: str
    is_users_choice: bool
    """The user had set it, so those programs would have gone to the route's upstream without anna too."""
    marks: tuple[str, ...] = ()
    """If the agent itself starts with the address: variables that it sets for its programs alone."""


class Route(Struct, frozen=True):
    upstream: str | None
    """None if each request names the host that the agent was about to send it to."""
    agent: str | None = None
    session_id: str | None = None
    """The session of an agent that names none, and has only one."""
    inherited: Inherited | None = None
    follows_chatgpt_login: bool = False
    """As in Codex's built-in provider, a request with that login goes to ChatGPT instead."""

    @property
    def hints(self) -> dict[str, str]:
        """The headers that a request on this route is taken to have. They are not forwarded."""
        hints = {AGENT_HEADER: self.agent, SESSION_HEADER: self.session_id}
        return {name: value for name, value in hints.items() if value}


def route_url(proxy_url: str, name: str) -> str:
    return proxy_url + _PREFIX + quote(name, safe="")


def find_route(routes: Mapping[str, Route], path_and_query: str) -> tuple[Route | None, str]:
    """The route that a raw path begins with, and the rest of that path."""
    for name, route in routes.items():
        if path_and_query.startswith((start := route_url("", name)) + "/"):
            return route, path_and_query.removeprefix(start)
    return None, path_and_query
