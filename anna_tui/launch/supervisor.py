"""Runs an agent in the foreground as if it had been started directly, and keeps anna's server alive.

`anna run` turns into this program, `python -IS supervisor.py AGENT...`, once it has worked out a `RunPlan`.
It lasts as long as the agent, so it imports nothing of anna's.
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import NamedTuple, NoReturn

_PASSED_ON = {signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2}
_FROM_KEYBOARD = {signal.SIGINT, signal.SIGQUIT}
_WATCHED = _PASSED_ON | {signal.SIGCHLD}
_PLAN_VARIABLE = "ANNA_RUN_PLAN"
_LOG_LINES, _LONGEST_LOG_LINE = 10, 2_000
SECONDS_BETWEEN_STARTS = 0.5  # so that a server that cannot start does not take a core

Server = subprocess.Popen[bytes]
"""It finishes its work and exits when its standard input closes. To stay, it writes to its output."""


class RunPlan(NamedTuple):
    agent_variables: dict[str, str]
    server: list[str]
    sockets: list[int]
    """This process holds them, so that calls wait in their queues while the server starts or restarts."""
    ending: list[str]
    """The command to run last, with the exit code, the server's deaths, and whether it stays."""
    own_variables: dict[str, str]
    """For the server and the ending."""

    def carry_out(self, agent: list[str]) -> NoReturn:
        for descriptor in self.sockets:
            os.set_inheritable(descriptor, True)
        command = [sys.executable, "-IS", "-X", "utf8", __file__, *agent]
        os.execve(sys.executable, command, os.environ | {_PLAN_VARIABLE: json.dumps(self)})


def main(agent: list[str], plan: RunPlan) -> int:
    servers: list[Server] = []
    own_environment, code, stays = os.environ | plan.own_variables, 128 + signal.SIGINT.value, False
    for descriptor in plan.sockets:
        os.set_inheritable(descriptor, False)

    def start_server() -> Server:
        server = subprocess.Popen(
            plan.server,
            env=own_environment,
            pass_fds=plan.sockets,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            start_new_session=True,
        )
        servers.append(server)
        return server

    with suppress(KeyboardInterrupt), _server_log() as (log, lines):
        code = supervise(agent, os.environ | plan.agent_variables, start_server)
        stays = _dismiss(servers[-1])
    for number in (signal.SIGINT, signal.SIGHUP):  # the ending inherits this, and so gets to clean up
        signal.signal(number, signal.SIG_IGN)
    *replaced, last = servers
    outcome = code, len(servers if last.returncode else replaced), int(stays)
    with suppress(OSError):
        subprocess.run([*plan.ending, *map(str, outcome)], env=own_environment, input=b"".join(lines))
    return code


def supervise(command: list[str], environment: Mapping[str, str], start_server: Callable[[], Server]) -> int:
    """Returns the agent's exit code, or 128 plus the signal that ended it.

    A dead server is always replaced, since requests would wait in its socket's queue for ever.
    """
    server, started = start_server(), time.monotonic()
    with _signals_held() as mask:
        if not (agent := _spawn(command, environment, mask)):
            return 1
        while (code := _exit_code(agent)) is None:
            if server.poll() is not None:
                server.communicate()
                time.sleep(max(0, started + SECONDS_BETWEEN_STARTS - time.monotonic()))
                server, started = start_server(), time.monotonic()
            if number := _next_signal_to_pass_on():
                os.kill(agent, number)
        return code


def _dismiss(server: Server) -> bool:
    """Tells the server to end, and waits until it has. Returns True if it stays for a background job."""
    assert server.stdin and server.stdout
    server.stdin.close()
    if not (stays := bool(server.stdout.read())):
        server.wait()
    return stays


@contextmanager
def _server_log() -> Iterator[tuple[int, deque[bytes]]]:
    """Yields the server's standard error, and its last lines. No file: the disk may be full."""
    reading, writing = os.pipe()
    lines: deque[bytes] = deque(maxlen=_LOG_LINES)

    def collect() -> None:
        with os.fdopen(reading, "rb") as pipe:
            while line := pipe.readline(_LONGEST_LOG_LINE):
                if line in lines:  # each restart of the server says the same
                    lines.remove(line)
                lines.append(line)

    collector = threading.Thread(target=collect, daemon=True)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())  # they are the main thread's
    collector.start()
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    try:
        yield writing, lines
    finally:
        os.close(writing)
        collector.join(5)


@contextmanager
def _signals_held() -> Iterator[set[int]]:
    """Blocks the watched signals, to be taken one at a time with no handlers to race. Yields the old mask."""
    handler = signal.signal(signal.SIGCHLD, lambda *_: None)  # macOS discards a signal that has none
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _WATCHED)
    try:
        yield mask
    finally:
        for pending in signal.sigpending() & _PASSED_ON:  # meant for the agent, which has ended
            signal.sigwait({pending})
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        signal.signal(signal.SIGCHLD, handler)


def _spawn(command: list[str], environment: Mapping[str, str], mask: set[int]) -> int | None:
    try:
        # Python ignores these two, and a child would inherit that.
        defaults = (signal.SIGPIPE, signal.SIGXFSZ)
        return os.posix_spawn(command[0], command, environment, setsigmask=mask, setsigdef=defaults)
    except OSError as error:
        print(f"anna: Cannot start {command[0]}: {error.strerror}.", file=sys.stderr)
        return None


def _exit_code(agent: int) -> int | None:
    changed, status = os.waitpid(agent, os.WNOHANG | os.WUNTRACED)
    if not changed:
        return None
    if os.WIFSTOPPED(status):
        if _in_foreground():  # the shell only takes the terminal back when its own child stops
            os.kill(os.getpid(), signal.SIGSTOP)
            os.kill(agent, signal.SIGCONT)
        return None
    code = os.waitstatus_to_exitcode(status)
    return code if code >= 0 else 128 - code


def _next_signal_to_pass_on() -> int | None:
    """Waits for a signal, and returns it unless the agent has had it too, as with the terminal's ctrl+c."""
    if hasattr(signal, "sigwaitinfo"):
        received = signal.sigwaitinfo(_WATCHED)
        number, from_terminal = received.si_signo, received.si_pid == 0 and _in_foreground()
    else:
        number, from_terminal = signal.sigwait(_WATCHED), _in_foreground()
    return None if number == signal.SIGCHLD or (number in _FROM_KEYBOARD and from_terminal) else number


def _in_foreground() -> bool:
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:  # noqa: PTH123
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:], RunPlan(*json.loads(os.environ.pop(_PLAN_VARIABLE)))))
