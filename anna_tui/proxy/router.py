"""Where a request is forwarded to, and whether it is the agent's."""

import asyncio
from collections.abc import Mapping
from urllib.parse import parse_qs, quote

from msgspec import Struct
from yarl import URL

from anna_tui.errors import AnnaError
from anna_tui.model.routes import UPSTREAM_HEADER, Inherited, Route, find_route
from anna_tui.proxy.peers import Connection, inherited_environment
from anna_tui.regexes import Regex
from anna_tui.wire.callers import caller_of

_ANTHROPIC, _OPENAI = "https://api.anthropic.com", "https://api.openai.com/v1"
_CHATGPT = "https://chatgpt.com/backend-api/codex"
_GEMINI, _CODE_ASSIST = "https://generativelanguage.googleapis.com", "https://cloudcode-pa.googleapis.com"
_CHATGPT_LOGIN = "chatgpt-account-id"
_CREDENTIAL_HEADER = Regex(r"(?i)((?<!proxy-)authorization|-auth|api-?key|-security-token)$")
_OPENAI_KEY = Regex(r"sk-(proj|svcacct|admin)-|sk-[\w-]+T3BlbkFJ")
_GEMINI_PATH = Regex(r"(/upload)?/v1(beta|alpha)?/(?!projects/|publishers/|chat/|responses|messages)")
_AS_TYPED = "%/:?[]@!$&'()*+,;="
_UNKNOWN_PROVIDER = (
    "anna did not forward a request, because its key is not one of Anthropic's, OpenAI's or Google's."
    " Name its provider with `anna serve --upstream URL`."
)
_UNNAMED_HOST = "anna did not forward a request that did not come from the agent, so its host is unknown."
_UNKNOWN_HOST = (
    "anna did not forward a request from a program that the agent started. It inherited anna's address in"
    " {variable}, so its own host is unknown. Set {variable} for that program, or before `anna run`."
)


class NoDestination(AnnaError):
    """The request might be meant for another host than any that anna knows of."""


class Destination(Struct, frozen=True):
    url: URL
    hints: Mapping[str, str] = {}
    """Facts that are read as if the request had these headers."""
    is_agents: bool = True
    """The request is the agent's own. Any other is only relayed."""


class Router(Struct, frozen=True):
    default: Route | None
    """The route for a request whose path names no route. Without it, the request's credential decides."""
    routes: Mapping[str, Route]

    async def destination(
        self, path_and_query: str, headers: Mapping[str, str], connection: Connection
    ) -> Destination:
        named, path = find_route(self.routes, path_and_query)
        if not (route := named or self.default):
            if not (known := provider_url(path, headers)):
                raise NoDestination(_UNKNOWN_PROVIDER)
            return Destination(URL(known, encoded=True))
        if route.follows_chatgpt_login and _CHATGPT_LOGIN in headers:
            return Destination(_joined(_CHATGPT, path.removeprefix("/v1")))
        if not (upstream := route.upstream or headers.get(UPSTREAM_HEADER)):
            raise NoDestination(_UNNAMED_HOST)
        url, inherited = _joined(upstream, path), route.inherited
        names_agent = caller_of(headers).agent == route.agent
        if not inherited or names_agent or not await _is_from_a_child(connection, inherited):
            return Destination(url, route.hints)
        if not inherited.is_users_choice:
            raise NoDestination(_UNKNOWN_HOST.format(variable=inherited.variable))
        return Destination(url, is_agents=False)


def provider_url(path_and_query: str, headers: Mapping[str, str]) -> str | None:
    """The request's URL at the provider that issued all of its credentials, if anna knows their form.

    Paths and other headers prove nothing, since many companies serve the same APIs.
    """
    path, _, query = path_and_query.partition("?")
    offered = [value for name, value in headers.items() if _CREDENTIAL_HEADER.search(name)]
    offered += parse_qs(query).get("key", [])
    issuers = {_issuer(each.split()[-1], path, headers) for each in offered if each.strip()}
    if len(issuers) != 1 or not (base := issuers.pop()):
        return None
    return base + (path_and_query.removeprefix("/v1") if base in (_OPENAI, _CHATGPT) else path_and_query)


def _issuer(credential: str, path: str, headers: Mapping[str, str]) -> str | None:
    if credential.startswith("sk-ant-"):
        return _ANTHROPIC
    if _OPENAI_KEY.match(credential):
        return _OPENAI
    if credential.startswith("eyJ") and _CHATGPT_LOGIN in headers:
        return _CHATGPT
    if credential.startswith("ya29.") and path.startswith("/v1internal"):
        return _CODE_ASSIST
    # Vertex AI takes the same credentials, at a host for each region.
    if credential.startswith(("AIza", "AQ.", "ya29.")) and _GEMINI_PATH.match(path):
        return _GEMINI
    return None


async def _is_from_a_child(connection: Connection, inherited: Inherited) -> bool:
    """Whether a program that the agent started sent the request. In doubt, the agent did."""
    environment = await asyncio.to_thread(inherited_environment, connection)
    if environment is None:
        return False
    return not inherited.marks or any(mark in environment for mark in inherited.marks)


def _joined(upstream: str, path_and_query: str) -> URL:
    base, _, query = upstream.partition("#")[0].partition("?")
    base, query = quote(base, _AS_TYPED), quote(query, _AS_TYPED)
    joiner = "&" if "?" in path_and_query else "?"
    return URL(base.rstrip("/") + path_and_query + (joiner + query if query else ""), encoded=True)
