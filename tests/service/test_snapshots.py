"""Snapshots under the settings, `forget` and `doctor`."""

import random
import time

import pytest

from anna_tui.model.doctor import DiagnosisStatus
from anna_tui.service.data.doctor import check_snapshots
from anna_tui.service.data.forget import Target, compact, forget
from anna_tui.service.settings import set_preference
from anna_tui.service.snapshots import object_store, tidy_snapshots
from anna_tui.service.workspace import open_workspace, storage_statement
from anna_tui.snapshots.folders import root_beside
from anna_tui.snapshots.git import private_git
from tests.support.steps import LiveWork

pytestmark = pytest.mark.slow


@pytest.fixture
async def work(workspace, project):
    return await LiveWork.start(workspace, project)


def repositories(workspace):
    return list(root_beside(workspace.database.path).glob("*/git"))


def copied(workspace):
    command = "cat-file", "--batch-all-objects", "--batch"
    return b"".join(private_git(each).run(*command) for each in repositories(workspace))


@pytest.mark.parametrize(
    "setting", [("snapshots", "false"), ("privacy", "metadata"), ("excluded_projects", "~/shop")]
)
async def test_a_setting_stops_snapshots_at_once(workspace, work, setting):
    await work.write("a.txt", "while on\n")
    await set_preference(workspace, *setting)
    await work.write("b.txt", "while off\n")
    assert b"while on" in copied(workspace) and b"while off" not in copied(workspace)


async def test_an_excluded_folder_inside_a_project_is_not_copied(workspace, work):
    await set_preference(workspace, "excluded_projects", "~/shop/clients")
    await work.run("mkdir clients; echo confidential > clients/a.txt; echo public > b.txt")
    assert b"public" in copied(workspace) and b"confidential" not in copied(workspace)


@pytest.mark.parametrize("store", ["context.db", ".anna/context.db"])
async def test_annas_own_files_in_a_project_are_not_copied(project, store):
    async with open_workspace(project / store) as workspace:
        work = await LiveWork.start(workspace, project)
        await work.run("echo x > a.txt")
        [step] = await work.steps()
        copies = object_store(workspace, work.project).entries(step.after.tree)
    assert copies.keys() == {".gitignore", "a.txt", "calc.py", "test_calc.py"}


async def test_the_first_run_mentions_snapshots_unless_they_are_off(workspace):
    assert "snapshots" in storage_statement(workspace)
    await set_preference(workspace, "snapshots", "false")
    assert "snapshots" not in storage_statement(workspace)


async def test_forgetting_a_session_erases_what_only_its_snapshots_had(workspace, work):
    await work.write("draft.txt", "regretted\n")
    await work.run("rm draft.txt")
    later = work.next_session()
    step = await later.step_of(await later.write("kept.txt", "wanted\n"))
    await work.store()
    await forget(workspace, Target(session_id=work.session))
    assert b"regretted" not in copied(workspace)
    store = object_store(workspace, work.project)
    assert [store.read(change.after.blob) for change in store.changes(step.before, step.after)] == [
        b"wanted\n"
    ]
    assert (await later.step_of(await later.write("more.txt", "more\n"))).paths == ["more.txt"]


async def test_forgetting_a_project_erases_its_snapshots_and_no_others(workspace, work, home):
    other = await LiveWork.start(workspace, home / "blog", {"post.md": "a post\n"}, "tuesday")
    for each in (work, other):
        await each.step_of(await each.write("new.txt", "new\n"))
    await forget(workspace, Target(project=work.project))
    assert len(repositories(workspace)) == 1 and b"a post" in copied(workspace)


async def test_forgetting_by_date_erases_the_snapshots_too(workspace, work):
    await work.step_of(await work.write("new.txt", "new\n"))
    await forget(workspace, Target(before=time.time()))
    assert repositories(workspace) == []


async def test_steps_outlast_the_snapshots_that_the_size_limit_drops(workspace, work):
    await set_preference(workspace, "snapshot_megabytes", "3")
    for seed in range(4):
        work.outside("data", random.Random(seed).randbytes(2**20))
        await work.write("a.txt", f"{seed}\n")
    await tidy_snapshots(workspace)
    store, steps = object_store(workspace, work.project), await work.steps()
    assert [store.has(step.after.tree) for step in steps if step.call_id] == [False, False, True, True]


async def test_doctor_reports_size_access_and_damage(workspace, project):
    def diagnosis():
        return check_snapshots(workspace.database.path)

    assert diagnosis().detail == "None are kept."
    work = await LiveWork.start(workspace, project)
    step = await work.step_of(await work.write("a.txt", "a\n"))
    assert diagnosis().status is DiagnosisStatus.OK and "2 snapshots of 1 project" in diagnosis().detail
    (root := root_beside(workspace.database.path)).chmod(0o755)
    assert diagnosis().remedy == f"Run `chmod 700 {root}`."
    root.chmod(0o700)
    [repository], tree = repositories(workspace), step.after.tree
    (repository / "objects" / tree[:2] / tree[2:]).unlink()
    assert "are damaged" in diagnosis().detail
    await work.write("b.txt", "b\n")
    await work.write("c.txt", "c\n")
    assert "set aside" in diagnosis().detail
    await compact(workspace)
    assert diagnosis().status is DiagnosisStatus.OK
