"""Consent to a proof, and what becomes of one."""

import asyncio
import json
import signal
import subprocess
import sys

import pytest

from anna_tui.errors import AnnaError
from anna_tui.memory.briefs.items import still_failing
from anna_tui.model.breakages import Ending, Verdict
from anna_tui.model.briefs import BriefTrigger, Occasion
from anna_tui.model.proofs import Limits
from anna_tui.model.steps import Call
from anna_tui.service.briefs.select import brief_for
from anna_tui.service.data.forget import Target, forget
from anna_tui.service.derive.registry import rebuild
from anna_tui.service.memory.corrections import correct
from anna_tui.service.memory.why import edits_behind
from anna_tui.service.notices import latest_notices
from anna_tui.service.proofs.background import Prover
from anna_tui.service.proofs.plans import approve, plan_proof, revoke_approvals
from anna_tui.service.proofs.runs import prove
from anna_tui.service.reverts.plans import plan_revert
from anna_tui.service.settings import set_preference
from anna_tui.tools.writes import reach_of
from tests.support.proofs import FILES, TEST, UNITTEST, proof_of
from tests.support.repositories import git
from tests.support.steps import LiveWork

pytestmark = pytest.mark.slow
TABLE = {
    "table.py": "EXTRA = 0\n",
    "calc.py": "import table\n\n\ndef add(a, b):\n    return a + b + table.EXTRA\n",
}


@pytest.fixture
async def work(workspace, tmp_path):
    return await LiveWork.start(workspace, tmp_path / "calc", FILES | TABLE)


async def break_it(work):
    """The evidence points to an edit of `add`, and the cause is another."""
    await work.run(UNITTEST)
    guilty = await work.change("table.py", "0", "1")
    await work.change("calc.py", "a + b", "b + a")
    await work.run(UNITTEST)
    [breakage] = await work.breakages()
    assert breakage.culprit.file == "calc.py"
    return breakage, guilty


def anna(work, *words):
    command = [sys.executable, "-m", "anna_tui", *map(str, words)]
    return subprocess.run(command, cwd=work.folder, stdin=subprocess.DEVNULL, capture_output=True, text=True)


async def test_a_proof_outranks_the_inference_and_survives_a_rebuild(work, workspace):
    _, guilty = await break_it(work)
    proof = await proof_of(work)
    await rebuild(workspace, work.project)
    [breakage] = await work.breakages()
    assert breakage.proof == proof and [each.origin.call_id for each in breakage.suspects] == [guilty]
    assert "proved by running it on snapshots: an edit to table.py" in still_failing(breakage).text
    [[cause], [bystander]] = [await edits_behind(workspace, work.project, f, 5) for f in TABLE]
    assert cause.parts and not bystander.parts
    corrected = await correct(workspace, breakage.id, verdict=Verdict.ON_PURPOSE)
    assert (corrected.verdict, corrected.is_proved) == (Verdict.ON_PURPOSE, False)


async def test_a_test_that_gives_way_to_a_proved_regression_is_no_fix(work, workspace):
    await work.run(UNITTEST)
    await work.change("calc.py", "a + b", "abs(a) + b")
    await work.write("test_signs.py", TEST.replace("test_add", "test_signs").replace("2, 3), 5", "-2, 3), 1"))
    await work.run(UNITTEST)
    assert (await work.breakages())[0].verdict is Verdict.NEW_TEST
    await proof_of(work)
    await work.change("test_signs.py", "3), 1", "3), 5")
    await work.run(UNITTEST)
    [breakage] = await work.breakages()
    assert (breakage.verdict, breakage.ending) == (Verdict.BROKE, Ending.TEST_REWRITTEN)
    await rebuild(workspace, work.project)
    assert await work.breakages() == [breakage]


