"""Whom anna trusts on its way to a provider: the system's authorities, and those that its agent would."""

import os
import ssl
from collections.abc import Callable
from pathlib import Path

from anna_tui.proxy.addresses import AUTHORITY_VARIABLES, IDENTITY_VARIABLES


def tls_context(report: Callable[[str], None]) -> ssl.SSLContext:
    """The TLS settings for providers. A file that cannot be used is reported and left out."""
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
