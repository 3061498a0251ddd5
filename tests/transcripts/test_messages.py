import json

import pytest

from anna_tui.service.context.view import view_context
from anna_tui.service.imports.importer import import_paths, import_session

ASK = {"role": "user", "content": "List."}
BODIES = {
    "messages": {
        "system": "Be brief.",
        "tools": [{"name": "ls", "input_schema": {}}],
        "messages": [
            ASK,
            {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "ls", "input": {}}]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": "x"}]},
        ],
    },
    "chat": {
        "tools": [{"type": "function", "function": {"name": "ls"}}],
        "messages": [
            {"role": "system", "content": "Be brief."},
            ASK,
            {"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "ls", "arguments": "{}"}}]},
            {"role": "tool", "tool_call_id": "a", "content": "x"},
        ],
    },
    "responses": {
        "instructions": "Be brief.",
        "tools": [{"type": "function", "name": "ls"}],
        "input": [
            {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "List."}]},
            {"type": "function_call", "call_id": "a", "name": "ls", "arguments": "{}"},
            {"type": "function_call_output", "call_id": "a", "output": "x"},
        ],
    },
    "gemini": {
        "systemInstruction": {"parts": [{"text": "Be brief."}]},
        "tools": [{"functionDeclarations": [{"name": "ls"}]}],
        "contents": [
            {"role": "user", "parts": [{"text": "List."}]},
            {"role": "model", "parts": [{"functionCall": {"id": "a", "name": "ls", "args": {}}}]},
            {"role": "user", "parts": [{"functionResponse": {"id": "a", "response": {"output": "x"}}}]},
        ],
    },
}


async def kinds_in(workspace, path, value):
    path.write_text(json.dumps(value))
    view = await view_context(workspace, (await import_session(workspace, path))[0])
    assert len(view.turns) == 1 and view.used > 0
    return [entry.block.kind for entry in view.entries if entry.block.kind != "unseen"]


@pytest.mark.parametrize("dialect", BODIES)
async def test_a_body_and_its_bare_list_of_messages_are_read(workspace, project, dialect):
    body, said = BODIES[dialect], ["message", "tool_call", "tool_result"]
    assert await kinds_in(workspace, project / "body", body) == ["tool_definition", "system", *said]
    assert (await kinds_in(workspace, project / "list", list(body.values())[-1]))[-3:] == said


async def test_a_file_that_grows_is_one_session_and_one_that_is_replaced_is_another(workspace, project):
    path, ids = project / "messages.json", []
    for messages in (
        [ASK],
        [ASK, {"role": "assistant", "content": "x"}],
        [{"role": "user", "content": "No."}],
    ):
        path.write_text(json.dumps(messages))
        ids.append((await import_session(workspace, path))[0])
    assert ids[0] == ids[1] != ids[2]


async def test_each_body_in_a_file_is_a_session(workspace, project):
    (project / "log.jsonl").write_text("".join(json.dumps(body) + "\n" for body in BODIES.values()))
    assert len(set((await import_paths(workspace, [project])).sessions)) == 4


async def test_other_names_for_roles_are_understood_and_an_unknown_one_is_named(workspace, project):
    roles = ("Human", "AI", "narrator")
    (project / "chat.json").write_text(json.dumps([{"role": role, "content": "Hello."} for role in roles]))
    [warning] = (await import_paths(workspace, [project])).warnings
    assert "'narrator'" in warning
    assert await workspace.database.value("SELECT turns FROM sessions") == 1
