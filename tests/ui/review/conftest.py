import pytest

from anna_tui.service.workspace import open_workspace
from tests.support.proofs import FILES, UNITTEST
from tests.support.steps import BAD, GOOD, LiveWork


@pytest.fixture
async def workspace(home):
    """With the real clock, by which steps and their transcript are dated."""
    async with open_workspace() as opened:
        yield opened


@pytest.fixture
async def work(workspace, project):
    """A session whose second step breaks a test, between two harmless ones."""
    work = await LiveWork.start(workspace, project / "shop", FILES)
    work.ask("Speed up the sums.")
    await work.run(UNITTEST)
    work.say("I'll keep notes as I go.")
    await work.write("notes.txt", "one\n")
    work.say("Subtracting is cheaper, so I'm changing calc.py.")
    work.culprit = await work.change("calc.py", GOOD, BAD)
    await work.write("later.txt", "kept\n")
    await work.run(UNITTEST)
    await work.store()
    return work
