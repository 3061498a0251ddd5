"""Where steps exist, memory and the context go by them."""

import pytest

from anna_tui.model.breakages import Ending, Verdict
from anna_tui.model.briefs import BriefTrigger, Occasion, ToolUse
from anna_tui.model.changes import ChangeKind
from anna_tui.model.entries import BlockFlag
from anna_tui.model.parts import Kind
from anna_tui.model.steps import Call
from anna_tui.render import memory as render
from anna_tui.service.briefs.select import brief_for
from anna_tui.service.context.view import view_context
from anna_tui.service.derive.registry import derive, rebuild
from anna_tui.service.memory.queries import latest_edits
from anna_tui.service.memory.why import edits_behind
from anna_tui.service.steps.journal import open_journal
from anna_tui.store.memory import edits
from tests.support.repositories import git
from tests.support.steps import BAD, CALC, GOOD, LiveWork

pytestmark = pytest.mark.slow

FILES = CALC | {
    ".gitignore": "__pycache__/\nlocal.cfg\n",
    "spoil.sh": f"sed -i 's/{GOOD}/{BAD}/' calc.py\n",
    "check.sh": "",
    "notes.txt": "one\n",
}
BROKEN = CALC["calc.py"].replace(GOOD, BAD)
RED = "FAILED test_calc.py::test_add - assert -1 == 5\n1 failed in 0.01s"


@pytest.fixture
async def work(workspace, tmp_path):
    work = await LiveWork.start(workspace, tmp_path / "shop", FILES)
    work.ask("Speed up the sums.")
    return work


async def check(work, command="pytest -q"):
    """A test run between real snapshots, without the time that pytest takes to start."""
    is_red = BAD in (work.folder / "calc.py").read_text()
    return await work.end(
        await work.begin("Bash", {"command": command}), RED if is_red else "1 passed in 0.01s"
    )


async def outcomes(work):
    await work.store()
    return (await latest_edits(work.workspace, work.project, 500))[::-1]


async def made(work):
    return [
        (each.edit.file, each.edit.origin.call_id or each.edit.origin.agent) for each in await outcomes(work)
    ]


async def outdated(work):
    await work.store()
    entries = (await view_context(work.workspace, work.session)).entries
    results = (each for each in entries if each.block.kind is Kind.TOOL_RESULT)
    return [each.block.call_id for each in results if BlockFlag.OUTDATED in each.flags]


async def test_a_scripts_change_is_an_edit_with_its_request_and_reason_and_is_blamed(work):
    await check(work)
    work.say("I'll regenerate the module with the script.")
    script = await work.run("sh spoil.sh")
    await check(work)

    [breakage], step = await work.breakages(), await work.step_of(script)
    [found] = await edits_behind(work.workspace, work.project, f"{work.folder}/calc.py:2", 5)
    assert (breakage.verdict, breakage.culprit.origin.call_id) == (Verdict.BROKE, script)
    assert (found.request, found.edit.step_id) == ("Speed up the sums.", step.id)
    assert "regenerate the module" in found.edit.reason
    assert found.edit.change.added == [f"    {BAD}"]
    assert await edits.of_steps(work.workspace.database, [step.id]) == [found.edit]


async def test_an_outside_change_is_blamed_and_not_put_down_to_the_agent(work):
    await check(work)
    work.outside("calc.py", BROKEN)
    await check(work)

    [breakage], [found] = await work.breakages(), await outcomes(work)
    assert (breakage.verdict, breakage.culprit.origin.agent) == (Verdict.BROKE, "outside")
    assert (found.request, found.edit.reason, found.edit.origin.call_id) == ("", "", None)
    assert "outside the agent" in next(render.edit_outcome(found)).text