async def test_an_edit_to_the_proved_file_is_an_attempt_at_a_fix(work):
    await break_it(work)
    attempt = await work.change("table.py", "1", "2")
    await work.run(UNITTEST)
    assert not (await work.breakages())[0].repair.attempts
    await proof_of(work)
    [found] = (await work.breakages())[0].repair.attempts
    assert [each.origin.call_id for each in found.edits] == [attempt]


async def test_the_command_asks_once_and_an_export_keeps_the_proof_but_not_the_consent(
    work, tmp_path, monkeypatch
):
    breakage, guilty = await break_it(work)
    refused = anna(work, "prove", breakage.id)
    assert refused.returncode and "-m unittest\n" in refused.stderr and "--yes" in refused.stderr
    found = json.loads(anna(work, "prove", breakage.id, "--yes", "--json").stdout)
    assert (found["result"], found["step"]["call_id"]) == ("proved", guilty) and found["runs"]
    assert anna(work, "prove").stdout.startswith("Proved: it passes before step s-")
    anna(work, "export", tmp_path / "all.jsonl")
    monkeypatch.setenv("ANNA_HOME", str(tmp_path / "other"))
    anna(work, "restore", tmp_path / "all.jsonl")
    [restored] = json.loads(anna(work, "broke", "--json").stdout)
    assert (restored["proof"]["result"], restored["suspects"][0]["call_id"]) == ("proved", guilty)
    assert json.loads(anna(work, "prove", "--revoke", "--json").stdout) == {"revoked": 0}


async def test_a_proof_reaches_the_next_sessions_brief_and_a_revert(work, workspace):
    breakage, guilty = await break_it(work)
    await proof_of(work)
    brief = await brief_for(workspace, BriefTrigger(Occasion.START, "tuesday", "codex", str(work.folder)))
    assert "proved by running it on snapshots: an edit to table.py" in brief.text
    assert [step.call_id for step in (await plan_revert(workspace, breakage.id)).steps] == [guilty]


async def test_a_checkout_can_be_the_proved_step_although_it_is_no_edit(work, workspace):
    git(work.folder, "switch", "-c", "other")
    work.outside("table.py", "EXTRA = 1\n")
    git(work.folder, "commit", "-am", "Spoil")
    git(work.folder, "switch", "main")
    await work.run(UNITTEST)
    await work.run("git switch -q other")
    await work.change("calc.py", "a + b", "b + a")
    await work.run(UNITTEST)
    await proof_of(work)
    [breakage] = await work.breakages()
    assert not breakage.suspects and "(git checkout: table.py)" in still_failing(breakage).text
    with pytest.raises(AnnaError, match="Take it back with git"):
        await plan_revert(workspace, breakage.id)


async def test_forgetting_takes_a_sessions_proofs_and_a_projects_consent(work, workspace):
    async def counts():
        tables = "proofs", "approved_commands"
        return [await workspace.database.value(f"SELECT count(*) FROM {table}") for table in tables]

    await break_it(work)
    await proof_of(work)
    assert await counts() == [1, 1]
    await forget(workspace, Target(session_id=work.session))
    assert await counts() == [0, 1]
    await forget(workspace, Target(project=work.project))
    assert await counts() == [0, 0]


async def test_consent_is_for_one_command_with_its_isolation(work, workspace):
    breakage, _ = await break_it(work)
    plan = await plan_proof(workspace, breakage)
    with pytest.raises(AnnaError, match="not agreed"):
        await prove(workspace, plan)
    await approve(workspace, plan)
    assert (await plan_proof(workspace, breakage)).proposal.is_approved
    assert not (await plan_proof(workspace, breakage, Limits(9, has_network=True))).proposal.is_approved
    assert await revoke_approvals(workspace, work.project) == 1
    assert not (await plan_proof(workspace, breakage)).proposal.is_approved


