"""Weighs what a live session's blocks, signals and agent say, and tells what it is doing now."""

from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.display import one_line
from anna_tui.memory.state.dialogue import pause_at, uses_in
from anna_tui.memory.text.statements import prose_of
from anna_tui.model import blocks
from anna_tui.model.blocks import BlockFeatures, StoredBlock
from anna_tui.model.board import LiveActivity, LiveStatus
from anna_tui.model.parts import Kind, Role
from anna_tui.model.privacy import WITHHELD
from anna_tui.model.sessions import Waiting
from anna_tui.model.signals import INTERRUPTED, Cue, Signal, StatusReport

GRACE_SECONDS = 1.0
"""For this long, a failure may yet be mended by a retry, and a call may yet return at once."""
_THINKING = "Waiting for the model."


class StatusEvidence(Struct, frozen=True):
    agent_title: str
    last_active: float
    prompted_at: float
    ending: Sequence[StoredBlock]
    """The last blocks of its context."""
    signals: Mapping[Cue, Signal]
    report: StatusReport | None
    tells_prompts: bool
    """A permission prompt would be among the signals, or in its parent's report."""


def activity_from(evidence: StatusEvidence, now: float) -> LiveActivity:
    """The agent's own report comes first. The rest says what that leaves open."""
    seen = _by_blocks(evidence, now)
    if not (report := evidence.report):
        return seen
    asking, pause = evidence.signals.get(Cue.ASKING), pause_at(evidence.ending)
    match report.status:
        case LiveStatus.PERMISSION | LiveStatus.QUESTION if pause.cut_short and pause.question:
            return LiveActivity(LiveStatus.QUESTION, report.since, pause.question)
        case LiveStatus.PERMISSION | LiveStatus.QUESTION:
            return LiveActivity(
                report.status, report.since, asking.text if asking else _open_calls(evidence.ending)
            )
        case LiveStatus.DONE if not report.text and pause.waiting and not pause.cut_short:
            return replace(_after_reply(evidence.ending, pause.question), since=report.since)
        case LiveStatus.WORKING:
            return _while_working(evidence, report, seen, now)
    return LiveActivity(report.status, report.since, report.text)


def with_subagents(
    own: LiveActivity, subagents: Sequence[LiveActivity], *, is_reported: bool
) -> LiveActivity:
    """A session waits when a sub-agent does, and works while one does, unless its agent says otherwise."""
    if own.status is LiveStatus.PERMISSION and not own.doing:
        asking = (each.doing for each in subagents if each.status is LiveStatus.PERMISSION)
        return replace(own, doing=next(asking, ""))
    going = [each for each in subagents if each.status not in (LiveStatus.DONE, LiveStatus.ERROR)]
    if not going or own.status.needs_user:
        return own
    first = min(going, key=lambda each: list(LiveStatus).index(each.status))
    doing = f"Sub-agent: {first.doing}" if first.doing else "A sub-agent is at work."
    if is_reported and first.status is not LiveStatus.HELD:
        return replace(own, doing=doing) if own.status is LiveStatus.WORKING else own
    return replace(first, doing=doing)


def call_line(tool: str | None, features: BlockFeatures) -> str:
    """A call in a few words. A command speaks for itself."""
    if features.label == WITHHELD:
        return ""
    if features.command_name:
        return features.label
    return f"{'Edit' if features.activity is blocks.Activity.EDIT else tool or ''} {features.label}".strip()


def _while_working(
    evidence: StatusEvidence, report: StatusReport, seen: LiveActivity, now: float
) -> LiveActivity:
    failure = evidence.signals.get(Cue.FAILED)
    if failure and failure.at >= report.since:
        since = max(failure.since or 0, report.since)
        if now - since >= GRACE_SECONDS:
            return LiveActivity(LiveStatus.ERROR, since, f"Retrying: {failure.text}" if failure.text else "")
    if report.may_be_asking:
        if seen.status is LiveStatus.PERMISSION or (
            seen.status is LiveStatus.QUESTION and _is_open(evidence)
        ):
            return seen
        if not evidence.tells_prompts:
            return _undecided(evidence, max(report.since, evidence.last_active), _open_calls(evidence.ending))
    return LiveActivity(LiveStatus.WORKING, report.since, _open_calls(evidence.ending) or _THINKING)


def _by_blocks(evidence: StatusEvidence, now: float) -> LiveActivity:
    signals, pause = evidence.signals, pause_at(evidence.ending)
    if question := signals.get(Cue.QUESTION):
        return LiveActivity(LiveStatus.QUESTION, question.since or question.at, question.text)
    if asking := signals.get(Cue.ASKING):
        if not (pause.cut_short and pause.question):
            return LiveActivity(LiveStatus.PERMISSION, asking.since or asking.at, asking.text)
    elif (stop := signals.get(Cue.STOPPED)) and stop.at >= evidence.last_active:
        return LiveActivity(LiveStatus.DONE, stop.at, stop.text or INTERRUPTED)
    elif (failure := signals.get(Cue.FAILED)) and now - (failure.since or 0) >= GRACE_SECONDS:
        return LiveActivity(LiveStatus.ERROR, failure.since or failure.at, failure.text)
    elif (called := signals.get(Cue.CALLED)) and called.at >= evidence.last_active:
        if not evidence.tells_prompts and now - called.at >= GRACE_SECONDS:
            return _undecided(evidence, called.at, called.text)
        return LiveActivity(LiveStatus.WORKING, evidence.prompted_at, called.text)
    answered = signals.get(Cue.ANSWERED)
    since = max(evidence.last_active, answered.at if answered else 0)
    if pause.waiting is Waiting.PROMPT and pause.cut_short:
        return LiveActivity(LiveStatus.DONE, since, INTERRUPTED)
    if pause.waiting:
        return replace(_after_reply(evidence.ending, pause.question), since=since)
    if _is_open(evidence) and not evidence.tells_prompts and now - since >= GRACE_SECONDS:
        return _undecided(evidence, since, _open_calls(evidence.ending))
    return LiveActivity(LiveStatus.WORKING, evidence.prompted_at, _open_calls(evidence.ending) or _THINKING)


def _after_reply(ending: Sequence[StoredBlock], question: str) -> LiveActivity:
    if question:
        return LiveActivity(LiveStatus.QUESTION, 0, question)
    said = (each.content.text for each in reversed(ending) if each.kind is Kind.MESSAGE)
    opening = prose_of(next(said, "")).strip().partition("\n\n")[0]
    return LiveActivity(LiveStatus.DONE, 0, one_line(opening, 200))


def _undecided(evidence: StatusEvidence, since: float, call: str) -> LiveActivity:
    doubt = f"{evidence.agent_title} does not say if a call runs or waits for you"
    return LiveActivity(LiveStatus.UNKNOWN, since, f"{doubt}: {call}" if call else f"{doubt}.")


def _is_open(evidence: StatusEvidence) -> bool:
    return bool(_unanswered(evidence.ending))


def _open_calls(ending: Sequence[StoredBlock]) -> str:
    lines = (call_line(call.tool, call.features) for call in _unanswered(ending))
    return one_line("; ".join(filter(None, lines)), 200)


def _unanswered(ending: Sequence[StoredBlock]) -> list[StoredBlock]:
    """The calls without a result since the latest prompt."""
    prompts = (i for i, each in enumerate(ending) if each.kind is Kind.MESSAGE and each.role is Role.USER)
    return [use.call for use in uses_in(ending[max(prompts, default=0) :]) if not use.result]
