"""The processes that anna starts for itself: a run's server and its end, the recorder, and a follower.

The server and the follower each have a session of their own, out of reach of ctrl+c, and end when their
standard input closes. So they cannot outlive their parent, however that dies, except to serve the agent's
background jobs.
"""

import asyncio
import gc
import os
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from anna_tui.cli.crashes import report_without_values
from anna_tui.cli.locales import terminal_options, tolerate_any_text, use_utf8_file_names
from anna_tui.cli.signals import stop_event
from anna_tui.cli.terminal import say
from anna_tui.errors import AnnaError


def command(job: str, *, has_terminal: bool = False) -> list[str]:
    # -P keeps the user's project, which is the working folder, from shadowing anna's imports. Agents name
    # files in UTF-8, whatever the locale.
    options = ["-P", "-X", "utf8", *(terminal_options() if has_terminal else [])]
    return [sys.executable, *options, "-m", "anna_tui.cli.workers", job]


@contextmanager
def following(places: Sequence[Path]) -> Iterator[Callable[[], None]]:
    """Yields the function that starts the follower, which imports transcripts as they grow.

    The interface calls it after its first frame. In a process of its own, counting tokens holds up no key.
    """
    followers: list[subprocess.Popen[bytes]] = []

    def start() -> None:
        follow, quiet = [*command("follow"), *map(str, places)], subprocess.DEVNULL
        followers.append(
            subprocess.Popen(
                follow, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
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
    from anna_tui.service.workspace import open_workspace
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


def _serve() -> None:
    gc.disable()  # until the server is ready: all that it would examine is there to stay
    from anna_tui.cli.run_server import serve
    from anna_tui.cli.run_spec import RunSpec
    from anna_tui.recorder.lease import RecorderLease

    asyncio.run(serve(RunSpec.from_environment(), RecorderLease(command("record"))))


def _main(job: str, *rest: str) -> None:
    match job, rest:
        case "serve", ():
            _serve()
        case "end", (exit_code, deaths, server_stays):
            from anna_tui.cli.run_end import end_run
            from anna_tui.cli.run_spec import RunSpec

            use_utf8_file_names()
            tolerate_any_text()
            end_run(RunSpec.from_environment(), int(exit_code), int(deaths), server_stays == "1")
        case "record", (lease_file, listener):
            from anna_tui.cli.recorder import record

            record(Path(lease_file), socket.socket(fileno=int(listener)))
        case "follow", places:
            asyncio.run(_follow(list(map(Path, places))))


if __name__ == "__main__":
    report_without_values()
    try:
        _main(*sys.argv[1:])
    except AnnaError as error:
        say(str(error))
        sys.exit(1)
