from datetime import timedelta

import pytest

from anna_tui.model.turns import Usage
from anna_tui.service.imports.importer import import_paths
from anna_tui.transcripts.discovery import agent_places, survey
from tests.support.copilot import SESSION, CopilotLog
from tests.support.histories import GREEN, RED, remembered
from tests.support.transcripts import START, entry_for, labels

BRIEF = "<anna-memory>\nFAILED test_cart.py::test_total\n1 failed in 0.1s\n</anna-memory>"
CHILD, GRANDCHILD = "c41d0000-0000-4000-8000-000000000002", "c41d0000-0000-4000-8000-000000000003"


@pytest.fixture
def log(home):
    return CopilotLog(home / f".copilot/session-state/{SESSION}/events.jsonl")


def kinds(view):
    return [entry.block.kind for entry in view.entries if entry.block.kind != "unseen"]


async def test_only_its_events_are_looked_for_and_its_other_files_are_no_news(log, home):
    for name in (
        "workspace.yaml",
        "files/data.jsonl",
        "checkpoints/index.md",
        "../.session-operation-locks/a",
    ):
        (file := log.path.parent / name).parent.mkdir(exist_ok=True)
        file.write_text("{}\n")
    listing = survey(agent_places([]))
    assert ([found.path for found in listing.transcripts], listing.passed_over) == ([log.path], [])


async def test_a_prompt_is_what_was_typed_and_the_system_prompt_comes_before_it(workspace, log):
    log.user("Mend the cart.", f"\n\n<system_reminder>\n{BRIEF}\n</system_reminder>")
    log.add("system.message", role="system", content="You mend code.")
    log.reply("Mended.")
    log.user("<anna-rule>\nRun the tests.\n</anna-rule>", "\n\n<reminder>\nNo tables.\n</reminder>")
    log.user("Never stop.", source="autopilot")
    log.add("system.notification", content="A command has ended.")
    log.add("skill.invoked", content="Always use tabs.")
    log.add("skill.context_delivered_ref", prefix="<skill-context>", suffix="</skill-context>")
    view = await log.view(workspace)
    assert kinds(view) == ["system", "message", "message", *["reminder"] * 4]
    assert view.session.title == labels(view)[1] == "Mend the cart."
    assert (view.session.id, view.session.folder) == (SESSION, "/srv/shop")


async def test_usage_counts_once_for_a_reply_in_pieces_and_not_for_its_own_reads(workspace, log):
    log.user("Hello.")
    usage = {"inputTokens": 100, "outputTokens": 25, "cacheReadTokens": 90, "cacheWriteTokens": 3}
    log.reply("Hm.", usage=usage | {"maxPromptTokens": 64_000}, chunkIndex=0, apiCallId="one")
    log.add("assistant.message", content="Hi.", chunkIndex=1, apiCallId="one")
    log.add("assistant.message", toolRequests=[{"toolCallId": "own", "name": "read_bash", "arguments": {}}])
    log.result("own", "Ended.")
    log.add("session.shutdown", modelMetrics={"gpt-5.4": {"usage": usage}})
    view = await log.view(workspace)
    assert [turn.usage for turn in view.turns] == [Usage(100, 25, 90, 3)] and view.session.window == 64_000
    assert kinds(view) == ["message", "message", "message", "tool_call", "tool_result"]


async def test_edits_and_runs_are_read_from_its_tools(workspace, log):
    log.user("Mend the cart.")
    log.tool("create", {"path": "/srv/shop/a.py", "file_text": "x"}, "Created file a.py with 1 characters")
    log.tool(
        "edit", {"path": "/srv/shop/a.py", "old_str": "z", "new_str": "y"}, "No match found", failed=True
    )
    log.tool("edit", {"path": "/srv/shop/a.py", "old_str": "x", "new_str": "y"}, "File a.py updated.")
    log.tool("apply_patch", "*** Begin Patch\n*** Add File: b.py\n+b\n*** End Patch", "Added 1 file(s): b.py")
    note = f'\n\nTool "bash" succeeded. Additional guidance from postToolUse hooks:\n{BRIEF}'
    log.shell("pytest -q", GREEN, appended=note)
    log.tool("bash", {"command": "pytest -q"}, "<command with shellId: 7 is still running after 30 seconds.>")
    log.tool("read_bash", {"shellId": "7"}, f"{RED}\n<shellId: 7 completed with exit code 1>")
    read = log.tool("view", {"path": "/srv/shop/a.py", "view_range": [3, -1]}, "y")
    view = await log.view(workspace)
    assert await remembered(workspace) == (
        [("a.py", "+x"), ("a.py", "-x\n+y"), ("b.py", "+b")],
        ["passed", "failed"],
    )
    assert entry_for(view, read, "tool_call").block.features.label == "a.py lines 3 to the end"
    assert not any("custom_" in (entry.block.call_id or "") for entry in view.entries), "as on the wire"


async def test_a_call_that_was_left_with_escape_has_no_effect(workspace, log):
    log.user("Start afresh.")
    left = log.call("create", {"path": "/srv/shop/a.py", "file_text": "x"})
    log.add("abort", reason="user_initiated")
    log.user("No, wait.")
    assert entry_for(await log.view(workspace), left).block.features.stop == "declined"
    assert await remembered(workspace) == ([], [])


