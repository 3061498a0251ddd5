"""Makes a part ready for the store. This is the slow half of recording, so it runs outside any lock."""

import base64
from collections.abc import Callable

import xxhash
from msgspec import Struct
from msgspec.structs import replace

from anna_tui.context.sizes import measure
from anna_tui.context.traits import traits_of
from anna_tui.model.blocks import Block, Content, Size, Traits
from anna_tui.model.parts import Occurrence, Part
from anna_tui.store import blocks as stored_blocks
from anna_tui.store.database import Database
from anna_tui.wire.shapes import content_of

_ID_BYTES = 5  # eight characters


class Prepared(Struct, frozen=True):
    content: Content
    size: Size
    traits: Traits


def prepare(part: Part, model: str, folder: str | None, count: Callable[[str], int]) -> Prepared:
    content = content_of(part)
    redacted = replace(part, text=content.text)
    return Prepared(content, measure(redacted, model, count), traits_of(redacted, folder))


def new_block(
    block_id: str, session_id: str, number: int, occurrence: Occurrence, prepared: Prepared, at: float
) -> Block:
    part = occurrence.part
    return Block(
        id=block_id,
        session_id=session_id,
        number=number,
        key=occurrence.key,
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
    return base64.b32encode(xxhash.xxh3_64_digest(name.encode(), attempt)[:_ID_BYTES]).decode().lower()
