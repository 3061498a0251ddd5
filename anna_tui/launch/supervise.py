"""Runs an agent in the foreground as if it had been started directly, and keeps its proxy alive."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from anna_tui.errors import AnnaError

_PASSED_ON = {signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2}
_FROM_KEYBOARD = {signal.SIGINT, signal.SIGQUIT}
_WATCHED = _PASSED_ON | {signal.SIGCHLD}
SECONDS_BETWEEN_STARTS = 0.5  # so that a proxy that cannot start does not take a core

StartProxy = Callable[[], subprocess.Popen[bytes]]
"""Starts the proxy's process, which finishes its work and exits when its standard input closes."""


def supervise(
    command: list[str],
    environment: Mapping[str, str],
    start_proxy: StartProxy,
    wait_for: Callable[[subprocess.Popen[bytes]], None] | None = None,
    dismiss: Callable[[subprocess.Popen[bytes]], object] = subprocess.Popen.communicate,
) -> int:
    """Returns the agent's exit code, or 128 plus the signal that ended it.

    `wait_for` holds the agent back until the first proxy is ready, and `dismiss` ends the last. A dead proxy
    is always replaced, since requests would wait in its socket's queue for ever.
    """
    proxy, started = start_proxy(), time.monotonic()
    try:
        if wait_for:
            wait_for(proxy)
        with _signals_held() as mask:
            agent = _spawn(command, environment, mask)
            while (code := _exit_code(agent)) is None:
                if proxy.poll() is not None:
                    proxy.communicate()
                    time.sleep(max(0, started + SECONDS_BETWEEN_STARTS - time.monotonic()))
                    proxy, started = start_proxy(), time.monotonic()
                if number := _next_signal_to_pass_on():
                    os.kill(agent, number)
            return code
    finally:
        dismiss(proxy)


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


def _spawn(command: list[str], environment: Mapping[str, str], mask: set[int]) -> int:
    try:
        # Python ignores these two, and a child would inherit that.
        defaults = (signal.SIGPIPE, signal.SIGXFSZ)
        return os.posix_spawn(command[0], command, environment, setsigmask=mask, setsigdef=defaults)
    except OSError as error:
        raise AnnaError(f"Cannot start {command[0]}: {error.strerror}.") from None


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
