"""Memory's findings as JSON."""

from typing import Any

from msgspec.structs import asdict

from anna_tui.display import timestamp
from anna_tui.memory.text import phrases
from anna_tui.memory.text.edit_outcomes import relations_of
from anna_tui.model.breakages import Breakage, Correction, EditRef
from anna_tui.model.briefs import BriefCounts
from anna_tui.model.findings import Accuracy, Chain, EditOutcome, Match, Pattern, Rate, TaskAdvice
from anna_tui.model.memory import Claim, Origin, SuiteRun, Task

Record = dict[str, Any]


def origin_record(origin: Origin) -> Record:
    names = ("call_id", "block_id", "session_id", "turn", "agent", "model")
    return {"at": timestamp(origin.at), **{name: getattr(origin, name) for name in names}}


def run_record(run: SuiteRun) -> Record:
    report = run.report
    return {
        "id": run.id,
        **origin_record(run.origin),
        "command": run.command,
        "runner": report.runner,
        "status": report.status,
        "failed": report.failed,
        "partial": report.partial,
    }


def edit_record(outcome: EditOutcome) -> Record:
    edit, revert = outcome.edit, outcome.reverted
    return {
        "id": edit.id,
        **origin_record(edit.origin),
        "file": edit.file,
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


def breakage_record(breakage: Breakage) -> Record:
    span, repair, last_green = breakage.span, breakage.repair, breakage.found.last_green
    red = span.red.origin
    return {
        "id": breakage.id,
        "red_call_id": red.call_id,
        **{name: value for name, value in origin_record(red).items() if name != "call_id"},
        "command": span.red.command,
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
        "corrected": breakage.correction != Correction(),
    }


def chain_record(chain: Chain) -> Record:
    return breakage_record(chain.breakage) | {
        "request": chain.request,
        "diffs": {id: edit.change.diff for id, edit in chain.edits.items()},
        "claims": list(map(claim_record, chain.claims)),
        "repeats": chain.repeats and chain.repeats.id,
    }


def claim_record(claim: Claim) -> Record:
    return {**origin_record(claim.origin), "kind": claim.kind, "text": claim.text, "held": claim.held}


def task_record(task: Task) -> Record:
    names = ("request", "files", "edits", "runs", "first_try", "status")
    return {"id": task.id, **origin_record(task.origin), **{name: getattr(task, name) for name in names}}


def match_record(match: Match) -> Record:
    return {
        "score": match.score,
        "task": match.task and task_record(match.task),
        "edits": list(map(edit_record, match.outcomes)),
    }


def pattern_record(pattern: Pattern) -> Record:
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
    }


def advice_record(advice: TaskAdvice) -> Record:
    claim = advice.claim
    return {
        "task": advice.task and task_record(advice.task),
        "related": list(map(match_record, advice.related)),
        "first_step": advice.first_step,
        "prediction": claim and claim_record(claim[0]) | {"accuracy": asdict(claim[1])},
    }


def measures_record(rates: list[Rate], accuracies: list[Accuracy], briefs: BriefCounts) -> Record:
    return {
        "rates": list(map(asdict, rates)),
        "calibration": list(map(asdict, accuracies)),
        "briefs": asdict(briefs),
    }


def _edit_ref(edit: EditRef) -> Record:
    return {
        "edit_id": edit.edit_id,
        **origin_record(edit.origin),
        "file": edit.file,
        "reason": edit.reason,
        "evidence": edit.evidence,
    }
