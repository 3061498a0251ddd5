"""Which repositories are one project, with real git."""

import asyncio
import os
import shutil
import subprocess

import pytest

from anna_tui.service.memory.queries import open_memory
from anna_tui.service.projects.identity import place_of, register
from tests.support.repositories import RULE, clone, commit, decide, git, init, rules_in


def copy(source, target, *options):
    subprocess.run(["cp", "-r", *options, source, target], check=True)
    return target


def rename(source, target):
    target.parent.mkdir(exist_ok=True)
    source.rename(target)


def move_across_file_systems(source, target):
    """As `mv` does it: the files are new, and keep their times."""
    shutil.copytree(source, target, symlinks=True)
    shutil.rmtree(source)


def copy_without_times(source, target):
    target.parent.mkdir(exist_ok=True)
    copy(source, target)
    shutil.rmtree(source)


@pytest.fixture
def old(home):
    return home / "code" / "cart"


@pytest.fixture
def origin(home):
    return init(home / "origin", commits=3)


@pytest.mark.parametrize("move", [rename, move_across_file_systems, copy_without_times])
@pytest.mark.parametrize("to", ["code/cart-v2", "elsewhere/cart"])
async def test_a_moved_repository_keeps_its_rule_and_a_new_one_in_its_place_has_its_own(
    workspace, home, old, move, to
):
    await decide(workspace, init(old))
    move(old, home / to)
    init(old)
    assert await rules_in(workspace, old) == []
    await decide(workspace, old, "Use tabs.")
    assert await rules_in(workspace, home / to) == [RULE]
    assert await rules_in(workspace, old) == ["Use tabs."]


async def test_a_plain_folder_in_its_place_does_not_inherit(workspace, home, old):
    await decide(workspace, init(old))
    old.rename(home / "moved")
    old.mkdir()
    assert await rules_in(workspace, old) == []


@pytest.mark.parametrize("commits", [0, 1])
async def test_a_repository_made_again_is_another_even_with_the_same_inode(workspace, old, commits):
    await decide(workspace, init(old, commits=commits))
    for entry in (old / ".git").iterdir():
        shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
    assert await rules_in(workspace, init(old, commits=commits)) == []


async def test_two_repositories_can_trade_places(workspace, home):
    first = init(home / "first")
    await decide(workspace, first)
    second = copy(first, home / "second", "-a")
    await decide(workspace, second, "Use tabs.")
    for source, target in ((first, home / "aside"), (second, first), (home / "aside", second)):
        source.rename(target)
    assert [await rules_in(workspace, each) for each in (first, second)] == [["Use tabs."], [RULE]]


@pytest.mark.parametrize("options", [(), ("--depth", "1")])
async def test_two_clones_are_two_projects_whatever_becomes_of_the_first(
    workspace, home, origin, old, options
):
    await decide(workspace, clone(origin, old, *options))
    other = clone(origin, home / "other", *options)
    assert await rules_in(workspace, other) == []
    rename(old, home / "far" / "away")
    assert await rules_in(workspace, other) == []
    assert await rules_in(workspace, home / "far" / "away") == [RULE]


async def test_a_copy_is_another_project_even_once_the_original_is_renamed(workspace, home, old):
    await decide(workspace, init(old))
    backup = copy(old, home / "backup", "-a")
    assert await rules_in(workspace, backup) == []
    renamed = old.rename(old.with_name("renamed"))
    assert await rules_in(workspace, backup) == []
    assert await rules_in(workspace, copy(backup, old, "-a")) == []
    assert await rules_in(workspace, renamed) == [RULE]


@pytest.mark.parametrize("options", [(), ("--depth", "1")])
async def test_a_fresh_clone_takes_the_place_of_a_deleted_one(workspace, origin, old, options):
    await decide(workspace, clone(origin, old))
    shutil.rmtree(old)
    assert await rules_in(workspace, clone(origin, old, *options)) == [RULE]


async def test_a_fresh_clone_does_not_take_the_place_of_a_renamed_one(workspace, origin, old):
    await decide(workspace, clone(origin, old))
    renamed = old.rename(old.with_name("renamed"))
    assert await rules_in(workspace, clone(origin, old)) == []
    assert await rules_in(workspace, renamed) == [RULE]


@pytest.mark.parametrize(
    ("address", "rules"),
    [
        ("git@example.com:dev/cart.git", [RULE]),
        ("https://dev:secret@example.com/dev/cart/", [RULE]),
        ("https://example.com/dev/other.git", []),
    ],
)
async def test_an_origin_is_the_same_however_it_is_reached(workspace, old, address, rules):
    git(init(old), "remote", "add", "origin", "https://example.com/dev/cart.git")
    await decide(workspace, old)
    shutil.rmtree(old)
    git(init(old), "remote", "add", "origin", address)
    assert await rules_in(workspace, old) == rules


