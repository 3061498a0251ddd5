"""Memory, decisions and states as JSON. The field names are public: add to them, and never change one."""

from msgspec.structs import asdict

from anna_tui.display import timestamp
from anna_tui.jsonio import Json
from anna_tui.memory.text import phrases
from anna_tui.memory.text.edit_outcomes import relations_of
from anna_tui.model.breakages import Breakage, Correction, EditRef
from anna_tui.model.briefs import BriefCounts
from anna_tui.model.decisions import Branch, Decision, DecisionRecord
from anna_tui.model.findings import Accuracy, Chain, EditOutcome, Match, Pattern, Rate, TaskAdvice
from anna_tui.model.memory import Claim, Origin, SuiteRun, Task
from anna_tui.model.states import AgentPlan, Archive, Facts, RecentCall, Remark, SessionState, SuiteCommand
from anna_tui.render.proofs import proof_record


def origin_record(origin: Origin) -> Json:
    names = ("call_id", "block_id", "session_id", "turn", "agent", "model")
    return {"at": timestamp(origin.at), **{name: getattr(origin, name) for name in names}}


def run_record(run: SuiteRun) -> Json:
    report = run.report
    return {
        "id": run.id,
        **origin_record(run.origin),
        "command": run.command,
        "kind": report.kind,
        "tool": report.runner,
        "runner": report.runner,
        "status": report.status,
        "failed": report.failed,
        "partial": report.partial,
    }


def edit_record(outcome: EditOutcome) -> Json:
    edit, revert = outcome.edit, outcome.reverted
    return {
        "id": edit.id,
        **origin_record(edit.origin),
        "file": edit.file,
        "step_id": edit.step_id,
        "way": edit.change.way,
        "diff": edit.change.diff,
        "request": outcome.request,
        "reason": edit.reason,
        "outcome": outcome.kind,
        "consequences": phrases.consequences(outcome),
        "breakages": [{"id": breakage.id, "role": role} for role, breakage in outcome.parts],
        "relations": relations_of(outcome),
        "reverted": revert and {"by": revert.by_edit_id, "seconds": revert.delay, "reason": revert.reason},
    }


def breakage_record(breakage: Breakage) -> Json:
    span, repair, last_green = breakage.span, breakage.repair, breakage.found.last_green
    red = span.red.origin
    return {
        "id": breakage.id,
        "red_call_id": red.call_id,
        **{name: value for name, value in origin_record(red).items() if name != "call_id"},
        "command": span.red.command,
        "kind": breakage.kind,
        "tool": span.scope.runner,
        "routine": breakage.is_routine,
        "tests": span.tests,
        "error": phrases.symptom(breakage, 400),
        "verdict": breakage.verdict,
        "because": phrases.reasoning(breakage),
        "suspects": list(map(_edit_ref, breakage.suspects)),
        "attempts": [
            {"edits": list(map(_edit_ref, each.edits)), "red_call_id": each.run.origin.call_id}
            for each in repair.attempts
        ],
        "fixes": list(map(_edit_ref, repair.fixes)),
        "fixed_by": list(dict.fromkeys(fix.origin.call_id for fix in repair.fixes)),
        "last_green_call_id": last_green and last_green.origin.call_id,
        "green_call_id": span.green and span.green.origin.call_id,
        "status": breakage.ending or "open",
        "seconds_to_discovery": breakage.seconds_to_discovery,
        "seconds_to_repair": breakage.seconds_to_repair,
        "lesson": phrases.lesson(breakage),
        "proof": breakage.proof and proof_record(breakage.proof),
        "corrected": breakage.correction != Correction(),
    }


def chain_record(chain: Chain) -> Json:
    return breakage_record(chain.breakage) | {
        "request": chain.request,
        "diffs": {id: edit.change.diff for id, edit in chain.edits.items()},
        "claims": list(map(claim_record, chain.claims)),
        "repeats": chain.repeats and chain.repeats.id,
    }


def claim_record(claim: Claim) -> Json:
    return {**origin_record(claim.origin), "kind": claim.kind, "text": claim.text, "held": claim.held}


