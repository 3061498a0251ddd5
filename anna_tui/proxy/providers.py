"""Which provider a request is for, when nothing but its credential says so."""

import re
from collections.abc import Mapping
from urllib.parse import parse_qs

ANTHROPIC, OPENAI = "https://api.anthropic.com", "https://api.openai.com/v1"
CHATGPT = "https://chatgpt.com/backend-api/codex"
GEMINI, CODE_ASSIST = "https://generativelanguage.googleapis.com", "https://cloudcode-pa.googleapis.com"
_CREDENTIAL_HEADER = re.compile(r"(?i)((?<!proxy-)authorization|-auth|api-?key|-security-token)$")
_OPENAI_KEY = re.compile(r"sk-(proj|svcacct|admin)-|sk-[\w-]+T3BlbkFJ")
_GEMINI_PATH = re.compile(r"(/upload)?/v1(beta|alpha)?/(?!projects/|publishers/|chat/|responses|messages)")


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
    return base + (path_and_query.removeprefix("/v1") if base in (OPENAI, CHATGPT) else path_and_query)


def has_chatgpt_login(headers: Mapping[str, str]) -> bool:
    return "chatgpt-account-id" in headers


def _issuer(credential: str, path: str, headers: Mapping[str, str]) -> str | None:
    if credential.startswith("sk-ant-"):
        return ANTHROPIC
    if _OPENAI_KEY.match(credential):
        return OPENAI
    if credential.startswith("eyJ") and has_chatgpt_login(headers):
        return CHATGPT
    if credential.startswith("ya29.") and path.startswith("/v1internal"):
        return CODE_ASSIST
    # Vertex AI takes the same credentials, at a host for each region.
    if credential.startswith(("AIza", "AQ.", "ya29.")) and _GEMINI_PATH.match(path):
        return GEMINI
    return None
