"""Fills in, from the agents' transcripts, the turns that a proxy had yet to record when it died."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from anna_tui.errors import AnnaError
from anna_tui.model.sessions import SessionFacts
from anna_tui.model.turns import ContextDelta, Source
from anna_tui.service.derive.registry import derive
from anna_tui.service.imports.importer import agent_places
from anna_tui.service.imports.match_live import LiveMatcher
from anna_tui.service.projects.identity import place_of
from anna_tui.service.recording.recorder import Recorder
from anna_tui.service.workspace import Workspace
from anna_tui.store import sessions
from anna_tui.transcripts import discovery
from anna_tui.transcripts.transcript import Transcript


async def recover_turns(workspace: Workspace, folder: str, since: float) -> int:
    """Records what an agent that ran in the folder has written down since then. Returns the turns gained.

    It blocks the event loop. The other sessions in the agent's files are left for an import.
    """
    before = await _turns_by_session(workspace)
    project, recorded = (await place_of(workspace.database, folder)).project.id, set[str]()

    async def is_ours(facts: SessionFacts) -> bool:
        if facts.id in before or not facts.folder:
            return facts.id in before
        return (await place_of(workspace.database, facts.folder)).project.id == project

    for found in discovery.find_in(await agent_places(workspace)):
        if found.modified_ns / 1e9 >= since:
            ids = {facts.id for facts in _active_in(found.path, since) if await is_ours(facts)}
            recorded |= await _record(workspace, found.path, ids, since)
    await derive(workspace, batch=list(recorded))
    after = await _turns_by_session(workspace)
    return sum(after.get(id, 0) - before.get(id, 0) for id in recorded)


async def _record(workspace: Workspace, file: Path, ids: set[str], since: float) -> set[str]:
    """Records those sessions from a file, and returns the ids under which they are stored."""
    matcher, recorded = LiveMatcher(workspace, waits_for_wire=False), set[str]()
    recorder = Recorder(workspace, Source.TRANSCRIPT, outlives_proxy=True)
    for batch in _batches(file, since) if ids else ():
        steps = await matcher.release([step for step in batch if step.session.id in ids])
        await recorder.record(steps)
        recorded |= {step.session.id for step in steps}
    return recorded - recorder.left_out


def _active_in(file: Path, since: float) -> set[SessionFacts]:
    """The sessions in a file that were active since a time, rounded down since Aider notes whole seconds."""
    return {step.session for batch in _batches(file, since) for step in batch if step.at >= int(since)}


def _batches(file: Path, since: float) -> Iterator[list[ContextDelta]]:
    transcript = Transcript(file, lambda _, changed: changed >= since)
    with suppress(AnnaError, OSError):  # agents keep other logs there too, and an import names bad files
        while not transcript.finished:
            yield transcript.read_batch()


async def _turns_by_session(workspace: Workspace) -> dict[str, int]:
    return {each.id: each.turns for each in await sessions.newest_first(workspace.database, 0)}
