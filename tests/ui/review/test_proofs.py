import tempfile

import pytest

from tests.support.proofs import FILES, UNITTEST
from tests.support.steps import BAD, GOOD, LiveWork

pytestmark = pytest.mark.slow

HANGS_IN_A_COPY = "import os, time\nif not os.path.exists('.git/hooks'):\n    time.sleep(600)\n"


async def test_it_asks_once_and_the_result_shows_with_the_breakage(work, screen):
    async with screen("monday", (160, 40)) as driver:
        await driver.press("V", "Q")
        assert "-m unittest" in driver.text("#preview")
        await driver.press("escape")
        assert not (await work.breakages())[0].proof
        await driver.press("Q", "enter")
        assert "proved to break test_add" in driver.text("#steps") and "Control" in driver.text("#evidence")
        assert "Proved: " in driver.toasts[-1] and "Proving" not in driver.text("Footer")
        await driver.press("m")
        assert "(proved)" in driver.text("#to-act-on") and "(proved)" in driver.text("#consequences")
        await driver.press("q", "4")
        assert "(proved)" in driver.text("#memory")
        await driver.type("Q")
        await driver.until(lambda: "Proving test_add" in driver.text("Footer"))
        assert driver.app.screen is driver.app.context
    assert (await work.breakages())[0].proof.step.call_ids == (work.culprit,)


async def test_a_step_outside_the_agent_is_shown_as_the_cause(workspace, project, screen):
    work = await LiveWork.start(workspace, project / "shop", FILES)
    work.ask("Keep notes.")
    await work.run(UNITTEST)
    work.outside("calc.py", FILES["calc.py"].replace(GOOD, BAD))
    await work.write("notes.txt", "one\n")
    await work.run(UNITTEST)
    await work.store()
    async with screen("monday") as driver:
        await driver.press("V", "Q", "enter")
        [blamed] = [line for line in driver.text("#steps").split("\n") if "proved to break" in line]
        assert "outside" in blamed


@pytest.mark.parametrize("ending", ["cancel", "quit"])
async def test_keys_work_meanwhile_and_an_end_leaves_nothing(
    workspace, project, screen, ending, tmp_path, monkeypatch
):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    work = await LiveWork.start(workspace, project / "shop", FILES | {"test_slow.py": HANGS_IN_A_COPY})
    (work.folder / ".git/hooks").mkdir(exist_ok=True)
    work.ask("Speed up the sums.")
    await work.run(UNITTEST)
    await work.change("calc.py", GOOD, BAD)
    await work.run(UNITTEST)
    await work.store()
    async with screen("monday") as driver:
        await driver.press("V", "Q")
        await driver.type("enter")
        await driver.until(lambda: "Run 1" in driver.text("Footer") and list(scratch.glob("anna-proof-*")))
        await driver.type("m")
        assert "(Q cancels). Run 1" in driver.text("Footer") and "BROKE" in driver.text()
        if ending == "cancel":
            await driver.type("Q")
            await driver.press("enter")
            assert driver.toasts[-1] == "The proof was cancelled." and "Proving" not in driver.text("Footer")
    assert not list(scratch.glob("anna-proof-*")) and not (await work.breakages())[0].proof
