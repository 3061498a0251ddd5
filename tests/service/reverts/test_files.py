"""What a revert does to the files of a real repository."""

import asyncio
import errno
import os
import shutil
import signal
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

from anna_tui.errors import AnnaError
from anna_tui.model.steps import Actor
from anna_tui.service.reverts.apply import apply_revert
from anna_tui.service.reverts.plans import plan_revert, plan_rollback
from anna_tui.service.settings import set_preference
from anna_tui.service.steps.queries import steps_of
from anna_tui.snapshots.folders import root_beside
from anna_tui.store import directives
from tests.support.repositories import git
from tests.support.reverts import LIST, disk, plan_for, take_back, undo
from tests.support.steps import write_files

pytestmark = pytest.mark.slow
KILLED_AT_A_WRITE = """
import itertools, os, signal, sys
from anna_tui.cli.main import main
last, writes, project = int(sys.argv.pop()), itertools.count(), os.getcwd()
def die(event, given):
    if event in ("os.rename", "os.remove", "os.rmdir"):
        if str(given[0]).startswith(project + "/") and next(writes) == last:
            os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(die)
main()
"""


def edit_outside(work, file, old, new):
    work.outside(file, (work.folder / file).read_text().replace(old, new))


async def test_later_work_stays_and_the_revert_is_a_step_that_can_be_taken_back(work, project):
    call = await work.change("list.txt", "item 20;", "TWO")
    await work.change("list.txt", "item 35;", "THREE")
    edit_outside(work, "list.txt", "item 3;", "MINE")
    before, repository = disk(project), disk(project / ".git", with_git=True)
    plan = await plan_for(work, call)
    assert "-TWO\n+item 20;\n" in plan.files[0].diff and not plan.warnings and disk(project) == before
    outcome = await apply_revert(work.workspace, plan)
    assert Path("list.txt").read_text() == LIST.replace("item 35;", "THREE").replace("item 3;", "MINE")
    steps = await work.steps()
    assert [step.by for step in steps] == ["agent", "agent", "outside", "anna"]
    assert steps[-1].reverts == (steps[0].id,) and not (await plan_for(work, call)).changes
    await undo(work, outcome)
    assert disk(project) == before and disk(project / ".git", with_git=True) == repository


@pytest.mark.parametrize(
    "command",
    [
        "mkdir -p new/deep && echo x > new/deep/file && rm calc.py && mv list.txt 'a list.txt'",
        r"printf '\211PNG\0two' > logo.png; printf 'a\r\nb' > list.txt; touch $(printf 'caf\351')",
        "chmod +x calc.py; rm list.txt; ln -s ./calc.py list.txt; ln -s nowhere dangling",
        "rm list.txt && mkdir -p list.txt/in && echo x > list.txt/in/file",
        "echo a > kept.db && git add -f kept.db",
    ],
    ids=["new-deleted-renamed", "bytes", "modes-links", "file-to-folder", "tracked-though-ignored"],
)
async def test_every_kind_of_change_is_taken_back_and_made_again_exactly(work, project, command):
    before = disk(project)
    call = await work.run(command)
    after = disk(project)
    outcome = await take_back(work, call)
    assert disk(project) == before and not Path("new").exists()
    await undo(work, outcome)
    assert disk(project) == after != before


@pytest.mark.parametrize(
    ("command", "later", "where"),
    [
        ("sed -i 's/item 7;/A/' list.txt", "sed -i 's/A/B/' list.txt", ("list.txt", "same lines", ((7, 7),))),
        ("echo a > new", "echo b >> new", ("new", "the step made it", ())),
        ("cp list.txt new", "mv new newer", ("new", "renamed to newer", ())),
        ("rm list.txt", "echo b > list.txt", ("list.txt", "made again", ())),
        (
            "rm list.txt",
            "mkdir list.txt; echo b > list.txt/mine.db",
            ("list.txt", "mine.db is in the way", ()),
        ),
        ("echo a >> list.txt", "rm list.txt", ("list.txt", "deleted since", ())),
        ("echo a >> logo.png", "echo b >> logo.png", ("logo.png", "binary", ())),
        ("echo a >> list.txt", "ln -sf logo.png list.txt", ("list.txt", "link", ())),
        ("echo a > new", "echo new >> .gitignore; echo b >> new", ("new", "leave it out", ())),
    ],
)
async def test_a_conflict_says_where_and_changes_no_file(work, project, command, later, where):
    call = await work.run(f"{command}; echo '# also' >> calc.py")
    subprocess.run(later, shell=True, check=True)
    before, plan = disk(project), await plan_for(work, call)
    [conflict] = plan.conflicts
    assert (conflict.path, conflict.lines) == where[::2] and where[1] in conflict.reason
    with pytest.raises(AnnaError, match="Nothing was changed"):
        await apply_revert(work.workspace, plan)
    assert disk(project) == before


