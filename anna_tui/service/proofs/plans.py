"""What a proof would run and on which snapshots, and whether the user has agreed to it."""

import asyncio
import os
from pathlib import Path

import xxhash
from msgspec import Struct
from msgspec.structs import astuple

from anna_tui.errors import AnnaError
from anna_tui.model.breakages import Breakage, RunRef
from anna_tui.model.checks import CheckKind
from anna_tui.model.proofs import Limits, ProofProposal, Rerun
from anna_tui.model.snapshots import Snapshot
from anna_tui.model.steps import CallSpan, Step
from anna_tui.sandbox import bubblewrap
from anna_tui.sandbox.environment import OWN_VARIABLES
from anna_tui.sandbox.runner import CheckSite, with_folder
from anna_tui.service.projects.checkouts import checkout_of
from anna_tui.service.sessions import find_session
from anna_tui.service.snapshots import object_store
from anna_tui.service.steps.queries import present_worktree, span_of, steps_in
from anna_tui.service.workspace import Workspace
from anna_tui.snapshots.store import ObjectStore
from anna_tui.store import blocks
from anna_tui.store.memory import proofs
from anna_tui.tools.call import read_call
from anna_tui.tools.checks.reruns import rerun_of
from anna_tui.tools.paths import absolute
from anna_tui.wire.stored_json import arguments_in, raw_json


class State(Struct, frozen=True):
    """The files at one moment."""

    tree: str
    name: str
    step: Step | None = None
    """The step that led here, if one is on record."""


class Plan(Struct, frozen=True):
    breakage: Breakage
    project: str
    rerun: Rerun
    site: CheckSite
    states: list[State]
    """Oldest first."""
    greens: list[int]
    """The states that the green run may have run on, the likeliest first. With none, the first is tried."""
    reds: list[int]
    is_first_vouched_for: bool
    """A green run in the session says that it did not begin red, although that run has no snapshot."""
    proposal: ProofProposal


async def plan_proof(
    workspace: Workspace, breakage: Breakage, limits: Limits | None = None, *, isolate: bool = True
) -> Plan:
    """Prepares a proof, and runs nothing. Raises if there can be none."""
    limits = limits or Limits(workspace.config.proof_seconds, workspace.config.proof_network)
    red, after = await _red_span(workspace, breakage)
    if not (present := await present_worktree(workspace, red.project, red.worktree)):
        raise AnnaError(f"The project is no longer at {red.worktree}. If it has moved, run this from there.")
    store, worktree = object_store(workspace, red.project), Path(present)
    if not await asyncio.to_thread(store.has, after.tree):
        raise AnnaError(
            "The snapshot of that run is no longer kept. `snapshot_megabytes` makes room for more."
        )
    rerun = await _rerun(workspace, breakage)
    rerun = Rerun(*(with_folder(text, red.worktree, present) for text in astuple(rerun)))
    if not (folder := Path(os.path.realpath(rerun.folder))).is_relative_to(worktree):
        raise AnnaError(f"That check ran in {rerun.folder}, which is outside the snapshots of {worktree}.")
    last_green = breakage.found.last_green
    green = await _green_span(workspace, last_green, red, store)
    if green and green.after:
        start, since, name = green.before or green.after, green.began, "the green run"
    else:
        (start, since), name = await _first_snapshot(workspace, red, store), "the session's start"
    steps = await steps_in(workspace, red.project, red.worktree, since, red.ended or red.began)
    states = _chain(State(start.tree, f"at {name}"), steps, after)
    is_isolated = isolate and await asyncio.to_thread(bubblewrap.is_usable)
    site = CheckSite(store, worktree, str(folder.relative_to(worktree)), after.left_out, limits, is_isolated)
    was_approved = await proofs.is_approved(workspace.database, red.project, _key(rerun, site))
    greens = list(dict.fromkeys([_state_at(states, green.ended or green.began), 0])) if green else []
    return Plan(
        breakage,
        red.project,
        rerun,
        site,
        states,
        greens,
        list(dict.fromkeys([len(states) - 1, _state_at(states, red.began)])),
        is_first_vouched_for=bool(last_green and last_green.origin.at > since),
        proposal=ProofProposal(rerun.script, site.folder, len(steps), limits, is_isolated, was_approved),
    )


async def approve(workspace: Workspace, plan: Plan) -> None:
    """Lets anna run this command in this project from now on."""
    await proofs.approve(workspace.database, plan.project, _key(plan.rerun, plan.site), workspace.clock())


async def is_approved(workspace: Workspace, plan: Plan) -> bool:
    return await proofs.is_approved(workspace.database, plan.project, _key(plan.rerun, plan.site))


async def revoke_approvals(workspace: Workspace, project: str) -> int:
    return await proofs.revoke(workspace.database, project)


def _key(rerun: Rerun, site: CheckSite) -> str:
    """What an approval is for. It does not extend to running the command with less isolation."""
    terms = rerun.script, site.folder, site.is_isolated, site.limits.has_network
    return xxhash.xxh3_128_hexdigest(ascii(terms).encode())


async def _red_span(workspace: Workspace, breakage: Breakage) -> tuple[CallSpan, Snapshot]:
    run = breakage.span.red
    if breakage.kind in (CheckKind.CI, CheckKind.HOOK):
        raise AnnaError(
            "anna does not run CI or a git hook again. Have the agent run the failing check itself."
        )
    if run.stashed:
        raise AnnaError("That check ran with the changes stashed, so no snapshot shows what it ran on.")
    span = await span_of(workspace, run.origin.session_id, run.origin.call_id or "")
    if not (span and span.after):
        raise AnnaError(
            "There is no snapshot of that run. anna takes them under `anna run`, in a git repository."
        )
    return span, span.after


async def _green_span(
    workspace: Workspace, run: RunRef | None, red: CallSpan, store: ObjectStore
) -> CallSpan | None:
    span = await span_of(workspace, run.origin.session_id, run.origin.call_id or "") if run else None
    if not (span and span.after and span.worktree == red.worktree):
        return None
    return span if await asyncio.to_thread(store.has, span.after.tree) else None


async def _first_snapshot(workspace: Workspace, red: CallSpan, store: ObjectStore) -> tuple[Snapshot, float]:
    first = await proofs.session_start(workspace.database, red.call.session_id, red.worktree)
    if not first or not await asyncio.to_thread(store.has, first[0].tree):
        raise AnnaError("There is no snapshot of a green run, or of the session's start, to compare with.")
    return first


async def _rerun(workspace: Workspace, breakage: Breakage) -> Rerun:
    span, origin = breakage.span, breakage.span.red.origin
    session = await find_session(workspace, origin.session_id)
    block = (await blocks.by_ids(workspace.database, [origin.block_id]))[origin.block_id]
    arguments = arguments_in(raw_json(await blocks.content(workspace.database, block)))
    call = read_call(block.tool, arguments, absolute(block.features.shell_folder, session.folder or ""))
    return rerun_of(call, span.scope, span.failures[0], checkout_of(session).root, OWN_VARIABLES)


def _chain(first: State, steps: list[Step], last: Snapshot) -> list[State]:
    """The states in order. One without a step stands where the record has a hole."""
    states = [first]
    for step in steps:
        if step.before.tree != states[-1].tree:
            states.append(State(step.before.tree, f"before {step.id}"))
        states.append(State(step.after.tree, f"after {step.id}", step))
    return states if states[-1].tree == last.tree else [*states, State(last.tree, "at the red run")]


def _state_at(states: list[State], moment: float) -> int:
    return max((at for at, state in enumerate(states) if state.step and state.step.at <= moment), default=0)
