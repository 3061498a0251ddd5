"""Time to classify a context, beside a loop that only reads each block's turn.

usage: python -m tests.benchmarks.zones
"""

import asyncio
import random
import tempfile
import time
import timeit
from pathlib import Path
from statistics import median

from anna_tui.config import Config
from anna_tui.context.zones import classify
from anna_tui.service.context.view import view_context
from anna_tui.service.workspace import open_workspace
from tests.support.clients import noise
from tests.support.transcripts import ClaudeLog

SIZES = (200, 1_000, 10_000)
ROUNDS = 31


def write_session(path, blocks):
    """Reads, edits, failing commands and corrections, so that every pass has work to do."""
    log, chance = ClaudeLog(path, session=path.stem), random.Random(0)
    log.tokens = 900_000
    while len(log.records) < blocks:
        file = {"file_path": f"module_{chance.randrange(blocks // 8)}.py"}
        match chance.randrange(6):
            case 0:
                log.user(chance.choice(["Go on.", "Actually, undo that."]))
                log.reply("Understood.")
            case 1:
                log.tool("Edit", file | {"old_string": "a", "new_string": "b"}, "Updated.")
            case 2:
                log.tool("Bash", {"command": f"pytest {file['file_path']}"}, "1 failed", failed=True)
            case _:
                log.tool("Read", file, noise("line", chance.randrange(60)))
    return log


async def measure(workspace, folder, blocks):
    view = await write_session(folder / f"{blocks}.jsonl", blocks).view(workspace)
    entries, now = view.entries[:blocks], view.now

    def three_passes():
        # Ten times over the budget, so that the third pass ranks and flags the whole middle.
        return classify(entries, [], now=now, recent_turns=5, used=view.used, budget=view.used // 10)

    def floor():
        return [entry for entry in entries if entry.turn > now]

    assert three_passes().crowding
    repeats = 20_000 // blocks
    rounds = [
        [timeit.timeit(job, number=repeats) / repeats for job in (three_passes, floor)] for _ in range(ROUNDS)
    ]
    classifying, looping = (median(times) for times in zip(*rounds, strict=True))
    started = time.perf_counter()
    await view_context(workspace, view.session.id)
    loading = time.perf_counter() - started
    print(
        f"{blocks:>7,} {classifying * 1e6:>11.0f} {classifying * 1e6 / blocks:>13.2f}"
        f" {classifying / looping:>9.1f} {loading * 1e3:>14.0f}"
    )


async def main():
    print(" blocks  classify µs  ms per 1,000  x a loop  whole view ms")
    with tempfile.TemporaryDirectory() as folder:
        async with open_workspace(Path(folder, "context.db"), Config()) as workspace:
            for blocks in SIZES:
                await measure(workspace, Path(folder), blocks)


if __name__ == "__main__":
    asyncio.run(main())
