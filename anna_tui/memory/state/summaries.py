"""What is kept of a state, and the facts about a project that its sessions' digests add up to."""

from collections.abc import Container, Sequence

from msgspec.structs import replace

from anna_tui.display import plural
from anna_tui.memory.text import phrases
from anna_tui.model.sessions import Session
from anna_tui.model.states import (
    AgentPlan,
    Archive,
    Digest,
    PlanStep,
    StateFlag,
    WorkingState,
)


def digest_of(state: WorkingState, session: Session) -> Digest:
    return Digest(
        summary_of(state, session),
        state.request.text if state.request else "",
        state.edited,
        tuple(step.text for step in steps_left(state)),
        state.failing,
        state.cut_short and not state.shipped,
    )


def steps_left(state: WorkingState) -> list[PlanStep]:
    """The steps that are surely not done. Agents forget to tick off the last one, and any once they ship."""
    plan = state.plan
    # A list that the user has since talked past twice was dropped, not left unfinished.
    if not plan or plan.requests_since > 1 or state.shipped:
        return []
    return plan.remaining if state.cut_short or len(plan.remaining) > 1 else []


def summary_of(state: WorkingState, session: Session) -> str:
    sentences = [f"{plural(session.turns, 'turn')}."]
    if state.request:
        sentences.append(f"Last asked {phrases.quoted(state.request.text)}.")
    if state.edited:
        sentences.append(f"Edited {phrases.listed(state.edited, 3)}.")
    if state.plan and state.plan.steps:
        sentences.append(f"Plan: {progress_of(state.plan)}.")
    if red := state.flags.get(StateFlag.TESTS_RED):
        sentences.append(f"Tests red: {red}.")
    if state.replies and not state.cut_short:
        sentences.append(f"Last said {phrases.quoted(state.replies[-1].text)}.")
    return " ".join(sentences)


def progress_of(plan: AgentPlan) -> str:
    done = f"{len(plan.steps) - len(plan.remaining)} of {plural(len(plan.steps), 'step')} done"
    is_old = plan.requests_since and plan.remaining
    return f"{done}, as of {plural(plan.requests_since, 'request')} ago" if is_old else done


def unfinished_in(archives: Sequence[Archive], still_red: Container[str]) -> list[Archive]:
    """The sessions that left work undone, unless a later one in the checkout has changed their files."""
    changed_later: dict[str, set[str]] = {}
    unfinished = []
    for archive in archives:
        digest, later = archive.digest, changed_later.setdefault(archive.root, set())
        if later.intersection(digest.edited) if digest.edited else later:
            digest = replace(digest, steps_left=(), cut_short=False)
        digest = replace(digest, failing=tuple(test for test in digest.failing if test in still_red))
        is_going_on = archive.live and not archive.archived_at
        if (digest.steps_left or digest.cut_short or digest.failing) and not is_going_on:
            unfinished.append(replace(archive, digest=digest))
        later.update(digest.edited)
    return unfinished