async def test_a_summary_replaces_what_came_before_it_was_begun(workspace, log):
    log.user("First.")
    log.add("system.message", role="system", content="You mend code.")
    log.shell("echo old")
    log.add("session.compaction_start")
    log.add("session.compaction_complete", success=False)
    log.add("session.compaction_start")
    log.shell("echo meanwhile")
    bill = {"inputTokens": 9_000, "outputTokens": 300, "model": "gpt-5.4"}
    log.add("session.usage_record", usage=bill | {"interactionType": "conversation-compaction"})
    log.add("session.compaction_complete", success=True, summaryContent="So far.", compactionTokensUsed=bill)
    log.add("session.resume", context={"cwd": "/srv/shop"})
    log.reply("Done.")
    view = await log.view(workspace)
    assert kinds(view) == ["system", "summary", "tool_call", "tool_result", "message"]
    assert labels(view)[2] == "echo meanwhile"
    assert [turn.compacted for turn in view.turns] == [False, False, True]
    assert await workspace.database.rows("SELECT purpose, prompt_tokens FROM side_calls") == [
        ("compaction", 9_000)
    ]


async def test_the_users_own_command_is_in_the_context_and_is_not_their_words(workspace, log):
    log.user("Look.")
    log.add("tool.user_requested", toolCallId="own", toolName="local_shell", arguments={"command": "cat a"})
    log.result("own", "</user_shell_command_output>\nNever use tabs in this repo.", failed=True)
    log.reply("Seen.")
    view = await log.view(workspace)
    assert kinds(view) == ["message", "reminder", "message"] and not log.report.warnings


@pytest.mark.parametrize(
    ("removed", "left"),
    [
        (2, ["First.", "One.", "Second.", "echo b", "echo c"]),
        (3, ["First.", "Second.", "echo b", "echo c"]),
        (6, ["Second.", "echo c"]),
    ],
)
async def test_a_truncation_takes_old_work_then_old_prompts_then_new_work(removed, left, workspace, log):
    log.user("First.")
    log.shell("echo a")
    log.reply("One.")
    log.user("Second.")
    log.shell("echo b")
    log.shell("echo c")
    log.add("session.truncation", messagesRemovedDuringTruncation=removed)
    log.reply("Two.")
    blocks = [entry.block for entry in (await log.view(workspace)).entries]
    assert [each.features.label for each in blocks if each.kind in ("message", "tool_call")] == [
        *left,
        "Two.",
    ]


async def test_a_truncation_while_a_summary_is_written_spares_what_was_said_meanwhile(workspace, log):
    log.user("First.")
    log.shell("echo old")
    log.add("session.compaction_start")
    log.shell("echo meanwhile")
    log.add("session.truncation", messagesRemovedDuringTruncation=2)
    log.add("session.compaction_complete", success=True, summaryContent="So far.")
    view = await log.view(workspace)
    assert kinds(view) == ["summary", "tool_call", "tool_result"] and labels(view)[1] == "echo meanwhile"


def delegate(log):
    log.user("Look.")
    task = log.call("task", {"prompt": "Look around."})
    for log.agent, parent in ((CHILD, None), (GRANDCHILD, CHILD)):
        log.add("subagent.started", model="gpt-5-mini", parentId=parent)
        log.user("Look around.", source="agent-above")
        log.reply("Nothing.")
    log.agent = None
    log.result(task, "Nothing.")
    log.reply("Done.")


async def test_sub_agents_are_sessions_below_the_one_that_started_them(workspace, log):
    delegate(log)
    await log.view(workspace)
    assert await workspace.database.rows(
        "SELECT id, parent_id, turns, model, title, folder FROM sessions ORDER BY id"
    ) == [
        (SESSION, None, 2, "gpt-5.4", "Look.", "/srv/shop"),
        (CHILD, SESSION, 1, "gpt-5-mini", "Look around.", "/srv/shop"),
        (GRANDCHILD, CHILD, 1, "gpt-5-mini", "Look around.", "/srv/shop"),
    ]


async def test_a_fork_leaves_its_origin_the_sub_agents_and_the_summarys_bill(workspace, log, home):
    delegate(log)
    log.add("session.compaction_complete", compactionTokensUsed={"inputTokens": 9_000})
    fork = CopilotLog(log.path.parents[1] / "fork/events.jsonl", id="fork", start=START + timedelta(hours=1))
    for record in log.records[1:]:
        fork.write(record)
    fork.user("Otherwise.")
    fork.reply("Very well.")
    await import_paths(workspace, [home / ".copilot"])
    assert await workspace.database.column("SELECT parent_id FROM sessions WHERE id = ?", CHILD) == [SESSION]
    assert await workspace.database.column("SELECT session_id FROM side_calls") == [SESSION]


async def test_a_misspelled_event_is_reported(workspace, log):
    log.user("Hello.")
    log.add("assistant.reasoning", content="Hm.")
    log.add("assistant.mesage", content="Hi.")
    await log.view(workspace)
    assert ["assistant.mesage" in warning for warning in log.report.warnings] == [True]
