"""How an agent reaches anna during one run: the hooks' socket and command, and the MCP server."""

import shlex
import socket
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from anna_tui import paths
from anna_tui.jsonio import Json
from anna_tui.launch.spec import McpServer
from anna_tui.model.snapshots import DEADLINE

_HOOK_TIMEOUT = 5
"""The seconds that an agent is told to allow. The hook gives up long before by itself."""
_SNAPSHOT_TIMEOUT = round(DEADLINE) + 2
"""The seconds for which a hook waits for a snapshot. anna gives up on the snapshot before."""
_CLIENT = Path(__file__).parents[1] / "hooks" / "client.py"
_LONGEST_FOLDER = 70  # bytes; a socket's whole path may take about 100
_FOLDER_VARIABLES = ("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "PYTHONPATH")


def private_folder() -> Path:
    """A new temporary folder that only the user can enter, with a path that is short enough for a socket."""
    parent = None if len(tempfile.gettempdir().encode()) <= _LONGEST_FOLDER else "/tmp"
    return Path(tempfile.mkdtemp(prefix="anna-", dir=parent))


@contextmanager
def hook_socket(folder: Path) -> Iterator[socket.socket]:
    """The socket on which anna listens for hooks, in the run's private folder."""
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(folder / "hooks"))
        listener.listen(socket.SOMAXCONN)
        yield listener


def hook_definition(path: str, agent: str, *, awaits_snapshot: bool = False) -> Json:
    """A hook, as agents' settings hold it. It succeeds even if anna is uninstalled under a running agent."""
    words, timeout = [sys.executable, "-IS", str(_CLIENT), path, agent], _HOOK_TIMEOUT
    if awaits_snapshot:
        words, timeout = [*words, str(_SNAPSHOT_TIMEOUT)], timeout + _SNAPSHOT_TIMEOUT
    return {"type": "command", "command": f"{shlex.join(words)} || true", "timeout": timeout}


def mcp_server(environment: Mapping[str, str]) -> McpServer:
    passed = {name: environment[name] for name in _FOLDER_VARIABLES if environment.get(name)}
    if environment.get("ANNA_HOME"):
        passed["ANNA_HOME"] = str(paths.store_file().parent)  # absolute, as the server may start elsewhere
    # -P keeps the user's project, which is the working folder, from shadowing anna's imports.
    return McpServer("anna", sys.executable, ["-P", "-m", "anna_tui", "mcp"], passed)
