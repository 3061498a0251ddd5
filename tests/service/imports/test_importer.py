import json
import os

import pytest

from anna_tui.errors import AnnaError
from anna_tui.service.imports.importer import import_paths, import_session
from anna_tui.service.sessions import all_sessions
from anna_tui.service.workspace import open_workspace
from tests.support.clients import ClaudeCode
from tests.support.followers import following
from tests.support.proxy import eventually, proxy_for
from tests.support.transcripts import SESSION, ClaudeLog, CodexLog, labels

pytestmark = pytest.mark.slow


async def dump(workspace):
    tables = ("blocks", "versions", "turns", "contents")
    return [await workspace.database.rows(f"SELECT * FROM {table}") for table in tables]


async def test_importing_again_changes_nothing(workspace, project):
    log = ClaudeLog(project / "a.jsonl")
    log.chat(3)
    await import_paths(workspace, [project])
    before = await dump(workspace)
    assert (await import_paths(workspace, [project])).unchanged == 1
    os.utime(log.path, (1, 1))
    assert (await import_paths(workspace, [project])).imported == 1
    assert await dump(workspace) == before


async def test_a_file_imported_as_it_grows_ends_as_one_imported_whole(workspace, project):
    whole, growing = ClaudeLog(project / "a.jsonl"), project / "growing.jsonl"
    whole.chat(2)
    whole.reply("One part,", "and another.")
    whole.compact()
    whole.tool("Bash", {"command": "ls"}, "a.txt")
    data = whole.path.read_bytes()
    for end in [*range(400, len(data), 170), len(data)]:
        growing.write_bytes(data[:end])
        await import_paths(workspace, [growing])
    async with open_workspace(project / "other.db") as other:
        await import_paths(other, [whole.path])
        for query in (
            "SELECT * FROM turns ORDER BY number",
            "SELECT * FROM blocks",
            "SELECT head FROM sessions",
        ):
            assert await workspace.database.rows(query) == await other.database.rows(query)


async def test_the_agents_own_folders_are_found_newest_first(workspace, home, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "claude elsewhere"))
    older = ClaudeLog(home / "claude elsewhere/projects/-srv-shop/a.jsonl", session="older")
    older.chat(1)
    os.utime(older.path, (1, 1))
    CodexLog(home / ".codex/sessions/2026/12/01/rollout-b.jsonl", session="newer").message("user", "Hello.")
    seen = []
    report = await import_paths(workspace, [], lambda done, total: seen.append(done / total))
    assert report.sessions == ["newer", "older"]
    assert seen == sorted(seen) and seen[-1] == 1


async def test_a_bad_file_does_not_stop_the_others(workspace, project):
    ClaudeLog(project / "good.jsonl").chat(1)
    (project / "events.jsonl").write_text('{"event": "click"}\n')
    (project / "photo.png").write_bytes(b"\x89PNG\x00\xff")
    (project / "wide.jsonl").write_text((project / "good.jsonl").read_text(), encoding="utf-16")
    (project / "loop.jsonl").symlink_to("loop.jsonl")
    report = await import_paths(workspace, [project, project / "photo.png"])
    assert (report.imported, report.not_transcripts) == (2, 1)
    assert "photo.png is not a transcript of Claude Code" in report.failures[0]
    with pytest.raises(AnnaError, match="No such file"):
        await import_session(workspace, project / "missing.jsonl")


def log_of(client, project):
    """The transcript that Claude Code would have written of a scripted conversation."""
    log = ClaudeLog(project / "session.jsonl", session=client.id)
    log.chat(2)  # from before the session was resumed through anna
    for received in client.proxy.provider.received:
        log.user(received.body["messages"][-1]["content"][0]["text"])
        log.reply(*received.reply["content"], id=received.reply["id"])
    return log


async def test_a_transcript_adds_the_turns_that_the_wire_missed_and_changes_no_others(
    workspace, provider, project
):
    async with proxy_for(workspace, provider) as proxy:
        client = ClaudeCode(proxy)
        await client.ask("First on the wire.")
        await client.ask("Second on the wire.")
        head, usages = labels(await client.view()), [turn.usage for turn in await client.turns()]
    view = await log_of(client, project).view(workspace)
    assert [(turn.number, turn.source) for turn in view.turns] == [
        (1, "transcript"),
        (2, "transcript"),
        (3, "wire"),
        (4, "wire"),
    ]
    assert (labels(view), [turn.usage for turn in view.turns[2:]]) == (head, usages)


async def test_the_wire_takes_over_a_turn_that_the_transcript_told_first(proxy, workspace, project):
    client, log = ClaudeCode(proxy), ClaudeLog(project / "a.jsonl", session="s")
    client.id = "s"
    log.user("Hello.")
    log.reply("Done.", id=f"msg_{proxy.provider.server_port}_000_1")
    [before] = [
        entry.block.id for entry in (await log.view(workspace)).entries if entry.subject.label == "Hello."
    ]
    await client.ask("Hello.")
    view = await client.view()
    assert [turn.source for turn in view.turns] == ["wire"]
    assert before in view.zone_of and view.zones["primacy"][0].block.kind == "tool_definition"


async def test_followers_pick_up_new_files_and_growth_once(workspace, home):
    async def turns_are(expected):
        return {session.id: session.turns for session in await all_sessions(workspace)} == expected

    log = ClaudeLog(home / ".claude/projects/shop/a.jsonl")
    log.chat(1)
    async with following(workspace), following(workspace):
        await eventually(lambda: turns_are({SESSION: 1}))
        log.chat(2)
        log.append(json.dumps(log.records[0])[:40])
        ClaudeLog(home / ".claude/projects/other/b.jsonl", session="b").chat(1)
        await eventually(lambda: turns_are({SESSION: 3, "b": 1}), seconds=60)
    assert await workspace.database.rows("SELECT * FROM leases") == []


async def test_a_folder_that_arrives_full_is_followed(workspace, home):
    async def sessions_are(*expected):
        return {session.id for session in await all_sessions(workspace)} == set(expected)

    ClaudeLog(home / ".claude/projects/shop/a.jsonl").chat(1)
    ClaudeLog(home / "elsewhere/b.jsonl", session="b").chat(1)
    async with following(workspace):
        await eventually(lambda: sessions_are(SESSION))
        (home / "elsewhere").rename(home / ".claude/projects/other")
        await eventually(lambda: sessions_are(SESSION, "b"))
