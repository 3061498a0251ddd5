"""The command that an agent's hooks run: `python -IS client.py SOCKET AGENT[:EVENT] [SECONDS]`.

It sends its input to `anna run` and prints the answer. It runs after every tool call, so it imports only
modules that are written in C: `socket` and `json` alone would double its time.

It waits up to SECONDS for a space, which says that anna has started, and has taken any snapshot that is due.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import posix
import sys

TIMEOUT_SECONDS = 0.3


def main() -> None:
    _signal.signal(_signal.SIGALRM, lambda *_: posix._exit(0))
    _signal.pthread_sigmask(_signal.SIG_UNBLOCK, [_signal.SIGALRM])
    path, agent, *seconds = sys.argv[1:]
    _signal.setitimer(_signal.ITIMER_REAL, float(seconds[0]) if seconds else TIMEOUT_SECONDS)
    payload = sys.stdin.buffer.read()
    connection = _socket.socket(_socket.AF_UNIX)
    connection.connect(path)
    connection.sendall(f"{agent} {len(payload)}\n".encode() + payload)
    answer = b""
    while not answer.endswith(b"\n"):
        if not (received := connection.recv(2**16)):
            return
        if seconds and not answer:
            _signal.setitimer(_signal.ITIMER_REAL, TIMEOUT_SECONDS)
        answer += received
    _signal.setitimer(_signal.ITIMER_REAL, 0)  # the agent must never get half of it
    sys.stdout.buffer.write(answer.lstrip())
    sys.stdout.buffer.flush()
    connection.send(b"+")  # only now does it count as given


if __name__ == "__main__":
    try:
        main()
    finally:
        posix._exit(0)  # whatever happened: an agent shows a failed hook, and may even stop for one
