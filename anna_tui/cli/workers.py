"""The processes that anna starts for itself: a proxy for `anna run`, and a follower for the interface.

Each has a session of its own, out of reach of ctrl+c, and ends when its standard input closes. So it
cannot outlive its parent, however that dies.
"""

import asyncio
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from anna_tui.cli.terminal import say
from anna_tui.errors import AnnaError
from anna_tui.service.workspace import open_workspace

# -P keeps the user's project, which is the working folder, from shadowing anna's imports.
_COMMAND = [sys.executable, "-P", "-m", "anna_tui.cli.workers"]
_UPSTREAM_VARIABLE = "ANNA_WORKER_UPSTREAM"  # not an argument, since a URL can hold a password


def start_proxy(listener: socket.socket, upstream: str | None, log: Path) -> subprocess.Popen[bytes]:
    with log.open("ab") as output:
        return subprocess.Popen(
            [*_COMMAND, "proxy", str(listener.fileno())],
            env=os.environ | {_UPSTREAM_VARIABLE: upstream or ""},
            pass_fds=[listener.fileno()],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )


@contextmanager
def following(places: Sequence[Path]) -> Iterator[Callable[[], None]]:
    """Yields the function that starts it, so that the interface can draw its first frame before.

    It is a process of its own so that counting tokens never holds up a key. It reports through the store.
    """
    followers: list[subprocess.Popen[bytes]] = []

    def start() -> None:
        command, quiet = [*_COMMAND, "follow", *map(str, places)], subprocess.DEVNULL
        followers.append(
            subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
            )
        )

    try:
        yield start
    finally:
        for follower in followers:
            try:
                follower.communicate(timeout=1)
            except subprocess.TimeoutExpired:  # its transactions are atomic, and it will pick up where it was
                follower.kill()
                follower.wait()


def stop_event(*, on_end_of_input: bool = False) -> asyncio.Event:
    loop, stopped = asyncio.get_running_loop(), asyncio.Event()
    stops = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
    for number in stops:
        if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
            loop.add_signal_handler(number, stopped.set)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, stops)  # a restarted proxy inherits its supervisor's mask

    def end_of_input() -> None:
        loop.remove_reader(sys.stdin)
        stopped.set()

    if on_end_of_input:
        loop.add_reader(sys.stdin, end_of_input)
    return stopped


async def _proxy(descriptor: int) -> None:
    from anna_tui.proxy.server import serving
    from anna_tui.service.traffic import open_traffic

    stopped, upstream = stop_event(on_end_of_input=True), os.environ[_UPSTREAM_VARIABLE] or None
    async with (
        open_workspace() as workspace,
        open_traffic(workspace, one_agent=True) as traffic,
        serving(traffic, socket.socket(fileno=descriptor), upstream),
    ):
        await stopped.wait()


async def _follow(places: list[Path]) -> None:
    os.nice(10)
    from anna_tui.service.following import Follower

    stopped = stop_event(on_end_of_input=True)
    async with open_workspace() as workspace:
        task = asyncio.create_task(Follower(workspace, places).run())
        task.add_done_callback(lambda _: stopped.set())
        await stopped.wait()
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


if __name__ == "__main__":
    job, *rest = sys.argv[1:]
    try:
        asyncio.run(_proxy(int(rest[0])) if job == "proxy" else _follow(list(map(Path, rest))))
    except AnnaError as error:
        say(str(error))
        sys.exit(1)
