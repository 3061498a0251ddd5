"""Working states with their digests and metadata, and the latest blocks and edits that they come from."""

from collections.abc import Iterable

import msgspec

from anna_tui.model.blocks import StoredBlock
from anna_tui.model.changes import ChangeKind
from anna_tui.model.parts import Role
from anna_tui.model.sessions import Session
from anna_tui.model.states import Archive, Digest, WorkingState
from anna_tui.store import leases, projects, sessions
from anna_tui.store.blocks import with_texts
from anna_tui.store.compression import TEXT
from anna_tui.store.database import Database, as_json, as_list

_STATE, _DIGEST = msgspec.json.Decoder(WorkingState), msgspec.json.Decoder(Digest)
_ROOT = (  # where that working tree is now
    "iif((states.root, sessions.project) IN (SELECT folder, project FROM worktrees WHERE is_main),"
    f" {projects.folder_column('sessions.project')}, states.root)"
)
_IDLE = "archived_at IS NULL AND last_active <= ?1 - ?2"
_IN = "IN (SELECT value FROM json_each(?2))"
_SPOKEN = "kind IN ('message', 'tool_call', 'tool_result')"


async def save(
    database: Database,
    session: Session,
    version: int,
    root: str,
    state: WorkingState,
    digest: Digest,
    archived_at: float | None,
) -> None:
    record = None if archived_at else as_json(state)
    await database.run(
        "REPLACE INTO states SELECT id, ?3, ?2, ?4, ?5, ?6,"
        " (SELECT source FROM turns WHERE session_id = ?1 ORDER BY number DESC LIMIT 1) IS 'wire', ?7, ?8, ?9"
        " FROM sessions WHERE id = ?1",
        *(session.id, session.revision, version, state.last_active, archived_at, state.waiting, root),
        *(as_json(digest), record),
    )


async def active(database: Database, session_id: str) -> WorkingState | None:
    record = await database.value("SELECT record FROM states WHERE session_id = ?", session_id)
    return _STATE.decode(record) if record else None


async def archive_idle(database: Database, now: float, idle_seconds: float) -> list[str]:
    """Archives the states of idle sessions, dated when each fell idle, and returns the sessions' ids."""
    if not await database.value(f"SELECT 1 FROM states WHERE {_IDLE} LIMIT 1", now, idle_seconds):
        return []  # without taking the write lock
    sql = (
        f"UPDATE states SET record = NULL, archived_at = last_active + ?2 WHERE {_IDLE} RETURNING session_id"
    )
    return [row[0] for row in await database.run(sql, now, idle_seconds)]


async def archives(database: Database, project: str, now: float, limit: int) -> list[Archive]:
    """The digests of a project's sessions, newest first, without sub-agents'. A limit of -1 is none."""
    rows = await database.rows(
        f"SELECT id, agent, {_ROOT}, states.last_active, archived_at,"
        f" {leases.is_live('?3')}, digest"
        " FROM sessions JOIN states ON session_id = id WHERE project = ?1 AND parent_id IS NULL"
        f" ORDER BY {sessions.latest_first('?3')} LIMIT ?2",
        *(project, limit, now),
    )
    return [
        Archive(id, agent, root, at, archived_at, bool(live), _DIGEST.decode(digest))
        for id, agent, root, at, archived_at, live, digest in rows
    ]


async def metadata(database: Database, session_id: str) -> dict[str, str]:
    sql = "SELECT name, value FROM state_metadata WHERE session_id = ? ORDER BY name"
    return dict(await database.rows(sql, session_id))


async def change_metadata(database: Database, session_id: str, changes: dict[str, str | None]) -> None:
    """Sets a session's metadata. A value of None removes its name."""
    await database.run_many(
        "DELETE FROM state_metadata WHERE session_id = ? AND name = ?", ((session_id, n) for n in changes)
    )
    await database.run_many(
        "INSERT INTO state_metadata VALUES (?, ?, ?)",
        ((session_id, name, value) for name, value in changes.items() if value is not None),
    )


async def latest_blocks(database: Database, session_id: str, limit: int) -> list[StoredBlock]:
    """The session's latest messages, calls and results."""
    return await with_texts(database, f"{_SPOKEN} ORDER BY number DESC LIMIT ?2", session_id, limit)


