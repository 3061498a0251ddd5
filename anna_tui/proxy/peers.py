"""Who is at the other end of a loopback connection, as the kernel tells it."""

import os
import socket
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:  # on Linux few runs need it, so it is imported where it is used
    import psutil

# From Linux's sock_diag(7): a request for one TCP socket, and the part of the answer that is needed.
_NETLINK_SOCK_DIAG, _SOCK_DIAG_BY_FAMILY, _REQUEST = 4, 20, 1
_ANY_STATE, _NO_COOKIE = 0xFFFFFFFF, b"\xff" * 8
_HEADER = struct.Struct("=IHHII")
_QUESTION = struct.Struct("=BBxxI2s2s16s16s4x8s")
_ANSWER = struct.Struct("=4xH10x6x2s56xII")  # message type, remote port, user id, inode
_ROOT = 0


class Connection(NamedTuple):
    client: tuple[str, int]
    server: tuple[str, int]


def is_from_this_account(connection: Connection) -> bool:
    """Whether the client runs as the user, or as root, who can read the user's files anyway."""
    try:
        return _account_of(connection) in (os.geteuid(), _ROOT)
    except OSError:  # only Linux can be asked about one socket
        return any(_holds(process, connection) for process in _own_processes())


def inherited_environment(connection: Connection) -> dict[str, str] | None:
    """The environment that the client's process began with, if the server's address was in it."""
    import psutil

    address = "http://{}:{}".format(*connection.server)
    for process in _own_processes():
        with suppress(psutil.Error):
            environment = process.environ()
            if any(each.startswith(address) for each in environment.values()) and _holds(process, connection):
                return environment
    return None


def _account_of(connection: Connection) -> int | None:
    """The user id of the client's socket, or None if no process holds it any longer."""
    if not hasattr(socket, "AF_NETLINK"):
        raise OSError
    ports = [port.to_bytes(2) for _, port in connection]
    hosts = [socket.inet_aton(host) for host, _ in connection]
    question = _QUESTION.pack(socket.AF_INET, socket.IPPROTO_TCP, _ANY_STATE, *ports, *hosts, _NO_COOKIE)
    header = _HEADER.pack(_HEADER.size + len(question), _SOCK_DIAG_BY_FAMILY, _REQUEST, 0, 0)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel:
        kernel.send(header + question)
        kind, remote_port, account, inode = _ANSWER.unpack_from(kernel.recv(4096).ljust(_ANSWER.size))
    if kind != _SOCK_DIAG_BY_FAMILY:
        raise OSError  # the socket has gone, or this kernel was built without sock_diag
    # A closed socket is reported as root's, and a listener on that port in place of one that has gone.
    return int(account) if inode and remote_port == ports[1] else None


def _own_processes() -> Iterator["psutil.Process"]:
    """The user's processes, newest first, since a client has usually just started."""
    import psutil

    for pid in reversed(psutil.pids()):
        with suppress(psutil.Error):
            if (process := psutil.Process(pid)).uids().effective == os.geteuid():
                yield process


def _holds(process: "psutil.Process", connection: Connection) -> bool:
    import psutil

    try:
        sockets = [each for each in process.net_connections("tcp") if each.laddr and each.raddr]
    except psutil.Error:
        return False
    return any((_as_ipv4(*each.laddr), _as_ipv4(*each.raddr)) == connection for each in sockets)


def _as_ipv4(host: str, port: int) -> tuple[str, int]:
    return host.removeprefix("::ffff:"), port
