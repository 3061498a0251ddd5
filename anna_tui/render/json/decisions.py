"""Decisions as JSON."""

from typing import Any

from msgspec.structs import asdict

from anna_tui.display import timestamp
from anna_tui.model.decisions import Branch, Decision, DecisionRecord

Record = dict[str, Any]


def decision_record(decision: Decision) -> Record:
    record = asdict(decision)
    record["project"] = record.pop("project_folder")
    return record | {
        "at": timestamp(decision.at),
        "keep_until": None if decision.keep_until is None else timestamp(decision.keep_until),
        "details": asdict(decision.details) if decision.details else None,
    }


def full_record(record: DecisionRecord) -> Record:
    links = (link.seen_from(record.decision.id) for link in record.links)
    return decision_record(record.decision) | {
        "links": [{"relation": relation, "id": id} for relation, id in links],
        "trail": [{"at": timestamp(e.at), "act": e.act, "by": e.by, "note": e.note} for e in record.trail],
    }


def branch_record(branch: Branch) -> Record:
    place = {"depth": branch.depth, "parent_id": branch.parent_id, "relation": branch.relation}
    return decision_record(branch.decision) | place
