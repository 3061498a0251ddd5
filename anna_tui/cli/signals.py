"""How a process that lasts is told to stop."""

import asyncio
import signal
import sys


def stop_event(*, on_end_of_input: bool = False) -> asyncio.Event:
    """An event that is set by a signal to stop, and if asked when standard input closes."""
    loop, stopped = asyncio.get_running_loop(), asyncio.Event()
    stops = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
    for number in stops:
        if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
            loop.add_signal_handler(number, stopped.set)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, stops)  # a restarted server inherits its supervisor's mask

    def end_of_input() -> None:
        loop.remove_reader(sys.stdin)
        stopped.set()

    if on_end_of_input:
        loop.add_reader(sys.stdin, end_of_input)
    return stopped
