"""Plays the made-up user, who edits, proves, reverts and enforces a rule as a real one would."""

from anna_tui.demo import calls
from anna_tui.demo.script import UserAct, UserEdit, UserProof, UserRevert, UserRule
from anna_tui.demo.stage import DemoStage
from anna_tui.errors import AnnaError
from anna_tui.model.breakages import Breakage
from anna_tui.model.decisions import DecisionType
from anna_tui.render.enforcement import offer_of, terms_of
from anna_tui.service.decisions.manual import confirm
from anna_tui.service.decisions.queries import query
from anna_tui.service.derive.registry import derive
from anna_tui.service.memory.queries import open_memory, what_broke
from anna_tui.service.proofs.plans import approve, plan_proof
from anna_tui.service.proofs.runs import prove
from anna_tui.service.reverts.apply import apply_revert
from anna_tui.service.reverts.plans import plan_revert


async def perform(stage: DemoStage, act: UserAct) -> str:
    """Does it, and says what came of it. Whoever is watching may have got there first."""
    try:
        match act:
            case UserEdit(path, old, new):
                calls.edit(stage.project, path, old, new)
                return f"The user changes {path} in an editor. That is a step too."
            case UserProof(test):
                return await _prove(stage, test)
            case UserRevert(test):
                return await _revert(stage, test)
            case UserRule():
                return await _enforce(stage)
    except AnnaError as error:
        return f"The story leaves out what the user does next. {error}"


async def _prove(stage: DemoStage, test: str) -> str:
    plan = await plan_proof(stage.workspace, await _breakage_of(stage, test))
    await approve(stage.workspace, plan)
    proof = await prove(stage.workspace, plan)
    return f"The user has anna run {test} again on its snapshots. {proof.because}"


async def _revert(stage: DemoStage, test: str) -> str:
    plan = await plan_revert(stage.workspace, (await _breakage_of(stage, test)).id)
    await apply_revert(stage.workspace, plan)
    return "The user takes that step back. Later work stays, and the agent is told."


async def _enforce(stage: DemoStage) -> str:
    project, _ = await open_memory(stage.workspace, str(stage.project))
    await derive(stage.workspace, project=project)
    for rule in await query(stage.workspace, project, type=DecisionType.RULE):
        if offer := offer_of(rule):
            await confirm(stage.workspace, rule.id, enforcement=offer)
            return f"The user has hooks enforce a rule: {terms_of(offer)}. Watch the agent's next call."
    raise AnnaError("No rule is left to enforce.")


async def _breakage_of(stage: DemoStage, test: str) -> Breakage:
    project, _ = await open_memory(stage.workspace, str(stage.project))
    for breakage in await what_broke(stage.workspace, project, only_open=True):
        if any(failure.title == test for failure in breakage.span.failures):
            return breakage
    raise AnnaError(f"{test} is not red.")
