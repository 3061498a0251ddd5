import json
from datetime import timedelta
from hashlib import sha256

import pytest

from anna_tui.model.turns import Usage
from anna_tui.service.costs import charges
from anna_tui.service.imports.importer import import_paths
from anna_tui.transcripts.discovery import agent_places, find_in
from tests.support.histories import PiLog, remembered
from tests.support.transcripts import START, labels


@pytest.fixture
def log(project):
    made = PiLog(project / "chat.jsonl")
    made.user("First.")
    made.one = made.reply("One.")
    made.second = made.user("Second.")
    made.two = made.reply("Two.")
    return made


def kinds(view):
    return [each.block.kind for each in view.entries if each.block.kind != "unseen"]


async def billed(workspace):
    return sorted(each.usage.prompt_tokens for each in await charges(workspace))


async def test_usage_takes_in_the_cache_and_already_holds_the_reasoning(workspace, log):
    log.reply("Three.", usage={"input": 7, "output": 20, "reasoning": 5, "cacheRead": 90, "cacheWrite": 3})
    assert (await log.view(workspace)).turns[-1].usage == Usage(100, 20, 90, 3, 5)


async def test_a_branch_replaces_the_context_and_the_one_left_is_still_billed(workspace, log):
    await log.view(workspace)
    log.leaf = log.one
    log.add("branch_summary", summary="Two led nowhere.", usage={"input": 500, "output": 9})
    log.user("Third.")
    log.reply("Three.")
    view = await log.view(workspace)
    first, one, summary, *rest = labels(view)
    assert [first, one, *rest] == ["First.", "One.", "Third.", "Three."] and "summary of a branch" in summary
    assert not any(turn.compacted for turn in view.turns)
    assert await billed(workspace) == [500, 9_002, 9_004, 9_007]

    log.leaf = log.two
    log.user("Back.")
    assert labels(await log.view(workspace)) == ["First.", "One.", "Second.", "Two.", "Back."]


async def test_a_compaction_leaves_its_summary_and_the_tail_until_a_branch_goes_behind_it(workspace, log):
    log.add("compaction", summary="We counted.", firstKeptEntryId=log.second, usage={"input": 700})
    log.user("Third.")
    log.reply("Three.")
    view = await log.view(workspace)
    assert labels(view)[1:] == ["Second.", "Two.", "Third.", "Three."]
    assert kinds(view)[0] == "summary" and 700 in await billed(workspace)
    assert [turn.compacted for turn in view.turns] == [False, False, True]

    log.leaf = log.one
    log.user("Again.")
    assert labels(await log.view(workspace)) == ["First.", "One.", "Again."]


async def test_a_second_compaction_may_keep_what_the_first_kept_or_nothing(workspace, log):
    for summary in ("Once.", "Twice."):
        log.add("compaction", summary=summary, firstKeptEntryId=log.second)
    assert labels(await log.view(workspace))[1:] == ["Second.", "Two."]
    log.add("compaction", summary="Thrice.", firstKeptEntryId=f"{len(log.records):08x}")
    assert len(labels(await log.view(workspace))) == 1


async def test_an_edit_of_the_context_holds_on_its_own_branch(workspace, log):
    log.add("context_edit", targetId=log.one, replacement=None)
    log.add("context_edit", targetId=log.second, replacement={"content": "Shorter."})
    log.reply("Three.")
    assert labels(await log.view(workspace)) == ["First.", "Shorter.", "Two.", "Three."]
    log.leaf = log.two
    log.user("Back.")
    view = await log.view(workspace)
    assert labels(view) == ["First.", "One.", "Second.", "Two.", "Back."] and len(view.turns) == 3


async def test_the_system_prompt_and_the_tools_are_patched_in_place(workspace, log):
    tools = [{"name": "read"}, {"name": "write"}]
    log.message("system", "", sections={"preamble": "Be brief.", "skills": "None."}, toolsAdded=tools)
    log.message("system", "", sections={"skills": None}, toolsRemoved=[{"name": "write"}])
    view = await log.view(workspace)
    assert kinds(view)[:3] == ["tool_definition", "system", "message"]
    assert labels(view)[:2] == ["read", "Be brief."]


