import json

import pytest

from anna_tui.model.turns import Usage
from anna_tui.service.context.view import view_context
from anna_tui.service.imports.importer import import_paths
from tests.support.histories import OpenCodeSession, OpenCodeStore, remembered
from tests.support.transcripts import START, labels

LATER = int(START.timestamp() + 3600) * 1000


@pytest.fixture
def store(home):
    made = OpenCodeStore(home / ".local/share/opencode/opencode.db")
    made.connection.executescript("""
        CREATE TABLE session_v2 (id, parent_id, directory, title, revert, time_created, time_updated);
        CREATE TABLE session_message (id, session_id, type, seq, time_created, time_updated, data);
    """)
    yield made
    made.connection.close()


def save(store, session_id, messages):
    run = store.connection.execute
    run("INSERT INTO session_v2 VALUES (?, NULL, '/srv/shop', 'Cart', NULL, ?2, ?2)", (session_id, LATER))
    for seq, message in enumerate(messages):
        data = {"time": {"created": LATER + seq, "completed": LATER + seq}} | message
        row = data.pop("id", f"msg_v2_{seq}"), session_id, data.pop("type"), seq, data["time"]["created"]
        run("INSERT INTO session_message VALUES (?, ?, ?, ?, ?5, ?5, ?)", (*row, json.dumps(data)))


def reply(*content, fresh=7):
    tokens = {"input": fresh, "output": 20, "reasoning": 5, "cache": {"read": 90, "write": 3}}
    pieces = [{"type": "text", "text": each} if isinstance(each, str) else each for each in content]
    return {"type": "assistant", "model": {"id": "claude-opus-4-6"}, "content": pieces, "tokens": tokens}


def tool(id, name, given, output="", **state):
    state = {"status": "completed", "input": given, "content": [{"type": "text", "text": output}]} | state
    return {"type": "tool", "id": id, "name": name, "state": state}


WORK = [
    {"type": "user", "text": "Raise the limit."},
    {"type": "model-switched"},
    reply(
        tool("c1", "edit", {"path": "cart.py", "oldString": "10", "newString": "20"}, "Edited."),
        tool("c2", "write", {"path": "no.py", "content": "x"}, status="error", error={"message": "No room."}),
    ),
    reply(tool("c3", "shell", {"command": "pytest"}, "1 failed in 0.1s", metadata={"exit": 1}), fresh=50),
    {"type": "compaction", "status": "failed"},
    {"type": "compaction", "status": "completed", "summary": "It is 20.", "recent": ""},
    {"type": "synthetic", "text": "The date has changed."},
    reply("Raised."),
]


@pytest.mark.parametrize("source", ["both versions' tables", "the new tables", "an export"])
async def test_a_session_has_its_turns_edits_and_runs(workspace, project, store, source):
    if source == "an export":
        info = {"id": "ses_new", "location": {"directory": "/srv/shop"}}
        (project / "export.json").write_text(json.dumps({"info": info, "messages": WORK}))
    else:
        save(store, "ses_new", WORK)
    if source == "the new tables":
        store.connection.executescript("DROP TABLE session; DROP TABLE message; DROP TABLE part")
    await import_paths(workspace, [project, store.path])
    view = await view_context(workspace, "ses_new")
    assert labels(view) == ["It is 20.", "The date has changed.", "Raised."]
    assert [turn.compacted for turn in view.turns] == [False, False, True]
    assert view.turns[0].usage == Usage(100, 25, 90, 3, 5)
    assert await remembered(workspace) == ([("cart.py", "-10\n+20")], ["failed"])


async def test_a_session_that_goes_on_in_the_new_tables_is_not_doubled(workspace, store):
    old = OpenCodeSession()
    old.user("First.")
    old.reply("One.")
    store.save(old)
    await import_paths(workspace, [])
    asked, answered = ({"id": each["info"]["id"], "time": each["info"]["time"]} for each in old.messages)
    copies = [{"type": "user", "text": "First."} | asked, reply("One.") | answered]
    save(store, old.info["id"], [*copies, {"type": "user", "text": "Second."}, reply("Two.")])
    await store_changed(workspace)
    view = await view_context(workspace, old.info["id"])
    assert (labels(view), len(view.turns)) == (["First.", "One.", "Second.", "Two."], 2)


async def test_a_message_of_an_unknown_type_is_named(workspace, store):
    save(store, "ses_new", [{"type": "advice", "text": "Wait."}, {"type": "idle"}, reply("Done.")])
    [warning] = (await import_paths(workspace, [])).warnings
    assert "'advice'" in warning


async def store_changed(workspace):
    """The made-up times are older than the last import, which therefore has to be forgotten."""
    await workspace.database.run("DELETE FROM files")
    await import_paths(workspace, [])
