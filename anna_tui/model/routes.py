"""One proxy in front of several providers: each has a base URL of its own, which a route leads on."""

from collections.abc import Mapping
from urllib.parse import quote

from msgspec import Struct

AGENT_HEADER, FOLDER_HEADER = "x-anna-agent", "x-anna-folder"
_PREFIX = "/anna/"


class Route(Struct, frozen=True):
    upstream: str
    agent: str | None = None
    folder: str | None = None
    """Where the agent was started, for those whose requests do not say."""

    @property
    def hints(self) -> dict[str, str]:
        """Read as if the request had these headers. They are not forwarded."""
        folder = quote(self.folder or "", errors="surrogateescape")
        return {AGENT_HEADER: self.agent or "", FOLDER_HEADER: folder}


def route_url(proxy_url: str, name: str) -> str:
    return proxy_url + _PREFIX + quote(name, safe="")


def find_route(routes: Mapping[str, Route], path_and_query: str) -> tuple[Route | None, str]:
    """The route that a raw path begins with, and the rest of that path."""
    for name, route in routes.items():
        if path_and_query.startswith((start := route_url("", name)) + "/"):
            return route, path_and_query.removeprefix(start)
    return None, path_and_query
