"""Whose step a change is, in a real repository."""

import pytest

from tests.support.steps import BAD, GOOD, LiveWork

pytestmark = pytest.mark.slow


@pytest.fixture
async def work(workspace, project):
    return await LiveWork.start(workspace, project)


def told(steps):
    return [(step.by, [call.id for call in step.calls], step.paths) for step in steps]


async def test_each_change_is_a_step_of_its_call_or_outside_the_agent(work):
    work.ask("Make the rates.")
    script = await work.run("echo 'RATE = 7' | tee rates.py; rm test_calc.py")
    work.outside("notes.txt", "Changed in an editor.\n")
    await work.run("sh -c true; touch calc.py")
    edit = await work.change("calc.py", GOOD, BAD)
    steps = await work.steps()
    assert told(steps) == [
        ("agent", [script], ["rates.py", "test_calc.py"]),
        ("outside", [], ["notes.txt"]),
        ("agent", [edit], ["calc.py"]),
    ]
    assert [file.status for file in steps[0].files] == ["added", "deleted"]
    assert steps[2].files[0].diff.splitlines()[-2:] == [f"-    {GOOD}", f"+    {BAD}"]
    assert [step.turn for step in steps] == [1, 2, 3]
    assert [step.after for step in steps[:-1]] == [step.before for step in steps[1:]]
    assert not await work.gaps() and not any(step.is_uncertain for step in steps)
