"""Makes a block of a prepared part, and finds it an id."""

import base64

import xxhash

from anna_tui.model.blocks import Block
from anna_tui.model.parts import KeyedPart
from anna_tui.service.recording.blocks import Prepared
from anna_tui.store import blocks as stored_blocks
from anna_tui.store.database import Database

ID_BYTES = 5  # eight characters


def new_block(
    block_id: str, session_id: str, number: int, keyed: KeyedPart, prepared: Prepared, at: float
) -> Block:
    part = keyed.part
    return Block(
        id=block_id,
        session_id=session_id,
        number=number,
        key=keyed.key,
        kind=part.kind,
        role=part.role,
        call_id=part.call_id,
        tool=part.tool,
        version=1,
        since=at,
        digest=part.digest,
        size=prepared.size,
        traits=prepared.traits,
    )


async def unused_ids(database: Database, session_id: str, keys: set[str]) -> dict[str, str]:
    """An id for each key. It is the same in every store, unless it would clash with one in this store."""
    ids: dict[str, str] = {}
    attempt = 0
    while waiting := sorted(keys - ids.keys()):
        candidates = {_short_id(f"{session_id} {key}", attempt): key for key in waiting}
        taken = await stored_blocks.taken_ids(database, candidates) | set(ids.values())
        ids |= {key: block_id for block_id, key in candidates.items() if block_id not in taken}
        attempt += 1
    return ids


def _short_id(name: str, attempt: int) -> str:
    return base64.b32encode(xxhash.xxh3_64_digest(name.encode(), attempt)[:ID_BYTES]).decode().lower()
