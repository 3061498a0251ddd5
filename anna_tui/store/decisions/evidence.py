"""The few blocks and records that decisions are made from. The choosing is done here, in SQL."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import msgspec

from anna_tui.memory.decisions import proposals, routes
from anna_tui.memory.decisions.errors import Try
from anna_tui.memory.decisions.tasks import LastWord, Touch
from anna_tui.model.blocks import Activity, Content
from anna_tui.model.memory import Task
from anna_tui.model.privacy import WITHHELD
from anna_tui.model.tools import Stop
from anna_tui.store import copies
from anna_tui.store.compression import TEXT
from anna_tui.store.database import IN_LIST, Database, as_list
from anna_tui.wire.stored_json import arguments_in, raw_json

_TASK = msgspec.json.Decoder(Task)
_VERSIONS = "blocks CROSS JOIN versions ON block_id = blocks.id AND version = 1"
_TEXT = f"(SELECT {TEXT} FROM contents WHERE contents.id = content_id)"
_IN_SPAN = "session_id = ?1 AND number >= ?2 AND number < ?3"
_CALL_REACH = 200  # blocks between a call and its result


class Span(NamedTuple):
    """A half-open range of one session's blocks."""

    session_id: str
    start: int
    stop: int


async def tasks_in(database: Database, span: Span) -> list[Task]:
    sql = "SELECT record, json_extract(record, '$.origin.number') AS number FROM tasks"
    rows = await database.rows(f"{sql} WHERE {_IN_SPAN} ORDER BY number", *span)
    return [_TASK.decode(row[0]) for row in rows]


async def prompts_in(database: Database, span: Span) -> list[tuple[int, str, float, str]]:
    """The number, id, time and text of each of the user's messages."""
    return await database.rows(
        f"SELECT number, blocks.id, since, {_TEXT} FROM {_VERSIONS} WHERE {_IN_SPAN} AND kind = 'message'"
        " AND role = 'user' AND json_extract(size, '$.characters') <= ?4 ORDER BY number",
        *(*span, proposals.LONGEST_MESSAGE),
    )


async def routing_calls(database: Database, span: Span) -> list[routes.RoutingCall]:
    scripted = " OR ".join(f"instr({_TEXT}, 'tools.{tool}')" for tool in routes.SCRIPTED)
    rows = await database.rows(
        f"""WITH calls AS (
            SELECT number AS place, blocks.id, since, call_id AS asked, lower(tool), {_TEXT}, shape
            FROM {_VERSIONS}
            WHERE {_IN_SPAN} AND kind = 'tool_call'
                AND (tool = 'exec' OR lower(tool) IN (SELECT value FROM json_each(?4)))
                AND (tool != 'exec' OR {scripted})
        ) SELECT *, (
            SELECT iif(role = 'assistant', {_TEXT}, '') FROM {_VERSIONS}
            WHERE session_id = ?1 AND number < place AND kind = 'message' ORDER BY number DESC LIMIT 1
        ), (
            SELECT json_extract(traits, '$.stop') FROM {_VERSIONS}
            WHERE session_id = ?1 AND number BETWEEN place AND place + {_CALL_REACH}
                AND kind = 'tool_result' AND call_id = asked ORDER BY number LIMIT 1
        ) FROM calls ORDER BY place""",
        *(*span, as_list(routes.TOOLS)),
    )
    return [
        routes.RoutingCall(
            number,
            id,
            at,
            call_id,
            tool,
            arguments_in(raw_json(Content(text, shape))),
            said or "",
            stop == Stop.DECLINED,
        )
        for number, id, at, call_id, tool, text, shape, said, stop in rows
    ]


async def last_tool(database: Database, span: Span) -> str | None:
    sql = (
        f"SELECT lower(tool) FROM blocks WHERE {_IN_SPAN} AND kind = 'tool_call' ORDER BY number DESC LIMIT 1"
    )
    tool: str | None = await database.value(sql, *span)
    return tool


