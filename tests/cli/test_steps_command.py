"""`anna steps`, and what becomes of steps on export, restore and forget."""

import os
import subprocess
import sys

import pytest

from anna_tui import paths
from tests.support.commands import anna, anna_json, complaint
from tests.support.steps import BAD, GOOD, LiveWork

pytestmark = pytest.mark.slow
WRITER = """
import asyncio, sys
from pathlib import Path
from anna_tui.service.workspace import open_workspace
from tests.support.steps import LiveWork

async def main(name):
    async with open_workspace() as workspace:
        work = LiveWork(workspace, Path.cwd(), name)
        for number in range(5):
            await work.run(f"touch {name}-{number}")
        await work.store()

asyncio.run(main(sys.argv[1]))
"""


@pytest.fixture
async def work(workspace, project):
    work = await LiveWork.start(workspace, project)
    work.ask("Subtract.")
    return work


def stored_bytes():
    return b"".join(
        file.read_bytes() for file in paths.store_file().parent.glob("context.db*") if file.is_file()
    )


async def test_steps_are_listed_with_the_gaps_and_shown_one_by_one(work):
    edit = await work.change("calc.py", GOOD, BAD)
    work.outside(".env", "MODE=dev\n")
    work.outside(os.fsdecode(b"caf\xe9\x1b[2J.txt"), "\x1b[2J\n")
    await work.run("rm test_calc.py")
    work.scene = type(work.scene)(work.session, str(work.folder), lambda: False)
    missed = await work.run("make")
    await work.store()
    first, second, third = anna_json("steps")
    assert (first["by"], first["call_id"], first["turn"], first["files"]) == ("agent", edit, 1, ["calc.py"])
    assert (second["by"], second["call_id"], second["files"]) == ("outside", None, ["caf\ufffd\x1b[2J.txt"])
    listed, shown = anna("steps"), anna("steps", "--show", second["id"][:-1])
    assert "-test_calc.py" in listed and f"No snapshot before the call {missed}." in listed
    assert "Not in the snapshot: .env (secret)" in shown and "\x1b" not in listed + shown
    assert anna_json("steps", "--show", third["id"]) == third == anna_json("show", third["id"])
    assert [gap["side"] for gap in anna_json("steps", "--gaps")] == ["before", "after"]
    assert "There is no step s-0" in complaint("steps", "--show", "s-0")


async def test_a_diff_is_redacted_and_bounded(work):
    password = "q7Zp2Lx9Vw4Rk8Tn"  # a token would keep its file out of the snapshots
    work.outside("seed.txt", f'DB_PASSWORD = "{password}"\n')
    await work.run("cp seed.txt settings.py; seq 100000 > long.txt; printf '\\0\\1' > image.bin")
    await work.store()
    binary, long, settings = anna_json("steps")[0]["changes"]
    assert (binary["diff"], binary["is_cut"], long["is_cut"]) == ("", False, True)
    assert 10_000 < len(long["diff"]) <= 20_000 and long["diff"].endswith("\n")
    assert "REDACTED" in settings["diff"] and password.encode() not in stored_bytes()


async def test_steps_are_restored_without_their_snapshots(work, home, monkeypatch):
    await work.change("calc.py", GOOD, BAD)
    await work.store()
    steps = anna_json("steps")
    anna("export", home / "export.gz")
    monkeypatch.setenv("ANNA_HOME", str(home / "second"))
    for _ in range(2):
        anna("restore", home / "export.gz")
        assert anna_json("steps") == steps != []


async def test_a_forgotten_session_leaves_no_step_and_gets_no_more(work):
    other = work.next_session()
    await work.run("echo zebra-crossing | rev > first.txt; touch quagga.key")
    running = await work.begin("Bash", {"command": "make"})
    await other.run("rm quagga.key; touch shared.txt")
    await work.end(running)
    for each in (work, other):
        await each.store()
    anna("forget", "--session", work.session, "--yes")
    await work.run("touch afterwards")
    [shared] = anna_json("steps", other.session)
    assert (len(shared["calls"]), shared["uncertain"]) == (1, True)
    assert not [trace for trace in (b"gnissorc", running.encode(), b"afterwards") if trace in stored_bytes()]


async def test_two_processes_in_one_worktree_keep_one_unbroken_record(work, request):
    environment = os.environ | {"PYTHONPATH": f"{os.environ['PYTHONPATH']}:{request.config.rootpath}"}
    writers = {name: subprocess.Popen([sys.executable, "-c", WRITER, name], env=environment) for name in "ab"}
    assert [writer.wait() for writer in writers.values()] == [0, 0]
    for name in writers:
        steps = anna_json("steps", name)
        own = [file for step in steps for file in step["files"] if file.startswith(name)]
        assert own == [f"{name}-{number}" for number in range(5)]
        assert {step["by"] for step in steps} == {"agent"}
