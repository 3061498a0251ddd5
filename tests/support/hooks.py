"""anna's hook socket in the test's own event loop, and a caller that has all the time in the world."""

import asyncio
import json
import shutil
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from anna_tui.hooks.server import answering
from anna_tui.launch.integration import private_socket
from anna_tui.paths import private_folder
from anna_tui.service.enforcement.guard import RuleGuard
from anna_tui.service.hooks import Hooks
from anna_tui.service.imports.tail import Tail
from anna_tui.service.steps.tracker import Tracker
from anna_tui.service.workspace import open_workspace
from tests.support.recorders import recorder_for
from tests.support.work import ROOT


@dataclass
class Socket:
    path: str
    hooks: Hooks
    tail: Tail | None
    tracker: Tracker

    async def call(self, event, *, in_time=True, agent="claude-code", **fields):
        """Returns the text for the model, once anna has finished with the call."""
        payload = {"hook_event_name": event, "session_id": "today", "cwd": ROOT} | fields
        answer = await self.send(agent, json.dumps(payload).encode(), in_time)
        if not answer:
            return ""
        output = json.loads(answer)["hookSpecificOutput"]
        assert output["hookEventName"] == event
        return output["additionalContext"]

    async def send(self, agent, data, in_time=True):
        reader, writer = await asyncio.open_unix_connection(self.path)
        writer.write(f"{agent} {len(data)}\n".encode() + data)
        if answer := (await reader.readline()).lstrip():
            writer.write(b"+" * in_time)
            writer.write_eof()
            await reader.read()
        writer.close()
        await writer.wait_closed()
        return answer


@contextmanager
def private_hook_socket():
    """In a folder such as a run has."""
    folder = private_folder()
    try:
        with private_socket(folder / "hooks") as listener:
            yield listener
    finally:
        shutil.rmtree(folder)


@asynccontextmanager
async def hooks_for(workspace, scratch, *, proxied=True):
    async def next_round():
        pass

    async with AsyncExitStack() as stack:
        listener, tail = stack.enter_context(private_hook_socket()), None
        if not proxied:
            own = open_workspace(workspace.database.path, workspace.settings.given, workspace.clock)
            own = await stack.enter_async_context(own)
            tail = Tail(own, await stack.enter_async_context(recorder_for(own)), scratch / "followed.json")
            await stack.enter_async_context(tail.running())
        tracker = await stack.enter_async_context(Tracker(workspace, str(Path.cwd())).running())
        hooks = Hooks(workspace, scratch / "heard", tail.next_round if tail else next_round, tail, tracker)
        await stack.enter_async_context(answering(hooks, RuleGuard(workspace, tracker), listener))
        yield Socket(listener.getsockname(), hooks, tail, tracker)
