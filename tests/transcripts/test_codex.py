import json
from datetime import UTC, datetime

import pytest

from tests.support.transcripts import SESSION, CodexLog, labels, message


@pytest.fixture
def log(project):
    log = CodexLog(project / "rollout.jsonl", base_instructions={"text": "Mend code."})
    log.message("user", "Look.")
    return log


@pytest.mark.parametrize("order", ["usage call output", "call usage output", "call output usage"])
async def test_usage_finds_its_call_in_every_versions_order(workspace, log, order):
    for number, prompt in enumerate((1000, 2000)):
        for record in order.split():
            if record == "usage":
                log.usage(prompt)
                log.usage(prompt, again=True)
            else:
                getattr(log, record)(f"call{number}", f"{record} {number}")
    view = await log.view(workspace, turn=2)
    assert [(turn.message_id, turn.usage.prompt_tokens) for turn in view.turns] == [
        ("call0", 1000),
        ("call1", 2000),
    ]
    assert labels(view) == ["Mend code.", "Look.", "call 0", "output 0"]
    assert (view.session.id, view.session.model, view.session.window) == (SESSION, "gpt-5.4", 258_400)


async def test_mirrored_events_and_interrupted_calls_add_no_turn(workspace, log):
    log.add("event_msg", type="user_message", message="Look.")
    log.add("event_msg", type="token_count", info=None)
    log.message("assistant", "I was cut")
    log.message("user", "Again.")
    log.message("assistant", "Done.")
    log.usage(1000)
    view = await log.view(workspace)
    assert (len(view.turns), labels(view)[1:]) == (1, ["Look.", "I was cut", "Again.", "Done."])


async def test_instructions_sent_as_an_item_are_not_counted_twice(workspace, log):
    log.message("developer", "Mend code.")
    assert labels(await log.view(workspace)).count("Mend code.") == 1


async def test_the_request_for_a_summary_is_no_turn(workspace, log):
    log.message("assistant", "Looked.")
    log.usage(1000)
    log.message("assistant", "We looked.")
    log.usage(1100)
    summary = "Another language model started this.\nWe looked."
    log.add(
        "compacted", message=summary, replacement_history=[message("user", "Look."), message("user", summary)]
    )
    log.message("assistant", "Onward.")
    log.usage(900)
    turns = (await log.view(workspace)).turns
    assert [(turn.usage.prompt_tokens, turn.compacted) for turn in turns] == [(1000, False), (900, True)]


async def test_a_summary_that_is_read_before_its_compaction_is_no_turn_either(workspace, project):
    log = CodexLog(project / "now.jsonl", start=datetime.now(UTC))
    log.message("user", "Look.")
    log.add("event_msg", type="task_started")
    log.message("assistant", "We looked.")
    log.usage(1100)
    await log.view(workspace)
    log.add("compacted", message="Another language model started this.\nWe looked.")
    log.message("assistant", "Onward.")
    log.usage(900)
    log.add("event_msg", type="task_complete")
    assert [turn.usage.prompt_tokens for turn in (await log.view(workspace)).turns] == [900]


async def test_an_old_file_that_ends_within_a_task_keeps_its_last_turn(workspace, project):
    log = CodexLog(project / "old.jsonl", start=datetime(2025, 1, 1, tzinfo=UTC))
    log.message("user", "Look.")
    log.add("event_msg", type="task_started")
    log.message("assistant", "We looked.")
    log.usage(1100)
    assert [turn.usage.prompt_tokens for turn in (await log.view(workspace)).turns] == [1100]


async def test_a_sealed_compaction_replaces_the_history(workspace, log):
    log.message("assistant", "Looked.")
    log.usage(1000)
    log.add("compacted", message="", replacement_history=[{"type": "compaction", "encrypted_content": "abc"}])
    assert labels(await log.view(workspace)) == ["Mend code.", "sealed summary"]


async def test_a_rollback_removes_the_last_prompts(workspace, log):
    log.message("assistant", "Looked.")
    log.usage(1000)
    log.message("user", "Wrong way.")
    log.add("event_msg", type="thread_rolled_back", num_turns=1)
    assert labels(await log.view(workspace))[-1] == "Looked."


async def test_a_sub_agent_has_its_parents_history_and_only_its_own_turns(workspace, project):
    log = CodexLog(
        project / "child.jsonl", session="child", parent_thread_id=SESSION, subagent_history_start_ordinal=5
    )
    log.add("session_meta", id=SESSION)
    log.message("assistant", "The parent's.")
    log.usage(1000)
    log.message("assistant", "Its own.")
    log.usage(1200)
    view = await log.view(workspace)
    assert (view.session.id, view.session.parent_id, len(view.turns)) == ("child", SESSION, 1)
    assert labels(view) == ["The parent's.", "Its own."]


async def test_a_result_logged_as_json_reads_as_it_was_sent(workspace, log):
    log.call("a", "make")
    log.output("a", json.dumps({"output": "no rule", "metadata": {"exit_code": 2, "duration_seconds": 0.1}}))
    last = (await log.view(workspace)).entries[-1]
    assert last.block.features.label == "Exit code: 2 Wall time: 0.1 seconds Output: no rule"
    assert "error" in last.flags


async def test_sealed_reasoning_counts_until_the_user_speaks_again(workspace, log):
    log.item(type="reasoning", summary=[], encrypted_content="abc")
    log.call("a", "ls")
    log.usage(5000, reasoning=700)
    log.output("a", "a.txt")
    log.message("assistant", "Looked.")
    log.usage(5750)
    log.message("user", "Thanks.")
    log.message("assistant", "Welcome.")
    log.usage(5090)
    views = [await log.view(workspace, turn) for turn in (2, 3)]
    assert [entry.tokens for view in views for entry in view.entries if entry.block.kind == "thinking"] == [
        701,
        0,
    ]
    assert views[1].turns[2].predicted_tokens == pytest.approx(5090, abs=15)
