"""One proxy in front of several providers: each has a base URL of its own, which a route leads on."""

from collections.abc import Mapping
from urllib.parse import quote

from msgspec import Struct

AGENT_HEADER, SESSION_HEADER = "x-anna-agent", "x-anna-session"
_PREFIX = "/anna/"


class Route(Struct, frozen=True):
    upstream: str
    agent: str | None = None
    session_id: str | None = None
    """For an agent that names no session, and has only one."""

    @property
    def hints(self) -> dict[str, str]:
        """Read as if the request had these headers. They are not forwarded."""
        return {AGENT_HEADER: self.agent or "", SESSION_HEADER: self.session_id or ""}


def route_url(proxy_url: str, name: str) -> str:
    return proxy_url + _PREFIX + quote(name, safe="")


def find_route(routes: Mapping[str, Route], path_and_query: str) -> tuple[Route | None, str]:
    """The route that a raw path begins with, and the rest of that path."""
    for name, route in routes.items():
        if path_and_query.startswith((start := route_url("", name)) + "/"):
            return route, path_and_query.removeprefix(start)
    return None, path_and_query
