"""Which of the files that git lists are not copied."""

import os
import re
import stat
from contextlib import suppress
from pathlib import Path

from anna_tui.model.snapshots import Omission
from anna_tui.redact.exposure import WITH_CREDENTIALS, exposure_of_file
from anna_tui.regexes import Regex

LARGEST_FILE = 10 * 2**20
_KEY_FILE = Regex(
    r"(?:^|/)id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-][\w-]{1,50})?$"
    r"|\.(?:pem|p8|p12|pfx|ppk|jks|keystore|kdbx|tfstate|tfstate\.backup)$"
    r"|(?:^|/)(?:service[_-]?account|client_secret)[\w.-]{0,100}\.json$"
    r"|(?:^|/)\.(?:ssh|gnupg|aws)/",
    re.IGNORECASE,
)
# What `sed -i`, `patch`, editors, browsers and file managers add to the name of a copy.
_COPY_MARKS = Regex(
    r"[._ -](?:bak|backup|bkp|old|orig|save|tmp|new|rej|copy|sw[a-p])[\d._ -]{0,20}?(?=[.~]|$)"
    r"| ?\(\d{1,3}\)|\.\d[\d_-]{5,20}$|\.~\d{1,3}~$|~$|^#|#$",
    re.IGNORECASE,
)
_KEY_HEADER = Regex(rb"-----BEGIN [A-Z ]{0,20}PRIVATE KEY")


def omission_of(top: Path, path: str, status: os.stat_result) -> Omission | None:
    if stat.S_ISLNK(status.st_mode):  # only its target's name is copied, but git refuses this one
        return Omission.UNREADABLE if ".gitmodules" in path.lower().split("/") else None
    if is_secret_file(path):
        return Omission.SECRET
    if not stat.S_ISREG(status.st_mode) or not os.access(f"{top}/{path}", os.R_OK):
        return Omission.UNREADABLE
    if status.st_size > LARGEST_FILE:
        return Omission.LARGE
    return Omission.SECRET if _is_bare_key(top, path) else None


def is_secret_file(path: str) -> bool:
    """Whether its name says that it holds secrets, or that it is a backup of such a file."""
    return any(map(_is_secret_name, _names_behind(path)))


def _is_secret_name(path: str) -> bool:
    return exposure_of_file(path) in WITH_CREDENTIALS or bool(_KEY_FILE.search(path))


def _names_behind(path: str) -> set[str]:
    """The path, and those of which it may be a backup."""
    folder, slash, name = path.rpartition("/")
    original = _COPY_MARKS.sub("", name)
    if original == name:
        return {path}
    return {path, folder + slash + original, folder + slash + original.removeprefix(".")}  # Vim adds a dot


def _is_bare_key(top: Path, path: str) -> bool:
    """Whether it is a key as `ssh-keygen -f` writes one: under any name, with no extension."""
    if "." not in path.rpartition("/")[2][1:]:
        with suppress(OSError), (top / path).open("rb") as file:
            return bool(_KEY_HEADER.match(file.read(64)))
    return False
