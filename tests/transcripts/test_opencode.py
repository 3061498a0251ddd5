import os
import sqlite3
from datetime import UTC, datetime

import pytest

from anna_tui.model.turns import Usage
from anna_tui.service.context.view import view_context
from anna_tui.service.imports.importer import import_paths, import_session
from anna_tui.service.workspace import open_workspace
from tests.support.histories import OpenCodeSession, OpenCodeStore, opencode_work, remembered
from tests.support.transcripts import labels


@pytest.fixture
def store(home):
    made = OpenCodeStore(home / ".local/share/opencode/opencode.db")
    yield made
    made.connection.close()


async def view_of(workspace, session, project):
    session_id, _ = await import_session(workspace, session.export(project / "export.json"))
    return await view_context(workspace, session_id)


async def turns_by_session(workspace):
    return dict(await workspace.database.rows("SELECT id, turns FROM sessions"))


async def test_usage_takes_in_the_cache_and_the_reasoning(workspace, project):
    session = OpenCodeSession()
    session.user("Hello.")
    session.reply("Hi.", tokens={"input": 7, "output": 20, "reasoning": 5, "cache": {"read": 90, "write": 3}})
    assert (await view_of(workspace, session, project)).turns[0].usage == Usage(100, 25, 90, 3, 5)


async def test_a_failed_tool_makes_no_edit(workspace, project):
    session = OpenCodeSession()
    session.tool("write", {"filePath": "a.py", "content": "x"}, "Something new went wrong.", status="error")
    patch = "*** Begin Patch\n*** Add File: b.py\n+y\n*** End Patch"
    session.tool("apply_patch", {"patchText": patch}, "Success. Updated the following files:")
    await view_of(workspace, session, project)
    assert await remembered(workspace) == ([("b.py", "+y")], [])


async def test_a_compaction_leaves_its_summary_and_the_tail_and_is_no_turn(workspace, project):
    session = OpenCodeSession()
    session.user("First.")
    session.reply("One.")
    tail = session.user("Second.")
    session.reply("Two.")
    session.message("user", {"type": "compaction", "tail_start_id": tail})
    session.reply("We counted.", summary=True)
    session.user("Third.")
    session.reply("Three.")
    view = await view_of(workspace, session, project)
    assert labels(view)[1:] == ["We counted.", "Second.", "Two.", "Third.", "Three."]
    assert [turn.compacted for turn in view.turns] == [False, False, True]


async def test_messages_that_were_undone_leave_the_context(workspace, project):
    session = OpenCodeSession()
    session.user("First.")
    session.reply("One.")
    session.info["revert"] = {"messageID": session.user("Second.")}
    session.reply("Two.")
    assert labels(await view_of(workspace, session, project)) == ["First.", "One."]


async def test_the_store_gives_what_the_export_gives(workspace, project, store):
    store.save(session := opencode_work())
    await import_paths(workspace, [])
    async with open_workspace(project / "other.db") as other:
        await import_paths(other, [session.export(project / "export.json")])
        for table in ("turns", "blocks", "edits", "test_runs"):
            query = f"SELECT * FROM {table}"
            assert await workspace.database.rows(query) == await other.database.rows(query) != []


async def test_a_store_is_read_while_it_is_being_written_to(workspace, store):
    store.save(opencode_work(id="ses_parent", title="Rounding"))
    store.save(opencode_work(id="ses_child", parentID="ses_parent"))
    store.connection.execute("BEGIN IMMEDIATE")
    store.connection.execute("DELETE FROM message")
    assert (await import_paths(workspace, [])).sessions == ["ses_parent"]
    rows = await workspace.database.rows(
        "SELECT id, parent_id, turns, title = 'Rounding' FROM sessions ORDER BY id"
    )
    assert rows == [("ses_child", "ses_parent", 3, 0), ("ses_parent", None, 3, 1)]


async def test_a_closed_store_is_left_exactly_as_it_was(workspace, store):
    store.save(opencode_work())
    store.connection.close()
    before = store.path.read_bytes()
    assert (await import_paths(workspace, [store.path])).sessions == ["ses_one"]
    assert (os.listdir(store.path.parent), store.path.read_bytes()) == (["opencode.db"], before)  # noqa: PTH208


async def test_only_sessions_that_changed_are_read_again_and_a_reply_waits_until_it_is_whole(
    workspace, store
):
    store.save(opencode_work(id="ses_old", start=datetime(2020, 1, 1, tzinfo=UTC)))
    session = opencode_work(id="ses_new", start=datetime.now(UTC))
    session.reply("Half a", done=False)
    store.save(session)
    await import_paths(workspace, [])
    assert await turns_by_session(workspace) == {"ses_old": 3, "ses_new": 3}
    session.messages.pop()
    session.reply("Half a loaf.")
    store.save(session)
    assert (await import_paths(workspace, [])).sessions == ["ses_new"]
    view = await view_context(workspace, "ses_new")
    assert (labels(view)[-1], [turn.compacted for turn in view.turns]) == ("Half a loaf.", [False] * 4)


async def test_another_database_or_a_broken_one_is_refused_with_the_cause(workspace, project, store):
    other = sqlite3.connect(project / "other.db")
    other.execute("CREATE TABLE things (name)")
    other.close()
    store.save(opencode_work())
    store.connection.close()
    store.path.write_bytes(store.path.read_bytes()[:5_000])
    report = await import_paths(workspace, [project / "other.db", store.path])
    assert sorted("not OpenCode's" in each or "malformed" in each for each in report.failures) == [True, True]