@pytest.mark.parametrize("options", [(), ("--template=",)])
async def test_a_first_commit_and_a_rewritten_history_change_nothing(workspace, home, old, options):
    await decide(workspace, init(old, *options, commits=0))
    commit(old)
    git(old, "remote", "add", "origin", "https://example.com/dev/cart.git")
    await open_memory(workspace, str(old))
    git(old, "commit", "--amend", "--allow-empty", "-m", "Another root")
    git(old, "reflog", "expire", "--expire=now", "--all")
    git(old, "gc", "--prune=now")
    assert await rules_in(workspace, old.rename(home / "moved")) == [RULE]


async def test_a_folder_keeps_its_rule_when_it_becomes_a_repository(workspace, home, old):
    old.mkdir(parents=True)
    await decide(workspace, old)
    await open_memory(workspace, str(init(old)))
    assert await rules_in(workspace, old.rename(home / "moved")) == [RULE]


async def test_a_submodule_is_a_project_of_its_own_and_moves_with_its_parent(workspace, home, origin, old):
    git(init(old), "submodule", "add", origin, "lib")
    await decide(workspace, old / "lib")
    moved = old.rename(home / "moved")
    assert [await rules_in(workspace, each) for each in (moved / "lib", moved, origin)] == [[RULE], [], []]
    await open_memory(workspace, str(moved / "lib"))
    shutil.rmtree(moved / "lib")
    assert await rules_in(workspace, moved / "lib" / "src") == [RULE]


async def test_worktrees_stay_with_a_repository_that_moves_without_telling_them(workspace, home, old):
    git(init(old), "worktree", "add", home / "outside")
    git(old, "worktree", "add", old / "inside")
    await decide(workspace, old)
    moved = old.rename(home / "moved")
    init(old)
    assert [await rules_in(workspace, each) for each in (home / "outside", moved / "inside")] == [[RULE]] * 2


async def test_the_worktrees_of_a_bare_repository_are_one_project(workspace, home, origin):
    bare = clone(origin, home / "cart.git", "--bare")
    for name in ("one", "two"):
        git(bare, "worktree", "add", home / name)
    await decide(workspace, home / "one")
    assert [await rules_in(workspace, each) for each in (home / "two", bare)] == [[RULE]] * 2


async def test_a_symbolic_link_leads_to_whatever_it_points_at(workspace, home, old):
    (link := home / "current").symlink_to(init(old))
    await decide(workspace, link)
    assert await rules_in(workspace, old) == await rules_in(workspace, link / "gone") == [RULE]
    await open_memory(workspace, str(link))
    link.unlink()
    assert await rules_in(workspace, link / "src") == [RULE]
    link.symlink_to(init(home / "other"))
    assert await rules_in(workspace, link) == []


@pytest.mark.parametrize("name", ["C:\\code\\cart", "src/gone", "/no\0where", "/\ud800", "/" + "x" * 5000])
async def test_a_folder_of_another_system_belongs_to_no_repository_here(workspace, project, name):
    await decide(workspace, init(project))
    assert await rules_in(workspace, name) == []


async def test_what_is_gone_from_a_home_under_git_is_not_the_home(workspace, home):
    await decide(workspace, init(home))
    assert await rules_in(workspace, home / "code" / "deleted") == []


async def test_a_repository_can_move_to_a_name_that_is_not_utf8(workspace, home, old, monkeypatch):
    await decide(workspace, init(old))
    monkeypatch.chdir(moved := old.rename(home / os.fsdecode(b"caf\xe9")))
    await open_memory(workspace)
    assert await rules_in(workspace, moved) == await rules_in(workspace, home / "caf\ufffd") == [RULE]


async def test_nothing_in_the_repository_is_written(workspace, home, old):
    def state(top):
        return {each.relative_to(top): each.stat().st_mtime_ns for each in top.rglob("*")}

    before = state(init(old))
    await decide(workspace, old)
    await open_memory(workspace, str(moved := old.rename(home / "moved")))
    assert state(moved) == before


async def test_a_project_that_is_stored_during_a_look_up_keeps_one_id(workspace, home):
    async def store(folder):
        async with workspace.database.transaction():
            return await register(workspace.database, folder)

    init(home / "cart")
    folder = str(home / "cart")
    seen, stored = await asyncio.gather(place_of(workspace.database, folder), store(folder))
    assert seen.project.id == stored.project.id
