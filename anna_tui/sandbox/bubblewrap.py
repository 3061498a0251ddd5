"""Mounts a copy over the project's own path, so that whatever points at the project finds the copy."""

import os
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

_BASE = ("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--unshare-pid", "--unshare-ipc")
_PROBE_SECONDS = 10


@cache
def is_usable() -> bool:
    """Whether bubblewrap is installed and may make namespaces, which some systems forbid."""
    if not shutil.which("bwrap"):
        return False
    try:
        probe = ["bwrap", *_BASE, "--unshare-net", "true"]
        return not subprocess.run(probe, capture_output=True, timeout=_PROBE_SECONDS, check=False).returncode
    except subprocess.TimeoutExpired:
        return False


def command(
    *,
    protected: Iterable[Path],
    writable: Mapping[Path, Path],
    lent: Mapping[Path, Path],
    folder: Path,
    has_network: bool,
) -> list[str]:
    """The words that go before a command. Only /tmp and `writable` can be changed.

    `writable` and `lent` give the real folder for each place. `protected` is read-only even within /tmp.
    """
    words = ["bwrap", *_BASE, "--die-with-parent", "--cap-drop", "ALL", "--bind", "/tmp", "/tmp"]
    if not has_network:
        words += ["--unshare-net", *_without_sockets()]
    for path in protected:
        words += ["--ro-bind-try", str(path), str(path)]
    for option, mounts in (("--bind", writable), ("--ro-bind", lent)):
        words += [word for place, real in mounts.items() for word in (option, str(real), str(place))]
    return [*words, "--chdir", str(folder), "--"]


def _without_sockets() -> list[str]:
    """Hides /run, where Docker and databases listen, but for the programs that some systems keep there."""
    programs = [folder for folder in os.get_exec_path() if folder.startswith("/run/")]
    return ["--tmpfs", "/run", *(word for each in programs for word in ("--ro-bind-try", each, each))]
