"""What a moved repository keeps, and what the user is told of where it is."""

import gzip
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from anna_tui import paths
from anna_tui.service.data.forget import Target, forget, project_to_forget
from anna_tui.service.derive.registry import rebuild
from anna_tui.service.imports.importer import import_paths
from anna_tui.service.memory.queries import latest_edits, open_memory, what_broke
from anna_tui.service.sessions import all_sessions, get_session
from tests.support.commands import anna, anna_json, complaint
from tests.support.repositories import RULE, decide, init, work_in, worked
from tests.support.work import BAD, GOOD

pytestmark = pytest.mark.slow


async def test_a_test_left_red_before_a_move_is_mended_after_it(workspace, home):
    monday = work_in(old := init(home / "cart"), home)
    monday.break_total()
    await monday.store(workspace)
    tuesday = work_in(new := old.rename(home / "basket"), home, "tuesday")
    tuesday.ask("Mend it.")
    fix = tuesday.mend_total()
    await tuesday.store(workspace)
    project, _ = await open_memory(workspace, str(new))
    [breakage] = await what_broke(workspace, project)
    assert [each.origin.call_id for each in breakage.repair.fixes] == [fix]


async def test_a_rebuild_gives_the_same_records_though_the_session_s_folder_is_gone(workspace, home):
    (old := init(home / "cart")).joinpath("src").mkdir()
    work = work_in(old / "src", home)
    work.break_total()
    await work.store(workspace)
    project, _ = await open_memory(workspace, str(old.rename(home / "basket")))
    before = await latest_edits(workspace, project)
    await rebuild(workspace, project)
    assert await latest_edits(workspace, project) == before
    assert [story.edit.change.file for story in before] == ["src/cart.py"]


async def test_a_session_that_is_resumed_after_a_move_names_files_as_before(workspace, home):
    work = work_in(old := init(home / "cart"), home)
    work.break_total()
    await work.store(workspace)
    work.root = str(old.rename(home / "basket"))
    project, _ = await open_memory(workspace, work.root)
    work.edit("cart.py", BAD, GOOD)
    await work.store(workspace)
    assert [story.edit.change.file for story in await latest_edits(workspace, project)] == ["cart.py"] * 2


@pytest.mark.parametrize("is_replaced", [False, True])
async def test_a_late_transcript_goes_to_the_repository_that_it_was_written_in(workspace, home, is_replaced):
    await decide(workspace, old := init(home / "cart"))
    sessions = [worked(old, home, "top"), worked(old / "src", home, "below")]
    await open_memory(workspace, str(new := old.rename(home / "basket")))
    if is_replaced:
        sessions.append(worked(init(old), home, "later"))
    for work in sessions:
        await work.store(workspace)
    found = [(await get_session(workspace, work.session)).project_folder for work in sessions]
    assert found == [str(new), str(new), str(old)][: len(sessions)]


async def test_a_new_repository_does_not_inherit_from_one_that_anna_never_saw(workspace, home):
    work = work_in(old := init(home / "cart"), home)
    work.break_total()
    shutil.rmtree(old)
    await work.store(workspace)
    project, _ = await open_memory(workspace, str(init(old)))
    assert not await what_broke(workspace, project)


def test_commands_name_a_project_by_where_it_is_now(home, monkeypatch):
    work = work_in(old := init(home / "cart"), home)
    work.break_total()
    anna("import", work.log.path)
    anna("decide", RULE, "--project", old)
    monkeypatch.chdir(new := old.rename(home / "basket"))
    assert "Name its project" in complaint("why", home / "other.py")
    records = [
        *anna_json("sessions"),
        *anna_json("decisions"),
        *anna_json("search", "push"),
        *anna_json("search", "cheaper"),
        anna_json("state"),
        anna_json("facts"),
    ]
    assert {each["project"] for each in records} == {str(new)}
    assert not any("project_folder" in each for each in records)
    assert anna_json("why", new / "cart.py") == anna_json("edits", "cart.py", "--project", old) != []
    assert "test_total" in anna("brief")
    assert anna("decide", "Use tabs.", "--project", init(old)).strip().endswith(f"session of {old}.")


