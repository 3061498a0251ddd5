"""The proxy's own address and its upstream's, checked before anything slow is loaded."""

import errno
import socket
from collections.abc import Mapping
from itertools import chain
from urllib.parse import urlsplit

from anna_tui.agents.registry import PROFILES
from anna_tui.errors import AnnaError

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")
AUTHORITY_VARIABLES = (
    "NODE_EXTRA_CA_CERTS",
    *(name for profile in PROFILES for name in profile.authority_variables),
    "SSL_CERT_FILE",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
)
IDENTITY_VARIABLES = [names for profile in PROFILES if (names := profile.client_certificate_variables)]


def network_variables(environment: Mapping[str, object]) -> dict[str, str]:
    """The variables that say how a provider is reached."""
    proxies = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY")
    names = {*proxies, *AUTHORITY_VARIABLES, *chain(*IDENTITY_VARIABLES)}
    return {name: str(value) for name, value in environment.items() if name.upper() in names}


def bind(port: int) -> socket.socket:
    """A loopback socket that does not accept connections yet. Port 0 takes any that is free."""
    listener = socket.socket()
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind(("127.0.0.1", port))
    except OSError as error:
        listener.close()
        cause = (
            "is already in use" if error.errno == errno.EADDRINUSE else f"cannot be used ({error.strerror})"
        )
        raise AnnaError(f"Port {port} {cause}. Choose another with --port.") from None
    return listener


def url_of(listener: socket.socket) -> str:
    return f"http://127.0.0.1:{listener.getsockname()[1]}"


def check_upstream(upstream: str | None, listener: socket.socket) -> None:
    """Raises for an upstream that cannot work. No message quotes the URL, which can hold a password."""
    if upstream is None:
        return
    try:
        parts = urlsplit(upstream)
        host, port = parts.hostname if parts.scheme in ("http", "https") else None, parts.port
    except ValueError:
        host = port = None
    if not host:
        raise AnnaError("The upstream must be a URL such as https://gateway.example.")
    if host in LOOPBACK_NAMES and port == listener.getsockname()[1]:
        raise AnnaError("The upstream is anna's own address. Give the provider's or your gateway's.")
