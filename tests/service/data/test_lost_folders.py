"""Forgetting and excluding a project whose folders have been removed or moved."""

import shutil

import pytest

from anna_tui.config import Config
from anna_tui.errors import AnnaError
from anna_tui.service.data.forget import Target, forget, project_to_forget
from anna_tui.service.memory.queries import latest_edits, open_memory
from anna_tui.service.sessions import all_sessions
from anna_tui.service.workspace import open_workspace
from tests.support.repositories import RULE, decide, git, init, rules_in, worked
from tests.support.traces import MARKER, files_with


async def stored(workspace, *sessions):
    """The project of each stored session, once these have been imported."""
    for work in sessions:
        await work.store(workspace)
    return {each.id: each.project_folder for each in await all_sessions(workspace)}


async def forget_project(workspace, folder):
    return await forget(workspace, Target(project=await project_to_forget(workspace, str(folder))))


async def test_removed_worktrees_and_sub_folders_belong_to_their_repository(workspace, home):
    top = init(home / "cart")
    folders = {"inside": top / ".claude/worktrees/fix", "outside": home / "fix", "deleted": home / "try"}
    git(top, "worktree", "add", "-b", "deleted", folders["deleted"])
    shutil.rmtree(folders["deleted"])
    git(top, "worktree", "add", "-b", "outside", folders["outside"])
    await decide(workspace, top)
    git(top, "worktree", "add", "-b", "inside", folders["inside"])
    git(top, "worktree", "remove", folders["inside"])
    git(top, "worktree", "remove", folders["outside"])
    folders |= {"below": top / "old", "neighbour": home / "cart-neighbour"}
    found = await stored(workspace, *(worked(folder, home, name) for name, folder in folders.items()))
    assert found == dict.fromkeys(folders, str(top)) | {"neighbour": str(folders["neighbour"])}
    project, _ = await open_memory(workspace, str(top))
    files = {
        story.edit.origin.session_id: story.edit.change.file
        for story in await latest_edits(workspace, project)
    }
    assert files == {"inside": "cart.py", "outside": "cart.py", "deleted": "cart.py", "below": "old/cart.py"}
    await forget_project(workspace, top)
    assert list(await stored(workspace)) == ["neighbour"]


@pytest.mark.parametrize("names", [["fix"], ["fix", "cart"]])
async def test_a_worktree_that_was_imported_before_its_repository_is_forgotten_with_it(
    workspace, home, names
):
    git(top := init(home / "cart"), "worktree", "add", home / "fix")
    shutil.rmtree(home / "fix")
    await stored(workspace, *(worked(home / name, home, name) for name in names))
    assert sorted((await forget_project(workspace, top)).sessions) == sorted(names)


async def test_a_deleted_repository_is_forgotten_with_its_sub_folders(workspace, home):
    await stored(workspace, *(worked(home / each, home, each[-3:]) for each in ("old", "old/src", "old-two")))
    await forget_project(workspace, home / "old")
    assert list(await stored(workspace)) == ["two"]


async def test_a_folder_is_forgotten_without_the_projects_that_were_beneath_it(workspace, home):
    top, plain = init(home / "cart"), home / "notes"
    plain.mkdir()
    folders = {"top": top, "nested": init(top / "vendor"), "plain": plain, "deleted": plain / "deleted"}
    await stored(workspace, *(worked(folder, home, name) for name, folder in folders.items()))
    shutil.rmtree(top / "vendor")
    await forget_project(workspace, top)
    await forget_project(workspace, plain)
    assert sorted(await stored(workspace)) == ["deleted", "nested"]


async def test_a_slip_of_the_keys_does_not_forget_the_repository_around_it(workspace, home):
    await decide(workspace, top := init(home / "cart"))
    with pytest.raises(AnnaError, match=f"To forget all of the project {top}, name that"):
        await forget_project(workspace, top / "tpyo")


async def test_the_old_path_forgets_a_deleted_repository_but_not_a_renamed_one(workspace, home):
    await decide(workspace, old := init(home / "cart"))
    new = old.rename(home / "basket")
    await forget_project(workspace, init(old))
    assert await rules_in(workspace, new) == [RULE]
    shutil.rmtree(new)
    assert (await forget_project(workspace, init(new))).decisions == 1


async def test_a_forgotten_project_stays_out_by_all_its_folders_and_leaves_no_path(workspace, home):
    git(old := init(home / f"{MARKER}-old"), "worktree", "add", worktree := home / f"{MARKER}-fix")
    await decide(workspace, old)
    git(old, "worktree", "remove", worktree)
    new = old.rename(home / f"{MARKER}-new")
    unseen = [worked(each, home, str(n)) for n, each in enumerate((old, old / "src", worktree, new))]
    await forget_project(workspace, new)
    assert not files_with()
    assert not await stored(workspace, *unseen)


@pytest.mark.parametrize("entry", ["clients", f"clients/{MARKER}"])
async def test_a_removed_worktree_stays_excluded_until_the_entry_goes(home, entry):
    git(top := init(home / "clients" / MARKER), "worktree", "add", worktree := home / f"{MARKER}-fix")
    first, second = worked(worktree, home, "first"), worked(worktree / "src", home, "second")
    async with open_workspace(config=Config(excluded_projects=(entry,))) as workspace:
        assert not await stored(workspace, first)
        git(top, "worktree", "remove", worktree)
        assert not await stored(workspace, first, second)
        assert not files_with()
    async with open_workspace(config=Config(excluded_projects=("other",))) as workspace:
        assert len(await stored(workspace, first, second)) == 2


@pytest.mark.parametrize(("entry", "sessions"), [("clients/cart", []), ("clients", ["monday"])])
async def test_an_exclusion_follows_the_repository_that_it_names(home, entry, sessions):
    old = init(home / "clients" / "cart")
    async with open_workspace(config=Config(excluded_projects=(entry,))) as workspace:
        assert list(await stored(workspace, worked(old.rename(home / "cart"), home, "monday"))) == sessions