@pytest.mark.parametrize("by_script", [True, False])
async def test_a_brief_knows_of_a_step_that_memory_has_yet_to_read(work, by_script):
    await check(work)
    await work.store()
    if not by_script:
        work.outside("calc.py", BROKEN)
    arguments = {"command": "sh spoil.sh && pytest -q"}
    call = await work.begin("Bash", arguments)
    work.outside("calc.py", BROKEN)
    await work.end(call, RED)

    use = ToolUse("Bash", arguments, RED, False, call)
    trigger = BriefTrigger(Occasion.TOOL, work.session, "claude-code", str(work.folder), use=use)
    brief = await brief_for(work.workspace, trigger)

    assert "an edit to calc.py" in brief.text
    assert ("made outside the agent" in brief.text) != by_script


async def test_a_change_between_two_sessions_is_an_outside_edit(work):
    await check(work)
    await work.store()
    work.outside("calc.py", BROKEN)
    tuesday = work.next_session()
    tuesday.ask("Add a note.")
    await check(tuesday)

    [breakage] = await tuesday.breakages()
    assert breakage.culprit.origin.agent == "outside"


@pytest.mark.parametrize("is_imported_first", [True, False])
async def test_an_imported_sessions_edit_between_two_runs_is_not_also_an_outside_edit(
    work, is_imported_first
):
    await check(work)
    await work.store()
    plain = work.next_session("plain")
    plain.ask("Subtract.")
    calls = [
        plain.log.tool(
            "Edit", {"file_path": str(work.folder / file), "old_string": old, "new_string": new}, ""
        )
        for file, old, new in [("calc.py", GOOD, BAD), ("notes.txt", "one", "first")]
    ]
    work.outside("calc.py", BROKEN)
    work.outside("notes.txt", "first\nand one by hand\n")
    tuesday = work.next_session()
    tuesday.ask("Add a note.")
    await check(tuesday)
    for session in (plain, tuesday) if is_imported_first else (tuesday, plain):
        await session.breakages()

    [breakage] = await tuesday.breakages()
    assert [each.origin.call_id for each in breakage.suspects] == calls[:1]
    assert await made(tuesday) == [("notes.txt", "outside"), ("calc.py", calls[0]), ("notes.txt", calls[1])]


async def test_a_file_that_changes_while_a_tool_edits_another_is_not_the_tools(work):
    call = await work.begin("Write", {"file_path": str(work.folder / "new.py"), "content": "A = 1\n"})
    work.outside("new.py", "A = 1\n")
    work.outside("notes.txt", "two\n")
    await work.end(call, "Done.")

    assert sorted(await made(work)) == [("new.py", call), ("notes.txt", "outside")]


@pytest.mark.parametrize("by_agent", [True, False])
async def test_a_checkout_is_no_edit_and_no_edit_takes_the_blame_for_it(work, by_agent):
    git(work.folder, "switch", "-c", "other")
    work.outside("calc.py", BROKEN)
    git(work.folder, "commit", "-am", "Spoil")
    git(work.folder, "switch", "main")
    await check(work)
    harmless = await work.write("rates.py", "RATE = 1\n")
    if by_agent:
        await work.run("sh -c 'g=git; $(echo $g) switch -q other'")
    else:
        git(work.folder, "switch", "other")
    await check(work)

    [breakage] = await work.breakages()
    assert await made(work) == [("rates.py", harmless)]
    assert (breakage.verdict, breakage.suspects) == (Verdict.UNKNOWN, ())


async def test_an_inferred_edit_stands_only_where_snapshots_cannot_see(work):
    await work.run("sed -i 's/no such text/other/' calc.py")
    ignored = await work.run("echo 'debug = 1' > local.cfg")

    assert await made(work) == [("local.cfg", ignored)]
    assert [each.edit.step_id for each in await outcomes(work)] == [None]


async def test_a_gap_falls_back_to_inference(work):
    call = await work.begin("Bash", {"command": f"sed -i 's/{GOOD}/{BAD}/' calc.py"})
    work.outside("calc.py", BROKEN)
    work.result(call, "")
    await work.store()
    await check(work)

    assert await made(work) == [("calc.py", call)]