async def test_a_signal_cancels_and_leaves_nothing(work, tmp_path, monkeypatch):
    await break_it(work)
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    command = sys.executable, "-m", "anna_tui", "prove", "--yes"
    process = await asyncio.create_subprocess_exec(*command, cwd=work.folder)
    async with asyncio.timeout(120):
        while not any(scratch.glob("anna-proof-*")):
            await asyncio.sleep(0.01)
        process.terminate()
        assert await process.wait() == 128 + signal.SIGTERM
    assert not any(scratch.iterdir()) and not (await work.breakages())[0].proof


@pytest.mark.parametrize(("is_on", "is_approved"), [(True, True), (True, False), (False, True)])
async def test_the_background_needs_both_the_setting_and_consent(work, workspace, is_on, is_approved):
    prover = Prover(workspace, str(work.folder))
    breakage, _ = await break_it(work)
    await set_preference(workspace, "prove_in_background", str(is_on).lower())
    if is_approved:
        await approve(workspace, await plan_proof(workspace, breakage))
    await prover.prove_new()
    told = [each for each in await latest_notices(workspace) if "Proved" in each.text]
    assert (await work.breakages())[0].is_proved == bool(told) == (is_on and is_approved)


async def test_the_background_waits_for_a_snapshot_that_comes_after_the_result(work, workspace):
    prover = Prover(workspace, str(work.folder))
    await set_preference(workspace, "prove_in_background", "true")
    await work.change("table.py", "0", "1")
    call = await work.begin("Bash", {"command": UNITTEST})
    output = subprocess.run(UNITTEST, shell=True, cwd=work.folder, capture_output=True, text=True).stdout
    work.result(call, output)
    await work.store()
    await prover.prove_new()
    reach = reach_of("Bash", {"command": UNITTEST}, str(work.folder))
    await work.tracker.end(work.scene, [Call(work.session, call)], reach)
    await work.tracker.settled()
    await approve(workspace, await plan_proof(workspace, (await work.breakages())[0]))
    await prover.prove_new()
    assert (await work.breakages())[0].is_proved


async def test_a_run_without_snapshots_cannot_be_proved(work, workspace):
    work.log.tool("Bash", {"command": "pytest"}, "FAILED test_calc.py::test_add - assert 0\n1 failed in 0.1s")
    with pytest.raises(AnnaError, match="no snapshot of that run"):
        await plan_proof(workspace, (await work.breakages())[0])


async def test_a_check_runs_in_the_folder_that_an_earlier_call_moved_to(workspace, tmp_path):
    work = await LiveWork.start(workspace, tmp_path / "calc", {f"api/{n}": text for n, text in FILES.items()})
    work.log.tool("Bash", {"command": "cd api"}, "")
    await work.change("api/calc.py", "a + b", "0")
    call = await work.begin("Bash", {"command": "pytest"})
    await work.end(call, "FAILED test_calc.py::test_add - assert 0\n1 failed in 0.1s", failed=True)
    assert (await plan_proof(workspace, (await work.breakages())[0])).proposal.folder == "api"


async def test_a_project_that_has_moved_twice_is_proved_in_its_new_folder(workspace, tmp_path, monkeypatch):
    work = await LiveWork.start(workspace, tmp_path / "first", FILES | TABLE)
    await work.run("echo Notes. > notes.txt")
    await work.store()
    monkeypatch.chdir(work.folder.rename(tmp_path / "second"))
    work = await LiveWork.start(workspace, tmp_path / "second", FILES | TABLE | {"more.txt": ""}, "later")
    await work.run(UNITTEST)
    guilty = await work.change("table.py", "0", "1")
    await work.run(f"PYTHONPATH={work.folder} {UNITTEST}")
    [breakage] = await work.breakages()
    monkeypatch.chdir(work.folder.rename(tmp_path / "third"))
    plan = await plan_proof(workspace, breakage)
    assert plan.proposal.command.startswith(f"PYTHONPATH={tmp_path}/third ")
    await approve(workspace, plan)
    assert [step.id for step in (await prove(workspace, plan)).steps] == [(await work.step_of(guilty)).id]
