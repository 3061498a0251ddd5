"""Which of the files that git lists are not copied."""

import os
import re
import stat
from pathlib import Path

from anna_tui.model.snapshots import Omission
from anna_tui.redact.exposure import WITH_CREDENTIALS, exposure_of_file

LARGEST_FILE = 10 * 2**20
_KEY_FILE = re.compile(
    r"(?:^|/)id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-][\w-]{1,50})?$"
    r"|\.(?:pem|p8|p12|pfx|ppk|jks|keystore|kdbx|tfstate|tfstate\.backup)$"
    r"|(?:^|/)(?:service[_-]?account|client_secret)[\w.-]{0,100}\.json$"
    r"|(?:^|/)\.(?:ssh|gnupg|aws)/",
    re.IGNORECASE,
)


def omission_of(top: Path, path: str, status: os.stat_result) -> Omission | None:
    if stat.S_ISLNK(status.st_mode):  # only its target's name is copied, but git refuses this one
        return Omission.UNREADABLE if ".gitmodules" in path.lower().split("/") else None
    if exposure_of_file(path) in WITH_CREDENTIALS or _KEY_FILE.search(path):
        return Omission.SECRET
    if not stat.S_ISREG(status.st_mode) or not os.access(f"{top}/{path}", os.R_OK):
        return Omission.UNREADABLE
    return Omission.LARGE if status.st_size > LARGEST_FILE else None
