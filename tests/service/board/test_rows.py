import asyncio
import json

import pytest

from anna_tui.machine.repositories import branch_at
from anna_tui.render.board import branch_of, row_record, status_line
from anna_tui.service.board.order import calls_for_board, ranked_activities
from anna_tui.service.board.rows import BoardReader, live_rows
from anna_tui.service.board.work import WorkReader
from anna_tui.service.costs import charges
from anna_tui.service.imports import backlog
from anna_tui.service.sessions import get_session
from anna_tui.store import backlogs
from tests.support.clients import ClaudeCode
from tests.support.offices import Office
from tests.support.proxy import proxy_for
from tests.support.repositories import git, init
from tests.support.transcripts import CodexLog
from tests.support.work import BAD, GOOD, ROOT


@pytest.fixture
def office(workspace, home):
    return Office(workspace, home)


async def test_those_that_need_the_user_come_first_and_the_longest_waiting_leads(office, workspace):
    await office.live("finished", "Tidy up.", minutes_ago=1)
    await office.live("newer", "Add refunds.", "Should they cover shipping?", minutes_ago=2.1)
    await office.live("older", "Round the prices.", "Should they round up?", minutes_ago=9.1)
    await office.live("third", "Add coupons.", "Should they stack?", minutes_ago=1)
    await office.ended("gone", "Old work.")
    assert [row.session.id for row in await live_rows(workspace)] == ["older", "newer", "third", "finished"]
    line = status_line(await ranked_activities(workspace), workspace.clock())
    assert line == "QUESTION shop 9m, QUESTION shop 2m, 1 QUESTION, 1 done"


async def test_a_folders_name_is_no_markup_for_a_status_bar(office, workspace):
    await office.live("odd", "Go.", "Shall I?", root="/srv/#(id) $(id)%n")
    assert status_line(await ranked_activities(workspace), workspace.clock()).startswith(
        "QUESTION __id____id__n "
    )


async def test_a_live_row_has_the_branch_that_is_checked_out_now(office, workspace, project, home):
    init(project, "--initial-branch=main")
    git(project, "worktree", "add", "-b", "coupons", home / "other")
    await office.live("here", "Fix it.", root=project, branch="old", minutes_ago=1)
    await office.live("there", "Add coupons.", root=home / "other")
    git(project, "switch", "-c", "fix/login")
    _, there = rows = await live_rows(workspace)
    assert list(map(branch_of, rows)) == ["fix/login", "coupons (wt)"]
    assert row_record(there).items() >= {"project": str(project), "worktree": str(home / "other")}.items()
    git(project, "switch", "--detach")
    assert branch_at(str(project)) is None and branch_at("") is None
    assert (await live_rows(workspace))[0].branch is None


async def test_each_source_tells_the_branch(office, workspace, provider, project, home):
    await office.ended("claude", "Fix it.", branch="fix/login")
    await office.ended("detached", "Fix it.", branch="HEAD")
    (log := CodexLog(home / "codex.jsonl", "codex", git={"branch": "pr-74"})).message("user", "Review it.")
    await log.view(workspace)
    async with proxy_for(workspace, provider, folder=str(init(project, "--initial-branch=trunk"))) as proxy:
        await (client := ClaudeCode(proxy)).ask("Hello.")
    found = [(await get_session(workspace, id)).branch for id in ("claude", "detached", "codex", client.id)]
    assert found == ["fix/login", None, "pr-74", "trunk"]


async def test_the_cost_covers_sub_agents_and_follows_the_session(office, workspace):
    work = await office.live("main", "Add coupons.")
    reader = BoardReader(workspace, ROOT)
    before = (await reader.read()).live[0].spending.cost
    work.log.user("Find the totals.", isSidechain=True, parentUuid=None, agentId="helper")
    work.log.reply("In cart.py.", isSidechain=True, agentId="helper")
    await work.store(workspace)
    board = await reader.read()
    everything = sum(charge.cost for charge in await charges(workspace))
    assert 0 < before < board.live[0].spending.cost == pytest.approx(everything, abs=1e-5)
    assert [session.title for session, _ in board.ended] == ["Find the totals."]


async def test_a_session_that_quits_moves_to_the_ended_ones(office, workspace):
    work, reader = await office.live("one", "Fix it."), BoardReader(workspace, ROOT)
    first = await reader.read()
    assert first.live and not first.ended and (await reader.read(has_moved=False)).ended is first.ended
    await office.quit(work)
    board = await reader.read()
    assert not board.live and [session.id for session, _ in board.ended] == ["one"]


@pytest.mark.parametrize(
    ("steps", "outcome", "files"),
    [
        ("", "none", 0),
        ("edit green", "green", 1),
        ("green edit red", "red", 1),
        ("green edit", "untested", 1),
    ],
)
async def test_an_ended_session_has_the_outcome_of_its_review(office, workspace, steps, outcome, files):
    work = office.begin("one", "Speed up the cart.")
    for step in steps.split():
        work.edit("cart.py", GOOD, BAD) if step == "edit" else getattr(work, step)()
    work.say(json.dumps({"findings": [{"title": "Run gofmt", "priority": 1}], "verdict": "incorrect"}))
    await work.store(workspace)
    found = await WorkReader(workspace).read(await get_session(workspace, "one"))
    assert (found.outcome, len(found.files), found.last_words) == (outcome, files, "Run gofmt · incorrect")


async def test_the_board_opens_unless_one_session_is_the_obvious_one(office, workspace):
    await office.ended("elsewhere", "Old work.", root="/srv/docs")
    assert await calls_for_board(workspace, ROOT)
    await office.live("one", "Fix it.")
    assert not await calls_for_board(workspace, ROOT)
    await office.live("two", "Write it up.", root="/srv/docs")
    assert await calls_for_board(workspace, ROOT)


async def test_an_import_shows_while_it_runs_and_a_killed_one_lapses(workspace, monkeypatch):
    monkeypatch.setattr(backlog, "REPORT_SECONDS", 0.01)
    reader = BoardReader(workspace, ROOT)
    async with asyncio.timeout(60), backlog.reported_backlog(workspace, lambda: 7):
        while (await reader.read()).files_to_import != 7:
            await asyncio.sleep(0.01)
    await backlogs.save(workspace.database, "killed", 9, workspace.clock() - 60)
    assert (await reader.read()).files_to_import == 0
