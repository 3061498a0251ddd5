"""Keeps the leases by which a proxy's sessions count as live, and notes where their agent runs."""

import math
import os
import uuid
from collections.abc import Callable

from anna_tui.machine.processes import pane_in
from anna_tui.model.signals import LaunchFacts
from anna_tui.presence.registry import own_homes
from anna_tui.service.workspace import Workspace
from anna_tui.store import leases, signals

_SERVED_SECONDS = 30 * 60
_SUBAGENT_SECONDS = 5 * 60
MOST_LIVE = 256


class Liveness:
    def __init__(self, workspace: Workspace, one_agent: bool, has_hooks: Callable[[], bool]) -> None:
        self._workspace = workspace
        self._one_agent = one_agent
        self._has_hooks = has_hooks
        self._holder = uuid.uuid4().hex
        self._until: dict[str, float] = {}

    async def note(self, session_id: str, *, is_subagent: bool) -> None:
        """Marks a session as live. A running agent's stays so until it moves to another, as by /clear."""
        was_live = session_id in self._until
        if is_subagent or not self._one_agent:
            seconds = _SUBAGENT_SECONDS if is_subagent else _SERVED_SECONDS
            self._until[session_id] = self._workspace.clock() + seconds
        else:
            subagents = {id: until for id, until in self._until.items() if until < math.inf}
            self._until = subagents | {session_id: math.inf}
        if len(self._until) > MOST_LIVE:
            del self._until[min(self._until, key=self._until.__getitem__)]
        if not was_live and self._one_agent:
            await self.renew()
        elif not was_live:
            await leases.mark_live(
                self._workspace.database, [session_id], self._holder, self._workspace.clock()
            )

    async def renew(self) -> None:
        database, now = self._workspace.database, self._workspace.clock()
        self._until = {id: until for id, until in self._until.items() if until > now}
        if self._until:
            async with database.transaction():
                await leases.release(database, self._holder, now)
                await leases.mark_live(database, self._until, self._holder, now)
                if self._one_agent:
                    launch = LaunchFacts(pane_in(os.environ), own_homes(), self._has_hooks())
                    await signals.save_launch(database, self._until, launch)

    async def end(self) -> None:
        await leases.release(self._workspace.database, self._holder, self._workspace.clock())
        await signals.remove_ended(self._workspace.database)
