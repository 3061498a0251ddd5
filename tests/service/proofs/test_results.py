"""What a proof concludes from real runs on real snapshots."""

import sys

import pytest

from anna_tui.model.breakages import Verdict
from anna_tui.model.proofs import Limits, ProofResult, TrialKind, TrialReading
from anna_tui.model.steps import Actor
from anna_tui.service.proofs import search
from tests.support.proofs import FILES, TEST, UNITTEST, calls_of, harmless, proof_of
from tests.support.steps import BAD, GOOD, LiveWork

pytestmark = pytest.mark.slow


@pytest.fixture
async def work(workspace, tmp_path):
    return await LiveWork.start(workspace, tmp_path / "calc", FILES)


async def test_the_step_is_found_after_controls_and_its_boundary_is_repeated(work):
    await work.run(UNITTEST)
    await harmless(work, 2)
    guilty = await work.change("calc.py", GOOD, BAD)
    await harmless(work, 2)
    await work.run(UNITTEST)
    seen = []
    proof = await proof_of(work, seen.append)
    assert (proof.result, calls_of(proof)) == (ProofResult.PROVED, [guilty])
    runs = [(trial.purpose, trial.reading) for trial in proof.trials]
    assert runs[:2] == [(TrialKind.CONTROL, TrialReading.RED), (TrialKind.CONTROL, TrialReading.GREEN)]
    assert (
        runs.count((TrialKind.REPEAT, TrialReading.GREEN))
        == runs.count((TrialKind.REPEAT, TrialReading.RED))
        == 2
    )
    assert (TrialKind.WITHOUT_STEP, TrialReading.GREEN) in runs
    assert (len(seen), seen[0].candidates, seen[-1].candidates) == (len(runs), 5, 1)


async def test_an_edit_in_the_call_that_ran_the_check_is_found(work):
    await work.run(UNITTEST)
    await harmless(work)
    guilty = await work.run(f"sed -i 's/a + b/a - b/' calc.py && {UNITTEST}")
    proof = await proof_of(work)
    assert calls_of(proof) == [guilty] and "sed" not in proof.command


async def test_a_change_in_an_editor_clears_the_agent(work):
    await work.run(UNITTEST)
    await work.change("calc.py", "def add", "ZERO = 0\n\n\ndef add")
    work.outside("calc.py", "def add(a, b):\n    return 0\n")
    await work.run(UNITTEST)
    assert (await proof_of(work)).step.by is Actor.OUTSIDE
    [breakage] = await work.breakages()
    assert not any(suspect.origin.call_id for suspect in breakage.suspects)


async def test_states_that_do_not_build_are_skipped(work):
    await work.run(UNITTEST)
    await harmless(work)
    await work.change("calc.py", "def add", "deff add")
    await harmless(work)
    await work.change("calc.py", "deff add", "def add")
    guilty = await work.change("calc.py", GOOD, BAD)
    await work.run(UNITTEST)
    proof = await proof_of(work)
    assert (proof.result, calls_of(proof)) == (ProofResult.PROVED, [guilty])
    assert TrialReading.SKIPPED in {trial.reading for trial in proof.trials}


async def test_a_cause_among_states_that_do_not_build_is_a_range(work):
    await work.run(UNITTEST)
    await harmless(work)
    calls = [await work.change("calc.py", *each) for each in [("def", "deff"), (GOOD, BAD), ("deff", "def")]]
    await work.run(UNITTEST)
    proof = await proof_of(work)
    assert (proof.result, proof.step, calls_of(proof)) == (ProofResult.RANGE, None, calls)


async def test_of_red_that_came_and_went_the_last_coming_is_named(work):
    await work.run(UNITTEST)
    await work.change("calc.py", GOOD, BAD)
    await harmless(work, 4)
    await work.change("calc.py", BAD, GOOD)
    guilty = await work.change("calc.py", GOOD, BAD)
    await work.run(UNITTEST)
    assert calls_of(await proof_of(work)) == [guilty]


async def test_without_a_green_run_the_first_snapshot_is_the_control(work):
    await harmless(work)
    guilty = await work.change("calc.py", GOOD, BAD)
    await work.run(UNITTEST)
    assert calls_of(await proof_of(work)) == [guilty]


async def test_a_failure_on_the_first_snapshot_was_already_there(work):
    work.outside("calc.py", f"def add(a, b):\n    {BAD}\n")
    await work.change("calc.py", BAD, "return -b + a")
    await work.run(UNITTEST)
    assert (await proof_of(work)).result is ProofResult.ALREADY_FAILING
    [breakage] = await work.breakages()
    assert (breakage.verdict, breakage.suspects) == (Verdict.ALREADY_FAILING, ())


async def test_a_cause_outside_the_snapshots_is_not_reproduced(work, tmp_path):
    marker = tmp_path / "down"
    work.outside("calc.py", f"import os\n\n\ndef add(a, b):\n    return a + b + os.path.exists('{marker}')\n")
    await work.run(UNITTEST)
    await work.run(f"echo '# More.' >> calc.py; touch {marker}")
    await work.run(UNITTEST)
    proof = await proof_of(work)
    assert (proof.result, proof.steps) == (ProofResult.NOT_REPRODUCED, ())
    assert "green run's snapshot fails too" in proof.because
    marker.unlink()
    assert "red run's snapshot passes" in (await proof_of(work)).because


