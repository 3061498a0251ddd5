import shutil

import pytest

from anna_tui.model.checks import RunStatus
from anna_tui.render.pull_requests import markdown_of
from anna_tui.render.reviews import review_lines, review_record
from anna_tui.service.reviews.queries import review_of
from anna_tui.service.sessions import get_session
from anna_tui.snapshots.folders import root_beside
from tests.support.repositories import git
from tests.support.reverts import take_back
from tests.support.steps import BAD, CALC, GOOD, LiveWork

pytestmark = pytest.mark.slow

LIST = "".join(f"item {number}\n" for number in range(40))
FILES = CALC | {"test_more.py": "def test_more():\n    assert True\n", "list.txt": LIST}


@pytest.fixture
async def work(workspace, tmp_path):
    work = await LiveWork.start(workspace, tmp_path / "shop", FILES)
    work.ask("Speed up calc.py.")
    return work


async def reviewed(work):
    await work.store()
    return await review_of(work.workspace, await get_session(work.workspace, work.session))


def findings(review):
    return {finding.kind.value: finding.text for finding in review.findings}


def changes(review):
    return {file.path: (file.change.removed, file.change.added) for file in review.files}


async def test_sound_work_has_no_findings_and_no_scratch_files(work):
    await work.run("echo x > scratch.py")
    await work.run("rm scratch.py")
    work.say("Swapping the operands.")
    await work.change("calc.py", GOOD, "return b + a")
    await work.test()
    await work.write("NOTES.md", "Faster.\n")
    work.say("All tests pass.")
    review = await reviewed(work)
    assert not review.findings
    assert list(changes(review)) == ["NOTES.md", "calc.py"]
    step = review.steps[2]
    assert (step.request, step.reason) == ("Speed up calc.py.", "Swapping the operands.")
    assert [each.checks for each in review.steps] == [None, None, RunStatus.PASSED, None]


async def test_a_boast_over_a_red_test_leads_to_the_step_and_to_the_words(work):
    await work.test()
    call = await work.change("calc.py", GOOD, BAD)
    await work.test()
    work.say("Done. All tests pass.")
    review = await reviewed(work)
    red, claim = review.findings
    assert (red.kind, review.steps[red.step - 1].origin.call_id) == ("red", call)
    assert claim.text == "“All tests pass.”, but test_add was red"
    assert review_record(review)["steps"][0]["broke"] == [red.breakage_id]
    assert "- **False claim:** “All tests pass.”, but test_add was red" in markdown_of(review)


async def test_deleting_the_red_test_is_found_although_the_suite_is_green(work):
    await work.change("calc.py", GOOD, BAD)
    await work.test()
    await work.run("rm test_calc.py")
    await work.test()
    assert findings(await reviewed(work)) == {"test-removed": "test_add, from test_calc.py. It was red"}


async def test_a_script_that_changes_code_and_an_assertion_is_shown(work):
    work.outside("bump.sh", "sed -i 's/== 5/== 6/' test_calc.py\n")
    await work.run("sh bump.sh")
    assertion, untested = (await reviewed(work)).findings
    assert assertion.lines == ("-    assert add(2, 3) == 5", "+    assert add(2, 3) == 6")
    assert untested.text == "test_calc.py changed, and no test run is on record"


async def test_code_that_is_put_back_after_a_trial_has_been_tested(work):
    await work.change("calc.py", GOOD, "return b + a")
    await work.test()
    await work.change("calc.py", "return b + a", BAD)
    await work.test()
    await work.change("calc.py", BAD, "return b + a")
    assert "untested" not in findings(await reviewed(work))


async def test_outside_changes_are_listed_but_not_put_down_to_the_agent(work):
    await work.change("list.txt", "item 3\n", "ONE\n")
    work.outside("list.txt", (work.folder / "list.txt").read_text().replace("item 20\n", "MINE\n"))
    (work.folder / "test_more.py").unlink()
    await work.change("list.txt", "item 35\n", "TWO\n")
    review = await reviewed(work)
    assert changes(review) == {"list.txt": (["item 3", "item 35"], ["ONE", "TWO"])}
    assert review.files[0].is_shared and review.files[0].is_exact and not review.findings
    assert [step.by for step in review.steps] == ["agent", "outside", "agent"]


async def test_a_test_that_the_user_has_brought_back_is_not_removed(work):
    await work.run("rm test_more.py")
    work.outside("test_more.py", FILES["test_more.py"])
    await work.run("touch notes.txt")
    review = await reviewed(work)
    assert list(changes(review)) == ["notes.txt"] and not review.findings


async def test_a_checkout_is_marked_and_neither_adds_to_the_work_nor_hides_it(work):
    git(work.folder, "checkout", "-b", "other")
    git(work.folder, "rm", "test_more.py")
    git(work.folder, "commit", "-m", "Drop a test")
    git(work.folder, "checkout", "main")
    await work.change("list.txt", "item 3\n", "ONE\n")
    git(work.folder, "commit", "-am", "One")
    await work.run("git checkout other")
    review = await reviewed(work)
    assert changes(review) == {"list.txt": (["item 3"], ["ONE"])} and not review.findings
    assert any("git checkout" in line.text for lines in review_lines(review) for line in lines)


async def test_the_review_outlives_its_snapshots(work):
    await work.change("list.txt", "item 3\n", "ONE\n")
    await work.change("list.txt", "ONE\n", "TWO\n")
    exact = await reviewed(work)
    shutil.rmtree(root_beside(work.workspace.database.path))
    pieced = await reviewed(work)
    assert changes(exact) == changes(pieced) == {"list.txt": (["item 3"], ["TWO"])}
    assert (exact.files[0].is_exact, pieced.files[0].is_exact) == (True, False)


async def test_the_net_diff_is_redacted(work):
    secret = "q7Zp2Lx9Vw4Rk8Tn"  # a token with a known prefix would keep its file out of the snapshots
    work.outside("../token", f"TOKEN = '{secret}'\n")
    await work.run("cp ../token settings.py")
    review = await reviewed(work)
    assert "TOKEN" in review.files[0].diff and secret not in str(review_record(review))


async def test_a_pull_request_does_not_give_a_revert_as_the_reason_for_a_change(work):
    await work.change("list.txt", "item 5\n", "five\n")
    await take_back(work, await work.change("list.txt", "item 30\n", "thirty\n"))
    assert "| `list.txt` | +1 -1 |  |" in markdown_of(await reviewed(work))
