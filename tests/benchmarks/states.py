"""What working states cost: python -m tests.benchmarks.states [TRANSCRIPTS…]

Prints ratios from one run: an update of a long session against a short one, the list of sessions with
states against the list without, and for the given transcripts, their states against their import.
"""

import asyncio
import sys
import tempfile
import time
from pathlib import Path

from msgspec.structs import replace

from anna_tui.config import Config
from anna_tui.service.derive.registry import derive
from anna_tui.service.derive.state import read_state
from anna_tui.service.imports.importer import import_paths
from anna_tui.service.sessions import all_sessions, get_session
from anna_tui.service.workspace import open_workspace
from anna_tui.store import sessions
from tests.support.work import Work

SHORT, LONG, LISTED = 40, 800, 2_000


async def seconds(job, repeats=5):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        await job()
        times.append(time.process_time() - start)
    return min(times)


async def reading(workspace, folder, rounds):
    work = Work(folder, f"rounds-{rounds}")
    for _ in range(rounds):
        work.break_total()
        work.mend_total()
        work.say("Done.")
    await work.store(workspace)
    session = await get_session(workspace, work.session)
    return await seconds(lambda: read_state(workspace, session))


async def listing(workspace):
    database, model = workspace.database, await get_session(workspace, f"rounds-{SHORT}")
    await derive(workspace, session=model.id, only="state")
    async with database.transaction():
        for number in range(LISTED):
            await sessions.save(database, replace(model, id=f"copy-{number}"))
    without = await seconds(lambda: all_sessions(workspace))
    await database.run(
        "INSERT INTO states SELECT id, rules, s.revision, s.last_active, archived_at, waiting, relayed, root,"
        " digest, record FROM sessions, states AS s WHERE id LIKE 'copy-%' AND session_id = ?",
        model.id,
    )
    return without, await seconds(lambda: all_sessions(workspace))


async def share_of_import(workspace, paths):
    importing = await seconds(lambda: import_paths(workspace, paths), repeats=1)

    async def update_all():
        await workspace.database.run("DELETE FROM states")
        for session in await all_sessions(workspace):
            await derive(workspace, session=session.id, only="state")

    return await seconds(update_all) / importing


async def main(folder, paths):
    async with open_workspace(folder / "made.db", Config()) as workspace:
        short, long = [await reading(workspace, folder, rounds) for rounds in (SHORT, LONG)]
        print(f"A state: {short * 1e3:.1f} ms; of a session {LONG // SHORT}x as long: {long / short:.1f}x")
        without, with_states = await listing(workspace)
        print(f"{LISTED} sessions: {with_states * 1e3:.0f} ms, {with_states / without:.2f}x without states")
    if paths:
        async with open_workspace(folder / "given.db", Config()) as workspace:
            print(f"States take {await share_of_import(workspace, paths):.1%} of the import's time")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch), list(map(Path, sys.argv[1:]))))