@pytest.mark.parametrize("also", ["", "; sed -i 's/a + b/a - b/' calc.py"], ids=["innocent", "guilty"])
async def test_a_step_is_not_blamed_for_a_file_that_it_only_brought_into_view(work, also):
    work.outside(".gitignore", "local\n")
    work.outside("calc.py", "import os\n\n\ndef add(a, b):\n    return a + b + os.path.exists('local')\n")
    await work.run(UNITTEST)
    await work.run("touch local")
    call = await work.run(f"echo other > .gitignore{also}")
    await work.run(UNITTEST)
    proof = await proof_of(work)
    assert calls_of(proof) == ([call] if also else [])
    assert also or "local came into the snapshots" in proof.because


async def test_a_failure_of_another_kind_does_not_reproduce_it(work, tmp_path):
    (data := tmp_path / "data").write_text("1")
    await work.run(UNITTEST)
    await work.change("calc.py", GOOD, f"return int(open('{data}').read())")
    await work.run(UNITTEST)
    data.unlink()
    proof = await proof_of(work)
    assert proof.result is ProofResult.NOT_REPRODUCED and "FileNotFoundError" in proof.because


async def test_a_test_that_comes_and_goes_on_the_same_files_is_flaky(work, tmp_path):
    count = f"open('{tmp_path / 'count'}', 'a')"
    await work.run(UNITTEST)
    await work.change(
        "calc.py", GOOD, f"with {count} as f:\n        return 5 * f.write('x') * (f.tell() > 2)"
    )
    await work.run(UNITTEST)
    assert (await proof_of(work, isolate=False)).result is ProofResult.FLAKY
    assert (await work.breakages())[0].verdict is Verdict.FLAKY


async def test_a_lock_file_that_changed_afterwards_leaves_a_range(work):
    await work.run(UNITTEST)
    calls = [await work.change("calc.py", GOOD, BAD), await work.write("uv.lock", "version = 2\n")]
    await work.run(UNITTEST)
    proof = await proof_of(work)
    assert (proof.result, calls_of(proof)) == (ProofResult.RANGE, calls) and "uv.lock" in proof.notes[0]


async def test_after_a_change_of_lock_file_a_red_start_does_not_clear_the_agent(work):
    work.outside("calc.py", f"def add(a, b):\n    {BAD}\n")
    await work.write("uv.lock", "version = 2\n")
    await work.run(UNITTEST)
    assert (await proof_of(work)).result is ProofResult.NOT_REPRODUCED


async def test_if_the_test_changed_too_the_old_one_runs_on_the_new_code(work):
    await work.run(UNITTEST)
    await work.run("sed -i 's/a + b/b + a/' calc.py; sed -i 's/, 5)/, 6)/' test_calc.py")
    await work.run(UNITTEST)
    assert "the old test passes on the new code" in (await proof_of(work)).notes[-1]
    assert (await work.breakages())[0].culprit.file == "test_calc.py"


async def test_a_test_that_never_passed_is_new(work):
    await harmless(work)
    author = await work.write("test_more.py", TEST.replace("test_add", "test_six").replace("5)", "6)"))
    await harmless(work)
    await work.run(UNITTEST)
    assert calls_of(await proof_of(work)) == [author]
    assert (await work.breakages())[0].verdict is Verdict.NEW_TEST


async def test_a_new_test_that_passed_unseen_was_broken_later(work):
    await work.write("test_more.py", TEST.replace("test_add", "test_max").replace("add(2, 3)", "top(2, 5)"))
    await harmless(work, 3)
    await work.change("calc.py", "def add", "top = max\n\n\ndef add")
    guilty = await work.change("calc.py", "max", "lambda a, b: a.b")
    await work.run(UNITTEST)
    assert calls_of(await proof_of(work)) == [guilty]


async def test_a_test_that_was_gone_for_a_while_did_not_pass_meanwhile(work):
    await work.run(UNITTEST)
    guilty = await work.change("calc.py", GOOD, BAD)
    await work.run("rm test_calc.py")
    await work.write("test_calc.py", TEST + "\n")
    await work.run(UNITTEST)
    assert calls_of(await proof_of(work)) == [guilty]


async def test_a_renamed_test_is_followed_back_to_the_cause(work):
    await work.run(UNITTEST)
    guilty = await work.change("calc.py", GOOD, BAD)
    await work.change("test_calc.py", "test_add", "test_sum")
    await work.run(UNITTEST)
    assert calls_of(await proof_of(work)) == [guilty]
    assert (await work.breakages())[0].verdict is Verdict.BROKE


async def test_a_state_that_hangs_is_skipped(work):
    await work.run(UNITTEST)
    await work.change("calc.py", GOOD, "while True: __import__('time').sleep(9)")
    await work.write("calc.py", f"def add(a, b):\n    {BAD}\n")
    await work.run(UNITTEST)
    proof = await proof_of(work, limits=Limits(3))
    assert proof.result is ProofResult.RANGE and "more than 3 s" in proof.because


@pytest.mark.parametrize("needs_others", [False, True])
async def test_a_slow_check_tries_the_test_alone_and_then_the_whole(work, monkeypatch, needs_others):
    monkeypatch.setattr(search, "SLOW_SECONDS", 0)
    check = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {sys.executable} -m pytest -q -p no:cacheprovider"
    await work.run(check)
    await harmless(work)
    if needs_others:
        guilty = await work.write("test_a.py", "import calc\n\n\ndef test_first():\n    calc.add = max\n")
    else:
        guilty = await work.change("calc.py", GOOD, BAD)
    await harmless(work)
    await work.run(check)
    proof = await proof_of(work)
    assert calls_of(proof) == [guilty] and proof.trials[2].purpose is TrialKind.ALONE
    assert ("The test fails only together with others." in proof.notes) == needs_others