def test_after_a_move_no_answer_names_the_old_folder_and_files_are_found_in_the_new(home, monkeypatch):
    work = work_in(old := init(home / "cart"), home)
    work.break_total()
    anna("import", work.log.path)
    monkeypatch.chdir(new := old.rename(home / "basket"))
    assert anna_json("edits", new / "cart.py") == anna_json("edits") != []
    assert f"{new}." in anna("rebuild")
    monkeypatch.chdir(init(old))
    for command in (["edits"], ["broke"], ["decisions"], ["tried", "anything"]):
        assert str(old) in (answer := anna(*command)) and "//" not in answer


def test_a_released_store_s_project_can_move_after_the_upgrade(home, monkeypatch):
    old, release = init(home / "cart"), Path(__file__).parents[2] / "store" / "releases" / "8.db.gz"
    paths.store_file().parent.mkdir(parents=True)
    paths.store_file().write_bytes(gzip.decompress(release.read_bytes()))
    with closing(sqlite3.connect(paths.store_file())) as store, store:
        store.execute("INSERT INTO sessions SELECT 'old', NULL, agent, provider, model, ?1, ?1, title,"
            " started, last_active, 0, 0, window, 0, NULL, '', NULL, 0 FROM sessions"
            " LIMIT 1", [str(old)])  # fmt: skip
        store.execute("INSERT INTO decisions VALUES ('d-old', 'rule', ?, NULL, 1, 'critical', NULL, 'user',"
            " 'project', ?, NULL, NULL, 'active', NULL, '')", [str(old), RULE])  # fmt: skip
    anna("sessions")
    new = old.rename(home / "basket")
    assert anna_json("decisions", "--project", init(old)) == []
    monkeypatch.chdir(new)
    assert [each["text"] for each in anna_json("decisions")] == [RULE]
    assert anna_json("state")["session_id"] == "old"
    [before] = json.loads(release.with_name("8.json").read_text())["answers"]["broke --session monday"]
    anna("rebuild", "--project", "/srv/shop")
    [now] = anna_json("broke", "--project", "/srv/shop")
    assert {name: now[name] for name in before} == before


async def test_aider_s_history_moves_with_the_repository_and_is_stored_once(workspace, home):
    chat = "\n# aider chat started at 2026-01-0{} 10:00:00\n\n#### Say hello.\n\nHello.\n\n"
    (old := init(home / "cart")).joinpath(name := ".aider.chat.history.md").write_text(chat.format(1))
    await import_paths(workspace, [old / name])
    new = old.rename(home / "basket")
    (new / name).write_text(chat.format(1) + chat.format(2))
    await open_memory(workspace, str(new))
    await import_paths(workspace, [])
    assert [(each.project_folder, each.turns) for each in await all_sessions(workspace)] == [
        (str(new), 1)
    ] * 2


@pytest.mark.parametrize("reply", ["Hello.", ""])
async def test_a_forgotten_aider_chat_stays_out_after_a_move(workspace, home, reply):
    chat = f"\n# aider chat started at 2026-01-01 10:00:00\n\n#### Say hello.\n\n{reply}\n\n"
    (old := init(home / "cart")).joinpath(name := ".aider.chat.history.md").write_text(chat)
    [session_id] = (await import_paths(workspace, [old / name])).sessions
    await forget(workspace, Target(session_id=session_id))
    await import_paths(workspace, [old.rename(home / "basket") / name])
    assert await all_sessions(workspace) == []


async def test_a_forgotten_project_s_unread_aider_chats_stay_out_after_a_move(workspace, home):
    chat = "\n# aider chat started at 2026-01-01 10:00:00\n\n#### Say hello.\n\nHello.\n\n"
    (old := init(home / "cart")).joinpath(name := ".aider.chat.history.md").write_text(chat)
    await forget(workspace, Target(project=await project_to_forget(workspace, str(old))))
    await import_paths(workspace, [old.rename(home / "basket") / name])
    assert await all_sessions(workspace) == []
