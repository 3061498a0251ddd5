"""Makes folders read-only for a command, with Linux's Landlock, which needs no program and no namespace.

It is run as a script, which restricts itself and then turns into the command.
"""

import ctypes
import os
import signal
import struct
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION, _PATH_BENEATH, _NO_NEW_PRIVILEGES = 1, 1, 38
_LEAST_VERSION = 3  # Linux 6.2. Earlier ones let a file be truncated.
_FILE_CHANGES = 1 << 1 | 1 << 14  # write, truncate
_ALL_CHANGES = _FILE_CHANGES | sum(1 << bit for bit in range(4, 14))  # remove, make, move


def is_usable() -> bool:
    with suppress(OSError):
        return sys.platform == "linux" and _call(_CREATE_RULESET, None, 0, _ASK_VERSION) >= _LEAST_VERSION
    return False


def command(protected: Iterable[Path]) -> list[str]:
    """The words that go before a command."""
    return [sys.executable, "-I", "-S", __file__, *(str(each.resolve()) for each in protected), "--"]


def _protect(folders: Collection[Path]) -> None:
    """Landlock has only rules that allow, so everything around the folders gets one."""
    ruleset = _call(_CREATE_RULESET, struct.pack("=Q", _ALL_CHANGES), 8, 0)
    for path in _around(folders):
        with suppress(OSError):  # it has gone, or is closed to the user anyway
            descriptor = os.open(path, os.O_PATH | os.O_NOFOLLOW)
            try:
                _allow(ruleset, descriptor, _ALL_CHANGES if path.is_dir() else _FILE_CHANGES)
            finally:
                os.close(descriptor)
    # /dev/stdout opens the output's file anew, and that has no name by which to find it.
    with suppress(OSError):
        _allow(ruleset, sys.stdout.fileno(), _FILE_CHANGES)
    ctypes.CDLL(None).prctl(*map(ctypes.c_ulong, (_NO_NEW_PRIVILEGES, 1, 0, 0, 0)))
    _call(_RESTRICT_SELF, ruleset, 0)


def _allow(ruleset: int, descriptor: int, changes: int) -> None:
    _call(_ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", changes, descriptor), 0)


def _around(folders: Collection[Path]) -> Iterator[Path]:
    """The files and folders that branch off on the way to these."""
    above = {parent for folder in folders for parent in folder.parents}
    for parent in above:
        if not any(map(parent.is_relative_to, folders)):
            with suppress(PermissionError):
                yield from set(parent.iterdir()).difference(above, folders)


def _call(*arguments: int | bytes | None) -> int:
    values = (ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)
    result: int = ctypes.CDLL(None, use_errno=True).syscall(*values)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


if __name__ == "__main__":
    _end = sys.argv.index("--")
    _protect(set(map(Path, sys.argv[1:_end])))
    for _ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(_ignored_by_python, signal.SIG_DFL)
    os.execvp(sys.argv[_end + 1], sys.argv[_end + 1 :])
