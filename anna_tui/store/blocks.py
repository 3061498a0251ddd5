"""Blocks, their versions, and each distinct text once."""

from collections.abc import Iterable, Sequence

import msgspec
import xxhash

from anna_tui.errors import StoreError
from anna_tui.model.blocks import Block, BlockFeatures, Content, Size, StoredBlock
from anna_tui.model.parts import Kind, Role
from anna_tui.store.compression import SOUND_TEXT, TEXT, packed
from anna_tui.store.database import IN_LIST, Database, Row, as_json, as_list
from anna_tui.store.faults import EXAMINE

WITH_TEXTS = "blocks JOIN versions ON block_id = blocks.id JOIN contents ON contents.id = content_id"
_SELECT = """
    SELECT id, session_id, number, key, kind, role, call_id, tool, version, since, digest, size, traits
    FROM blocks JOIN versions ON block_id = id"""
_SIZE, _FEATURES = msgspec.json.Decoder(Size), msgspec.json.Decoder(BlockFeatures)
_KINDS, _ROLES = {kind.value: kind for kind in Kind}, {role.value: role for role in Role}


def _block(row: Row) -> Block:
    id, session_id, number, key, kind, role, call_id, tool, version, since, digest, size, features = row
    return Block(
        id, session_id, number, key, _KINDS[kind], _ROLES[role], call_id, tool,
        version, since, digest, _SIZE.decode(size), _FEATURES.decode(features),
    )  # fmt: skip


async def of_session(database: Database, session_id: str, as_of: float | None = None) -> dict[int, Block]:
    """A session's blocks by number, each in its latest version, or in the one that it had at a time."""
    rows = await database.rows(
        f"{_SELECT} WHERE session_id = ?1 AND (?2 IS NULL OR version = 1 OR since <= ?2)"
        " ORDER BY number, version",
        session_id,
        as_of,
    )
    return {block.number: block for block in map(_block, rows)}


class BlockCache:
    """Reads a session's blocks again and again, at little cost while the session only grows."""

    def __init__(self) -> None:
        self._blocks: dict[int, Block] = {}
        self._stamp = b""

    async def of_session(self, database: Database, session_id: str) -> dict[int, Block]:
        """As the function of that name. It must be called in a transaction."""
        # Old blocks are amended in place. One string of all that can change is far cheaper than their rows.
        stamp = await database.value(
            "SELECT CAST(ifnull(group_concat(id || key || kind || version || size || traits), '') AS BLOB)"
            " FROM blocks JOIN versions ON block_id = id WHERE session_id = ?",
            session_id,
        )
        known = self._blocks if stamp.startswith(self._stamp) else {}
        sql = f"{_SELECT} WHERE session_id = ? AND number >= ? ORDER BY number, version"
        added = map(_block, await database.rows(sql, session_id, next(reversed(known), 0)))
        self._blocks, self._stamp = known | {block.number: block for block in added}, stamp
        return self._blocks


async def by_ids(database: Database, ids: Iterable[str]) -> dict[str, Block]:
    sql = f"{_SELECT} WHERE id {IN_LIST} ORDER BY version"
    return {block.id: block for block in map(_block, await database.rows(sql, as_list(ids)))}


async def numbers_by_key(database: Database, session_id: str, keys: Iterable[str]) -> dict[str, int]:
    sql = f"SELECT key, number FROM blocks WHERE session_id = ? AND key {IN_LIST}"
    return dict(await database.rows(sql, session_id, as_list(keys)))


async def by_key(database: Database, session_id: str, key: str) -> Block | None:
    block_id = await database.value("SELECT id FROM blocks WHERE session_id = ? AND key = ?", session_id, key)
    return (await versions(database, block_id))[-1] if block_id else None


async def next_number(database: Database, session_id: str) -> int:
    sql = "SELECT coalesce(max(number) + 1, 0) FROM blocks WHERE session_id = ?"
    return int(await database.value(sql, session_id))


async def directed_by_key(database: Database, key: str) -> dict[str, str]:
    """The id of each session's block with that key, where a directive names it."""
    sql = "SELECT blocks.session_id, block_id FROM directives CROSS JOIN blocks ON blocks.id = block_id"
    return dict(await database.rows(f"{sql} WHERE key = ?", key))


async def versions(database: Database, block_id: str) -> list[Block]:
    """A block's versions, oldest first. There are none if the block is unknown."""
    return list(map(_block, await database.rows(f"{_SELECT} WHERE id = ? ORDER BY version", block_id)))


async def change_times(database: Database, session_id: str) -> dict[int, list[float]]:
    """When the agent changed each block that it has changed, by the block's number."""
    sql = (
        "SELECT number, since FROM blocks JOIN versions ON block_id = id WHERE session_id = ? AND version > 1"
    )
    times: dict[int, list[float]] = {}
    for number, since in await database.rows(sql, session_id):
        times.setdefault(number, []).append(since)
    return times


async def call_for(database: Database, result: Block) -> Block | None:
    sql = f"{_SELECT} WHERE session_id = ? AND call_id = ? AND kind = ?"
    sql += " ORDER BY number > ?, number DESC LIMIT 1"
    rows = await database.rows(sql, result.session_id, result.call_id, Kind.TOOL_CALL, result.number)
    return _block(rows[0]) if rows else None


async def content(database: Database, block: Block) -> Content:
    [row] = await database.rows(
        f"SELECT {SOUND_TEXT}, shape FROM versions JOIN contents ON id = content_id"
        " WHERE block_id = ? AND version = ?",
        block.id,
        block.version,
    )
    if row[0] is None:
        raise StoreError(f"The text of block {block.id} is damaged in the store {database.path}. {EXAMINE}")
    return Content(*row)


