"""The JSON that commands print. These names are public: add to them, and never change one."""

from datetime import UTC, datetime
from typing import Any

from anna_tui.context.explain import reasons, title_of
from anna_tui.model.entries import Entry
from anna_tui.model.parts import Kind
from anna_tui.model.sessions import Notice, Session
from anna_tui.model.turns import Turn
from anna_tui.model.views import ContextView
from anna_tui.service.reading import Reading

Record = dict[str, Any]


def timestamp(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def session_record(session: Session, budget: int) -> Record:
    return {
        "id": session.id,
        "parent_id": session.parent_id,
        "agent": session.agent,
        "provider": session.provider,
        "model": session.model,
        "project": session.project,
        "title": session.title,
        "started": timestamp(session.started),
        "last_active": timestamp(session.last_active),
        "turns": session.turns,
        "context_tokens": session.context_tokens,
        "window": session.window,
        "budget": budget,
        "live": session.live,
    }


def turn_record(turn: Turn) -> Record:
    counts = ("prompt_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")
    return {
        "turn": turn.number,
        "at": timestamp(turn.at),
        "model": turn.model,
        "source": turn.source,
        **{name: getattr(turn.usage, name, None) for name in counts},
        "predicted_tokens": turn.predicted_tokens,
        "compacted": turn.compacted,
    }


def block_record(entry: Entry, view: ContextView) -> Record:
    block = entry.block
    return {
        "id": block.id,
        "turn": entry.turn,
        "kind": block.kind,
        "role": block.role,
        "call_id": block.call_id,
        "tool": entry.tool,
        "zone": view.zone_of[block.id],
        "tokens": entry.tokens,
        "estimated": entry.estimated,
        "staleness": round(entry.staleness, 1),
        "flags": sorted(view.flags_of(entry)),
        "pin": entry.pin,
        "state": "kept",
        "version": block.version,
        "title": title_of(entry),
        "preview": block.traits.label if block.kind is Kind.TOOL_RESULT else title_of(entry),
        "why": reasons(entry, view),
    }


def reading_record(reading: Reading, versions: int) -> Record:
    block = reading.block
    return {
        "id": block.id,
        "session_id": block.session_id,
        "kind": block.kind,
        "role": block.role,
        "call_id": block.call_id,
        "version": block.version,
        "versions": versions,
        "text": reading.text,
        "raw": reading.raw,
    }


def notice_record(notice: Notice) -> Record:
    return {"at": timestamp(notice.at), "session_id": notice.session_id, "text": notice.text}