async def latest_messages(database: Database, session_id: str, role: Role, limit: int) -> list[StoredBlock]:
    clauses = "kind = 'message' AND role = ?2 ORDER BY number DESC LIMIT ?3"
    return await with_texts(database, clauses, session_id, role, limit)


async def opening_commands(database: Database, session_id: str, limit: int) -> list[StoredBlock]:
    """The slash commands with arguments among a session's first blocks."""
    clauses = f"number < ?2 AND kind = 'reminder' AND role = 'user' AND instr({TEXT}, '<command-args>')"
    return await with_texts(database, clauses, session_id, limit)


async def blocks_before(database: Database, session_id: str, numbers: Iterable[int]) -> list[StoredBlock]:
    """The last message, call or result before each of those blocks."""
    last = f"SELECT number FROM blocks WHERE session_id = ?1 AND number < value AND {_SPOKEN}"
    clauses = f"number IN (SELECT ({last} ORDER BY number DESC LIMIT 1) FROM json_each(?2))"
    return await with_texts(database, f"{clauses} AND role != 'system'", session_id, as_list(numbers))


async def numbered_blocks(database: Database, session_id: str, numbers: Iterable[int]) -> list[StoredBlock]:
    """The blocks with those numbers, without the system's own, such as tool definitions."""
    return await with_texts(database, f"number {_IN} AND role != 'system'", session_id, as_list(numbers))


async def latest_tool_uses(
    database: Database, session_id: str, tools: Iterable[str], limit: int
) -> list[StoredBlock]:
    """The latest calls of those tools, by themselves or from a script, with their results."""
    calls = (
        f"SELECT call_id FROM blocks AS call WHERE session_id = ?1 AND kind = 'tool_call'"
        f" AND (lower(tool) {_IN}"
        " OR tool = 'exec' AND EXISTS (SELECT 1 FROM versions JOIN contents ON contents.id = content_id"
        f" WHERE block_id = call.id AND instr({TEXT}, 'tools.update_plan'))) ORDER BY number DESC LIMIT ?3"
    )
    clauses = f"call_id IN ({calls}) ORDER BY number DESC LIMIT 2 * ?3"
    return await with_texts(database, clauses, session_id, as_list(tools), limit)


async def latest_uses_with(
    database: Database, session_id: str, words: Iterable[str], searched: int
) -> list[StoredBlock]:
    """The calls that have one of the words, among the latest `searched`, with their results."""
    latest = (
        "SELECT id, call_id FROM blocks WHERE session_id = ?1 AND kind = 'tool_call' ORDER BY number DESC"
    )
    calls = (
        f"SELECT call_id FROM ({latest} LIMIT ?3) AS call WHERE EXISTS (SELECT 1 FROM versions"
        " JOIN contents ON contents.id = content_id"
        f" WHERE block_id = call.id AND EXISTS (SELECT 1 FROM json_each(?2) WHERE instr({TEXT}, value)))"
    )
    return await with_texts(database, f"call_id IN ({calls})", session_id, as_list(words), searched)


async def opening_instructions(database: Database, session_id: str) -> list[StoredBlock]:
    """The system prompt and the reminders that came before the session's first reply."""
    first_reply = (
        "SELECT number FROM blocks WHERE session_id = ?1 AND role = 'assistant' ORDER BY number LIMIT 1"
    )
    return await with_texts(
        database, f"kind IN ('system', 'reminder') AND number < ({first_reply})", session_id
    )


async def latest_system_text(database: Database, session_id: str, opening: str) -> str:
    """The last block of the system prompt that opens with these words, if there is one."""
    texts = (
        each.content.text for each in reversed(await with_texts(database, "kind = 'system'", session_id))
    )
    return next((text for text in texts if text.startswith(opening)), "")


async def edited_files(database: Database, session_id: str, limit: int) -> list[tuple[str, int]]:
    """The files of the agent's latest edits, newest first, each with its block's number.

    A file that was deleted or restored in the end is left out.
    """
    sql = (
        "SELECT file, number, way FROM edits WHERE session_id = ? AND number >= 0"
        " ORDER BY at DESC, serial DESC LIMIT ?"
    )
    rows = await database.rows(sql, session_id, limit)
    last_changes = {file: way for file, _, way in reversed(rows)}
    undone = (ChangeKind.DELETE, ChangeKind.RESTORE)
    return [(file, number) for file, number, _ in rows if last_changes[file] not in undone]
