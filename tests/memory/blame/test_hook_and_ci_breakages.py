"""Breakages of git hooks and of CI."""

import pytest
from msgspec.structs import replace

from anna_tui.service.memory.queries import to_act_on
from tests.support.work import ROOT, Work, culprits

REFUSED = 'cart.py:4: error: Name "rate" is not defined  [name-defined]'
ACCEPTED = "Success: no issues found in 3 source files"
COMMITTED = "[main 5043e57] Add the rate"


@pytest.fixture
def work(project):
    return Work(project)


def checks(work, state):
    work.shell("gh pr checks 3", f"lint\t{state}\t51s\thttps://example.com/1\t")


async def endings(work, workspace):
    return [each.ending for each in await work.breakages(workspace)]


async def test_a_commits_hook_does_not_clear_a_pushs(workspace, work):
    culprit = work.edit("cart.py", "return price", "return price * rate")
    work.shell("git push", f"{REFUSED}\nerror: failed to push some refs to 'origin'", failed=True)
    work.edit("cart.py", "def total(price):", "def total(price, rate):")
    work.shell("git commit -am 'Add the rate'", f"All checks passed!\n{COMMITTED}")
    [breakage] = await work.breakages(workspace)
    assert (breakage.kind, breakage.ending, culprits(breakage)) == ("hook", None, [culprit])
    work.shell("git push", f"{ACCEPTED}\nTo example.com:shop.git")
    assert await endings(work, workspace) == ["fixed"]


async def test_a_hook_that_passes_in_silence_does_not_stay_open(workspace, work):
    work.shell("git commit -am 'Add the rate'", REFUSED, failed=True)
    work.edit("cart.py", "def total(price):", "def total(price, rate):")
    work.shell("git commit -am 'Add the rate'", COMMITTED)
    work.green()
    [breakage] = await work.breakages(workspace)
    assert breakage.span.is_over


async def test_ci_stays_red_while_it_is_pending_or_another_workflow_passes(workspace, work):
    checks(work, "fail")
    checks(work, "pending")
    work.shell("gh run watch 7", "Run docs (7) has already completed with 'success'")
    assert await endings(work, workspace) == [None]
    checks(work, "pass")
    assert await endings(work, workspace) != [None]


async def test_the_log_of_the_failed_job_gives_the_error(workspace, work):
    checks(work, "fail")
    for job, said in (("docs", "a.py:1: error: Other  [misc]"), ("lint", REFUSED)):
        work.shell("gh run view 7 --log-failed", f"{job}\tRun it\t2026-01-01T10:00:00.1Z {said}")
    [breakage] = await work.breakages(workspace)
    assert breakage.found.error == REFUSED.replace("  ", " ")


async def test_red_ci_lapses_when_its_commit_was_replaced_and_work_moves_on(workspace, project, work):
    checks(work, "fail")
    work.shell("git commit -am 'Add the rate'", COMMITTED)
    checks(work, "pending")
    assert await endings(work, workspace) == [None]
    (later := Work(project, "later", hours=1)).green()
    assert await endings(later, workspace) == ["lapsed"]


@pytest.mark.parametrize(("hours_later", "listed"), [(1, 1), (25, 0)])
async def test_red_ci_that_no_edit_explains_calls_for_action_for_a_day(workspace, work, hours_later, listed):
    checks(work, "fail")
    [breakage] = await work.breakages(workspace)
    later = replace(workspace, clock=lambda: breakage.span.red.origin.at + hours_later * 3600)
    found, others = await to_act_on(later, ROOT, 10, agent=None, since=0)
    assert (len(found), others) == (listed, 1 - listed)
