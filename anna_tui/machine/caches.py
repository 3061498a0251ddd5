"""Files that only save time. One that is missing, damaged, stale or unwritable costs no more than that."""

import os
from contextlib import suppress
from pathlib import Path

import xxhash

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
    draft = file.with_suffix(f".{os.getpid()}")
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(_seal(edition, data) + data)
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)  # half of it would take the last room on a full disk


def _seal(edition: str, data: bytes) -> bytes:
    return xxhash.xxh3_128_digest(data, xxhash.xxh3_64_intdigest(edition.encode()))
