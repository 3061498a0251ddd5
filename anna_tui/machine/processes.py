"""Looks at the user's other processes. One that has gone, or may not be looked at, tells nothing."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from anna_tui.model.board import TmuxPane

# psutil is imported where it is used, since it would delay the interface's first frame.


def tmux_socket_in(environment: Mapping[str, str]) -> str:
    """The socket of the tmux that started a process. What a key binding runs has one, but has no pane."""
    return environment.get("TMUX", "").rsplit(",", 2)[0]


def pane_in(environment: Mapping[str, str]) -> TmuxPane | None:
    socket, pane = tmux_socket_in(environment), environment.get("TMUX_PANE")
    return TmuxPane(socket, pane) if socket and pane else None


def pane_of(pid: int) -> TmuxPane | None:
    """The pane that a process runs in. A daemon has none, whatever variables it has inherited."""
    import psutil

    with suppress(psutil.Error):
        process = psutil.Process(pid)
        environment = process.environ()
        # Not `Process.terminal`, which knows only the terminals that there were at its first call.
        server = environment.get("TMUX", "").rsplit(",", 2)[1:2]
        if any([str(each.pid)] == server for each in process.parents()):
            return pane_in(environment)
    return None


def start_of(pid: int) -> float | None:
    import psutil

    with suppress(psutil.Error, OverflowError):
        process = psutil.Process(pid)
        return None if process.status() == psutil.STATUS_ZOMBIE else process.create_time()
    return None


def exists(pid: int) -> bool:
    """Whether the user has a process of that id. It takes one system call, and so suits polling."""
    try:
        os.kill(pid, 0)
    except (OSError, OverflowError):
        return False
    return True


def named(prefix: str) -> list[int]:
    import psutil

    return [
        each.pid for each in psutil.process_iter(["name"]) if (each.info["name"] or "").startswith(prefix)
    ]


def open_files(pid: int) -> list[Path]:
    import psutil

    with suppress(psutil.Error):
        return [Path(file.path) for file in psutil.Process(pid).open_files()]
    return []


class NewProcesses:
    """Notices the processes that start from now on."""

    def __init__(self) -> None:
        import psutil

        self._known = set(psutil.pids())

    def values_of(self, variable: str) -> Iterator[str]:
        """The variable's value in each process since the last call that did not simply inherit it."""
        import psutil

        before, self._known = self._known, set(psutil.pids())
        for pid in self._known - before:
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                value, parent = process.environ().get(variable), process.parent()
                if value and parent and parent.environ().get(variable) != value:
                    yield value
