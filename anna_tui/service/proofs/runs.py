"""Carries a proof out, and stores it."""

from collections.abc import Callable

from anna_tui.errors import AnnaError
from anna_tui.model.proofs import Progress, Proof, StepRef
from anna_tui.sandbox.runner import open_sandbox
from anna_tui.service.proofs.plans import Plan, is_approved
from anna_tui.service.proofs.search import ProofSearch
from anna_tui.service.proofs.trials import Trials
from anna_tui.service.workspace import Workspace
from anna_tui.store.memory import breakages, checkouts, proofs


async def prove(
    workspace: Workspace, plan: Plan, on_progress: Callable[[Progress], None] = lambda _: None
) -> Proof:
    """Runs an approved plan. If its task is cancelled, the check is killed and nothing is stored."""
    if not await is_approved(workspace, plan):
        raise AnnaError(f"You have not agreed to run `{plan.rerun.script}` in this project.")
    async with open_sandbox(plan.site) as sandbox:
        trials = Trials(plan, sandbox, on_progress)
        found = await ProofSearch(plan, trials).conclude()
    proof = Proof(
        found.result,
        found.because,
        workspace.clock(),
        plan.rerun.script,
        tuple(trials.done),
        tuple(map(StepRef.of, found.steps)),
        trials.target.failure.name if trials.target else "",
        found.is_new_test,
        found.notes,
        plan.site.is_isolated,
        found.files,
    )
    await _store(workspace, plan, proof)
    return proof


async def _store(workspace: Workspace, plan: Plan, proof: Proof) -> None:
    database = workspace.database
    async with database.transaction():
        # Meanwhile it may have been fixed, or forgotten.
        if not await proofs.add(database, plan.project, plan.breakage, proof):
            return
        for breakage in (await breakages.by_ids(database, [plan.breakage.id])).values():
            project, checkout_id = await breakages.project_and_checkout(database, breakage.id)
            await breakages.save(database, project, checkout_id, [breakage])
            # Whether later breakages repeat this one may have changed with it.
            await checkouts.mark_stale(database, checkout_id, breakage.span.red.origin.at)
