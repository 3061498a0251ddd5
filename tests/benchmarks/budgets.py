"""Sets the default budget beside each automatic compaction in some transcripts.

They are recorded oldest first, and the budget is read just before each compaction, so it knows nothing of
what is to come. A second pass hides the windows that transcripts state, as the proxy does not see those.

usage: python -m tests.benchmarks.budgets FILE...
"""

import asyncio
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

from msgspec.structs import replace

from anna_tui.config import Config
from anna_tui.model.turns import Source
from anna_tui.service.recording.recorder import Recorder
from anna_tui.service.sessions import budget_of, get_session
from anna_tui.service.workspace import open_workspace
from anna_tui.transcripts.transcript import Transcript


def steps_in(file):
    transcript, steps = Transcript(file), []
    while not transcript.finished:
        steps += transcript.read_batch()
    return steps


def is_compaction(step):
    return step.call and step.call.compacted


async def compactions(workspace, steps):
    """For each automatic compaction: the agent, the size, and the window and the budget just before."""
    recorder, start = Recorder(workspace, Source.TRANSCRIPT), 0
    for index, step in enumerate(steps):
        if is_compaction(step):
            await recorder.record(steps[start:index])
            before, start = await get_session(workspace, step.session.id), index + 1
            budget = budget_of(workspace, before).tokens
            await recorder.record([step])
            after = await get_session(workspace, step.session.id)
            if after.compacted_at != before.compacted_at:
                yield after.agent, after.compacted_at, before.window, budget
    await recorder.record(steps[start:])


def summary(ratios):
    near = sum(0.9 <= ratio <= 1.1 for ratio in ratios)
    return f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f}), {near} within 10%"


async def main(files):
    compacting = (steps for steps in map(steps_in, files) if any(map(is_compaction, steps)))
    transcripts = sorted(compacting, key=lambda steps: steps[0].at)
    for hides_windows in (False, True):
        found = defaultdict(list)
        with tempfile.TemporaryDirectory() as folder:
            async with open_workspace(Path(folder, "anna.db"), Config()) as workspace:
                for steps in transcripts:
                    hidden = [replace(step, session=replace(step.session, window=None)) for step in steps]
                    async for agent, size, *limits in compactions(
                        workspace, hidden if hides_windows else steps
                    ):
                        found[agent].append([limit / size for limit in limits])
        print("With stated windows hidden" if hides_windows else "As imported")
        for agent, ratios in found.items():
            windows, budgets = zip(*ratios, strict=True)
            print(f"  {agent}: {len(ratios)}. Window {summary(windows)}. Budget {summary(budgets)}.")


if __name__ == "__main__":
    asyncio.run(main(map(Path, sys.argv[1:])))
