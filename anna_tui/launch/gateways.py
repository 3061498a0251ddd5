"""For programs that take base URLs: points each at anna, and leads it on to where it went before."""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from io import StringIO
from pathlib import Path
from urllib.parse import urlsplit

from msgspec import Struct

from anna_tui.errors import AnnaError
from anna_tui.jsonio import Json, as_object
from anna_tui.launch.spec import LaunchRequest
from anna_tui.model.routes import Inherited, Route, route_url
from anna_tui.regexes import Regex

_VERSION = Regex(r"/v\d\w*$")


class Api(Struct, frozen=True):
    name: str
    variables: tuple[str, ...]
    """The variables that hold its base URL, the strongest first."""
    default: str

    def base_url(self, environment: Mapping[str, str]) -> str | None:
        """The base URL that the user has set, if any."""
        return next(filter(None, map(environment.get, self.variables)), None)

    def variable_in_force(self, environment: Mapping[str, str]) -> str:
        """The variable that holds the user's own base URL, or else the one that fewest programs read."""
        unset = next((name for name in self.variables if name.endswith("_API_BASE")), self.variables[0])
        return next(filter(environment.get, self.variables), unset)


class RouteCollector:
    """Collects the routes of one run."""

    def __init__(
        self, invocation: LaunchRequest, agent: str | None = None, session_id: str | None = None
    ) -> None:
        self._invocation = invocation
        self._agent = agent
        self._session_id = session_id
        self.routes: dict[str, Route] = {}

    def add(self, name: str, base_url: str, inherited: Inherited | None = None) -> str:
        """Routes a base URL, and returns its stand-in. It keeps the path, which clients build on."""
        upstream, path = split_base_url(name, base_url)
        if given := self._invocation.upstream:
            version = _VERSION.search(path)
            upstream, path = without_version(given), version[0] if version else ""
        self.routes[name] = Route(upstream, self._agent, self._session_id, inherited)
        return route_url(self._invocation.proxy_url or "", name) + path

    def agent_variables(
        self, apis: Iterable[Api], environment: Mapping[str, str], marks: tuple[str, ...] = ()
    ) -> dict[str, str]:
        """Routes each API that has an address, by one variable only: the agent's programs may inherit it."""
        variables = {}
        for api in apis:
            name, theirs = api.variable_in_force(environment), api.base_url(environment)
            if theirs or api.default:
                inherited = Inherited(name, bool(theirs) and not self._invocation.upstream, marks)
                variables[name] = self.add(api.name, theirs or api.default, inherited)
        return variables


def without_version(upstream: str) -> str:
    """The upstream that the user gave anna, without the version, which the agent's own path has."""
    return _VERSION.sub("", upstream.rstrip("/"))


def split_base_url(name: str, url: str) -> tuple[str, str]:
    """The upstream, and the path that the agent keeps, so that it builds the same paths as before."""
    with suppress(ValueError):
        if (parts := urlsplit(url)).scheme in ("http", "https") and parts.hostname:
            return parts._replace(path="").geturl(), parts.path.rstrip("/")
    raise AnnaError(f"Your base URL for {name} must begin with http:// or https:// and name a host.")


def existing_paths(folder: Path, arguments: Iterable[str]) -> list[Path]:
    """The arguments that are paths. Unlike `Path.exists`, it does not raise for a long prompt."""
    return [*filter(os.path.exists, (folder / each for each in arguments if each))]


def read_settings_text(file: Path) -> str:
    """A settings file's text, empty if there is none. Skipping an unreadable one could bypass a gateway."""
    try:
        return file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else ""
    except OSError as error:
        raise AnnaError(f"Cannot read {file} ({error.strerror}), so anna cannot tell its gateway.") from None


def read_dotenv(file: Path, *, interpolate: bool = True) -> dict[str, str]:
    from dotenv import dotenv_values

    values = dotenv_values(stream=StringIO(read_settings_text(file)), interpolate=interpolate)
    return {name: value for name, value in values.items() if value is not None}


def parse_settings(text: str, source: str, loads: Callable[[str], object] = json.loads) -> Json:
    """The object in a text of JSON. Going on without a broken one could send requests past its gateway."""
    try:
        return as_object(loads(text.strip() or "{}"))
    except (ValueError, RecursionError) as error:
        raise AnnaError(f"{source} is not valid JSON ({error}), so anna cannot tell its gateway.") from None


def read_settings(file: Path, loads: Callable[[str], object] = json.loads) -> Json:
    return parse_settings(read_settings_text(file), str(file), loads)
