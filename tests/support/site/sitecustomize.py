"""Refuses connections beyond loopback, in the tests and in every Python process that they start."""

import ipaddress
import sys


class OutsideLoopback(OSError):
    pass


def _is_loopback(host):
    try:
        return host in (None, "localhost") or ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback
    except (ValueError, TypeError):
        return False


def _guard(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    if not _is_loopback(host):
        raise OutsideLoopback(f"tests stay on loopback, and {host} is not")


sys.addaudithook(_guard)
