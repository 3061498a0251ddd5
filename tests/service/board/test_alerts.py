import pytest

from anna_tui.model.allowances import Gauge, Reading
from anna_tui.model.board import LiveActivity, LiveStatus, SessionActivity
from anna_tui.service.board.alerts import Assessor
from anna_tui.service.board.rows import BoardReader, live_rows
from anna_tui.service.reviews.queries import Reviewer
from anna_tui.service.sessions import get_session
from anna_tui.store import allowances, leases
from tests.support.repositories import git
from tests.support.reverts import take_back
from tests.support.steps import BAD, CALC, GOOD, PYTEST, LiveWork
from tests.support.work import CodexWork, Work

pytestmark = pytest.mark.slow
FILES = CALC | {"test_more.py": "def test_more():\n    assert True\n", "rates.py": "RATE = 1\n"}


@pytest.fixture
def assessed(workspace):
    """One assessor serves a whole test, so whatever it remembers is tested too."""
    assessor = Assessor(workspace)

    async def assess(*works, status=LiveStatus.DONE):
        for work in works:
            await (work.store() if isinstance(work, LiveWork) else work.store(workspace))
        live = [await get_session(workspace, work.session) for work in works]
        found = await assessor.assess([SessionActivity(each, LiveActivity(status, 0, "")) for each in live])
        return found[works[0].session]

    return assess


@pytest.fixture
async def work(workspace, tmp_path):
    work = await LiveWork.start(workspace, tmp_path / "shop", FILES)
    work.ask("Speed up calc.py.")
    return work


@pytest.fixture
def other(work):
    (other := work.next_session()).ask("Name it better.")
    return other


def texts(assessment, kind):
    return [alert.text for alert in assessment.alerts if alert.kind == kind]


async def test_two_sessions_collide_in_one_file_until_it_is_committed(work, other, assessed):
    await work.change("calc.py", GOOD, "return b + a")
    await other.run("echo 'RATE = 2' > rates.py")
    assert not texts(await assessed(work, other), "collision")
    await other.run("echo 'LIMIT = 1' >> calc.py")
    assert texts(await assessed(work, other), "collision") == [
        "calc.py is also being edited by claude-code tuesday"
    ]
    assert "monday" in texts(await assessed(other, work), "collision")[0]
    assert not texts(await assessed(work), "collision"), "the other has ended"
    git(work.folder, "commit", "-m", "Another file", "rates.py")
    assert texts(await assessed(work, other), "collision")
    git(work.folder, "commit", "-am", "Both")
    assert not texts(await assessed(work, other), "collision")


async def test_a_commit_in_between_is_no_collision(work, other, assessed):
    await work.run("echo 'A = 1' >> calc.py && git -c user.name=a -c user.email=a@a.test commit -qam A")
    await other.run("echo 'B = 1' >> calc.py")
    assert not texts(await assessed(work, other), "collision")
    await work.run("echo 'C = 1' >> calc.py")
    assert texts(await assessed(work, other), "collision")


async def test_the_users_edit_and_a_step_that_was_taken_back_are_no_collision(work, other, assessed):
    call = await work.change("calc.py", GOOD, BAD)
    other.outside("calc.py", f"LIMIT = 1\n\n\ndef add(a, b):\n    {BAD}\n")
    await other.run("touch new.py")
    assert not texts(await assessed(work, other), "collision")
    await take_back(work, call)
    await other.change("calc.py", "LIMIT = 1", "LIMIT = 2")
    assert not texts(await assessed(work, other), "collision")


async def test_an_edit_during_anothers_command_is_not_shared(work, other, assessed):
    running = await work.begin("Bash", {"command": "make"})
    await other.change("calc.py", GOOD, BAD)
    await work.end(running)
    assert not texts(await assessed(work, other), "collision")


async def test_separate_worktrees_do_not_collide(work, workspace, tmp_path, assessed):
    git(work.folder, "worktree", "add", tmp_path / "side")
    (other := LiveWork(workspace, tmp_path / "side", "tuesday")).ask("Subtract.")
    for each in (work, other):
        await each.change("calc.py", GOOD, BAD)
    assert not texts(await assessed(work, other), "collision")


async def test_a_subagents_changes_are_its_sessions(work, other, workspace, assessed):
    (helper := work.next_session("helper")).ask("Subtract.")
    await helper.change("calc.py", GOOD, BAD)
    await work.change("calc.py", BAD, "return b - a")
    await helper.change("rates.py", "1", "2")
    for each in (work, helper):
        await each.store()
    await workspace.database.run("UPDATE sessions SET parent_id = 'monday' WHERE id = 'helper'")
    assert not texts(await assessed(work, other), "collision")
    await other.change("rates.py", "2", "3")
    assert texts(await assessed(other, work), "collision") == [
        "rates.py is also being edited by claude-code monday"
    ]


async def test_sessions_without_snapshots_collide_by_their_edits(tmp_path, assessed):
    claude, codex = Work(tmp_path), CodexWork(tmp_path, "tuesday")
    for each in (claude, codex):
        each.ask("Tidy up.")
        each.shell("echo x > /tmp/notes.txt")
        each.edit("cart.py", "a = 1", "a = 2")
    claude.edit("tax.py", "a = 1", "a = 2")
    codex.edit("tax.py", "a = 1", "a = 2", failed=True)
    assert texts(await assessed(claude, codex), "collision") == [
        "cart.py is also being edited by codex tuesday"
    ]


