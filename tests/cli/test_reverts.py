"""`anna revert`, run as a user would."""

import json
import shlex
from pathlib import Path

import pytest

from tests.support.commands import anna, anna_json, complaint, run, terminal
from tests.support.reverts import LIST
from tests.support.steps import LiveWork

pytestmark = pytest.mark.slow


@pytest.fixture
async def steps(workspace, project):
    work = await LiveWork.start(workspace, project, {"list.txt": LIST})
    work.ask("Edit.")
    for old, new in (("item 3;", "ONE"), ("item 20;", "TWO"), ("ONE", "THREE")):
        await work.change("list.txt", old, new)
    return [step.id for step in await work.steps()]


def test_without_a_terminal_it_shows_and_changes_only_with_yes(steps):
    before = Path("list.txt").read_text()
    preview = anna_json("revert", steps[1], "--dry-run")
    assert (preview["files"], preview["conflicts"], preview["applied"]) == (["list.txt"], [], False)
    unasked = run("revert", steps[1])
    assert unasked.returncode and "-TWO\n+item 20;" in unasked.stdout and "--yes" in unasked.stderr
    clash = run("revert", steps[0], "--yes", "--json")
    assert clash.returncode and json.loads(clash.stdout)["conflicts"][0]["lines"] == [[3, 3]]
    assert "There is no step" in complaint("revert", "s-none") and "Give one id" in complaint("revert")
    assert Path("list.txt").read_text() == before
    offer = anna("revert", "--to", steps[0], "--yes").splitlines()[-1]
    assert Path("list.txt").read_text() == LIST.replace("item 3;", "ONE")
    assert "Will drop 4 blocks" in anna(*shlex.split(offer)[1:])


def test_in_a_terminal_it_asks_and_then_offers_to_drop_the_dead_end(steps):
    with terminal("anna", "revert", steps[1]) as window:
        window.shows("+item 20;", "Change 1 file?")
        window.press("y", "Enter")
        window.shows("Taken back.", "leave a lesson")
        window.press("y", "Enter")
        window.shows("Lesson [A change to list.txt was taken back.]")
        window.press("Leave item 20 alone.", "Enter")
        window.shows("exited with 0")
    assert "TWO" not in Path("list.txt").read_text()
    assert [block["state"] for block in anna_json("blocks")].count("dropped") == 2
