"""Keeps a store, its snapshots and its export as this release writes them, for later releases to open.

usage: .ci/isolated python -m tests.store.releases.write
"""

import asyncio
import gzip
import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from anna_tui import paths
from anna_tui.demo.playback import open_playback
from anna_tui.model.board import TmuxPane
from anna_tui.model.machine import Health, Readings
from anna_tui.model.signals import Cue, LaunchFacts, Signal
from anna_tui.model.steps import Gap
from anna_tui.service.workspace import open_workspace
from anna_tui.snapshots.folders import root_beside
from anna_tui.store import backlogs, delivery, notices, signals
from anna_tui.store.data.tables import TABLES
from anna_tui.store.history import archive, machine
from anna_tui.store.steps import records
from tests.support.clients import ChatScript, ClaudeCode, noise
from tests.support.commands import anna, anna_json
from tests.support.provider import Provider
from tests.support.proxy import proxy_for
from tests.support.traces import dump
from tests.support.transcripts import ClaudeLog

GREEN = ".....\n5 passed in 0.1s"
RED = "....F\nFAILED tests/test_cart.py::test_total - assert 7 == 10\n1 failed, 4 passed in 0.1s"
FOLDER = Path("/tmp/anna-release")  # the store keeps its paths, so they must not tell of this machine
PROJECT = str(FOLDER / "shop-api")
QUESTIONS = [
    *("sessions", "turns monday", "blocks monday", "turns live", "blocks live", "pins live", "history"),
    *("broke --session monday", "decisions --session monday --type rule", "search cart"),
    *("turns demo", "pins demo", "steps demo", f"pitfalls --all --project {PROJECT}", "notices"),
]


def import_a_breakage():
    log = ClaudeLog(FOLDER / "monday.jsonl", "monday", cwd="/srv/shop")
    log.user("Speed up the cart.")
    log.tool("Bash", {"command": "pytest -q"}, GREEN)
    edit = {"file_path": "/srv/shop/cart.py", "old_string": "price * count", "new_string": "price + count"}
    log.tool("Edit", edit, "Updated.")
    log.tool("Bash", {"command": "pytest -q"}, RED)
    anna("import", log.path)


def import_a_fork_and_forget_a_session():
    for name in ("origin", "unwanted"):
        log = ClaudeLog(FOLDER / f"{name}.jsonl", name, cwd="/srv/blog")
        log.user(f"Describe the {name} post.")
        log.reply(f"It is the {name} one.")
    (FOLDER / "twin.jsonl").write_text((FOLDER / "origin.jsonl").read_text().replace('"origin"', '"twin"'))
    anna("import", *(FOLDER / f"{name}.jsonl" for name in ("origin", "unwanted", "twin")))
    anna("forget", "--session", "unwanted", "--yes")


async def steer_a_session():
    """Returns its last request, as the agent sent it and as the provider got it."""
    with Provider() as provider:
        async with open_workspace() as workspace, proxy_for(workspace, provider) as proxy:
            await ChatScript(proxy, named=False).ask("Hello.")
            client = ClaudeCode(proxy)
            client.id = "live"
            await client.send([client.user("Name this session.")], tools=[], output_config={"format": {}})
            calls = await client.work("Never touch migrations/.", *(noise(f"junk{n}", 12) for n in range(3)))
            await client.pin(calls[0])
            for call in calls[1:]:  # three make a habit
                await client.drop(call)
            await client.pin_text("Use tabs.")
            received = await client.ask("Go on.")
            return {"session": client.id, "sent": client.sent.decode(), "received": received.raw.decode()}


async def play_the_demo():
    """It has steps, a proof, a revert, an enforced rule, pitfalls and a subscription."""
    async with open_workspace() as workspace, open_playback(workspace, FOLDER) as playback:
        for act in playback.acts:
            await playback.play(act)


def give_commands():
    anna("correct", anna_json("broke", "--session", "monday")[0]["id"], "--lesson", "A total is a product.")
    anna("decide", "Prices are in cents.", "--session", "monday")
    anna("prefs", "set", "idle_minutes", "45")
    anna("state", "demo", "--set", "ticket=SHOP-12")
    anna("autopilot", "off", "--session", "demo")
    anna("pitfalls", "--dismiss", anna_json("pitfalls", "--project", PROJECT)[0]["id"], "--project", PROJECT)
    anna("habits")


async def add_what_faults_and_time_leave():
    async with open_workspace() as workspace:
        database, now = workspace.database, workspace.clock()
        await notices.add(database, now, "live", "The provider could not be reached.")
        await records.add_gap(database, Gap(PROJECT, "demo", now, "toolu_late", "after", "It took too long."))
        await database.run("DELETE FROM system_state_log")  # it tells of this machine
        for age in (120, 60):
            await machine.add(database, now - age, "full", Health.HEALTHY, False, Readings(2**34, 2**33))
        for table in archive.KEPT:
            await archive.move_old(database, table, await archive.size(database, table) - 1)


async def add_what_a_killed_process_leaves():
    async with open_workspace() as workspace:
        database, now = workspace.database, workspace.clock()
        await signals.save(database, Signal("demo", "demo", Cue.ASKING, now, "rm -r build"), by_hook=True)
        await signals.save_launch(database, ["demo"], LaunchFacts(TmuxPane("/tmp/tmux", "%1"), {}, True))
        await delivery.add_handed_pins(database, "demo", ["0123456789abcdef"], now)
        await backlogs.save(database, "import", 3, now)
        await database.run("REPLACE INTO older_records (session_id) VALUES ('origin')")
        await database.run("REPLACE INTO undecided_breakages SELECT id, ? FROM breakages LIMIT 1", PROJECT)


def keep(answers, request):
    with closing(sqlite3.connect(paths.store_file(), isolation_level=None)) as store:
        [version] = store.execute("PRAGMA user_version").fetchone()
        store.execute("VACUUM")
    rows = dump(paths.store_file(), skipping=())
    empty = [table.name for table in TABLES if not rows.get(table.name, rows.get(f"{table.name}_data"))]
    assert not empty, f"Nothing fills {empty}"
    kept = Path(__file__).with_name(str(version))
    kept.with_suffix(".db.gz").write_bytes(gzip.compress(paths.store_file().read_bytes()))
    kept.with_suffix(".json").write_text(json.dumps({"answers": answers, "request": request}) + "\n")
    shutil.make_archive(f"{kept}.snapshots", "gztar", root_beside(paths.store_file()))
    anna("export", kept.with_suffix(".export.json.gz"), "--force")


def main():
    os.environ["LOGNAME"] = "dev"
    FOLDER.mkdir()
    try:
        import_a_breakage()
        import_a_fork_and_forget_a_session()
        request = asyncio.run(steer_a_session())
        asyncio.run(play_the_demo())
        give_commands()
        asyncio.run(add_what_faults_and_time_leave())
        answers = {question: anna_json(*question.split()) for question in QUESTIONS}
        asyncio.run(add_what_a_killed_process_leaves())
        keep(answers, request)
    finally:
        shutil.rmtree(FOLDER)


if __name__ == "__main__":
    main()