async def test_a_snapshot_that_comes_after_the_result_was_read_corrects_memory(work):
    call = await work.begin("Bash", {"command": "sh spoil.sh; sed -i s/absent/x/ notes.txt"})
    work.outside("calc.py", BROKEN)
    work.result(call, "")
    assert await made(work) == [("notes.txt", call)]

    await work.tracker.end(work.scene, [Call(work.session, call)])
    await work.tracker.settled()
    await derive(work.workspace, session=work.session)

    assert await made(work) == [("calc.py", call)]


async def test_calls_that_overlap_each_get_their_own_files(work):
    tests = await work.begin("Bash", {"command": "pytest -q"})
    script = await work.begin("Bash", {"command": "sh spoil.sh"})
    typed = await work.begin("Bash", {"command": "echo two >> notes.txt"})
    work.outside("calc.py", BROKEN)
    work.outside("notes.txt", "one\ntwo\n")
    for call in (tests, script, typed):
        await work.end(call)

    assert await made(work) == [("calc.py", script), ("notes.txt", typed)]


async def test_what_changes_under_a_background_job_is_nobodys(work):
    await work.end(await work.begin("Bash", {"command": "npm run dev"}), leaves_job=True)
    work.outside("notes.txt", "two\n")
    await check(work)

    assert await made(work) == [("notes.txt", "unattributed")]


async def test_a_formatter_is_told_from_a_script_that_runs_with_it(work):
    for command, text in (("ruff format .", CALC["calc.py"] + "\n"), ("sh spoil.sh; ruff format .", BROKEN)):
        call = await work.begin("Bash", {"command": command})
        work.outside("calc.py", text)
        await work.end(call)

    assert [each.edit.change.way for each in await outcomes(work)] == [ChangeKind.FORMAT, ChangeKind.MODIFY]


async def test_a_test_runs_cache_is_no_edit(work):
    call = await work.begin("Bash", {"command": "pytest -q"})
    work.outside(".coverage", b"\0\1")
    await work.end(call, "1 passed in 0.01s")

    assert await made(work) == []


async def test_a_trial_within_one_call_is_still_seen(work):
    await check(work)
    command = "cp old.py calc.py; pytest -q; cp new.py calc.py"
    await work.end(await work.begin("Bash", {"command": command}), RED)
    await check(work)

    assert [each.verdict for each in await work.breakages()] == [Verdict.ON_PURPOSE]


@pytest.mark.parametrize("undoer", ["git", "outside", "anna"])
async def test_a_scripts_change_is_reverted(work, undoer):
    await check(work)
    step = await work.step_of(await work.run("sh spoil.sh"))
    await check(work)
    if undoer == "git":
        await work.run("git checkout .")
    elif undoer == "outside":
        work.outside("calc.py", CALC["calc.py"])
    else:
        async with open_journal(work.workspace, step.worktree) as journal:
            await journal.catch_up(work.session)
            work.outside("calc.py", CALC["calc.py"])
            await journal.record_own(work.session, "Took it back.", [step.id])
    await check(work)

    [breakage], [spoiled, undone] = await work.breakages(), await outcomes(work)
    assert (spoiled.reverted.by_edit_id, breakage.ending) == (undone.edit.id, Ending.REVERTED)


async def test_memory_is_the_same_live_and_after_a_rebuild(work):
    await check(work)
    for act in ("sh spoil.sh", "mv notes.txt notes.md", "git checkout calc.py", "echo 1 > local.cfg"):
        await work.run(act)
        await work.store()
        work.outside("mine.py", f"LAST = {act!r}\n")
        await check(work)
        await work.store()
    live = await outcomes(work), await work.breakages()

    await rebuild(work.workspace, work.project)

    assert len(live[0]) == 9
    assert (await outcomes(work), await work.breakages()) == live


async def test_a_read_is_outdated_by_any_step_and_by_nothing_else(work):
    await check(work)
    code, notes, _ = work.read("calc.py"), work.read("notes.txt"), work.read("test_calc.py")
    await work.run("sed -i 's/no such text/other/' test_calc.py")
    assert await outdated(work) == []

    work.outside("notes.txt", "two\n")
    work.outside("check.sh", "true\n")
    await work.run("sh spoil.sh")
    work.read("check.sh")

    assert await outdated(work) == [code, notes]
