"""The short ids by which people and agents name blocks."""

import base64

import xxhash

from anna_tui.store import blocks
from anna_tui.store.database import Database

ID_BYTES = 5  # eight characters


async def unused_ids(database: Database, session_id: str, keys: set[str]) -> dict[str, str]:
    """An id for each key. It is the same in every store, unless it would clash with one in this store."""
    ids: dict[str, str] = {}
    attempt = 0
    while waiting := sorted(keys - ids.keys()):
        candidates = {_short_id(f"{session_id} {key}", attempt): key for key in waiting}
        taken = await blocks.taken_ids(database, candidates) | set(ids.values())
        ids |= {key: block_id for block_id, key in candidates.items() if block_id not in taken}
        attempt += 1
    return ids


def _short_id(name: str, attempt: int) -> str:
    return base64.b32encode(xxhash.xxh3_64_digest(name.encode(), attempt)[:ID_BYTES]).decode().lower()
