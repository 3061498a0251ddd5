"""Where a request is forwarded to."""

from collections.abc import Mapping
from urllib.parse import quote

from yarl import URL

_ANTHROPIC, _OPENAI, _CHATGPT = "https://api.anthropic.com", "https://api.openai.com", "https://chatgpt.com"
_GOOGLE, _CODE_ASSIST = "https://generativelanguage.googleapis.com", "https://cloudcode-pa.googleapis.com"
_GOOGLE_STARTS = ("/v1beta/", "/v1alpha/", "/upload/v1")
_GOOGLE_ENDS = (":generateContent", ":streamGenerateContent", ":countTokens")
_AS_TYPED = "%/:?[]@!$&'()*+,;="


def target(upstream: str | None, path_and_query: str, headers: Mapping[str, str]) -> URL | None:
    """None if there is no upstream and the request does not show whom it is for."""
    if upstream:
        base, _, query = upstream.partition("#")[0].partition("?")
        base, query = quote(base, _AS_TYPED), quote(query, _AS_TYPED)
        joiner = "&" if "?" in path_and_query else "?"
        return URL(base.rstrip("/") + path_and_query + (joiner + query if query else ""), encoded=True)
    path = path_and_query.partition("?")[0]
    if "anthropic-version" in headers or "x-api-key" in headers or path.startswith(("/v1/messages", "/api/")):
        return URL(_ANTHROPIC + path_and_query, encoded=True)
    if path.startswith("/v1internal"):  # Gemini CLI, signed in with a Google account
        return URL(_CODE_ASSIST + path_and_query, encoded=True)
    if "/publishers/" in path:  # Vertex AI has a host for each region
        return None
    if "x-goog-api-key" in headers or path.startswith(_GOOGLE_STARTS) or path.endswith(_GOOGLE_ENDS):
        return URL(_GOOGLE + path_and_query, encoded=True)
    if "chatgpt-account-id" in headers:  # Codex, signed in with a ChatGPT plan
        return URL(f"{_CHATGPT}/backend-api/codex{path_and_query.removeprefix('/v1')}", encoded=True)
    # A key must never be offered to the wrong provider.
    if headers.get("authorization", "").startswith(("Bearer sk-ant-", "Bearer AIza", "Bearer ya29.")):
        return None
    if "authorization" in headers or path.endswith(("/responses", "/chat/completions")):
        return URL(f"{_OPENAI}/v1{path_and_query.removeprefix('/v1')}", encoded=True)
    return None
