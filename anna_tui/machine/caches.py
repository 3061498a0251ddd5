"""Files that only save time. One that is missing, damaged, stale or unwritable costs no more than that."""

from contextlib import suppress
from pathlib import Path

import xxhash

from anna_tui.machine.files import draft_of

_SEAL_BYTES = 16


def read(file: Path, edition: str) -> bytes | None:
    """The cached data, or None unless it is whole and was made from the same edition of its source."""
    try:
        sealed = file.read_bytes()
    except OSError:
        return None
    data = sealed[_SEAL_BYTES:]
    return data if sealed[:_SEAL_BYTES] == _seal(edition, data) else None


def write(file: Path, edition: str, data: bytes) -> None:
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        with draft_of(file) as draft:
            draft.write(_seal(edition, data) + data)


def _seal(edition: str, data: bytes) -> bytes:
    return xxhash.xxh3_128_digest(data, xxhash.xxh3_64_intdigest(edition.encode()))
