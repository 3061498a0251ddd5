"""Plans to get a context back under its budget, for the user to accept or for autopilot to apply."""

from collections.abc import Container, Iterable

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.context.features import call_features
from anna_tui.model.directives import Author, Directive, Verb
from anna_tui.model.entries import BlockState, Entry
from anna_tui.model.sessions import Session
from anna_tui.model.views import ContextView
from anna_tui.service.context.blocks import read_block
from anna_tui.service.context.view import view_context
from anna_tui.service.derive.actions import call_behind
from anna_tui.service.directives import active_directives
from anna_tui.service.sessions import budget_of, get_session
from anna_tui.service.steering.changes import Proposal, commit, proposal_of, replacing, tokens_after
from anna_tui.service.steering.holds import adjust
from anna_tui.service.workspace import Workspace
from anna_tui.steering import budget, stubs
from anna_tui.steering.budget import Level
from anna_tui.steering.refusals import is_steerable, why_not
from anna_tui.store import directives, turns
from anna_tui.tools.classify import summarize
from anna_tui.tools.names import name_of
from anna_tui.wire.request import Request


class BudgetPlan(Struct, frozen=True):
    level: Level
    proposal: Proposal
    used_after: int


async def plan_for(workspace: Workspace, view: ContextView, spared: Container[str] = ()) -> BudgetPlan | None:
    """A plan to get back under budget. None if there is no need, or nothing that may change would help."""
    level = budget.level_of(view.used, view.budget)
    if not level or view.turn or not is_steerable(view):
        return None
    calibration = await turns.calibration(workspace.database, view.session.model or "")
    chosen: dict[str, Directive] = {}
    sizes: dict[str, int] = {}
    used = view.used
    for verb, entry in budget.moves(view, level):
        if used <= budget.TARGET * view.budget:
            break
        if entry.block.id not in spared and (directive := await _directive(workspace, view, entry, verb)):
            before = sizes.get(entry.block.id, entry.tokens)
            after = tokens_after(entry, directive, calibration)
            if after < before:
                chosen[entry.block.id], sizes[entry.block.id], used = directive, after, used - before + after
    if not chosen:
        return None
    return BudgetPlan(level, await proposal_of(workspace, view, list(chosen.values())), used)


async def apply_plan(
    workspace: Workspace,
    proposal: Proposal,
    *,
    waits: bool = False,
    author: Author = Author.USER,
    advice: str = "plan",
) -> None:
    view = await view_context(workspace, proposal.session.id)
    budget.verify((directive.block_id for directive in proposal.directives), view)
    await commit(workspace, proposal, waits=waits, author=author, advice=advice)


async def set_autopilot(workspace: Workspace, session: Session, on: bool) -> None:
    await adjust(workspace, session.id, lambda controls: replace(controls, autopilot=on))


async def run_autopilot(workspace: Workspace, session_id: str) -> None:
    """After a turn: applies the plan, if autopilot is on and the plan is worth a broken cache."""
    controls = await directives.controls(workspace.database, session_id)
    if not controls.has_autopilot(workspace.config.autopilot):
        return
    session = await get_session(workspace, session_id)
    if not budget.level_of(session.context_tokens, budget_of(workspace, session).tokens):
        return
    view = await view_context(workspace, session_id)
    plan = await plan_for(workspace, view, await _spared(workspace, session_id))
    if plan and (
        plan.level is Level.EMERGENCY or view.used - plan.used_after >= budget.LEAST_BATCH * view.budget
    ):
        await apply_plan(workspace, plan.proposal, author=Author.ANNA, advice="autopilot")


async def shorten_oversized(workspace: Workspace, session_id: str) -> None:
    """Before a request: compresses its oversized new results, which costs neither cache nor thinking."""
    view = await view_context(workspace, session_id)
    await _shorten(workspace, view, budget.oversized(view, workspace.config.oversized_tokens), "autopilot")


def brings_output_of(request: Request, names: Container[str]) -> bool:
    """Whether a request has new results for `shorten_named`, judged before anything is stored."""
    return any(
        name_of(call.tool, call_features(summarize(call.tool, call.arguments), "")) in names
        for call in budget.calls_worth_shortening(request)
    )


async def shorten_named(workspace: Workspace, session_id: str, names: Container[str]) -> None:
    """Before a request: compresses its new results of the commands and tools with those names."""
    view = await view_context(workspace, session_id)
    chosen = [
        entry
        for entry in budget.new_results(view)
        if (call := await call_behind(workspace, entry.block)) and name_of(call.tool, call.features) in names
    ]
    await _shorten(workspace, view, chosen, "always_compress")


async def _shorten(workspace: Workspace, view: ContextView, entries: Iterable[Entry], advice: str) -> None:
    spared = await _spared(workspace, view.session.id)
    free = [entry for entry in entries if entry.block.id not in spared]
    if found := [each for entry in free if (each := await _directive(workspace, view, entry, Verb.COMPRESS))]:
        proposal = await proposal_of(workspace, view, found)
        await apply_plan(workspace, proposal, author=Author.ANNA, advice=advice)


async def _spared(workspace: Workspace, session_id: str) -> set[str]:
    """The blocks that autopilot leaves alone: what the user changed or took back, or a provider refused."""
    changes = (await active_directives(workspace, session_id)).changes
    return {block_id for block_id, change in changes.items() if not change or change.author is Author.USER}


async def _directive(workspace: Workspace, view: ContextView, entry: Entry, verb: Verb) -> Directive | None:
    if entry.state in (BlockState.DROPPED, BlockState.EDITED):
        return None
    body = await read_block(workspace, entry.block)
    if why_not(entry, verb, body.raw, body.text, view):
        return None
    text = stubs.stub(entry, body.raw) if verb is Verb.DROP else stubs.compressed(entry, body.text, body.raw)
    return replacing(entry, verb, text) if text else None
