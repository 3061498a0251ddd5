"""What an agent is told of another's session, to go on with its work."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, zip_longest

from msgspec import Struct

from anna_tui.display import day, plural
from anna_tui.memory.briefs import items
from anna_tui.memory.state.brief import where
from anna_tui.memory.text.phrases import listed, quoted
from anna_tui.model.breakages import Breakage
from anna_tui.model.briefs import Item
from anna_tui.model.findings import EditOutcome
from anna_tui.model.reviews import FindingKind, NetFile, Review
from anna_tui.model.states import PlanStep, PlanStepStatus, StateFlag, WorkingState
from anna_tui.wire.parts import digest

MOST_TOKENS = 2_000
# In bytes, as tokens are reckoned, so that no script crowds out the rest.
_TASK, _REPLY, _PIN, _MESSAGE = 900, 1_200, 500, 300
_MOST_FILES, _MOST_DONE = 12, 6
_UNVERIFIED = (FindingKind.UNTESTED, FindingKind.TEST_REMOVED, FindingKind.TEST_SKIPPED)


class WorkInHand(Struct, frozen=True):
    """What is on record of a session's work."""

    review: Review
    state: WorkingState
    worktree: str
    branch: str | None
    task: str
    last_reply: str
    """The reply that ended its last turn, if one did."""
    pins: list[tuple[str, str]]
    """Each pin's origin and text."""
    notes: list[str]
    decisions: list[Item]
    written_plan: list[PlanStep]
    red: list[Breakage]
    edits: list[EditOutcome]


def handoff_items(work: WorkInHand, may_be_told: Callable[[Item], bool]) -> list[Item]:
    """The lines that fit, in reading order. The parts take turns, so that a long one crowds no other out."""
    session_id = work.review.session.id

    def as_item(line: str | Item) -> Item:
        return Item(f"handoff {digest(line)}", line, session_id) if isinstance(line, str) else line

    def left_out(count: int) -> list[Item]:
        remark = f"{plural(count, 'more line')} did not fit. `anna review {session_id[:8]}` shows the work."
        return [as_item(remark)] if count else []

    parts = [list(filter(may_be_told, map(as_item, part))) for part in _parts(work)]
    in_order = list(chain.from_iterable(parts))
    chosen: list[Item] = []
    for item in filter(None, chain.from_iterable(zip_longest(*parts))):
        if items.tokens_in(items.text_of([*chosen, item, *left_out(len(in_order))])) <= MOST_TOKENS:
            chosen.append(item)
    return [item for item in in_order if item in chosen] + left_out(len(in_order) - len(chosen))


def _parts(work: WorkInHand) -> list[Iterable[str | Item]]:
    return [
        _task(work),
        (f"The user had said {_cut(each, _MESSAGE)}" for each in work.state.slots.constraints),
        (f"The user pinned {_cut(text, _PIN)} (from: {origin})" for origin, text in work.pins),
        (f"It was told {_cut(text, _PIN)}" for text in work.notes),
        work.decisions,
        _plan(work),
        _changes(work.review.files),
        _checks(work),
        _ruled_out(work.edits),
        _closing(work),
    ]


def _task(work: WorkInHand) -> Iterator[str]:
    session, request = work.review.session, work.state.request
    whose = f"{session.agent}'s session {session.id[:8]} of {day(session.last_active)}"
    task = f" Its task was {_cut(work.task, _TASK)}" if work.task else ""
    yield f"The user hands over the work of {whose}."
    if work.worktree:
        branch = f", on the branch {_cut(work.branch, _MESSAGE)}" if work.branch else ""
        yield f"The work is in {_cut(work.worktree, _MESSAGE)}{branch}."
    if session.title and not work.task.startswith(session.title.removesuffix("…")):
        task = f"It began with {_cut(session.title, _MESSAGE)}.{task}"
    if task:
        yield task.lstrip()
    for message in work.state.messages:
        is_later = not request or (message.at >= request.at and message.block_id != request.block_id)
        if is_later and " " in message.text:  # a lone "yes" means nothing without its question
            yield f"The user then said {_cut(message.text, _MESSAGE)}"


def _plan(work: WorkInHand) -> Iterator[str]:
    """The steps that are done in one line, and each of the others in its own."""
    kept = work.state.plan.steps if work.state.plan else ()
    steps = [step for step in kept or work.written_plan if step.progress is not PlanStepStatus.CANCELLED]
    if done := [_cut(step.text, 80) for step in reversed(steps) if step.progress is PlanStepStatus.DONE]:
        progress = f"{len(done)} of {plural(len(steps), 'step')} done"
        yield f"Its plan, as last updated, had {progress}: {listed(done, _MOST_DONE)}."
    elif steps:
        progress = "none ticked off" if kept else "and kept no list of what it had done"
        yield f"It had a plan of {plural(len(steps), 'step')}, {progress}."
    for number, step in enumerate(steps, 1):
        if step.progress is not PlanStepStatus.DONE:
            mark = ", in progress" if step.progress is PlanStepStatus.ACTIVE else ""
            yield f"Step {number}{mark}: {_cut(step.text, _MESSAGE)}"


def _changes(files: Sequence[NetFile]) -> Iterator[str]:
    ranked = sorted(files, key=lambda file: file.added + file.removed, reverse=True)
    named = [file.path if file.status == "modified" else f"{file.path} ({file.status})" for file in ranked]
    if named:
        yield f"It changed {listed(named, _MOST_FILES)}."


def _checks(work: WorkInHand) -> Iterator[str | Item]:
    yield from map(items.still_failing, work.red)
    told = {each.id for each in work.red}
    for finding in work.review.findings:
        if finding.kind in _UNVERIFIED or (
            finding.kind is FindingKind.RED and finding.breakage_id not in told
        ):
            yield f"{finding.kind.label.capitalize()}: {finding.text}."
    if command := work.state.slots.verify:
        yield f"Tests were last run with {_cut(command.text, _MESSAGE)}{where(command)}."


def _ruled_out(edits: Iterable[EditOutcome]) -> Iterator[Item]:
    """The edits that were tried and taken back for a fault, the latest of each file."""
    latest: dict[str, EditOutcome] = {}
    for outcome in edits:
        if outcome.reverted and items.is_mistake(outcome):
            latest.setdefault(outcome.edit.file, outcome)
    for item in map(items.tried, latest.values()):
        yield Item(f"ruled out {item.key}", f"Ruled out: {item.text}", item.about)


def _closing(work: WorkInHand) -> Iterator[str]:
    state = work.state
    if question := state.flags.get(StateFlag.AWAITING_CONFIRMATION):
        yield f"Its open question to the user: {_cut(question, _MESSAGE)}"
    if not work.last_reply:
        call = "".join(f" Its last call was {_cut(each.text, _MESSAGE)}" for each in state.actions[-1:])
        yield f"It had not finished its turn.{call}"
    elif work.last_reply.strip() != question:
        yield f"Its last reply: {_cut(work.last_reply, _REPLY)}"


def _cut(text: str, size: int) -> str:
    flat = " ".join(text[: size * 4].split())
    return quoted(flat, len(flat.encode(errors="replace")[:size].decode(errors="ignore")))
