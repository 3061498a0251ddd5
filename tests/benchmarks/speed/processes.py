"""Runs programs in a scratch home with an empty environment, and reads what they cost."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

ANNA = [sys.executable, "-m", "anna_tui"]
ROOT = Path(__file__).resolve().parents[3]
# A child's peak memory starts from its parent's, so a small process stands in between.
_METER = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
started = time.perf_counter()
_, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(time.perf_counter() - started, used.ru_utime + used.ru_stime, peak)
sys.exit(bool(status))
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    processor_seconds: float
    peak_bytes: float


@dataclass(frozen=True)
class Server:
    port: int
    pid: int


@dataclass(frozen=True)
class Home:
    folder: Path

    def place(self, **variables):
        """The keywords that start a process here."""
        usual = {"PATH": os.defpath, "LANG": "C.UTF-8", "TERM": "xterm-256color", "PYTHONPATH": str(ROOT)}
        own = {"HOME": str(self.folder), "ANNA_HOME": str(self.folder / "anna")}
        return {"cwd": self.folder, "env": usual | own | variables}

    def run(self, *command, text=""):
        done = subprocess.run(map(str, command), input=text, capture_output=True, text=True, **self.place())
        assert done.returncode == 0, done.stderr
        return done.stdout

    def anna(self, *arguments, text=""):
        return self.run(*ANNA, *arguments, text=text)

    def listed(self, *arguments):
        return json.loads(self.anna(*arguments, "--json"))

    def cost(self, *command):
        return Cost(*map(float, self.run(sys.executable, "-IS", "-c", _METER, *command).split()))

    def store_bytes(self):
        return sum(file.stat().st_size for file in self.folder.glob("anna/context.db*"))

    @contextmanager
    def serving(self, command, **variables):
        """`PORT` in the command stands for a free port."""
        port, log = _free_port(), self.folder / "log"
        command = [str(port if word == "PORT" else word) for word in command]
        with log.open("ab") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            process = subprocess.Popen(command, **streams, **self.place(**variables))
        try:
            wait_for(lambda: process.poll() is not None or _is_listening(port), command[0])
            assert process.poll() is None, log.read_text()
            yield Server(port, process.pid)
        finally:
            end(process)


def end(process):
    members = family(process.pid)
    for member in members:
        with suppress(psutil.NoSuchProcess):
            member.kill()
    process.wait()


def family(pid):
    try:
        return [process := psutil.Process(pid), *process.children(recursive=True)]
    except psutil.NoSuchProcess:
        return []


def processor_seconds(pid):
    return sum(sum(member.cpu_times()[:4]) for member in family(pid))


def resident_bytes(pid):
    return sum(member.memory_info().rss for member in family(pid))


def wait_until_quiet(pid):
    """Until it has finished its work in the background, which would otherwise be charged to the next."""

    def is_quiet():
        before = processor_seconds(pid)
        time.sleep(0.5)
        return processor_seconds(pid) - before < 0.025

    wait_for(is_quiet, "the work in the background")


def wait_for(condition, what, seconds=300, pause=0.05):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause)


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
