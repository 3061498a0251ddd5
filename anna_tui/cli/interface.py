"""Commands that open the full-screen interface."""

import asyncio
import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from anna_tui import paths
from anna_tui.cli import workers
from anna_tui.cli.imports import problems_in
from anna_tui.cli.options import AsJson, Commands, in_workspace
from anna_tui.cli.terminal import print_json, print_table, progress_bar
from anna_tui.config import load_config
from anna_tui.errors import AnnaError
from anna_tui.machine.scratch import exit_as_if_by, scratch_folder
from anna_tui.model.doctor import Diagnosis
from anna_tui.service.data.secret_notice import secret_notice
from anna_tui.service.sessions import find_session, working_project
from anna_tui.service.workspace import Workspace, open_workspace, storage_statement

app = Commands()
_TERMINAL_CHECK_SECONDS = 2
_CAPTION_SECONDS = 10


@in_workspace
async def open_latest(workspace: Workspace) -> None:
    from anna_tui.service.board.order import calls_for_board

    on_board = await calls_for_board(workspace, await working_project(workspace))
    await _show(workspace, None, [], follow=[], on_board=on_board)


async def open_board(workspace: Workspace) -> None:
    await _show(workspace, None, [], follow=[], on_board=True)


@app.command("open")
async def open_(
    workspace: Workspace,
    name: Annotated[str, typer.Argument(metavar="SESSION|FILE", help="The start of an id, or a transcript.")],
) -> None:
    """Open one session on the context screen, importing the file if need be."""
    file = Path(name)
    if file.is_dir():
        raise AnnaError(
            f"{file} is a folder. Bring its transcripts in with `anna import`, then open a session."
        )
    if not file.exists() and not file.suffix and len(file.parts) == 1:
        return await _show(workspace, (await find_session(workspace, name)).id, [], follow=[])
    from anna_tui.service.imports.importer import import_session

    with progress_bar() as progress:
        session_id, report = await import_session(workspace, file, progress)
    follow = [file.resolve(), file.resolve().with_suffix("") / "subagents"]
    return await _show(workspace, session_id, problems_in(report), follow)


@app.command()
def demo() -> None:
    """Play a made-up live session in a throwaway project. It needs no key or agent."""
    _take_terminal()
    with scratch_folder("anna-demo-") as folder:
        asyncio.run(_play_demo(folder))


@app.command()
def keys(as_json: AsJson = False) -> None:
    """List the interface's actions, with the keys that they have for you."""
    from anna_tui.ui.keymap import ACTIONS, Keymap

    bound = Keymap(load_config(paths.config_file()).keys).keys
    if as_json:
        return print_json([{"action": a.id, "keys": bound[a.id], "help": a.help} for a in ACTIONS])
    rows = [(a.id, " ".join(bound[a.id]), a.help) for a in ACTIONS]
    return print_table(("action", "keys", "does"), rows, empty="", wraps=True)


async def _show(
    workspace: Workspace,
    session_id: str | None,
    greetings: list[str],
    follow: list[Path],
    *,
    on_board: bool = False,
) -> None:
    """Runs the interface, importing new turns from `follow`, or else from the agents' own folders."""
    _take_terminal()
    gc.disable()  # until the first frame: all that it would examine is there to stay

    def after_first_frame() -> None:
        gc.freeze()
        gc.set_threshold(50_000)  # or the rows of a long context would be searched many times in each turn
        gc.enable()
        start_following()

    if workspace.is_new:
        greetings = [storage_statement(workspace), *greetings]
    if notice := await secret_notice(workspace):
        greetings = [notice, *greetings]
    with workers.following(follow) as start_following:
        await _run_interface(workspace, session_id, greetings, after_first_frame, on_board=on_board)


async def _play_demo(folder: Path) -> None:
    from anna_tui.demo.playback import SESSION_ID, open_playback
    from anna_tui.demo.repository import confine_process

    confine_process(folder)
    async with (
        open_workspace(folder / "store" / "context.db") as workspace,
        open_playback(workspace, folder, turns=1) as playback,  # the rest arrives on the screen
    ):
        await _run_interface(workspace, SESSION_ID, playback.greetings, lambda: None, playback.play_on)


async def _run_interface(
    workspace: Workspace,
    session_id: str | None,
    greetings: list[str],
    after_first_frame: Callable[[], None],
    alongside: Callable[[Callable[[str], None]], Coroutine[None, None, None]] | None = None,
    on_board: bool = False,
) -> None:
    """Runs the interface, and for as long `alongside`, which is given a way to show a message."""
    from anna_tui.ui.app import AnnaApp

    project = await working_project(workspace)
    interface = AnnaApp(workspace, project, session_id, greetings, after_first_frame, _diagnose, on_board)
    threading.Thread(target=_exit_without_terminal, daemon=True).start()
    show = partial(interface.toast, seconds=_CAPTION_SECONDS)
    task = asyncio.create_task(alongside(show)) if alongside else None
    try:
        await interface.run_async()
    finally:
        if task:
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task
    raise typer.Exit(interface.return_code or 0)


def _exit_without_terminal() -> None:
    """Ends anna if its terminal goes. Where SIGHUP is ignored, Textual would block its loop for ever."""
    while os.isatty(0):
        time.sleep(_TERMINAL_CHECK_SECONDS)
    exit_as_if_by(signal.SIGHUP)  # there is no screen left to restore


def _diagnose() -> list[Diagnosis]:
    from anna_tui.cli.doctor import examine

    return examine()[0]


def _take_terminal() -> None:
    if not all(stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr)):
        raise AnnaError("The interface needs a terminal. `anna --help` lists the commands that do not.")
    if all(os.get_terminal_size()):  # Textual would believe an exported size, and ignore every resize
        for name in ("COLUMNS", "LINES"):
            os.environ.pop(name, None)
