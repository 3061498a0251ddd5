"""How close anna's forecasts come to the usage in real transcripts. Each file starts from an empty store.

usage: python -m tests.benchmarks.forecasts FILE...
"""

import asyncio
import sys
import tempfile
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from statistics import mean, median

from anna_tui.config import Config
from anna_tui.service.context.view import view_context
from anna_tui.service.imports.importer import import_session
from anna_tui.service.workspace import open_workspace

LARGE_GROWTH = 2_000


async def main(files):
    close, errors = defaultdict(list), defaultdict(list)
    for file in files:
        with tempfile.TemporaryDirectory() as folder:
            async with open_workspace(Path(folder, "context.db"), Config()) as workspace:
                view = await view_context(workspace, (await import_session(workspace, file))[0])
        for before, turn in pairwise(turn for turn in view.turns if turn.usage):
            growth = turn.usage.prompt_tokens - before.usage.prompt_tokens
            error = abs(turn.predicted_tokens - turn.usage.prompt_tokens)
            if growth > 0:
                close[view.session.agent].append(error <= 0.02 * turn.usage.prompt_tokens)
            if growth >= LARGE_GROWTH:
                errors[view.session.agent].append(error / growth)
    for agent, results in close.items():
        print(f"{agent}: {mean(results):.1%} of {len(results)} growing turns within 2%")
        print(
            f"{agent}: median error {median(errors[agent] or [0]):.2%} of the growth,"
            f" on {len(errors[agent])} large ones"
        )


if __name__ == "__main__":
    asyncio.run(main(map(Path, sys.argv[1:])))
