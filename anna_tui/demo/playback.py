"""Plays the story: its opening at once, and the rest an act at a time."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from anna_tui.agents import copilot, opencode, pi
from anna_tui.demo import story, user
from anna_tui.demo.dialects import ApiKeyDialect, CodexDialect, Dialect
from anna_tui.demo.player import Player
from anna_tui.demo.repository import make_repository, write_project
from anna_tui.demo.script import Act, Aside, Caption, ScriptedTurn
from anna_tui.demo.stage import DemoStage, open_stage
from anna_tui.model.directives import Position
from anna_tui.model.habits import SetBy
from anna_tui.model.snapshots import SnapshotFailure
from anna_tui.service.context.view import view_context
from anna_tui.service.sessions import get_session, set_budget
from anna_tui.service.settings import all_settings, store_preference
from anna_tui.service.steering import pins
from anna_tui.service.steps.journal import open_journal
from anna_tui.service.workspace import Workspace

SESSION_ID = "demo"
_BUDGET = 23_000
_SECONDS_PER_ACT = 3.0
_OTHERS: dict[str, Dialect] = {
    story.CODEX_ID: CodexDialect(),
    story.OPENCODE_ID: ApiKeyDialect(opencode.PROFILE),
    story.PI_ID: ApiKeyDialect(pi.PROFILE),
    story.COPILOT_ID: ApiKeyDialect(copilot.PROFILE),
}
_DAY = 86_400
_RECORDING_SETTINGS = ("privacy", "excluded_projects", "snapshots")


class Playback:
    """The live sessions."""

    def __init__(self, stage: DemoStage, acts: Sequence[Act], greetings: list[str]) -> None:
        self.stage, self.acts, self.greetings = stage, acts, greetings
        self.player = Player(stage, SESSION_ID)
        self._others = {id: Player(stage, id, dialect) for id, dialect in _OTHERS.items()}
        self._opening = list(story.OPENING)

    async def play_opening(self, turns: int | None = None) -> None:
        """Plays that many turns of the opening without a pause, or else all that are left."""
        workspace = self.stage.workspace
        for turn in self._opening[:turns]:
            await self.player.play(self._opening.pop(0))
            if turn is story.OPENING[0]:
                await set_budget(workspace, await get_session(workspace, SESSION_ID), _BUDGET)
            elif not self._opening:
                await _pin_the_rule(workspace)

    async def play_on(self, show: Callable[[str], None]) -> None:
        await self.play_opening()
        for act in self.acts:
            await asyncio.sleep(0 if isinstance(act, Aside) else _SECONDS_PER_ACT)
            if caption := await self.play(act):
                show(caption)

    async def play(self, act: Act) -> str | None:
        """Plays one act, and returns its caption if it has one."""
        match act:
            case ScriptedTurn():
                await self.player.play(act)
                return None
            case Aside(session_id, turns):
                for turn in turns:
                    await self._others[session_id].play(turn)
                return None
            case Caption(text):
                return text
            case _:
                return await user.perform(self.stage, act)


@asynccontextmanager
async def open_playback(
    workspace: Workspace, folder: Path, *, with_earlier: bool = True, turns: int | None = None
) -> AsyncIterator[Playback]:
    """Makes the project in a folder, and plays its earlier sessions, and the opening or its first `turns`."""
    await _record_everything(workspace)
    project, greetings = write_project(folder), [story.GREETING]
    acts: Sequence[Act] = (story.LIVE[0], *story.MEANWHILE, *story.LIVE[1:])
    try:
        await _start_snapshots(workspace, project)
        acts = (*acts, *story.ORDERS)
    except SnapshotFailure as failure:
        greetings.append(f"The demo leaves out steps, proofs and reverts, which need git. {failure}")
    if with_earlier:
        await _play_earlier(workspace, project)
    async with open_stage(workspace, project) as stage:
        playback = Playback(stage, acts, greetings)
        await playback.play_opening(turns)
        yield playback


async def _record_everything(workspace: Workspace) -> None:
    """Overrides, in this store alone, the settings with which the user keeps real work off the record."""
    for setting in await all_settings(workspace):
        if setting.name in _RECORDING_SETTINGS and setting.value != setting.default:
            await store_preference(workspace, setting, setting.default, SetBy.USER)


async def _start_snapshots(workspace: Workspace, project: Path) -> None:
    make_repository(project)
    async with open_journal(workspace, str(project)) as journal:
        await journal.take()  # no call waits for the first snapshot, so a slow one would leave a gap


async def _play_earlier(workspace: Workspace, project: Path) -> None:
    """Plays the project's earlier sessions, each on a day of its own."""
    for day, (session_id, turns) in enumerate(story.EARLIER.items()):
        then = replace(workspace, clock=partial(_before, workspace, (len(story.EARLIER) - day) * _DAY))
        async with open_stage(then, project) as stage:
            player = Player(stage, session_id)
            for turn in turns:
                await player.play(turn)


def _before(workspace: Workspace, seconds: float) -> float:
    return workspace.clock() - seconds


async def _pin_the_rule(workspace: Workspace) -> None:
    view = await view_context(workspace, SESSION_ID)
    rule = [entry.block for entry in view.entries if entry.block.features.label == story.RULE]
    await pins.pin(workspace, rule, Position.PRIMACY_BOTTOM)
