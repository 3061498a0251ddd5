"""Where a request is forwarded to."""

import urllib.request
from collections.abc import Mapping
from functools import cache

from yarl import URL

from anna_tui.proxy.listening import LOOPBACK_NAMES

_ANTHROPIC, _OPENAI, _CHATGPT = "https://api.anthropic.com", "https://api.openai.com", "https://chatgpt.com"


def target(upstream: str | None, path_and_query: str, headers: Mapping[str, str]) -> URL | None:
    """None if there is no upstream and the request does not show whom it is for."""
    if upstream:
        base, _, query = upstream.partition("?")
        joiner = "&" if "?" in path_and_query else "?"
        return URL(base.rstrip("/") + path_and_query + (joiner + query if query else ""), encoded=True)
    path = path_and_query.partition("?")[0]
    if "anthropic-version" in headers or "x-api-key" in headers or path.startswith(("/v1/messages", "/api/")):
        return URL(_ANTHROPIC + path_and_query, encoded=True)
    if "chatgpt-account-id" in headers:  # Codex, signed in with a ChatGPT plan
        return URL(f"{_CHATGPT}/backend-api/codex{path_and_query.removeprefix('/v1')}", encoded=True)
    # A key must never be offered to the wrong provider.
    if headers.get("authorization", "").startswith("Bearer sk-ant-"):
        return None
    if "authorization" in headers or path.endswith(("/responses", "/chat/completions")):
        return URL(f"{_OPENAI}/v1{path_and_query.removeprefix('/v1')}", encoded=True)
    return None


@cache
def network_proxy(scheme: str, host: str) -> str | None:
    """From HTTPS_PROXY and NO_PROXY. aiohttp's own support would also add credentials from ~/.netrc."""
    if host in LOOPBACK_NAMES or urllib.request.proxy_bypass(host):
        return None
    return urllib.request.getproxies().get(scheme)
