"""Runs the heavy work of a process that serves an agent: whatever counts tokens, prices or derives."""

from collections.abc import Awaitable, Callable
from typing import Any, Concatenate, ParamSpec, TypeVar

from anna_tui.service.workspace import Workspace

Arguments = ParamSpec("Arguments")
Owner = TypeVar("Owner")
Result = TypeVar("Result")


class Executor:
    """Runs jobs in its own process. `RecorderClient` has the shared recorder run them.

    So a job's arguments and result must survive pickling, and it must do no harm if it runs twice.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._owners: dict[Callable[[Workspace], Any], Any] = {}

    async def run(
        self,
        job: Callable[Concatenate[Workspace, Arguments], Awaitable[Result]],
        /,
        *arguments: Arguments.args,
        **options: Arguments.kwargs,
    ) -> Result:
        """Calls a function of the service, with the executor's workspace."""
        return await self.call(_itself, job, *arguments, **options)

    async def call(
        self,
        kind: Callable[[Workspace], Owner],
        method: Callable[Concatenate[Owner, Arguments], Awaitable[Result]],
        /,
        *arguments: Arguments.args,
        **options: Arguments.kwargs,
    ) -> Result:
        """Calls a method of the executor's one object of that kind, which keeps nothing but caches."""
        if kind not in self._owners:
            self._owners[kind] = kind(self._workspace)
        return await method(self._owners[kind], *arguments, **options)


def _itself(workspace: Workspace) -> Workspace:
    return workspace
