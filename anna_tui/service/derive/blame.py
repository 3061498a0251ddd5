"""Works out reverts and breakages again, in each checkout from the time of its earliest new edit or run."""

import asyncio
import math

from anna_tui.memory.blame.failures import MOST_OPEN
from anna_tui.memory.blame.timeline import CheckoutTimeline
from anna_tui.memory.blame.update import LOOKBACK, blame_since, with_proved_repairs
from anna_tui.service.workspace import Workspace
from anna_tui.store.database import Database
from anna_tui.store.memory import breakages, checkouts, edits, proofs, runs
from anna_tui.store.memory.checkouts import StaleCheckout

EVENTS_PER_BATCH = 1_000


async def update_blame(workspace: Workspace, project: str | None) -> None:
    """Brings blame up to date in one project, or in all."""
    while stale := await checkouts.stale_checkout(workspace.database, project):
        await _blame_batch(workspace.database, stale)


async def _blame_batch(database: Database, checkout: StaleCheckout) -> None:
    since = checkout.since
    async with database.transaction(write=False):
        until = await runs.end_of_batch(database, checkout.id, since, EVENTS_PER_BATCH)
        timeline = await load_timeline(database, checkout.id, since, math.inf if until is None else until)
        open_breakages = await breakages.open_at(database, checkout.id, since, MOST_OPEN)
    reverts, changed = await asyncio.to_thread(blame_since, timeline, open_breakages, since)
    changed = await proofs.with_proofs(database, changed)
    changed = await asyncio.to_thread(with_proved_repairs, timeline, changed)
    stale_from = None if until is None else math.nextafter(until, math.inf)
    async with database.transaction():
        if await checkouts.advance(database, checkout, stale_from):
            await edits.replace_reverts(database, checkout.id, since, reverts)
            await breakages.remove_since(database, checkout.id, since)
            await breakages.save(database, checkout.project, checkout.id, changed)


async def load_timeline(database: Database, checkout_id: int, since: float, until: float) -> CheckoutTimeline:
    found = await edits.around(database, checkout_id, since, until, LOOKBACK)
    reverts = await edits.reverts_of(database, (edit.id for edit in found))
    suite_runs = await runs.around(database, checkout_id, since, until, LOOKBACK)
    return CheckoutTimeline(found, suite_runs, (revert for revert in reverts if revert.at < since))
