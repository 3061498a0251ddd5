"""How long a page of the history takes with a million actions, for each filter.

usage: python -m tests.benchmarks.history [ACTIONS [FOLDER]]

Making the store takes minutes. Given a folder, it is kept there.
"""

import asyncio
import random
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path
from statistics import median

from anna_tui.config import Config
from anna_tui.model.actions import Action, ActionFilter, ActionOutcome, ActionType, HistoryCursor
from anna_tui.service.history.habits import learn
from anna_tui.service.history.queries import history_page
from anna_tui.service.history.statistics import statistics
from anna_tui.service.workspace import open_workspace
from anna_tui.store.history import actions, archive
from tests.benchmarks.memory import Material

START, APART, PER_SESSION, ROUNDS, TARGET_MS = 1_750_000_000, 30, 200, 7, 100
CALLS = [
    (ActionType.READ, "Read", "src/{}/{}.py", 30),
    (ActionType.EDIT, "Edit", "src/{}/{}.py", 25),
    (ActionType.SEARCH, "rg", "rg -n {} src/{}", 20),
    (ActionType.SHELL, "pytest", "pytest -q tests/{}/test_{}.py", 15),
    (ActionType.SHELL, "git commit", "git commit -m 'Mend {} in {}'", 9),
    (ActionType.DIRECTIVE, "compress", "rg -n {} src/{}", 0.1),
]


def made_up(count):
    """The agent `aider` is only in the oldest session, and one command occurs only there."""
    material, pick = Material(), random.Random(2).choices
    for n in range(count):
        [(type, name, command, _)] = pick(CALLS, [call[-1] for call in CALLS])
        [outcome] = pick(list(ActionOutcome), [920, 75, 4, 1])
        session, words = n // PER_SESSION, material.words(2) if n != 7 else ("needle", "haystack")
        agent = ("claude-code", "codex")[session % 2] if session else "aider"
        error = "KeyError: '{}'".format(*material.words(1)) if outcome is ActionOutcome.FAILURE else None
        yield Action(
            START + n * APART, f"{session:036}", type, n % PER_SESSION, agent, "me", name,
            command.format(*words), outcome, 1.5, error, block_id=f"{n:08}",
        )  # fmt: skip


async def fill(database, count):
    """As it stands just before the weekly archive, with twice as many current rows as are kept."""
    made, kept = made_up(count), archive.KEPT[actions.CURRENT]
    while batch := list(islice(made, kept)):
        await archive.move_old(database, actions.CURRENT, kept)
        async with database.transaction():
            await actions.save(database, batch)


async def timed(job, rounds=ROUNDS):
    times = []
    for _ in range(rounds):
        began = time.process_time()
        result = await job()
        times.append(time.process_time() - began)
    return median(times) * 1_000, result


async def main(count, folder):
    middle = START + count * APART / 2
    cases = {
        "no filter": ActionFilter(),
        "common type": ActionFilter(type=ActionType.READ),
        "rare type": ActionFilter(type=ActionType.DIRECTIVE),
        "rare outcome": ActionFilter(outcome=ActionOutcome.CANCELLED),
        "agent, only long ago": ActionFilter(agent="aider"),
        "type, outcome and agent": ActionFilter("", ActionType.DIRECTIVE, ActionOutcome.FAILURE, "codex"),
        "date": ActionFilter(since=middle - 86_400, before=middle),
        "common type and date": ActionFilter(type=ActionType.READ, before=middle),
        "session": ActionFilter(session_id=f"{3:036}"),
        "common text": ActionFilter("pytest"),
        "common text and date": ActionFilter("pytest", before=middle),
        "rare text": ActionFilter("needle haystack"),
        "common and rare text": ActionFilter("src needle"),
        "absent text": ActionFilter("zyzzyva"),
        "common text, rare outcome": ActionFilter("pytest", outcome=ActionOutcome.CANCELLED),
        "common text, rare agent": ActionFilter("pytest", agent="aider"),
    }
    async with open_workspace(folder / "context.db", Config()) as workspace:
        if not await archive.size(workspace.database, actions.CURRENT):
            await fill(workspace.database, count)
        scan, _ = await timed(lambda: workspace.database.value("SELECT max(command) FROM all_actions"), 1)
        size = workspace.database.path.stat().st_size
        print(f"{count:,} actions, {size / count:.0f} bytes each. One scan of them takes {scan:.0f} ms.")
        jobs = {name: lambda w=wanted: history_page(workspace, w) for name, wanted in cases.items()}
        jobs["a page halfway back"] = lambda: history_page(workspace, start=HistoryCursor(middle, False, 0))
        slowest = 0
        for name, job in jobs.items():
            took, page = await timed(job)
            slowest = max(slowest, took)
            print(f"{name:28}{took:7.1f} ms  {took / scan:6.3f} of a scan  {len(page.actions):4} rows")
        month = START + count * APART - 30 * 86_400
        for name, job in (
            ("30 days of statistics", lambda: statistics(workspace, month)),
            ("learning", lambda: learn(workspace)),
        ):
            print(f"{name:28}{(await timed(job, 1))[0]:7.1f} ms")
        print(f"The slowest page took {slowest:.0f} ms. The target is {TARGET_MS} ms.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        given = sys.argv[1:]
        asyncio.run(main(int(given[0]) if given else 1_000_000, Path(given[1] if given[1:] else scratch)))
