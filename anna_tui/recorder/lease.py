"""Finds a store's recorder, or starts it.

The lease is a lock on a file beside the store, which names the recorder's socket. The system ends it with
the process. Whoever gets it binds a socket and hands both to a new recorder, so nobody waits for a start.
"""

import asyncio
import fcntl
import os
import resource
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO

import platformdirs
import xxhash

from anna_tui import paths
from anna_tui.agents.registry import PROFILES

_SOURCE = Path(__file__).parents[1]
_ATTEMPTS, _PAUSE_SECONDS = 40, 0.025
_ENDING_SECONDS = 5
_OF_THE_MACHINE = (
    *("PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "TMPDIR"),
    *("USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE"),
    *("PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "PYTHONPYCACHEPREFIX", "PYTHONDONTWRITEBYTECODE"),
    *("SSH_CONNECTION", "SSH_TTY", "SSH_CLIENT", "DISPLAY", "WAYLAND_DISPLAY", "TERM"),
)
"""The variables that Python and the probes need. A run's keys stay with the run."""
_LIMITS = (resource.RLIMIT_AS, resource.RLIMIT_CPU, resource.RLIMIT_DATA, resource.RLIMIT_FSIZE)
_XDG_FOLDERS = {
    "XDG_DATA_HOME": platformdirs.user_data_path,
    "XDG_CONFIG_HOME": platformdirs.user_config_path,
    "XDG_CACHE_HOME": platformdirs.user_cache_path,
}


class RecorderLease:
    """Only processes with the same code, store, folders and limits share a recorder."""

    def __init__(self, command: list[str]) -> None:
        """`command` starts a recorder. It is given the lease's file and its socket's descriptor."""
        self._command = command
        self._files = _files()
        self._folders = _folder_variables()
        limits = os.nice(0), *map(resource.getrlimit, _LIMITS)  # a recorder inherits them
        name = xxhash.xxh64_hexdigest(ascii((self._files, self._folders, limits)).encode())
        self._file = Path(f"{paths.store_file()}-recorder-{name}")
        self._started: subprocess.Popen[bytes] | None = None

    async def connect(self) -> socket.socket:
        for _ in range(_ATTEMPTS):
            if connection := self._try_to_connect():
                return connection
            await asyncio.sleep(_PAUSE_SECONDS)
        raise ConnectionError("the recorder holds its lease, and is out of reach")

    def wait_for_end(self) -> None:
        """If the recorder is ending, and is this process's child, waits until it has."""
        if self._started and not self._file.exists():
            with suppress(subprocess.TimeoutExpired):
                self._started.wait(_ENDING_SECONDS)

    def _try_to_connect(self) -> socket.socket | None:
        """None while a recorder is just starting or ending."""
        with open(self._file, "a+b", 0, opener=lambda path, flags: os.open(path, flags, 0o600)) as lease:
            try:
                fcntl.flock(lease, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                with suppress(OSError):
                    return _connection_to(_address_in(lease))
                return None
            return self._start(lease) if os.fstat(lease.fileno()).st_nlink else None

    def _start(self, lease: BinaryIO) -> socket.socket:
        _remove_socket(_address_in(lease))  # of one that was killed
        if _files() != self._files:
            self._file.unlink()
            raise OSError("a new recorder would be of another version, or have another store")
        with socket.socket(socket.AF_UNIX) as listener, ExitStack() as unless_started:
            unless_started.callback(release, self._file, address := paths.private_folder() / "recorder")
            listener.bind(str(address))
            listener.listen(socket.SOMAXCONN)
            lease.truncate(0)
            lease.write(os.fsencode(address))
            connection = unless_started.enter_context(_connection_to(address))
            shared = {name: os.environ[name] for name in _OF_THE_MACHINE if name in os.environ}
            self._started = subprocess.Popen(
                [*self._command, self._file, str(listener.fileno())],
                env=shared | self._folders,
                cwd="/",
                pass_fds=(lease.fileno(), listener.fileno()),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            unless_started.pop_all()
        return connection


def release(file: Path, address: Path) -> None:
    """Removes a recorder's lease and socket, so that the next client starts another."""
    file.unlink(missing_ok=True)
    _remove_socket(address)


def _files() -> object:
    """A value that changes if any of the installed source files does, or the store moves."""
    store = paths.store_file()
    return sys.executable, sorted(_stamps(str(_SOURCE))), store.exists() and store.stat().st_ino


def _stamps(folder: str) -> Iterator[tuple[str, int]]:
    for entry in os.scandir(folder):
        if entry.name.endswith(".py"):
            yield entry.path, entry.stat().st_mtime_ns
        elif entry.is_dir() and entry.name != "__pycache__":
            yield from _stamps(entry.path)


def _folder_variables() -> dict[str, str]:
    """The variables that decide which files recording reads and writes, and in which time zone."""
    agents = [each for profile in PROFILES for files in profile.command_files for each in files.user_folders]
    names = {"HOME", "ANNA_HOME"} | {folder.variable for folder in agents if folder.variable}
    found = {name: str(path) for name in sorted(names) if (path := paths.from_environment(name))}
    found |= {name: str(place().absolute()) for name, place in _XDG_FOLDERS.items() if name in os.environ}
    return found | {name: os.environ[name] for name in ["TZ"] if name in os.environ}


def _address_in(lease: BinaryIO) -> Path:
    return Path(os.fsdecode(os.pread(lease.fileno(), 4096, 0)))


def _connection_to(address: Path) -> socket.socket:
    if address.parent.lstat().st_uid != os.getuid():  # an old address may have become anyone's
        raise PermissionError
    with socket.socket(socket.AF_UNIX) as connection:
        connection.setblocking(False)
        connection.connect(str(address))
        return connection.dup()


def _remove_socket(address: Path) -> None:
    with suppress(OSError):
        if address.is_socket():
            address.unlink()
        address.parent.rmdir()