async def test_later_edits_follow_a_rename_in_either_direction(work):
    edit = await work.change("list.txt", "item 5;", "FIVE")
    rename = await work.run("mv list.txt items.txt")
    edit_outside(work, "items.txt", "item 30;", "MINE")
    await take_back(work, edit)
    assert Path("items.txt").read_text() == LIST.replace("item 30;", "MINE")
    await take_back(work, rename)
    assert Path("list.txt").read_text() == LIST.replace("item 30;", "MINE") and not Path("items.txt").exists()


async def test_files_that_snapshots_leave_out_stay_and_are_named(work):
    call = await work.run("mkdir app; echo a | tee app/main.py app/data.db app/.env; echo '' > .gitignore")
    work.outside("app/data.db", "Rows.")
    ignoring = await work.run("echo '*.db' > .gitignore; echo b > app/.env; echo b > other.db")
    plan = await plan_for(work, ignoring)
    assert [file.path for file in plan.files] == [".gitignore"] and "app/.env" in plan.warnings[0]
    await apply_revert(work.workspace, plan)
    assert [each.path for each in (await plan_for(work, call)).conflicts] == ["app/data.db"]
    assert [Path(name).read_text() for name in ("app/data.db", "app/.env", "other.db")] == [
        "Rows.",
        "b\n",
        "b\n",
    ]


async def test_a_file_that_only_came_into_view_is_not_deleted(work):
    work.outside("orders.db", "Rows.")
    await take_back(work, await work.run("echo __pycache__/ > .gitignore"))
    assert Path("orders.db").read_text() == "Rows." and "*.db" in Path(".gitignore").read_text()


@pytest.mark.parametrize("source", ["orders.db", "../orders.csv"], ids=["ignored", "outside"])
async def test_a_file_that_was_moved_into_view_is_not_deleted(work, source):
    Path(source).write_text("Rows.\n")
    for each in (source, "list.txt"):
        os.utime(each, (0, 0))
    first = await work.step_of(await work.run(f"mv {source} rows.csv; mv list.txt items.txt; echo a > new"))
    await work.run("echo More. >> rows.csv")
    plan = await plan_rollback(work.workspace, first.id, keeps_step=False)
    assert plan.warnings[-1].endswith("may be the only copy: rows.csv.")
    await apply_revert(work.workspace, plan)
    assert (Path("rows.csv").read_text(), Path("list.txt").read_text()) == ("Rows.\n", LIST)
    assert not Path("items.txt").exists() and not Path("new").exists()


async def test_a_private_file_that_is_renamed_back_stays_private(work):
    Path("list.txt").chmod(0o600)
    await take_back(work, await work.run("mv list.txt items.txt"))
    assert Path("list.txt").stat().st_mode & 0o777 == 0o600


async def test_a_private_file_that_was_deleted_comes_back_private(work):
    await work.run("chmod 600 list.txt logo.png; chmod 700 calc.py; echo | tee -a list.txt logo.png calc.py")
    await work.run("chmod 644 logo.png; echo >> logo.png")
    await take_back(work, await work.run("rm list.txt logo.png calc.py"))
    modes = [Path(name).stat().st_mode & 0o777 for name in ("list.txt", "calc.py", "logo.png")]
    assert modes == [0o600, 0o700, Path("test_calc.py").stat().st_mode & 0o777]


async def test_nothing_is_written_through_a_link_and_permissions_stay(work, home):
    work.outside("docs/guide.md", "Guide.")
    edit, removal = await work.change("list.txt", "item 5;", "FIVE"), await work.run("rm -r docs")
    os.link("list.txt", home / "hard")
    Path("list.txt").chmod(0o600)
    await take_back(work, edit)
    assert "FIVE" in (home / "hard").read_text() and Path("list.txt").stat().st_mode & 0o777 == 0o600
    plan = await plan_for(work, removal)
    (home / "elsewhere").mkdir()
    Path("docs").symlink_to(home / "elsewhere")
    with pytest.raises(AnnaError, match="changed since the preview"):
        await apply_revert(work.workspace, plan)
    assert (await plan_for(work, removal)).conflicts[0].reason == "docs is in the way"
    assert not any((home / "elsewhere").iterdir())


