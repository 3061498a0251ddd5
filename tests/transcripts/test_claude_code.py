import json

import pytest

from anna_tui.service.sessions import all_sessions
from tests.support.transcripts import SESSION, ClaudeLog, labels, tool_use


@pytest.fixture
def log(project):
    return ClaudeLog(project / f"{SESSION}.jsonl")


def result(call_id, text):
    return [{"type": "tool_result", "tool_use_id": call_id, "content": text}]


async def test_a_reply_split_over_records_is_one_turn_with_its_last_usage(workspace, log):
    log.user("Look.")
    reply = log.reply("Looking.", tool_use("a", "Bash", {"command": "ls a"}), output=2)
    log.user(result("a", "one"))
    log.reply(tool_use("b", "Bash", {"command": "ls b"}), id=reply, output=159)
    log.user(result("b", "two"))
    view = await log.view(workspace)
    assert [turn.usage.output_tokens for turn in view.turns] == [159]
    assert labels(view) == ["Look.", "Looking.", "ls a", "ls b", "one", "two"]


async def test_replies_whose_records_interleave_are_one_turn_each(workspace, log):
    log.user("Look.")
    first = log.reply("A", output=1)
    log.reply("B")
    log.reply("C", id=first, output=70)
    assert [turn.usage.output_tokens for turn in (await log.view(workspace)).turns] == [70, 50]


async def test_what_the_transcript_omits_is_one_block(workspace, log):
    log.chat(2)
    view = await log.view(workspace, turn=2)
    unseen, *others = view.entries
    assert (unseen.block.kind, view.zone_of[unseen.block.id], view.used) == ("unseen", "primacy", 15_800)
    assert sum(entry.tokens for entry in others) < 400


async def test_a_second_prompt_on_one_parent_is_a_rewind_and_a_hook_fork_is_not(workspace, log):
    log.user("Start.")
    before_reply = log.last
    log.reply("Started.")
    parent = log.last
    log.user("Wrong way.")
    log.reply("Going.")
    log.user("Right way.", parentUuid=parent)
    log.reply("Turning.")
    log.add("progress", parentUuid=before_reply, data={"type": "hook_progress"})
    log.user("Go on.")
    assert labels(await log.view(workspace)) == ["Start.", "Started.", "Right way.", "Turning.", "Go on."]


@pytest.mark.parametrize("spelling", ["preservedMessages", "preservedSegment"])
async def test_a_compaction_keeps_the_preserved_messages_after_the_summary(workspace, log, spelling):
    log.chat(2)
    kept = {"uuids": [log.last], "headUuid": log.last, "tailUuid": log.last}
    log.compact("The summary.", **{spelling: kept})
    log.reply("Onward.")
    view = await log.view(workspace)
    assert labels(view) == ["The summary.", "Answer 3.", "Onward."]
    assert [turn.compacted for turn in view.turns] == [False, False, True]


async def test_current_versions_show_the_prompt_the_tools_and_reminders(workspace, log):
    log.user("Hello.")
    log.add(
        "attachment",
        attachment={"type": "date"},
        rendered=[{"content": "It is Tuesday."}],
        renderedRole="system",
    )
    log.add("attachment", attachment={"type": "hook_success", "content": "never sent"})
    shape = {"system": [{"type": "text", "text": "Mend code."}], "tools": [{"name": "Bash"}]}
    log.write({"type": "api-request-shape", "sessionId": SESSION, "shape": shape})
    log.write({"type": "api-request-blob", "message": {"role": "user", "content": "Hello."}})
    log.reply("Hi.")
    log.reply("No response requested.", model="<synthetic>")
    log.write({"type": "ai-title", "sessionId": SESSION, "aiTitle": "A greeting"})
    view = await log.view(workspace)
    assert labels(view) == ["Bash", "Mend code.", "Hello.", "It is Tuesday.", "Hi."]
    assert (view.session.title, view.session.turns) == ("A greeting", 1)
    assert not log.report.warnings


async def test_sub_agents_in_all_three_spellings_are_children(workspace, log):
    log.chat(1)
    log.user("Inline task.", isSidechain=True, parentUuid=None)
    log.reply("Inline answer.", isSidechain=True)
    nested = {"type": "user", "uuid": "p1", "message": {"role": "user", "content": "Progress task."}}
    log.add("progress", data={"type": "agent_progress", "agentId": "a1b2c3d", "message": nested})
    own = ClaudeLog(
        log.path.with_suffix("") / "subagents/agent-x.jsonl", isSidechain=True, agentId="a0123456789abcdef"
    )
    own.user("Filed task.")
    own.reply("Filed answer.")
    assert labels(await log.view(workspace)) == ["Question 0?", "Answer 1."]
    children = {each.title: each.turns for each in await all_sessions(workspace) if each.parent_id == SESSION}
    assert children == {"Inline task.": 1, "Progress task.": 0, "Filed task.": 1}


async def test_damage_loses_nothing_else_and_is_counted(workspace, log):
    def line(text):
        return json.dumps(
            {"type": "user", "parentUuid": "missing", "message": {"role": "user", "content": text}}
        )

    log.append("\ufeff")
    log.chat(1)
    log.append(line("one") + line("two") + "\r\n\n")
    log.append('{"type": "from-the-future", "message": 7}\nnot json\n')
    log.append(line("cut short")[:-8] + line("three") + "\n")
    log.append(line("torn")[:30])
    assert labels(await log.view(workspace))[2:] == ["one", "two", "three"]
    assert list(log.report.skipped_lines.values()) == [3]


def queue(log, operation, content=None):
    log.write({"type": "queue-operation", "operation": operation, "sessionId": SESSION, "content": content})


@pytest.mark.parametrize(("version", "is_attached"), [("2.1.63", False), ("2.1.95", True), ("2.1.126", True)])
async def test_a_message_typed_during_a_turn_follows_its_results_once(version, is_attached, workspace, log):
    log.common["version"] = version
    log.user("Look.")
    log.reply(tool_use("a", "Bash", {"command": "ls"}))
    queue(log, "enqueue", "Skip the docs.")
    queue(log, "remove")
    log.user(result("a", "one"))
    if is_attached:
        log.add("attachment", attachment={"type": "queued_command", "prompt": "Skip the docs."})
    log.reply("Skipping.")
    assert labels(await log.view(workspace)) == ["Look.", "ls", "one", "Skip the docs.", "Skipping."]


async def test_a_queued_message_that_was_taken_back_sent_as_a_prompt_or_lost_is_not_added(workspace, log):
    log.common["version"] = "2.1.63"
    queue(log, "enqueue", "Lost when it quit.")
    log.user("Look.")
    queue(log, "enqueue", "First.")
    queue(log, "remove")
    log.reply("Looking.")
    queue(log, "enqueue", "Taken back.")
    queue(log, "popAll", "Taken back.")
    for text in ("Next.", "/cost", "Last."):
        queue(log, "enqueue", text)
    queue(log, "dequeue")
    log.user("Next.")
    queue(log, "remove")
    log.reply("Done.")
    assert labels(await log.view(workspace)) == ["Look.", "First.", "Looking.", "Next.", "Last.", "Done."]
