"""Steps and gaps, as words and as JSON."""

from anna_tui.display import first_few, moment, plural, timestamp
from anna_tui.jsonio import Json
from anna_tui.model.steps import Actor, Gap, Step
from anna_tui.redact import encodable

_SIGNS = {"added": "+", "deleted": "-", "modified": ""}


def author_of(step: Step) -> str:
    """Who made a step, in a few words."""
    if step.by is not Actor.AGENT:
        return "outside the agent" if step.by is Actor.OUTSIDE else "anna"
    jobs = sum(call.is_background for call in step.calls)
    calls = len(step.calls) - jobs
    who = f"{calls} overlapping calls" if calls > 1 else "the agent"
    if jobs:
        job = plural(jobs, "background job")
        who = f"{who} or {job}" if calls else job
    return f"perhaps {who}" if step.is_uncertain else who


def changes_of(step: Step) -> str:
    """A step's files, signed if it added or deleted them. Those that git brought are only counted."""
    edited = [_SIGNS[file.status] + file.path for file in step.files if not file.is_from_git]
    brought = f"git {step.git_action}: {plural(len(step.files) - len(edited), 'file')}"
    return "; ".join(filter(None, (brought if step.git_action else "", first_few(edited), step.summary)))


def step_text(step: Step) -> str:
    """A step in full: who made it, its diffs, and the files that its snapshot could not see."""
    lines = [f"{step.id}, {moment(step.at)}, by {author_of(step)}".replace("by outside", "outside")]
    lines += [f"Call {call.id} of session {call.session_id[:8]}" for call in step.calls]
    lines += filter(None, [step.summary])
    for file in step.files:
        source = f" by git {step.git_action}" if file.is_from_git else ""
        lines += ["", f"{file.path} ({file.status}{source})", *file.diff.splitlines()]
        lines += ["The rest of its diff was too long to keep."] if file.is_cut else []
    if left_out := [f"{encodable(each.path)} ({each.reason})" for each in step.after.left_out]:
        lines += ["", f"Not in the snapshot: {first_few(left_out, 20)}"]
    return "\n".join(lines)


def gap_text(gap: Gap) -> str:
    return f"No snapshot {gap.side} the call {gap.call_id}. {gap.reason}"


def step_record(step: Step) -> Json:
    return {
        "id": step.id,
        "session_id": step.session_id,
        "by": step.by,
        "call_id": step.call_id,
        "calls": [
            {"call_id": call.id, "session_id": call.session_id, "background": call.is_background}
            for call in step.calls
        ],
        "turn": step.turn,
        "at": timestamp(step.at),
        "worktree": step.worktree,
        "files": step.paths,
        "changes": [
            {"path": file.path, "status": file.status, "diff": file.diff, "is_cut": file.is_cut}
            | {"from_git": file.is_from_git}
            for file in step.files
        ],
        "git_action": step.git_action,
        "head": step.after.head,
        "uncertain": step.is_uncertain,
        "reverts": step.reverts,
    }


def gap_record(gap: Gap) -> Json:
    return {
        "session_id": gap.session_id,
        "call_id": gap.call_id,
        "side": gap.side,
        "at": timestamp(gap.at),
        "reason": gap.reason,
    }