async def test_a_file_that_changed_after_the_preview_stops_all_but_another_file_does_not(work, project):
    call = await work.run("echo '# a' | tee -a calc.py list.txt")
    plan = await plan_for(work, call)
    edit_outside(work, "list.txt", "item 3;", "MINE")
    before = disk(project)
    with pytest.raises(AnnaError, match=r"list\.txt has changed since the preview"):
        await apply_revert(work.workspace, plan)
    assert disk(project) == before
    plan = await plan_for(work, call)
    work.outside("notes.txt", "Mine.")
    assert (await apply_revert(work.workspace, plan)).step.paths == ["calc.py", "list.txt"]


async def test_what_is_saved_during_a_revert_is_not_taken_for_a_part_of_it(work, monkeypatch):
    call, replace = await work.change("list.txt", "item 5;", "FIVE"), Path.replace

    def replace_while_an_editor_saves(draft, file):
        if Path(file).name == "list.txt":
            work.outside("notes.txt", "Mine.")
        return replace(draft, file)

    monkeypatch.setattr(Path, "replace", replace_while_an_editor_saves)
    await take_back(work, call)
    steps = [(step.by, step.paths) for step in await work.steps()]
    assert steps[1:] == [("outside", ["notes.txt"]), ("anna", ["list.txt"])]


async def test_a_revert_that_is_interrupted_is_finished_and_recorded(work, monkeypatch):
    plan = await plan_for(work, await work.run("echo '# a' | tee -a calc.py list.txt"))
    loop, replace = asyncio.get_running_loop(), Path.replace

    def replace_as_the_user_quits(draft, file):
        if Path(file).name == "calc.py":
            loop.call_soon_threadsafe(revert.cancel)
        return replace(draft, file)

    monkeypatch.setattr(Path, "replace", replace_as_the_user_quits)
    revert = asyncio.create_task(apply_revert(work.workspace, plan))
    await asyncio.wait([revert])
    assert revert.cancelled() and Path("list.txt").read_text() == LIST
    assert [(step.by, step.paths) for step in await work.steps()][1:] == [("anna", ["calc.py", "list.txt"])]


async def test_a_write_that_fails_puts_back_the_files_before_it(work, project, monkeypatch):
    plan = await plan_for(work, await work.run("echo '# a' | tee -a calc.py list.txt"))
    before, replace = disk(project), Path.replace

    def fail_at_the_list(draft, file):
        if Path(file).name == "list.txt":
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(draft, file)

    monkeypatch.setattr(Path, "replace", fail_at_the_list)
    with pytest.raises(AnnaError, match=r"list\.txt could not be written: No space .* Nothing was changed"):
        await apply_revert(work.workspace, plan)
    assert disk(project) == before


async def test_a_kill_at_any_write_loses_nothing_and_the_same_command_finishes(work, project):
    call = await work.run(
        "echo '# a' >> calc.py; mv list.txt moved.txt; rm logo.png; mkdir logo.png; echo x > logo.png/new"
    )
    edit_outside(work, "calc.py", "def add", "import os\n\n\ndef add")
    edit_outside(work, "moved.txt", "item 3;", "MINE")
    step, before = await work.step_of(call), disk(project)
    outcome = await take_back(work, call)
    after = disk(project)
    assert b"MINE" in after["list.txt"][0] and b"import os" in after["calc.py"][0]
    await undo(work, outcome)
    for write in count():
        killed = subprocess.run(
            [sys.executable, "-c", KILLED_AT_A_WRITE, "revert", step.id, "-y", str(write)]
        )
        if not killed.returncode:
            break
        left = disk(project)
        assert killed.returncode == -signal.SIGKILL and {"list.txt", "moved.txt"} & left.keys()
        assert all(left.get(name) in (before.get(name), after.get(name)) for name in before | after)
        if (plan := await plan_for(work, call)).changes:
            await apply_revert(work.workspace, plan)
        assert disk(project) == after
        for name in after.keys() - before.keys():
            Path(name).unlink()
        write_files(project, {name: content for name, (content, _) in before.items()})
    assert write > 6