async def last_words(database: Database, session_id: str, spans: Sequence[Span]) -> dict[int, LastWord]:
    """The last word of each span in which the agent did anything, by the start of the span."""
    rows = await database.rows(
        f"""WITH ends AS (SELECT json_extract(value, '$[0]') AS start, (
            SELECT number FROM blocks WHERE session_id = ?1
                AND number >= json_extract(value, '$[0]') AND number < json_extract(value, '$[1]')
                AND (kind IN ('tool_call', 'tool_result') OR kind = 'message' AND role = 'assistant')
            ORDER BY number DESC LIMIT 1
        ) AS last, (
            SELECT call_id FROM blocks WHERE session_id = ?1 AND kind = 'tool_call'
                AND number >= json_extract(value, '$[0]') AND number < json_extract(value, '$[1]')
            ORDER BY number LIMIT 1
        ) AS first_call FROM json_each(?2))
        SELECT start, since, blocks.id, iif(kind = 'message', {_TEXT}, NULL), first_call
        FROM ends CROSS JOIN {_VERSIONS} WHERE session_id = ?1 AND number = last""",
        *(session_id, as_list((span.start, span.stop) for span in spans)),
    )
    return {start: LastWord(*rest) for start, *rest in rows}


async def touches(database: Database, span: Span) -> dict[str, list[Touch]]:
    """The edits of each task that has edits or test runs of its own. What a fork repeats is its origin's."""
    rows = await database.rows(
        "SELECT number, task_id, file, reason, iif(file LIKE '%test%' OR file LIKE '%spec%', diff, '')"
        f" FROM edits WHERE {_IN_SPAN} UNION ALL"
        f" SELECT number, task_id, NULL, NULL, NULL FROM test_runs WHERE {_IN_SPAN} AND kind = 'test'"
        " ORDER BY 1",
        *span,
    )
    found: dict[str, list[Touch]] = {}
    for _, task_id, file, reason, diff in rows:
        found.setdefault(task_id, []).extend([Touch(file, reason, diff)] if file else [])
    return found


async def has_failures(database: Database, span: Span) -> bool:
    sql = f"SELECT 1 FROM {_VERSIONS} WHERE {_IN_SPAN} AND kind = 'tool_result'"
    return bool(await database.value(f"""{sql} AND instr(traits, '"error":true') LIMIT 1""", *span))


async def tries_in(database: Database, span: Span, task_at: Callable[[int], str | None]) -> list[Try]:
    """The commands and edits that returned in the span. Checks are left to the breakages."""
    rows = await database.rows(
        "SELECT number, blocks.id, since, call_id,"
        # An edit by a command, such as `sed -i`, can keep failing like any other command.
        " iif(json_extract(traits, '$.activity') = 'edit' AND json_extract(traits, '$.command_name')"
        " NOT NULL, 'shell', json_extract(traits, '$.activity')) AS activity,"
        """ iif(kind = 'tool_call', json_extract(traits, '$.label'), NULL), instr(traits, '"error":true')"""
        f" FROM {_VERSIONS} WHERE {_IN_SPAN} AND (kind = 'tool_result' OR activity IN ('shell', 'edit')"
        f" AND number NOT IN (SELECT number FROM test_runs WHERE {_IN_SPAN})) ORDER BY number",
        *(span.session_id, span.start - _CALL_REACH, span.stop),
    )
    waiting: dict[str, tuple[Activity, str]] = {}
    found, copied = [], await copies.blocks_of(database, span.session_id)
    for number, block_id, at, call_id, activity, label, failed in rows:
        if activity and label != WITHHELD and number not in copied:
            waiting[call_id] = Activity(activity), label or ""
        elif not activity and (call := waiting.pop(call_id, None)) and number >= span.start:
            found.append(Try(at, block_id, *call, bool(failed), task_at(number)))
    return found


async def texts_of(database: Database, block_ids: Iterable[str]) -> dict[str, str]:
    sql = f"SELECT block_id, {_TEXT} FROM versions WHERE version = 1 AND block_id {IN_LIST}"
    return dict(await database.rows(sql, as_list(block_ids)))


async def task_ids(database: Database, ids: Iterable[str]) -> dict[str, str]:
    """The task of each edit or test run that has one."""
    select = "SELECT id, task_id FROM {} WHERE id IN (SELECT value FROM json_each(?1))"
    sql = f"{select.format('edits')} UNION ALL {select.format('test_runs')}"
    return {id: task_id for id, task_id in await database.rows(sql, as_list(ids)) if task_id}
