"""The installed `anna`, run as a user would run it: piped, or in a real terminal."""

import json
import shlex
import shutil
import subprocess
import time
import uuid
from contextlib import contextmanager

import pytest

TMUX = shutil.which("tmux")


def run(*arguments):
    command = ["anna", *map(str, arguments)]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120)


def anna(*arguments):
    done = run(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def anna_json(*arguments):
    return json.loads(anna(*arguments, "--json"))


def complaint(*arguments):
    """The one line with which a command fails."""
    done = run(*arguments)
    lines = [line for line in done.stderr.splitlines() if "first run" not in line]
    assert done.returncode != 0 and len(lines) == 1, done.stderr
    return lines[0]


def wait_until(condition, describe=lambda: "", seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting\n{describe()}"
        time.sleep(0.03)
    return result


class Terminal:
    def __init__(self):
        self.name = uuid.uuid4().hex

    def tmux(self, *arguments):
        command = [TMUX, "-u", "-L", self.name, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    def screen(self, *options):
        return self.tmux("capture-pane", "-p", *options)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def shows(self, *texts):
        wait_until(lambda: all(text in self.screen() for text in texts), self.screen)


@contextmanager
def terminal(*command, size=(120, 36)):
    if not TMUX:
        pytest.skip("tmux is not installed")
    window = Terminal()
    script = f'{shlex.join(map(str, command))}; echo "exited with $?"; sleep 60'
    window.tmux("new-session", "-d", "-x", size[0], "-y", size[1], f"trap : INT; {script}")
    try:
        yield window
    finally:
        window.tmux("kill-server")
