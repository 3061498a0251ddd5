"""Brings an agent's tmux pane to the front."""

import asyncio
import os
import shlex
import subprocess

from anna_tui.errors import AnnaError, cause_of
from anna_tui.machine.processes import tmux_socket_in
from anna_tui.model.board import TmuxPane

_PATIENCE_SECONDS = 5


async def go_to_pane(pane: TmuxPane | None) -> str | None:
    """Selects the pane. If this terminal cannot follow, being outside that server, it says how to attach."""
    if not pane:
        raise AnnaError("That session is not running in a tmux pane.")
    await _tmux(pane, "select-window", "select-pane")
    if tmux_socket_in(os.environ) == pane.socket:
        await _tmux(pane, "switch-client")
        return None
    attach = shlex.join(["tmux", "-S", pane.socket, "attach", "-t", pane.id])
    return f"Its pane is selected, in a tmux that this terminal is not in. To attach: {attach}"


async def _tmux(pane: TmuxPane, *commands: str) -> None:
    words = [word for command in commands for word in (";", command, "-t", pane.id)][1:]
    try:
        done = await asyncio.to_thread(
            subprocess.run,
            ["tmux", "-S", pane.socket, *words],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_PATIENCE_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise AnnaError(f"tmux could not be run: {cause_of(error)}") from None
    if done.returncode:
        raise AnnaError(f"tmux could not go there: {os.fsdecode(done.stderr).strip()}.")
