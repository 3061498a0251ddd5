"""Counts the system's packages, by commands that need neither root nor the network."""

import os
import re
import shutil
import subprocess

from cachetools.func import ttl_cache
from msgspec import Struct

_TIMEOUT = 20.0
_FRESH_SECONDS = 3_600


class _Listing(Struct, frozen=True):
    command: str
    line: str = r"\S"
    """How a line that names a package starts."""
    exit_codes: tuple[int, ...] = (0,)


INSTALLED = (
    _Listing("dpkg-query --list", ".i "),
    _Listing("pacman -Qq"),
    _Listing("rpm -qa"),
    _Listing("apk info"),
    _Listing("brew list -1"),
)
OUTDATED = (  # by the lists that the package manager last fetched
    _Listing("apt list --upgradable", r".*\[upgradable"),
    _Listing("pacman -Quq", exit_codes=(0, 1)),
    _Listing("dnf --cacheonly --quiet check-update", r"\S+\.\w+ +\d", (0, 100)),
    _Listing("apk --no-network list --upgradable"),
)


@ttl_cache(ttl=_FRESH_SECONDS)
def count(listings: tuple[_Listing, ...]) -> int | None:
    """The number of packages by the first listing whose command is here. None if there is none."""
    if not (listing := next((each for each in listings if shutil.which(each.command.split()[0])), None)):
        return None
    done = subprocess.run(
        listing.command.split(),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        env=os.environ | {"LC_ALL": "C"},
        timeout=_TIMEOUT,
    )
    if done.returncode not in listing.exit_codes:
        raise subprocess.CalledProcessError(done.returncode, listing.command)
    return len(re.findall(f"(?m)^{listing.line}", done.stdout.decode(errors="replace")))
