"""The way to a provider, from the variables that agents read: the network proxy, and whom to trust.

aiohttp's own support for proxies would also add credentials from ~/.netrc.
"""

import base64
import ipaddress
import os
import ssl
import urllib.request
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlsplit

from msgspec import Struct
from yarl import URL

from anna_tui.errors import AnnaError
from anna_tui.proxy.addresses import AUTHORITY_VARIABLES, IDENTITY_VARIABLES, LOOPBACK_NAMES

_SYSTEM_CERTIFICATES = "SSL_CERT_FILE"


class NetworkProxy(Struct, frozen=True):
    variable: str
    url: URL
    """Without the password, so that no library's error can quote it."""
    authorization: str | None

    def __repr__(self) -> str:
        return f"the proxy {self.url.host_port_subcomponent} ({self.variable})"


def network_proxy(scheme: str, host: str, port: int) -> NetworkProxy | None:
    if host in LOOPBACK_NAMES:
        return None
    settings = urllib.request.getproxies()  # on macOS, the system's if no variable is set
    name = scheme if scheme in settings or settings.get("all", "socks").startswith("socks") else "all"
    exempt = settings.get("no", "").lower().replace(",", " ").split()
    if name not in settings or any(_covers(entry, host, port) for entry in exempt):
        return None
    return None if urllib.request.proxy_bypass(host) else _parsed(f"{name.upper()}_PROXY", settings[name])


def _covers(entry: str, host: str, port: int) -> bool:
    """Whether an entry of NO_PROXY (`*`, a domain, a domain and port, an address or a range) matches."""
    entry = entry.removesuffix(f":{port}") if entry.count(":") == 1 or "]" in entry else entry
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry.strip("[]"), strict=False)
    except ValueError:
        return entry == "*" or f".{host}".endswith(f".{entry.lstrip('*.')}")


def _parsed(variable: str, value: str) -> NetworkProxy:
    scheme, _, rest = value.strip().partition("://") if "://" in value else ("http", "", value.strip())
    login, _, address = rest.rpartition("@")  # passwords are often pasted in as they are, with `@` or `#`
    if scheme.lower() not in ("http", "https"):
        raise AnnaError(f"{variable} must start with http:// or https://. anna cannot use a SOCKS proxy.")
    try:
        parts = urlsplit(f"//{address}")
        url = URL.build(scheme=scheme.lower(), host=parts.hostname or "", port=parts.port)
    except ValueError:
        url = URL()
    if not url.host or parts.path.strip("/") or parts.fragment:
        raise AnnaError(f"{variable} must be a URL such as http://user:password@proxy.example:8080.")
    secret = unquote_to_bytes((login if ":" in login else f"{login}:").encode(errors="surrogateescape"))
    return NetworkProxy(variable, url, f"Basic {base64.b64encode(secret).decode()}" if login else None)


def import_aiohttp() -> None:
    """Imports aiohttp without the system's certificates, which it would parse twice for contexts of its own.

    The proxy only ever connects with `tls_context`.
    """
    before = os.environ.get(_SYSTEM_CERTIFICATES)
    os.environ[_SYSTEM_CERTIFICATES] = os.devnull
    import_module("aiohttp")
    if before is None:
        del os.environ[_SYSTEM_CERTIFICATES]
    else:
        os.environ[_SYSTEM_CERTIFICATES] = before


def tls_context(report: Callable[[str], None]) -> ssl.SSLContext:
    """Trusts the system's authorities and the agent's. An unusable file is reported and left out."""
    context = ssl.create_default_context()
    context.set_alpn_protocols(["http/1.1"])
    # Python 3.13 refuses many company authorities for a missing extension, which no agent asks for.
    context.verify_flags = context.verify_flags & ~ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
    for variable in AUTHORITY_VARIABLES:
        if place := _path_in(variable):
            try:
                context.load_verify_locations(*((None, place) if Path(place).is_dir() else (place, None)))
            except OSError as error:
                report(f"{variable} is ignored: {place} {_fault(error, 'holds no PEM certificate')}.")
    for certificate, key, passphrase in IDENTITY_VARIABLES:
        if not (place := _path_in(certificate)):
            continue
        try:
            # Given no passphrase at all, OpenSSL would ask for one on the agent's terminal.
            context.load_cert_chain(place, _path_in(key), os.environ.get(passphrase, ""))
        except (OSError, ValueError) as error:
            fault = _fault(error, f"is not PEM, or does not match {key} and {passphrase}")
            report(f"{certificate} is ignored: {place} or its key {fault}.")
    return context


def _path_in(variable: str) -> str | None:
    return os.path.expanduser(os.environ.get(variable, "")) or None  # noqa: PTH111 - it does not raise


def _fault(error: Exception, of_content: str) -> str:
    is_unreadable = isinstance(error, OSError) and not isinstance(error, ssl.SSLError)
    return f"cannot be read ({getattr(error, 'strerror', '')})" if is_unreadable else of_content