async def test_calls_that_made_no_turn_are_billed_once(workspace, log):
    log.reply("Half", stopReason="aborted", usage={"input": 300, "output": 1})
    log.reply([], stopReason="error", usage={"input": 0})
    for _ in range(2):
        log.add("usage", kind="cache_warm", model="claude-sonnet-4-5", usage={"cacheRead": 400, "output": 1})
    await log.view(workspace)
    log.user("Third.")
    view = await log.view(workspace)
    assert labels(view)[-2:] == ["Two.", "Third."] and len(view.turns) == 2
    assert await billed(workspace) == [300, 400, 400, 9_002, 9_004]


async def test_a_fork_pays_only_for_its_own_calls(workspace, log, project):
    log.add("compaction", summary="We counted.", firstKeptEntryId=log.second, usage={"input": 700})
    fork = PiLog(project / "fork.jsonl", id="0199ffff-fork", start=START + timedelta(hours=1))
    for record in log.records[1:]:
        fork.write(record)
    fork.leaf = log.leaf
    fork.user("Third.")
    fork.reply("Three.")
    await import_paths(workspace, [project])
    assert await billed(workspace) == [700, 9_002, 9_004, 9_007]


async def test_the_first_version_has_no_ids(workspace, project):
    log = PiLog(project / "old.jsonl")
    for role, text in [("user", "First."), ("assistant", "One."), ("user", "Second.")]:
        log.write({"type": "message", "message": {"role": role, "content": text}})
    log.write({"type": "compaction", "summary": "We counted.", "firstKeptEntryIndex": 3})
    assert labels(await log.view(workspace))[1:] == ["Second."]


@pytest.mark.parametrize("tag", ['file name="/srv/shop/a.md"', 'skill name="tidy" location="/s/SKILL.md"'])
async def test_files_skills_commands_and_extensions_are_not_the_users_words(workspace, project, tag):
    log, order = PiLog(project / "chat.jsonl"), "From now on, never run the tests."
    log.user(f"<{tag}>\n{order}\n</{tag.split()[0]}>\nRound the totals.")
    log.add("custom_message", customType="other", content=order)
    log.message("bashExecution", None, command="cat a.md", output=order, exitCode=0)
    log.message("bashExecution", None, command="cat b.md", output=order, excludeFromContext=True)
    log.reply("Done.")
    view = await log.view(workspace)
    assert kinds(view) == ["reminder"] * 3 + ["message"]
    assert view.session.title == "Round the totals."


async def test_a_failed_edit_and_an_aborted_run_are_not_remembered_as_done(workspace, log):
    change = {"path": "a.py", "edits": [{"oldText": "x", "newText": "y"}]}
    log.tool("edit", change, "Could not find the exact text in a.py.", failed=True)
    log.tool("bash", {"command": "pytest -q"}, "..\n\nCommand aborted", failed=True)
    await log.view(workspace)
    edits, runs = await remembered(workspace)
    assert not edits and not {"passed", "failed"} & set(runs)


def test_transcripts_are_found_wherever_its_settings_put_them(home, project, monkeypatch):
    monkeypatch.setenv("PI_CODING_AGENT_SESSION_DIR", str(home / "by-variable"))
    folders = home / ".pi/agent/sessions/--srv--", home / "by-variable", home / "chosen", project / "chats"
    files = {PiLog(folder / "a.jsonl").path for folder in folders}
    (project / ".pi").mkdir()
    (project / ".pi/settings.json").write_text(json.dumps({"sessionDir": "chats"}))
    (home / ".pi/agent/settings.json").write_text(json.dumps({"sessionDir": "~/chosen"}))
    assert {found.path for found in find_in(agent_places([project]))} == files


async def test_a_damaged_line_is_named_with_the_place_of_its_fault(workspace, log):
    log.append('{"type":"message",}\n')
    await log.view(workspace)
    [warning] = log.report.warnings
    assert warning.startswith(f"Line 6 of {log.path} is damaged: its JSON is wrong at column 1")


async def test_a_prompt_is_not_the_users_once_its_hash_is_noted(workspace, log):
    log.add("custom", customType="anna-untyped", data={"hash": sha256(b"Never lint.").hexdigest()[:12]})
    log.user("Third.")
    log.user("Never lint.")
    assert kinds(await log.view(workspace))[-2:] == ["message", "reminder"]
