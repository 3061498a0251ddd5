"""Proves a project's new breakages unasked, if the setting is on and their commands are approved."""

import asyncio
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from anna_tui.errors import AnnaError, StoreError, cause_of
from anna_tui.memory.text.phrases import what_failed
from anna_tui.model.breakages import Breakage, Verdict
from anna_tui.render.proofs import conclusion
from anna_tui.service.memory.queries import open_memory, what_broke
from anna_tui.service.steps.queries import span_of
from anna_tui.service.workspace import Workspace
from anna_tui.store import leases, notices

_POLL_SECONDS = 5.0
_MOST_AT_ONCE = 20


class Prover:
    """Takes one breakage at a time. Among a project's processes, a lease lets only one do so."""

    def __init__(self, workspace: Workspace, folder: str) -> None:
        self._workspace, self._folder = workspace, folder
        self._since, self._holder = workspace.clock(), uuid.uuid4().hex
        self._seen: set[str] = set()

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            with suppress(AnnaError, OSError):  # a store that is busy, or a folder that has gone
                await self.prove_new()

    async def prove_new(self) -> None:
        workspace = self._workspace
        if not workspace.config.prove_in_background:
            return
        project, _ = await open_memory(workspace, self._folder)
        found = await what_broke(workspace, project, _MOST_AT_ONCE, only_open=True, since=self._since)
        new = [each for each in found if _wants_proof(each) and each.id not in self._seen]
        ready = [each for each in new if await self._has_snapshot(each)]
        if not ready or not await self._claim(project):
            return
        breakage = ready[0]
        self._seen.add(breakage.id)
        heartbeat = asyncio.create_task(self._renew(project))
        try:
            await self._prove(breakage)
        finally:
            heartbeat.cancel()

    async def _has_snapshot(self, breakage: Breakage) -> bool:
        """A run's result can be stored before the snapshot that follows it."""
        red = breakage.span.red.origin
        span = await span_of(self._workspace, red.session_id, red.call_id or "")
        return bool(span and span.after)

    async def _prove(self, breakage: Breakage) -> None:
        # Most processes never prove anything, and an agent waits for this one to start.
        from anna_tui.service.proofs.plans import plan_proof
        from anna_tui.service.proofs.runs import prove

        workspace = self._workspace
        try:
            plan = await plan_proof(workspace, breakage)
        except StoreError:
            raise
        except AnnaError:
            return  # `anna prove` says why there can be no proof
        if not plan.proposal.is_approved:
            return
        try:
            said = conclusion(await prove(workspace, plan))
        except (AnnaError, OSError) as error:
            said = f"The proof failed: {cause_of(error)}"
        text = f"{what_failed(breakage)} [{breakage.id}]: {said}"
        await notices.add(workspace.database, workspace.clock(), breakage.span.red.origin.session_id, text)

    async def _claim(self, project: str) -> bool:
        workspace = self._workspace
        return await leases.claim(workspace.database, f"proof:{project}", self._holder, workspace.clock())

    async def _renew(self, project: str) -> None:
        while True:
            await asyncio.sleep(leases.HEARTBEAT_SECONDS)
            with suppress(StoreError):
                await self._claim(project)


def _wants_proof(breakage: Breakage) -> bool:
    """A test that was written to fail, or a compiler's error, has a cause that the agent knows."""
    is_in_doubt = breakage.verdict in (Verdict.BROKE, Verdict.UNKNOWN, Verdict.ALREADY_FAILING)
    return is_in_doubt and bool(breakage.span.tests) and not breakage.proof


@asynccontextmanager
async def proving_in_background(workspace: Workspace, folder: str) -> AsyncIterator[None]:
    task = asyncio.create_task(Prover(workspace, folder).watch())
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])
