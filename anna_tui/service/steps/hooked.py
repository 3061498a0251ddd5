"""Brings the calls that an agent's hooks report to the tracker."""

import asyncio
from contextlib import suppress
from pathlib import Path

from cachetools import FIFOCache, LRUCache
from msgspec import Struct
from msgspec.structs import replace

from anna_tui.agents.registry import profile_of
from anna_tui.model.briefs import ToolUse
from anna_tui.model.steps import Call
from anna_tui.service.derive.call_ids import fingerprint, provisional_id
from anna_tui.service.steps.tracker import Scene, Tracker
from anna_tui.tools.outcome import read_result
from anna_tui.tools.writes import reach_of
from anna_tui.transcripts.codex_scripts import latest_script

_ROLLOUT_POLLS, _ROLLOUT_POLL_SECONDS = 10, 0.02
_MOST_PARTS = 1_000


class HookedCall(Struct, frozen=True):
    agent: str
    session_id: str
    use: ToolUse
    has_returned: bool
    leaves_job: bool = False
    transcript: str | None = None


class HookedCalls:
    def __init__(self, tracker: Tracker) -> None:
        self._tracker = tracker
        self._scripts: FIFOCache[str, str] = FIFOCache(_MOST_PARTS)
        """For each use of a tool by a script, the script's call."""
        self._unnamed: LRUCache[tuple[str, str], list[str]] = LRUCache(_MOST_PARTS)
        """The ids made up for the calls that have begun, by their session and arguments."""

    def note_prompt(self, scene: Scene, text: str) -> None:
        self._tracker.prompted(scene, text)

    async def note(self, scene: Scene, hooked: HookedCall) -> None:
        """Takes the snapshot before or after a call, unless the call only reads."""
        use = hooked.use
        if not (reach := reach_of(use.tool, use.arguments, scene.folder or "")):
            return
        if use.call_id:
            call = replace(await self._call(hooked, use.call_id), is_background=hooked.leaves_job)
        elif not profile_of(hooked.agent).hooks.names_calls:
            call = self._unnamed_call(hooked)
        else:
            return
        if hooked.has_returned:
            await self._tracker.end(scene, [call], reach)
        else:
            await self._tracker.begin(scene, call, reach)

    def _unnamed_call(self, hooked: HookedCall) -> Call:
        """An end belongs to the latest beginning with its arguments, since a declined call has no end."""
        use = hooked.use
        begun = self._unnamed.setdefault((hooked.session_id, fingerprint(use.arguments)), [])
        if not hooked.has_returned:
            begun.append(provisional_id(use.arguments))
            return Call(hooked.session_id, begun[-1])
        id = begun.pop() if begun else provisional_id(use.arguments)
        return Call(hooked.session_id, id, is_background=bool(read_result(use.output, use.failed).jobs))

    async def _call(self, hooked: HookedCall, id: str) -> Call:
        """The call as the conversation knows it."""
        prefix = profile_of(hooked.agent).script_part_prefix
        if not (prefix and id.startswith(prefix) and hooked.transcript):
            return Call(hooked.session_id, id)
        if id not in self._scripts:
            self._scripts[id] = await _running_script(Path(hooked.transcript)) or id
        return Call(hooked.session_id, self._scripts[id], part=id)


async def _running_script(rollout: Path) -> str | None:
    """The rollout can lag behind the hook. If no script is open, the latest has outlasted its result."""
    call_id, is_open = None, False
    for _ in range(_ROLLOUT_POLLS):
        with suppress(OSError, ValueError):
            call_id, is_open = latest_script(rollout) or (None, False)
        if is_open:
            break
        await asyncio.sleep(_ROLLOUT_POLL_SECONDS)
    return call_id
