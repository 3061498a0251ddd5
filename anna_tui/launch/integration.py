"""How an agent reaches anna during one run: the hooks' command, the MCP server, and their sockets."""

import shlex
import socket
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from anna_tui import paths
from anna_tui.jsonio import Json
from anna_tui.launch.spec import McpServer
from anna_tui.model.snapshots import DEADLINE

_HOOK_TIMEOUT = 5
"""The seconds that an agent is told to allow. The hook gives up long before by itself."""
SNAPSHOT_TIMEOUT = round(DEADLINE) + 2
"""The seconds for which a hook waits for a snapshot. anna gives up on the snapshot before."""
START_TIMEOUT = 30
"""The seconds for which a session's first hook waits for anna to start, and to bring memory up to date."""
_HOOK_CLIENT, _MCP_CLIENT = (str(Path(__file__).parents[1] / each / "client.py") for each in ("hooks", "mcp"))
_FOLDER_VARIABLES = ("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "PYTHONPATH")


@contextmanager
def private_socket(path: Path) -> Iterator[socket.socket]:
    """A socket on which anna listens for hooks or MCP, in the run's private folder."""
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(path))
        listener.listen(socket.SOMAXCONN)
        yield listener


def hook_definition(path: str, agent: str, patience: int = 0, event: str = "") -> Json:
    """A hook, as agents' settings hold it. It succeeds even if anna is uninstalled under a running agent.

    `patience` is the seconds for which it waits until anna is ready to answer. `event` is for an agent
    whose payloads do not name theirs.
    """
    caller = f"{agent}:{event}" if event else agent
    words = [sys.executable, "-IS", _HOOK_CLIENT, path, caller, *([str(patience)] if patience else [])]
    return {"type": "command", "command": f"{shlex.join(words)} || true", "timeout": _HOOK_TIMEOUT + patience}


def mcp_server(path: str, environment: Mapping[str, str]) -> McpServer:
    """The server that passes messages to the socket at `path`, or else to `anna mcp`."""
    passed = {name: environment[name] for name in _FOLDER_VARIABLES if environment.get(name)}
    if environment.get("ANNA_HOME"):
        passed["ANNA_HOME"] = str(paths.store_file().parent)  # absolute, as the server may start elsewhere
    # -P keeps the user's project, which is the working folder, from shadowing anna's imports.
    fallback = [sys.executable, "-P", "-m", "anna_tui", "mcp"]
    return McpServer("anna", sys.executable, ["-IS", _MCP_CLIENT, path, *fallback], passed)