async def test_checks_follow_the_tree_whoever_changes_it(work, other, assessed):
    assert (await assessed(work)).checks == "none"
    work.outside("rates.py", "RATE = 2\n")
    await work.run(f"echo 'LIMIT = 1' >> calc.py; {PYTEST}")
    await work.write("NOTES.md", "Faster.\n")
    assert (await assessed(work)).checks == "green"
    await other.change("calc.py", GOOD, BAD)
    assert (await assessed(work)).checks == "stale"
    await other.change("calc.py", BAD, GOOD)
    assert (await assessed(work)).checks == "green", "the tree is as it was tested"
    work.outside("rates.py", "RATE = 3\n")
    await other.run("touch README.md")
    assert (await assessed(work)).checks == "stale"


async def test_red_stands_until_the_code_changes_and_other_tests_do_not_make_it_green(work, assessed):
    others = PYTEST.replace("-q", "-q test_more.py")
    await work.test()
    await work.change("calc.py", GOOD, BAD)
    await work.test()
    await work.run(others)
    assert (await assessed(work)).checks == "red"
    await work.change("calc.py", BAD, "return b + a")
    await work.run(others)
    assert (await assessed(work)).checks == "stale"
    await work.test()
    assert (await assessed(work)).checks == "green"


async def test_a_change_during_a_run_leaves_it_stale(work, other, assessed):
    running = await work.begin("Bash", {"command": "pytest -q"})
    await other.change("calc.py", GOOD, BAD)
    await work.end(running, "2 passed in 0.12s")
    assert (await assessed(work, other)).checks == "stale"


async def test_checks_without_snapshots_follow_anyones_edits(tmp_path, assessed):
    claude, codex = Work(tmp_path), CodexWork(tmp_path, "tuesday", hours=1)
    claude.break_total()
    assert (await assessed(claude)).checks == "red"
    claude.mend_total()
    assert (await assessed(claude)).checks == "green"
    codex.ask("Tidy up.")
    codex.edit("tax.py", "a = 1", "a = 2")
    assert (await assessed(claude, codex)).checks == "stale"


async def test_work_in_progress_may_be_red_and_untested_but_may_not_lose_a_test(work, assessed):
    await work.test()
    await work.change("calc.py", GOOD, BAD)
    await work.test()
    await work.change("rates.py", "1", "2")
    await work.run("rm test_more.py")
    working = await assessed(work, status=LiveStatus.WORKING)
    assert [alert.kind for alert in working.alerts] == ["test-removed"]
    work.say("All tests pass.")
    kinds = [alert.kind for alert in (await assessed(work)).alerts]
    assert kinds == ["red", "false-claim", "test-removed", "untested"]


async def test_only_a_session_that_has_changed_is_reviewed_again(tmp_path, assessed, monkeypatch):
    reviewed, review = [], Reviewer.review
    monkeypatch.setattr(Reviewer, "review", lambda self, each: reviewed.append(each.id) or review(self, each))
    busy, idle = Work(tmp_path), Work(tmp_path, "tuesday", root="/srv/docs")
    for each in (busy, idle):
        each.break_total()
    await assessed(busy, idle, status=LiveStatus.WORKING)
    busy.shell("ls")
    await assessed(busy, idle, status=LiveStatus.WORKING)
    busy.mend_total()
    await assessed(busy, idle, status=LiveStatus.WORKING)
    assert reviewed == ["monday", "tuesday", "monday"]


async def test_a_limit_is_near_from_nine_tenths(work, workspace):
    await work.store()
    now = workspace.clock()
    for at, used, expected in ((now - 2, 0.62, []), (now - 1, 0.93, ["Claude 5h is 93% used"])):
        reading = Reading(at, "Claude", (Gauge("5h", 18_000, used, now + 3_600),))
        await allowances.add(workspace.database, work.session, [reading])
        await leases.mark_live(workspace.database, [work.session], "proxy", workspace.clock())
        [row] = await live_rows(workspace)
        assert [text.split(",")[0] for text in texts(row, "near-limit")] == expected


async def test_the_board_follows_a_step_that_changes_no_live_session(work, other, workspace):
    async def checks():
        await leases.mark_live(workspace.database, [work.session], "proxy", workspace.clock())
        return [row.checks for row in (await reader.read()).live]

    reader = BoardReader(workspace, work.project)
    await work.test()
    await work.store()
    assert await checks() == ["green"]
    await other.change("calc.py", GOOD, BAD)
    assert await checks() == ["stale"]


@pytest.mark.parametrize(("pace", "expected"), [(4_000, ["compacts in about 6 turns"]), (200, [])])
async def test_a_compaction_is_near_by_the_recent_pace(work, assessed, pace, expected):
    for turn in reversed(range(5)):
        work.log.tokens = 141_500 - turn * pace
        work.read("calc.py")
    assert texts(await assessed(work), "near-compaction") == expected


async def test_a_loop_is_an_alert_while_the_agent_works(work, assessed):
    for _ in range(3):
        await work.run("ls missing")
    [text] = texts(await assessed(work, status=LiveStatus.WORKING), "looping")
    assert text.endswith("ls missing failed in the same way 3 times")
    assert not texts(await assessed(work), "looping")
