"""What the agent and the user are told when something fails.

A library's message can quote a URL or a header, and so a credential. None is repeated here.
"""

import logging
import os
import socket
import ssl

import aiohttp
from aiohttp import web
from msgspec import Struct

from anna_tui.errors import crash_report
from anna_tui.proxy.network import NetworkProxy

_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    404: "not_found_error",
    413: "request_too_large",
}
_WRONG_NAME_OR_DATE = (9, 10, 62, 64)  # OpenSSL's codes for what no authority can mend


class UpstreamFailure(Struct, frozen=True):
    cause: str
    lasting: bool = False
    """Trying again cannot help."""


def error_response(status: int, message: str, *, lasting: bool = False) -> web.Response:
    """An error in a shape that each provider's clients show to their user."""
    error = {"type": _ERROR_TYPES.get(status, "api_error"), "message": message}
    # Otherwise the official SDKs retry a 5xx for minutes before they show its message.
    headers = {"x-should-retry": "false"} if lasting else {}
    return web.json_response({"type": "error", "error": error}, status=status, headers=headers)


def failure_of(error: Exception, proxy: NetworkProxy | None) -> UpstreamFailure:
    way = f" through {proxy}" if proxy else ""
    match error:
        case aiohttp.ClientConnectorCertificateError(certificate_error=refusal):
            return UpstreamFailure(_untrusted(refusal, way), lasting=True)
        case aiohttp.ClientHttpProxyError(status=407):
            remedy = "Put them in its URL, as in http://user:password@host:port. Only Basic is supported."
            return UpstreamFailure(
                f"{proxy} wants a valid user name and password (407). {remedy}", lasting=True
            )
        case aiohttp.ClientHttpProxyError(status=status):
            remedy = "If the host can be reached without it, add the host to NO_PROXY."
            return UpstreamFailure(f"{proxy} refused it ({status}). {remedy}", lasting=status < 500)
        case aiohttp.ClientProxyConnectionError():
            return UpstreamFailure(f"{proxy} cannot be reached ({_reason(error)}). Check that variable.")
        case TimeoutError():
            remedy = "" if proxy else " If your network needs a proxy, set HTTPS_PROXY."
            return UpstreamFailure(f"it timed out{way}.{remedy}")
        case aiohttp.ClientConnectorDNSError() if not proxy:
            return UpstreamFailure("its name was not found. If your network needs a proxy, set HTTPS_PROXY.")
    return UpstreamFailure(f"{_reason(error)}{way}.")


def _untrusted(refusal: Exception, way: str) -> str:
    said = f"a certificate{way} was refused ({getattr(refusal, 'verify_message', 'invalid').rstrip('.')})."
    if getattr(refusal, "verify_code", None) in _WRONG_NAME_OR_DATE:
        return f"{said} Check the upstream's host name and this machine's clock, or tell whoever runs it."
    return (
        f"{said} If your company has its own authority, set NODE_EXTRA_CA_CERTS or SSL_CERT_FILE"
        " to its PEM file, and start anna again."
    )


def _reason(error: BaseException) -> str:
    cause = error.os_error if isinstance(error, aiohttp.ClientConnectorError) else error.__cause__ or error
    match cause:
        case ssl.SSLError():
            return f"TLS failed ({getattr(cause, 'reason', None) or type(cause).__name__})"
        case socket.gaierror():
            return "its name was not found"
        case OSError(errno=int(number)):
            return os.strerror(number)
    if isinstance(error, aiohttp.ClientResponseError):
        return "its answer was not HTTP"
    is_cut = isinstance(error, aiohttp.ClientPayloadError | aiohttp.ServerDisconnectedError | ConnectionError)
    return "it hung up before its answer was complete" if is_cut else type(cause).__name__


def without_values(record: logging.LogRecord) -> bool:
    """A filter for the libraries' logs. aiohttp's quote a malformed header, and asyncio's a task's result."""
    error = record.exc_info[1] if record.exc_info else None
    opening = record.getMessage().partition("\n")[0].partition("(")[0]  # a callback's arguments follow
    record.msg = opening + (f": {crash_report(error)}" if error else "")
    record.has_no_values = True
    record.args = record.exc_info = None
    return True
