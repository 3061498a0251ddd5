"""The latest few of a session's blocks and edits, from which its working state is read."""

from collections.abc import Iterable

import msgspec

from anna_tui.model.blocks import BlockFeatures, Content
from anna_tui.model.changes import ChangeKind
from anna_tui.model.parts import Kind, Role
from anna_tui.model.states import StateBlock
from anna_tui.store.compression import TEXT
from anna_tui.store.database import Database, as_list

_TRAITS = msgspec.json.Decoder(BlockFeatures)
_TEXTS = (
    "blocks JOIN versions ON block_id = blocks.id AND version = 1 JOIN contents ON contents.id = content_id"
)
_IN = "IN (SELECT value FROM json_each(?2))"
_SPOKEN = "kind IN ('message', 'tool_call', 'tool_result')"


async def _moments(database: Database, clauses: str, *parameters: object) -> list[StateBlock]:
    """Oldest first."""
    rows = await database.rows(
        f"SELECT number, blocks.id, since, kind, role, call_id, tool, traits, {TEXT}, shape FROM {_TEXTS}"
        f" WHERE session_id = ?1 AND {clauses}",
        *parameters,
    )
    found = (
        StateBlock(
            number, id, at, Kind(kind), Role(role), call_id, tool, _TRAITS.decode(traits), Content(*content)
        )
        for number, id, at, kind, role, call_id, tool, traits, *content in rows
    )
    return sorted(found, key=lambda moment: moment.number)


async def latest(database: Database, session_id: str, limit: int) -> list[StateBlock]:
    """Messages, calls and results."""
    return await _moments(database, f"{_SPOKEN} ORDER BY number DESC LIMIT ?2", session_id, limit)


async def messages(database: Database, session_id: str, role: Role, limit: int) -> list[StateBlock]:
    clauses = "kind = 'message' AND role = ?2 ORDER BY number DESC LIMIT ?3"
    return await _moments(database, clauses, session_id, role, limit)


async def numbered(database: Database, session_id: str, numbers: Iterable[int]) -> list[StateBlock]:
    """Without the system's own, such as tool definitions."""
    return await _moments(database, f"number {_IN} AND role != 'system'", session_id, as_list(numbers))


async def uses_of(database: Database, session_id: str, tools: Iterable[str], limit: int) -> list[StateBlock]:
    """The latest calls of those tools, by themselves or from a script, with their results."""
    calls = (
        f"SELECT call_id FROM blocks AS call WHERE session_id = ?1 AND kind = 'tool_call'"
        f" AND (lower(tool) {_IN}"
        " OR tool = 'exec' AND EXISTS (SELECT 1 FROM versions JOIN contents ON contents.id = content_id"
        f" WHERE block_id = call.id AND instr({TEXT}, 'tools.update_plan'))) ORDER BY number DESC LIMIT ?3"
    )
    clauses = f"call_id IN ({calls}) ORDER BY number DESC LIMIT 2 * ?3"
    return await _moments(database, clauses, session_id, as_list(tools), limit)


async def edited_files(database: Database, session_id: str, limit: int) -> list[tuple[str, int]]:
    """Of the latest edits, newest first, each with the number of its block. Deleted files are left out."""
    sql = "SELECT file, number, way FROM edits WHERE session_id = ? ORDER BY at DESC, serial DESC LIMIT ?"
    rows = await database.rows(sql, session_id, limit)
    last_ways = {file: way for file, _, way in reversed(rows)}
    return [(file, number) for file, number, _ in rows if last_ways[file] != ChangeKind.DELETE]
