"""What the demo's agents share: the project, and anna's watch over their requests and their calls."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from msgspec import Struct

from anna_tui.service.executor import Executor
from anna_tui.service.live.pipeline import RequestPipeline, open_pipeline
from anna_tui.service.steps.tracker import Tracker
from anna_tui.service.workspace import Workspace


class DemoStage(Struct, frozen=True):
    workspace: Workspace
    project: Path
    pipeline: RequestPipeline
    tracker: Tracker


@asynccontextmanager
async def open_stage(workspace: Workspace, project: Path) -> AsyncIterator[DemoStage]:
    async with (
        open_pipeline(workspace, Executor(workspace), folder=str(project)) as pipeline,
        Tracker(workspace, str(project)).running() as tracker,
    ):
        yield DemoStage(workspace, project, pipeline, tracker)