@pytest.mark.parametrize("write", [4, 5])
async def test_what_a_killed_revert_wrote_is_annas_step_and_the_agent_is_told(work, workspace, write):
    step = await work.step_of(await work.run("for name in a b c; do echo x > $name.txt; done; rm logo.png"))
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_A_WRITE, "revert", step.id, "-y", str(write)])
    gone = [name for name in ("a.txt", "b.txt", "c.txt") if not Path(name).exists()]
    assert killed.returncode == -signal.SIGKILL and gone
    edit_outside(work, "list.txt", "item 3;", "MINE")
    await work.run("true > later.txt")
    _, own, outside, _ = await steps_of(workspace, work.session)
    assert (own.by, own.paths) == (Actor.ANNA, [*gone, "logo.png"])
    assert (outside.by, outside.paths) == (Actor.OUTSIDE, ["list.txt"])
    assert own.summary == f"Took back part of {step.id}"
    [note] = await directives.of_session(workspace.database, work.session)
    assert note.text.count("was deleted") == len(gone) and "logo.png is back" in note.text


async def test_a_session_goes_back_to_a_step_and_the_work_of_others_stays(work, project):
    first = await work.step_of(await work.change("list.txt", "item 5;", "ONE"))
    await work.change("list.txt", "ONE", "TWO")
    await work.write("new.py", "x = 1\n")
    edit_outside(work, "list.txt", "item 15;", "MINE")
    await work.change("new.py", "1", "2")
    await work.next_session().change("list.txt", "item 25;", "THEIRS")
    await work.change("list.txt", "TWO", "THREE")
    before, kept = disk(project), LIST.replace("item 15;", "MINE").replace("item 25;", "THEIRS")
    plan = await plan_rollback(work.workspace, first.id)
    assert len(plan.steps) == 4 and "outside the agent" in plan.warnings[0]
    outcome = await apply_revert(work.workspace, plan)
    assert Path("list.txt").read_text() == kept.replace("item 5;", "ONE") and not Path("new.py").exists()
    await undo(work, outcome)
    assert disk(project) == before
    await apply_revert(work.workspace, await plan_rollback(work.workspace, first.id, keeps_step=False))
    assert Path("list.txt").read_text() == kept


async def test_what_git_brought_is_left_to_git(work, project):
    git(project, "switch", "-c", "other")
    work.outside("other.txt", "Theirs.")
    git(project, "add", ".")
    git(project, "commit", "-m", "Other")
    git(project, "switch", "main")
    with pytest.raises(AnnaError, match="Take it back with git"):
        await plan_for(work, await work.run("git switch other"))
    plan = await plan_for(work, await work.run("git switch main; echo a >> list.txt"))
    assert [file.path for file in plan.files] == ["list.txt"] and "git brought" in plan.warnings[0]


async def test_of_a_file_that_git_brought_and_the_same_call_edited_only_the_edit_goes(work, project):
    git(project, "switch", "-c", "other")
    work.outside("list.txt", theirs := LIST.replace("item 5;", "THEIRS"))
    git(project, "commit", "-am", "Other")
    git(project, "switch", "main")
    await take_back(work, await work.run("git merge other && echo a >> list.txt"))
    assert Path("list.txt").read_text() == theirs


@pytest.mark.parametrize("command", ["git reset --hard HEAD~", "git checkout -f HEAD~"])
async def test_uncommitted_work_that_git_threw_away_comes_back(work, project, command):
    write_files(project, {"list.txt": "Committed.\n", "calc.py": "", "new.txt": "New.\n"})
    git(project, "add", ".")
    git(project, "commit", "-m", "More")
    mine = {"list.txt": "Mine.\n"} | ({"new.txt": "Mine too.\n"} if "reset" in command else {})
    write_files(project, mine)
    await take_back(work, await work.run(command))
    assert {name: Path(name).read_text() for name in mine} == mine
    assert "def add" in Path("calc.py").read_text()


async def test_a_project_that_has_moved_is_changed_in_its_new_folder(work, workspace, project, monkeypatch):
    step = await work.step_of(await work.change("list.txt", "item 5;", "FIVE"))
    monkeypatch.chdir(project.rename(project.with_name("store")))
    await apply_revert(workspace, await plan_revert(workspace, step.id))
    assert Path("list.txt").read_text() == LIST and not project.exists()


async def test_a_revert_is_refused_without_its_snapshots_or_its_worktree(work, workspace, project):
    step = await work.step_of(await work.change("list.txt", "item 5;", "FIVE"))
    shutil.rmtree(root_beside(workspace.database.path))
    with pytest.raises(AnnaError, match="no longer kept"):
        await plan_revert(workspace, step.id)
    await set_preference(workspace, "snapshots", "false")
    with pytest.raises(AnnaError, match="Snapshots are off"):
        await plan_revert(workspace, step.id)
    shutil.rmtree(project / ".git")
    with pytest.raises(AnnaError, match="no longer at"):
        await plan_revert(workspace, step.id)
