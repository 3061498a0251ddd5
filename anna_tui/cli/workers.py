"""The processes that anna starts for itself: a server for `anna run`, and a follower for the interface.

Each has a session of its own, out of reach of ctrl+c, and ends when its standard input closes. So it
cannot outlive its parent, however that dies, except to serve the agent's background jobs.
"""

import asyncio
import os
import select
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from anna_tui.cli.crashes import report_without_values
from anna_tui.cli.server import STAYING, ServerSpec, serve, stop_event
from anna_tui.cli.terminal import say
from anna_tui.errors import AnnaError
from anna_tui.service.workspace import open_workspace

# -P keeps the user's project, which is the working folder, from shadowing anna's imports. Agents name files
# in UTF-8, whatever the locale.
_COMMAND = [sys.executable, "-P", "-X", "utf8", "-m", "anna_tui.cli.workers"]
_SPEC_VARIABLE = "ANNA_WORKER_SPEC"  # not an argument, since a URL can hold a password


def start_server(spec: ServerSpec, log: int) -> subprocess.Popen[bytes]:
    """Starts the server, which writes to its standard output when it is ready."""
    return subprocess.Popen(
        [*_COMMAND, "serve"],
        env=os.environ | spec.network | {_SPEC_VARIABLE: msgspec.json.encode(spec).decode()},
        pass_fds=[each for each in (spec.proxy, spec.hooks) if each is not None],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=log,
        start_new_session=True,
    )


def is_ready(server: subprocess.Popen[bytes], seconds: float) -> bool:
    """Waits at most that long for the server to be ready. A dead one is: there is nothing to wait for."""
    return not server.stdout or bool(select.select([server.stdout], [], [], seconds)[0])


def dismiss(server: subprocess.Popen[bytes]) -> None:
    """Tells the server to end, and waits until it has, unless it stays for a background job."""
    assert server.stdin and server.stdout
    server.stdin.close()
    with server.stdout:
        if not server.stdout.read().endswith(STAYING):
            server.wait()


@contextmanager
def following(places: Sequence[Path]) -> Iterator[Callable[[], None]]:
    """Yields the function that starts the follower, which imports transcripts as they grow.

    The interface calls it after its first frame. In a process of its own, counting tokens holds up no key.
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


async def _follow(places: list[Path]) -> None:
    os.nice(10)
    from anna_tui.service.history.maintenance import running_maintenance
    from anna_tui.service.imports.upgrade import reread_outdated
    from anna_tui.service.imports.watch import Follower
    from anna_tui.transcripts.discovery import agent_folders

    stopped = stop_event(on_end_of_input=True)
    async with open_workspace() as workspace, running_maintenance(workspace):
        task = asyncio.create_task(Follower(workspace, places).run())
        upgrade = asyncio.create_task(reread_outdated(workspace, followed=places or agent_folders()))
        task.add_done_callback(lambda _: stopped.set())
        await stopped.wait()
        upgrade.cancel()
        await asyncio.gather(upgrade, return_exceptions=True)  # what it has not read stays due
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


if __name__ == "__main__":
    report_without_values()
    job, *rest = sys.argv[1:]
    try:
        if job == "serve":
            asyncio.run(serve(msgspec.json.decode(os.environ[_SPEC_VARIABLE], type=ServerSpec)))
        else:
            asyncio.run(_follow(list(map(Path, rest))))
    except AnnaError as error:
        say(str(error))
        sys.exit(1)
