"""Finds the ids of calls whose hooks gave none. The conversation has them, but is recorded later."""

import json
import uuid
from collections.abc import Container
from typing import Any

from msgspec.structs import replace

from anna_tui.model.steps import UNNAMED, Call, CallSpan
from anna_tui.store.database import Database
from anna_tui.store.steps import spans
from anna_tui.tools.writes import reach_of
from anna_tui.wire.parts import digest
from anna_tui.wire.stored_json import arguments_in, raw_json

_LOGGED_WITHIN = 0.1  # seconds; an agent may date a call a little after its first hook


def fingerprint(arguments: Any) -> str:
    """Tells the calls of one reply apart. It is too short to give away a secret among the arguments."""
    return digest(json.dumps(arguments, sort_keys=True))[:4]


def provisional_id(arguments: Any) -> str:
    return f"{_prefix(arguments)}{uuid.uuid4().hex[:12]}"


def is_unnamed(call: Call) -> bool:
    return call.id.startswith(UNNAMED)


async def recorded_call(database: Database, span: CallSpan) -> Call:
    """A span's call, under the conversation's id if that can be told yet."""
    id = await _id_of(database, span, ()) if is_unnamed(span.call) else None
    return replace(span.call, id=id) if id else span.call


async def ids_found(database: Database, session_id: str) -> list[tuple[CallSpan, str]]:
    """The id for each of a session's unnamed calls whose result has been recorded."""
    found: dict[str, CallSpan] = {}
    for span in await spans.unnamed(database, session_id):
        if id := await _id_of(database, span, found):
            found[id] = span
    return [(span, id) for id, span in found.items()]


async def _id_of(database: Database, span: CallSpan, taken: Container[str]) -> str | None:
    """Of the calls open at its last hook, the first with its arguments, or the only one that writes.

    Stored arguments can differ from a hook's, since they are redacted.
    """
    writers, at = [], (span.after and span.ended) or span.began
    for call in await spans.calls_open_at(database, span.call.session_id, at, _LOGGED_WITHIN):
        arguments = arguments_in(raw_json(call.content))
        if call.call_id and call.call_id not in taken and reach_of(call.tool, arguments, ""):
            if span.call.id.startswith(_prefix(arguments)):
                return call.call_id
            writers.append(call.call_id)
    return writers[0] if len(writers) == 1 else None


def _prefix(arguments: Any) -> str:
    return f"{UNNAMED}{fingerprint(arguments)}-"
