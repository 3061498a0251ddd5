"""What a long-lived process does now and then. However many are running, each job is done once."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from anna_tui.errors import cause_of
from anna_tui.history.health import health_of, is_constrained
from anna_tui.machine import probes
from anna_tui.service.history.habits import learn
from anna_tui.service.notices import Notifier
from anna_tui.service.workspace import PROXY_LOCK_TIMEOUT, Workspace, second_workspace
from anna_tui.store.history import archive, machine

SAMPLE_SECONDS, LEARN_SECONDS, ARCHIVE_SECONDS = 60, 15 * 60, 7 * 86_400
_SETTLING_SECONDS = 30  # starting an agent has better uses for the processor than learning
_TICK_SECONDS = 2
_OVERGROWN = 5


@asynccontextmanager
async def running_maintenance(workspace: Workspace) -> AsyncIterator[None]:
    """Runs the recurring jobs in the background, on their own connection so that nothing waits for them."""
    async with second_workspace(workspace, PROXY_LOCK_TIMEOUT) as own:
        jobs = asyncio.gather(
            _repeat(own, sample_if_due, 0, _TICK_SECONDS),
            _repeat(own, _learn_if_due, _SETTLING_SECONDS, SAMPLE_SECONDS),
        )
        try:
            yield
        finally:
            jobs.cancel()
            with suppress(asyncio.CancelledError):
                await jobs


async def sample_if_due(workspace: Workspace) -> None:
    database, now = workspace.database, workspace.clock()
    if await archive.claim_turn(database, "sample", SAMPLE_SECONDS, now):
        await workspace.refresh_settings()
        mode = workspace.config.monitoring
        readings = await asyncio.to_thread(probes.measure, database.path.parent, probes.MODES[mode])
        await machine.add(database, now, mode, health_of(readings), is_constrained(readings), readings)


async def archive_if_due(workspace: Workspace) -> int:
    """Archives old rows weekly, and sooner from a table that has far outgrown its size. Returns how many."""
    database, moved = workspace.database, 0
    is_due = await archive.claim_turn(database, "archive", ARCHIVE_SECONDS, workspace.clock())
    for table, kept in archive.KEPT.items():
        if await archive.size(database, table) > (kept if is_due else _OVERGROWN * kept):
            moved += await archive.move_old(database, table, kept)
    return moved


async def _learn_if_due(workspace: Workspace) -> None:
    if await archive.claim_turn(workspace.database, "learn", LEARN_SECONDS, workspace.clock()):
        await learn(workspace)
        await archive_if_due(workspace)


async def _repeat(
    workspace: Workspace, job: Callable[[Workspace], Awaitable[None]], first: float, every: float
) -> None:
    notifier = Notifier(workspace)
    await asyncio.sleep(first)
    while True:
        try:
            await job(workspace)
        except Exception as error:
            await notifier.post(f"The history was not kept up: {cause_of(error)}")
            await asyncio.sleep(SAMPLE_SECONDS)
        await asyncio.sleep(every)
