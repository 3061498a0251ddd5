"""`anna mcp` as a process."""

import signal
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow


def test_ctrl_c_ends_it_while_it_waits_for_input():
    command = [sys.executable, "-m", "anna_tui", "mcp"]
    with subprocess.Popen(command, 0, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        assert b'"result"' in server.stdout.readline()
        server.send_signal(signal.SIGINT)
        assert server.wait(30) == -signal.SIGINT
