"""The JSON that commands print. These names are public: add to them, and never change one."""

from typing import Any

from msgspec.structs import asdict

from anna_tui.context.explain import reasons, title_of
from anna_tui.display import timestamp
from anna_tui.model.entries import Entry
from anna_tui.model.parts import Kind
from anna_tui.model.sessions import Notice, Session
from anna_tui.model.turns import Turn
from anna_tui.model.views import ContextView
from anna_tui.service.context.blocks import BlockBody, BlockVersion
from anna_tui.service.context.compactions import Audit
from anna_tui.steering.receipts import Receipt

Record = dict[str, Any]

_USAGE_COUNTS = ("prompt_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")


def session_record(session: Session, budget: int) -> Record:
    return {
        "id": session.id,
        "parent_id": session.parent_id,
        "agent": session.agent,
        "provider": session.provider,
        "model": session.model,
        "project": session.project_folder,
        "title": session.title,
        "started": timestamp(session.started),
        "last_active": timestamp(session.last_active),
        "turns": session.turns,
        "context_tokens": session.context_tokens,
        "window": session.window,
        "budget": budget,
        "live": session.live,
        "waiting": session.waiting is not None,
        "waiting_for": session.waiting,
    }


def turn_record(turn: Turn) -> Record:
    return {
        "turn": turn.number,
        "at": timestamp(turn.at),
        "model": turn.model,
        "source": turn.source,
        **{name: getattr(turn.usage, name, None) for name in _USAGE_COUNTS},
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
        "state": entry.state,
        "original_tokens": entry.original_tokens,
        "title": title_of(entry),
        "preview": block.features.label if block.kind is Kind.TOOL_RESULT else title_of(entry),
        "why": reasons(entry, view),
    }


def body_record(body: BlockBody, text: str, versions: list[BlockVersion]) -> Record:
    block = body.block
    return {
        "id": block.id,
        "session_id": block.session_id,
        "kind": block.kind,
        "role": block.role,
        "call_id": block.call_id,
        "text": text,
        "versions": [{"origin": each.origin, "at": timestamp(each.at)} for each in versions],
        "raw": body.raw,
    }


def notice_record(notice: Notice) -> Record:
    return {"at": timestamp(notice.at), "session_id": notice.session_id, "text": notice.text}


def receipt_record(receipt: Receipt) -> Record:
    calls = [
        {
            "turn": line.turn,
            "purpose": line.purpose,
            "at": timestamp(line.at),
            "model": line.model,
            **{name: getattr(line.usage, name) for name in _USAGE_COUNTS},
            "tier": line.usage.extras.tier,
            "web_searches": line.usage.extras.web_searches,
            "passes": [
                {"model": model, **{name: getattr(used, name) for name in _USAGE_COUNTS}}
                for model, used in line.usage.by_pass(line.model)
            ],
            "cost": line.cost,
            "saved": line.saved,
            "tokens_saved": line.tokens_saved,
            "miss": line.miss and asdict(line.miss),
        }
        for line in receipt.lines
    ]
    totals = {name: getattr(receipt, name) for name in ("cost", "saved", "on_plan", "copied_turns")}
    return totals | {"calls": calls}


def audit_record(audit: Audit) -> Record:
    return {
        "turn": audit.turn,
        "tokens_before": audit.tokens_before,
        "tokens_after": audit.tokens_after,
        "sealed": audit.sealed,
        "gone": [
            {"id": block.id, "kind": block.kind, "preview": block.features.label} for block in audit.gone
        ],
        "instructions": [{"id": each.block.id, "text": each.what} for each in audit.instructions],
        "decisions": [{"id": each.block.id, "text": each.what} for each in audit.decisions],
        "files": [{"id": each.block.id, "path": each.what} for each in audit.files],
        "restored": [{"id": each.block.id, "turn": each.turn} for each in audit.restored],
    }
