"""Only the account that runs the proxy may use it."""

import asyncio
import json
import os
import socket
import subprocess
from pathlib import Path

import pytest

from anna_tui.proxy.peers import Connection, is_from_this_account
from anna_tui.service.sessions import all_sessions

NOBODY = 65534
BODY = json.dumps({"model": "m", "messages": [{"role": "user", "content": "Hello."}]})
REQUEST = (
    "POST /v1/messages HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n"
    f"content-length: {len(BODY)}\r\n\r\n{BODY}"
)


@pytest.fixture(autouse=True, params=["sock_diag", "process list"])
def kernel(request, monkeypatch):
    if request.param == "process list":  # as on macOS
        monkeypatch.delattr(socket, "AF_NETLINK", raising=False)


async def ask(proxy, account):
    script = f"exec 3<>/dev/tcp/127.0.0.1/{proxy.url.rpartition(':')[2]}; cat >&3; cat <&3"
    options = {"input": REQUEST, "capture_output": True, "text": True, "cwd": "/", "user": account}
    try:
        done = await asyncio.to_thread(subprocess.run, ["bash", "-c", script], **options)
    except OSError:
        pytest.skip("only root can act as another account")
    await proxy.pipeline.queue.recorded()
    return done.stdout


async def test_another_account_reaches_neither_the_provider_nor_the_store(proxy, provider, workspace):
    assert "403 Forbidden" in await ask(proxy, NOBODY)
    assert not provider.received and not await all_sessions(workspace)
    assert "200 OK" in await ask(proxy, os.geteuid())


@pytest.mark.parametrize(
    ("family", "host"), [(socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::ffff:127.0.0.1")]
)
def test_a_client_is_the_users_until_it_closes_its_socket(family, host):
    """The kernel reports a closed socket as root's, whoever had it."""
    if family == socket.AF_INET6 and not Path("/proc/net/if_inet6").exists():
        pytest.skip("this machine has no IPv6")
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.socket(family) as client:
        client.connect((host, listener.getsockname()[1]))
        accepted, peer = listener.accept()
        with accepted:
            connection = Connection(peer, accepted.getsockname())
            assert is_from_this_account(connection)
            client.close()
            assert not is_from_this_account(connection)