def task_record(task: Task) -> Json:
    names = ("request", "files", "edits", "runs", "first_try", "status")
    return {"id": task.id, **origin_record(task.origin), **{name: getattr(task, name) for name in names}}


def match_record(match: Match) -> Json:
    return {
        "score": match.score,
        "task": match.task and task_record(match.task),
        "edits": list(map(edit_record, match.outcomes)),
    }


def pattern_record(pattern: Pattern) -> Json:
    tally = pattern.tally
    return {
        "kind": pattern.kind,
        "text": pattern.text,
        "file": pattern.file,
        "tests": pattern.tests,
        "count": tally.count,
        "chances": tally.chances,
        "confidence": pattern.confidence,
        "mean_seconds_to_revert": tally.seconds_to_revert,
        "examples": tally.examples,
        "routine": pattern.is_routine,
    }


def advice_record(advice: TaskAdvice) -> Json:
    claim = advice.claim
    return {
        "task": advice.task and task_record(advice.task),
        "related": list(map(match_record, advice.related)),
        "first_step": advice.first_step,
        "prediction": claim and claim_record(claim[0]) | {"accuracy": asdict(claim[1])},
    }


def measures_record(rates: list[Rate], accuracies: list[Accuracy], briefs: BriefCounts) -> Json:
    return {
        "rates": list(map(asdict, rates)),
        "calibration": list(map(asdict, accuracies)),
        "briefs": asdict(briefs),
    }


def _edit_ref(edit: EditRef) -> Json:
    return {
        "edit_id": edit.edit_id,
        **origin_record(edit.origin),
        "file": edit.file,
        "reason": edit.reason,
        "evidence": edit.evidence,
    }


def decision_record(decision: Decision) -> Json:
    record = asdict(decision)
    record["project"] = record.pop("project_folder")
    return record | {
        "at": timestamp(decision.at),
        "keep_until": None if decision.keep_until is None else timestamp(decision.keep_until),
        "details": asdict(decision.details) if decision.details and not decision.enforced else None,
        "enforced": decision.enforced and asdict(decision.enforced),
    }


def full_record(record: DecisionRecord) -> Json:
    links = (link.seen_from(record.decision.id) for link in record.links)
    return decision_record(record.decision) | {
        "links": [{"relation": relation, "id": id} for relation, id in links],
        "trail": [{"at": timestamp(e.at), "act": e.act, "by": e.by, "note": e.note} for e in record.trail],
    }


def branch_record(branch: Branch) -> Json:
    place = {"depth": branch.depth, "parent_id": branch.parent_id, "relation": branch.relation}
    return decision_record(branch.decision) | place


def state_record(found: SessionState) -> Json:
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


def facts_record(facts: Facts) -> Json:
    return {
        "project": facts.project,
        "tests": [_command(f.command) | {"sessions": f.sessions} | _source(f.latest) for f in facts.testing],
        "checks": [
            _command(each.command)
            | {"kind": each.kind, "tool": each.tool, "sessions": each.sessions}
            | origin_record(each.latest)
            for each in facts.checking
        ],
        "caught": [
            {"kind": each.gate, "step": each.step, "sessions": each.sessions, "breakage_id": each.breakage_id}
            | {"check": each.command and _command(each.command)}
            | origin_record(each.latest)
            for each in facts.catches
        ],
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


def _dated(record: Remark | RecentCall) -> Json:
    return asdict(record) | {"at": timestamp(record.at)}


def _plan(plan: AgentPlan) -> Json:
    steps = [{"text": step.text, "status": step.progress} for step in plan.steps]
    return {"block_id": plan.block_id, "title": plan.title, "steps": steps, "step": plan.step}


def _command(command: SuiteCommand) -> Json:
    return {"command": command.text, "folder": command.folder}


def _source(archive: Archive) -> Json:
    return {
        "session_id": archive.session_id,
        "agent": archive.agent,
        "checkout": archive.root,
        "last_active": timestamp(archive.last_active),
    }
