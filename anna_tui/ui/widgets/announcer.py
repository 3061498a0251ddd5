"""Calls the user to the sessions that need them, whichever screen is open."""

import asyncio
import os
from collections.abc import Callable, Mapping
from subprocess import DEVNULL

from textual.app import App

from anna_tui.display import one_line, printable
from anna_tui.model.board import LiveActivity, LiveStatus
from anna_tui.model.sessions import Session
from anna_tui.service.workspace import Workspace

_SAVE_TITLE, _RESTORE_TITLE, _BELL = "\x1b[22;0t", "\x1b[23;0t", "\a"
_NOTIFICATIONS = {"osc9": "\x1b]9;anna: {}\a", "osc777": "\x1b]777;notify;anna;{}\a"}
_NEEDS = {
    LiveStatus.PERMISSION: "needs permission",
    LiveStatus.QUESTION: "has a question",
    LiveStatus.HELD: "is held",
    LiveStatus.ERROR: "has met an error",
}


class Announcer:
    def __init__(
        self, app: App[None], workspace: Workspace, write: Callable[[str], None], warn: Callable[[str], None]
    ) -> None:
        """`write` sends text to the terminal, and `warn` shows a message."""
        self._app, self._workspace, self._write, self._warn = app, workspace, write, warn
        self._waiting: set[str] | None = None

    async def update(self) -> None:
        """Counts those that wait in the title, and calls once for each that has begun to."""
        from anna_tui.service.board.order import ranked_activities  # the first frame does without it

        needy = [each for each in await ranked_activities(self._workspace) if each[1].status.needs_user]
        before, self._waiting = self._waiting, {session.id for session, _ in needy}
        if before is None or len(before) != len(needy):
            title = f"({len(needy)}) anna" if needy else "anna"
            self._write(f"{_SAVE_TITLE if before is None else ''}\x1b]2;{title}\a")
        for session, activity in needy:
            if before is not None and session.id not in before:  # at the start, the user is looking
                self._call(session, activity)

    def close(self) -> None:
        if self._waiting is not None:
            self._write(f"\x1b]2;\a{_RESTORE_TITLE}")  # a terminal that saves no title loses anna's at least

    def _call(self, session: Session, activity: LiveActivity) -> None:
        config, message = self._workspace.config, _message(session, activity)
        if config.notify == "bell":
            self._write(_BELL)
        elif config.notify == "command":
            named = {"ANNA_MESSAGE": message, "ANNA_SESSION": session.id, "ANNA_STATUS": activity.status}
            self._app.run_worker(self._run(config.notify_command, named))
        elif sequence := _NOTIFICATIONS.get(config.notify):
            self._write(_past_tmux(sequence.format(message.replace(";", ","))))

    async def _run(self, command: str, named: Mapping[str, str]) -> None:
        """Runs the user's command. What comes from a session reaches it only as variables."""
        if not command.strip():
            return self._warn("The setting notify is command, but config.toml has no notify_command.")
        variables = os.environ | {name: printable(value) for name, value in named.items()}
        try:
            process = await asyncio.create_subprocess_shell(
                command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, env=variables
            )
        except (OSError, ValueError) as error:
            return self._warn(f"notify_command could not be run: {error}")
        if status := await process.wait():
            self._warn(f"notify_command exited with {status}.")
        return None


def _message(session: Session, activity: LiveActivity) -> str:
    place = os.path.basename(session.project_folder or session.folder or "")  # noqa: PTH119
    words = f"{session.agent}{f' in {place}' if place else ''} {_NEEDS[activity.status]}"
    return printable(one_line(f"{words}: {activity.doing}" if activity.doing else words, 200))


def _past_tmux(sequence: str) -> str:
    """Wraps a sequence that tmux would swallow. Over SSH, only the terminal's name shows tmux."""
    is_inside = "TMUX" in os.environ or os.environ.get("TERM", "").startswith("tmux")
    return "\x1bPtmux;" + sequence.replace("\x1b", "\x1b\x1b") + "\x1b\\" if is_inside else sequence
