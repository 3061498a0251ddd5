"""Snapshots that fail or are late, and where none is to be taken."""

import shutil
import threading

import pytest
from msgspec.structs import replace

from anna_tui.config import Config
from anna_tui.model.snapshots import FailureKind, SnapshotFailure
from anna_tui.model.steps import Call
from anna_tui.service.notices import latest_notices
from anna_tui.service.snapshots import object_store
from anna_tui.service.steps import tracker
from anna_tui.service.steps.journal import open_journal
from anna_tui.service.steps.queries import span_of
from anna_tui.service.steps.tracker import Scene
from anna_tui.service.workspace import Settings
from anna_tui.snapshots.folders import root_beside
from anna_tui.snapshots.store import ObjectStore
from anna_tui.store.memory.proofs import session_start
from anna_tui.tools.writes import Reach
from tests.support.proxy import eventually
from tests.support.steps import LiveWork, repository

pytestmark = pytest.mark.slow


@pytest.fixture
async def work(workspace, project):
    work = await LiveWork.start(workspace, project)
    await work.run("touch first")
    return work


def fail(*_):
    raise SnapshotFailure(FailureKind.NO_ROOM, "The disk is full.")


async def test_a_failed_snapshot_is_a_gap_and_what_it_hides_is_uncertain(work, monkeypatch):
    call = await work.begin("Bash", {"command": "make"})
    work.outside("built.txt", "")
    with monkeypatch.context() as broken:
        broken.setattr(ObjectStore, "take", fail)
        await work.end(call)
    work.outside("notes.txt", "")
    await work.run("touch last")
    [gap] = await work.gaps()
    assert (gap.call_id, gap.side, gap.reason) == (call, "after", "The disk is full.")
    assert (await span_of(work.workspace, work.session, call)).after is None
    _, hidden, last = await work.steps()
    assert (hidden.call_id, hidden.paths, hidden.is_uncertain) == (call, ["built.txt", "notes.txt"], True)
    assert not last.is_uncertain


async def test_a_call_is_let_go_at_the_deadline_and_ran_on_no_known_tree(work, monkeypatch):
    async with open_journal(work.workspace, str(work.folder)):
        with monkeypatch.context() as hurried:
            hurried.setattr(tracker, "DEADLINE", 0.05)
            call = await work.begin("Bash", {"command": "make"})
    work.outside("built.txt", "")
    await work.end(call)
    assert [gap.side for gap in await work.gaps()] == ["before"]
    assert (await span_of(work.workspace, work.session, call)).before is None
    assert (await work.step_of(call)).is_uncertain


async def test_a_snapshot_for_which_the_agent_did_not_wait_is_not_used(work):
    work.scene = Scene(work.session, str(work.folder), is_waiting=lambda: False)
    await work.run("touch second")
    assert [gap.side for gap in await work.gaps()] == ["before", "after"]
    assert len(await work.steps()) == 1


async def test_a_call_whose_first_hook_was_lost_is_a_gap(work):
    work.outside("built.txt", "")
    await work.tracker.end(work.scene, [Call(work.session, "unseen")], Reach())
    await work.tracker.settled()
    assert [(gap.call_id, gap.side) for gap in await work.gaps()] == [("unseen", "before")]
    assert (await work.step_of("unseen")).is_uncertain


async def test_a_call_whose_first_snapshot_was_dropped_meanwhile_is_a_gap(work):
    call = await work.begin("Bash", {"command": "make"})
    shutil.rmtree(root_beside(work.workspace.database.path))
    work.outside("built.txt", "")
    object_store(work.workspace, work.project).take(work.folder)
    await work.end(call)
    assert [(gap.call_id, gap.side) for gap in await work.gaps()] == [(call, "before")]
    assert (await span_of(work.workspace, work.session, call)).before is None


async def test_the_first_snapshot_holds_no_call_and_is_not_taken_for_the_sessions_start(
    workspace, project, monkeypatch
):
    work, take, may_finish = LiveWork(workspace, repository(project)), ObjectStore.take, threading.Event()
    monkeypatch.setattr(ObjectStore, "take", lambda *given: may_finish.wait() and take(*given))
    async with work.tracker.running():
        early = await work.run("touch early")
        may_finish.set()
        assert {(gap.call_id, gap.reason) for gap in await work.gaps()} == {
            (early, "The first snapshot was still being taken.")
        }

        async def has_step():
            await work.run("date +%N >> later")
            return await work.steps()

        [step] = await eventually(has_step)
    assert step.paths == ["later"]
    assert await session_start(workspace.database, work.session, step.worktree) is None


async def test_only_one_call_waits_at_all_for_a_first_snapshot(workspace, project, monkeypatch):
    work, may_finish, waits = LiveWork(workspace, repository(project)), threading.Event(), []
    join = threading.Thread.join
    monkeypatch.setattr(ObjectStore, "take", lambda *_: may_finish.wait())
    monkeypatch.setattr(threading.Thread, "join", lambda *given: waits.extend(given[1:]) or join(*given))
    for name in "ab":
        await work.run(f"touch {name}")
    may_finish.set()
    assert waits == [pytest.approx(0.25), 0, 0, 0]


async def test_a_home_folder_is_refused_once(workspace, home):
    work = LiveWork(workspace, repository(home))
    for name in "abc":
        await work.run(f"touch {name}")
    [notice] = await latest_notices(workspace)
    assert notice.text.startswith(f"No steps are recorded in {home}.")
    assert len({gap.call_id for gap in await work.gaps()}) == 1


@pytest.mark.parametrize(
    "config", [{"privacy": "metadata"}, {"snapshots": False}, {"excluded_projects": ["shop"]}]
)
async def test_settings_leave_no_step_and_no_snapshot(workspace, project, config):
    work = LiveWork(replace(workspace, settings=Settings(Config(**config))), repository(project))
    async with work.tracker.running():
        call = await work.run("touch new")
    assert await span_of(workspace, work.session, call) is None and not await work.gaps()
    assert not list(root_beside(workspace.database.path).glob("*/*"))


async def test_a_folder_without_git_has_no_steps_and_no_notice(workspace, project):
    await (work := LiveWork(workspace, project)).run("touch new")
    assert not (await work.steps() or await work.gaps() or await latest_notices(workspace))
