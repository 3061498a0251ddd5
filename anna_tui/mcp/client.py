"""The MCP server that `anna run` gives an agent: `python -IS client.py SOCKET COMMAND...`.

It passes each message to the run's server. If that does not answer, as for a background job that has
outlived the run, COMMAND does. It lasts as long as the agent, so it imports as little as it can.
"""

import _socket
import posix
import sys


def main() -> None:
    path, *command = sys.argv[1:]
    folder = posix.getcwdb()
    for line in sys.stdin.buffer:
        try:
            answer = _ask_server(path, folder + b"\0" + line)
        except OSError:
            import subprocess

            answer = subprocess.run(command, input=line, stdout=subprocess.PIPE, check=True).stdout
        sys.stdout.buffer.write(answer)
        sys.stdout.buffer.flush()


def _ask_server(path: str, question: bytes) -> bytes:
    connection, answer = _socket.socket(_socket.AF_UNIX), b""
    try:
        connection.connect(path)
        connection.sendall(question)
        connection.shutdown(_socket.SHUT_WR)
        while received := connection.recv(2**16):
            answer += received
    finally:
        connection.close()
    if not answer.endswith(b"\0"):
        raise ConnectionError
    return answer[:-1]


if __name__ == "__main__":
    try:
        main()
    except BaseException:  # a traceback could quote a message
        posix._exit(1)