async def openings(database: Database, ids: Iterable[str]) -> dict[str, str]:
    """How the text of each block begins."""
    sql = f"SELECT blocks.id, ifnull(substr({SOUND_TEXT}, 1, 200), '') FROM {WITH_TEXTS}"
    return dict(await database.rows(f"{sql} WHERE blocks.id {IN_LIST} ORDER BY version", as_list(ids)))


async def count_damaged_texts(database: Database) -> int:
    return int(await database.value(f"SELECT count(*) FROM contents WHERE {SOUND_TEXT} IS NULL"))


async def with_texts(database: Database, clauses: str, *parameters: object) -> list[StoredBlock]:
    """The blocks that the clauses select, oldest first. The first parameter is their session's id."""
    rows = await database.rows(
        f"SELECT number, blocks.id, since, kind, role, call_id, tool, traits, {TEXT}, shape FROM {WITH_TEXTS}"
        f" WHERE session_id = ?1 AND version = 1 AND {clauses}",
        *parameters,
    )
    found = []
    for number, id, at, kind, role, call_id, tool, features, text, shape in rows:
        features, content = _FEATURES.decode(features), Content(text, shape)
        found.append(
            StoredBlock(number, id, at, _KINDS[kind], _ROLES[role], call_id, tool, features, content)
        )
    return sorted(found, key=lambda block: block.number)


async def texts_from(
    database: Database, session_id: str, number: int, kinds: Iterable[Kind], limit: int
) -> list[StoredBlock]:
    """A session's blocks from that number on, in order, as the agent first sent them."""
    clauses = f"number >= ? AND kind {IN_LIST} ORDER BY number LIMIT ?"
    return await with_texts(database, clauses, session_id, number, as_list(kinds), limit)


async def ids_containing(database: Database, session_id: str, text: str) -> set[str]:
    """The session's blocks that hold a text, whatever the case of its ASCII letters."""
    sql = f"SELECT blocks.id FROM {WITH_TEXTS} WHERE session_id = ? AND instr(lower({TEXT}), lower(?))"
    return set(await database.column(sql, session_id, text))


async def taken_ids(database: Database, ids: Iterable[str]) -> set[str]:
    sql = f"SELECT id FROM blocks WHERE id {IN_LIST}"
    return set(await database.column(sql, as_list(ids)))


async def add_texts(database: Database, texts: Sequence[str]) -> list[bytes]:
    """Stores the texts that the store lacks. Returns the hash of each text."""
    hashes = [xxhash.xxh3_128_digest(text.encode()) for text in texts]
    await database.run_many(
        f"INSERT INTO contents (hash, text) SELECT ?1, {packed('?2')}"
        " WHERE NOT EXISTS (SELECT 1 FROM contents WHERE hash = ?1)",
        zip(hashes, texts, strict=True),
    )
    return hashes


async def add(database: Database, added: Sequence[tuple[Block, Content]]) -> None:
    """Stores new blocks, and new versions of known ones."""
    hashes = await add_texts(database, [content.text for _, content in added])
    await database.run_many(
        "INSERT INTO blocks VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (
            (b.session_id, b.number, b.id, b.key, b.kind, b.role, b.call_id, b.tool)
            for b, _ in added
            if b.version == 1
        ),
    )
    await database.run_many(
        "INSERT INTO versions VALUES (?, ?, ?, ?, (SELECT id FROM contents WHERE hash = ?), ?, ?, ?)",
        (
            (b.id, b.version, b.since, b.digest, hash, as_json(b.size), as_json(b.features), content.shape)
            for hash, (b, content) in zip(hashes, added, strict=True)
        ),
    )


async def rekey(database: Database, blocks: Iterable[Block]) -> None:
    await database.run_many("UPDATE blocks SET key = ? WHERE id = ?", ((b.key, b.id) for b in blocks))


async def resize(database: Database, blocks: Iterable[Block]) -> None:
    await database.run_many(
        "UPDATE versions SET size = ? WHERE block_id = ? AND version = ?",
        ((as_json(block.size), block.id, block.version) for block in blocks),
    )


async def shape(database: Database, block: Block) -> str:
    sql = "SELECT shape FROM versions WHERE block_id = ? AND version = ?"
    return str(await database.value(sql, block.id, block.version))


async def amend(database: Database, block: Block, shape: str | None = None) -> None:
    """Replaces a version's features, and its shape if one is given."""
    await database.run(
        "UPDATE versions SET traits = ?, shape = coalesce(?, shape) WHERE block_id = ? AND version = ?",
        *(as_json(block.features), shape, block.id, block.version),
    )


async def added_by_agent(
    database: Database, session_id: str, start: int, stop: int
) -> dict[int, tuple[Kind, Role, str]]:
    """The reminders and attachments in the user's turns of that half-open range, by number."""
    rows = await database.rows(
        f"SELECT number, kind, {TEXT} FROM {WITH_TEXTS} WHERE session_id = ? AND number >= ? AND number < ?"
        " AND version = 1 AND role = 'user' AND kind IN ('reminder', 'image', 'document')",
        *(session_id, start, stop),
    )
    return {number: (Kind(kind), Role.USER, text) for number, kind, text in rows}


async def make_reminders(database: Database, block_ids: Iterable[str]) -> None:
    sql = f"UPDATE blocks SET kind = 'reminder' WHERE id {IN_LIST}"
    await database.run(sql, as_list(block_ids))
