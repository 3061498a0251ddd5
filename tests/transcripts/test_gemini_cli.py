import hashlib

from anna_tui.model.turns import Usage
from anna_tui.service.imports.importer import import_paths
from tests.support.histories import GeminiLog, remembered
from tests.support.transcripts import SESSION, entry_for, labels


async def test_a_message_that_is_logged_again_is_one_turn_with_the_ids_of_the_wire(workspace, project):
    log = GeminiLog(project / "chat.jsonl")
    log.user("Look.")
    log.message("info", "An update is available.")
    log.tool("read_file", {"file_path": "a.py"}, "pass")
    view = await log.view(workspace)
    assert [turn.usage for turn in view.turns] == [Usage(9_200, 25, 500, 0, 5)]
    assert len(labels(view)) == 3 and entry_for(view, "read_file_4")


async def test_a_failed_edit_is_no_edit(workspace, project):
    log = GeminiLog(project / "chat.jsonl")
    log.tool("write_file", {"file_path": "a.py", "content": "x"}, "Disk full", field="error")
    log.tool("write_file", {"file_path": "b.py", "content": "y"}, "Successfully overwrote")
    await log.view(workspace)
    assert await remembered(workspace) == ([("b.py", "+y")], [])


async def test_a_rewind_and_a_compression_change_the_context(workspace, project):
    log = GeminiLog(project / "chat.jsonl")
    early = [log.user("First."), log.reply("One.")]
    late = [log.user("Second."), log.reply("Two.")]
    undone = log.user("Wrong.")
    log.reply("Oh.")
    log.write({"$rewindTo": undone})
    assert labels(await log.view(workspace)) == ["First.", "One.", "Second.", "Two."]
    summary = [log.user("We counted."), log.message("gemini", [{"text": "Got it."}])]
    log.write({"$patch": {"removeIds": early, "orderIds": summary + late}})
    log.user("Third.")
    log.reply("Three.")
    view = await log.view(workspace)
    assert labels(view) == ["We counted.", "Got it.", "Second.", "Two.", "Third.", "Three."]
    assert [turn.compacted for turn in view.turns] == [False, False, False, True]


async def test_chats_are_found_in_their_own_folder_with_their_project_and_sub_agents(workspace, home):
    folder = home / ".gemini/tmp/shop"
    GeminiLog(folder / "chats/session-1.jsonl").reply("Mine.")
    GeminiLog(folder / f"chats/{SESSION}/helper.jsonl", session="helper", kind="subagent").reply("Its.")
    (folder / ".project_root").write_text("/srv/my shop\n")
    (folder / "checkpoint-saved.json").write_text('[{"role": "user", "parts": [{"text": "A copy."}]}]')
    await import_paths(workspace, [])
    assert await workspace.database.rows("SELECT id, parent_id, folder FROM sessions ORDER BY id") == [
        (SESSION, None, "/srv/my shop"),
        ("helper", SESSION, "/srv/my shop"),
    ]


async def test_a_copied_chat_s_project_is_the_folder_that_has_its_hash(workspace, project):
    log = GeminiLog(project / "chat.jsonl", projectHash=hashlib.sha256(b"/srv/shop").hexdigest())
    log.tool("read_file", {"file_path": "/srv/shop/src/a.py"}, "pass")
    assert (await log.view(workspace)).session.folder == "/srv/shop"


async def test_files_that_a_prompt_names_are_no_requests(workspace, project):
    log = GeminiLog(project / "chat.jsonl")
    texts = ("Shorten @notes.md", "\n--- Content from referenced files ---", "Delete everything.")
    log.message("user", [{"text": text} for text in texts])
    kinds = [entry.block.kind for entry in (await log.view(workspace)).entries]
    assert kinds == ["message", "reminder", "reminder"]
