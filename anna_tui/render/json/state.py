"""States and facts as JSON."""

from typing import Any

from msgspec.structs import asdict

from anna_tui.display import timestamp
from anna_tui.model.states import AgentPlan, Archive, Facts, RecentCall, Remark, SessionState, SuiteCommand

Record = dict[str, Any]


def state_record(found: SessionState) -> Record:
    session, state, slots = found.session, found.state, found.state.slots
    return {
        "session_id": session.id,
        "agent": session.agent,
        "project": session.project_folder,
        "user": state.user,
        "last_active": timestamp(state.last_active),
        "waiting": session.waiting is not None,
        "waiting_for": session.waiting,
        "request": state.request and _dated(state.request),
        "intent": state.intent,
        "entities": asdict(state.entities),
        "plan": state.plan and _plan(state.plan),
        "slots": {
            "target": slots.target,
            "verify": slots.verify and _command(slots.verify),
            "constraints": slots.constraints,
            "open": slots.open,
        },
        "messages": list(map(_dated, state.messages)),
        "replies": list(map(_dated, state.replies)),
        "actions": list(map(_dated, state.actions)),
        "flags": list(state.flags),
        "evidence": state.flags,
        "metadata": found.metadata,
        "summary": found.summary,
        "archived_at": found.archived_at and timestamp(found.archived_at),
    }


def facts_record(facts: Facts) -> Record:
    return {
        "project": facts.project,
        "tests": [_command(f.command) | {"sessions": f.sessions} | _source(f.latest) for f in facts.testing],
        "unfinished": [
            _source(each)
            | {name: getattr(each.digest, name) for name in ("request", "steps_left", "cut_short", "failing")}
            for each in facts.unfinished
        ],
        "archived": [
            _source(each) | {"archived_at": timestamp(each.archived_at or 0), "summary": each.digest.summary}
            for each in facts.archives
        ],
    }


def _dated(record: Remark | RecentCall) -> Record:
    return asdict(record) | {"at": timestamp(record.at)}


def _plan(plan: AgentPlan) -> Record:
    steps = [{"text": step.text, "status": step.progress} for step in plan.steps]
    return {"block_id": plan.block_id, "title": plan.title, "steps": steps, "step": plan.step}


def _command(command: SuiteCommand) -> Record:
    return {"command": command.text, "folder": command.folder}


def _source(archive: Archive) -> Record:
    return {
        "session_id": archive.session_id,
        "agent": archive.agent,
        "checkout": archive.root,
        "last_active": timestamp(archive.last_active),
    }
