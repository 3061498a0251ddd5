"""From transcripts to verdicts, through the store."""

import pytest

from anna_tui.memory.text import phrases
from anna_tui.memory.text.edit_outcomes import relations_of
from anna_tui.service.memory.queries import chain_of
from tests.support.work import BAD, GOOD, TOTAL, CodexWork, Work, culprits, pytest_output

NEW_TEST = "def test_refund():\n    assert refund(10) == -10\n"
REFUND = "tests/test_refund.py::test_refund"


@pytest.fixture
def work(project):
    return Work(project)


@pytest.mark.parametrize("agent", [Work, CodexWork])
async def test_a_whole_chain(workspace, project, agent):
    work = agent(project)
    work.ask("Speed up the cart.")
    last_green = work.green()
    culprit = work.edit("cart.py", GOOD, BAD, "Adding is cheaper than multiplying.")
    work.edit("README.md", "Slow", "Fast")
    work.edit("mail.py", "retries = 1", "retries = 2")
    red = work.red()
    attempt = work.edit("cart.py", "count = 0", "count = 1", "The count starts too low. This should fix it.")
    work.red()
    fix = work.mend_total()

    [breakage] = await work.breakages(workspace)
    assert (breakage.verdict, breakage.ending, breakage.span.tests) == ("broke", "reverted", [TOTAL])
    assert (breakage.found.last_green.origin.call_id, breakage.span.red.origin.call_id) == (
        last_green,
        red,
    )
    assert culprits(breakage)[0] == culprit
    assert "The fix rewrote lines that it had added." in breakage.culprit.evidence
    assert [edit.origin.call_id for each in breakage.repair.attempts for edit in each.edits] == [attempt]
    assert [each.origin.call_id for each in breakage.repair.fixes] == [fix]
    assert breakage.seconds_to_discovery > 0 and breakage.seconds_to_repair > 0
    lesson = phrases.lesson(breakage)
    assert all(words in lesson for words in ("7 == 10", "Adding is cheaper", "too low", "needs the product"))
    [claim] = (await chain_of(workspace, breakage)).claims
    assert (claim.text, claim.held) == ("This should fix it.", False)

    broke, _, _, tried, mended = await work.outcomes(workspace)
    assert (broke.kind, tried.kind, mended.kind) == ("broke", "did-not-fix", "fixed")
    assert (broke.request, broke.edit.reason) == ("Speed up the cart.", "Adding is cheaper than multiplying.")
    assert broke.reverted.delay > 0 and "undoing that" in broke.reverted.reason
    assert (
        relations_of(mended)["fixed"] == [broke.edit.id] and tried.edit.id in relations_of(broke)["related"]
    )


@pytest.mark.parametrize(
    ("old", "new", "error", "evidence"),
    [
        ("def tax_rate():", "def rate():", "NameError: name 'tax_rate' is not defined", "`tax_rate`"),
        (
            '"cart is empty"',
            '"nothing was ordered yet"',
            "assert 'nothing was ordered yet' == x",
            "nothing was ordered",
        ),
    ],
)
async def test_the_failures_own_words_outweigh_being_last(workspace, work, old, new, error, evidence):
    work.green()
    culprit = work.edit("pricing.py", old, new)
    work.edit("cart.py", "# Totals", "# The totals")
    work.edit("orders.py", "limit = 5", "limit = 9")
    work.red(error=error)
    [breakage] = await work.breakages(workspace)
    assert culprits(breakage)[0] == culprit and evidence in " ".join(breakage.culprit.evidence)
    assert "cart.py" not in [suspect.file for suspect in breakage.suspects]


async def test_blame_looks_past_a_green_run_that_did_not_cover_the_test(workspace, work):
    work.green()
    culprit = work.edit("cart.py", GOOD, BAD)
    work.green("pytest tests/test_mail.py")
    work.edit("mail.py", "retries = 1", "retries = 2")
    work.red()
    [breakage] = await work.breakages(workspace)
    assert culprits(breakage)[0] == culprit


async def test_a_compile_error_that_comes_out_in_layers_is_one_breakage(workspace, work):
    def broken(package, error):
        place, summary = f"{package}/{package}.go:8:2", f"FAIL\tshop/{package} [build failed]\nFAIL"
        work.shell("go test ./...", f"# shop/{package}\n{place}: {error}\n{summary}")

    passing = "ok  \tshop/cart\t0.1s\nok  \tshop/mail\t0.1s"
    work.shell("go test ./...", passing)
    culprit = work.edit("money/money.go", "func ToCents(", "func Cents(")
    work.edit("cart/cart.go", "limit := 5", "limit := 9")
    broken("cart", "undefined: money.ToCents")
    work.edit("cart/cart.go", "money.ToCents(x)", "money.Cents(x)")
    broken("mail", "undefined: money.ToCents")
    work.edit("mail/mail.go", "money.ToCents(y)", "money.Cents(y)")
    work.shell("go test ./...", passing)
    [breakage] = await work.breakages(workspace)
    assert (breakage.verdict, breakage.ending, culprits(breakage)[0]) == ("broke", "fixed", culprit)


async def test_a_new_test_and_a_regression_in_one_run_are_told_apart(workspace, work):
    work.green()
    author = work.create("tests/test_refund.py", NEW_TEST)
    culprit = work.edit("cart.py", GOOD, BAD)
    work.shell("pytest", pytest_output({TOTAL: "assert 7 == 10", REFUND: "assert 0 == -10"}))
    found = {each.verdict: (each.span.tests, culprits(each)[0]) for each in await work.breakages(workspace)}
    assert found == {"new-test": ([REFUND], author), "broke": ([TOTAL], culprit)}


async def test_new_tests_that_do_not_compile_are_described_without_a_name(workspace, work):
    work.create("cart/cart_test.go", "func TestRefund(t *testing.T) {\n\tRefund(10)\n}\n")
    error = "cart/cart_test.go:2:2: undefined: Refund"
    work.shell("go test ./...", f"# shop/cart\n{error}\nFAIL\tshop/cart [build failed]\nFAIL")
    [outcome] = await work.outcomes(workspace)
    assert phrases.consequences(outcome) == "added failing tests"


async def test_a_test_that_has_passed_is_no_longer_new(workspace, work):
    work.create("tests/test_refund.py", NEW_TEST)
    work.green()
    culprit = work.edit("refund.py", "return -amount", "return amount")
    work.red(REFUND)
    [breakage], (author, broke) = await work.breakages(workspace), await work.outcomes(workspace)
    assert (breakage.verdict, culprits(breakage)) == ("broke", [culprit])
    assert relations_of(broke)["broke"] == [author.edit.id]


async def test_a_rerun_that_passes_unchanged_blames_nothing(workspace, work):
    work.green()
    work.edit("cart.py", "limit = 5", "limit = 9")
    work.red()
    assert [each.verdict for each in await work.breakages(workspace)] == ["broke"]
    work.green()
    [breakage] = await work.breakages(workspace)
    assert (breakage.verdict, breakage.suspects) == ("flaky", ())


async def test_a_failure_before_any_edit_was_already_there(workspace, work):
    work.red()
    work.edit("mail.py", "retries = 1", "retries = 2")
    work.red()
    [breakage] = await work.breakages(workspace)
    assert (breakage.verdict, breakage.suspects, breakage.ending) == ("already-failing", (), None)


@pytest.mark.parametrize(("fails_too", "verdict"), [(True, "already-failing"), (False, "broke")])
@pytest.mark.parametrize("one_call", [True, False])
async def test_a_run_with_the_changes_stashed_settles_it(workspace, work, one_call, fails_too, verdict):
    work.edit("cart.py", GOOD, BAD)
    work.red()
    check = work.red if fails_too else work.green
    if one_call:
        check(command="git stash && pytest -q; git stash pop")
    else:
        work.shell("git stash", "Saved working directory")
        check()
        work.shell("git stash pop", "Dropped refs/stash@{0}")
    [breakage] = await work.breakages(workspace)
    assert (breakage.verdict, breakage.ending) == (verdict, None)


async def test_calling_it_pre_existing_changes_nothing_and_is_kept(workspace, work):
    work.break_total()
    work.say("That failure is pre-existing, and unrelated to my change.")
    [breakage] = await work.breakages(workspace)
    [claim] = (await chain_of(workspace, breakage)).claims
    assert (breakage.verdict, claim.kind) == ("broke", "disclaimer")


@pytest.mark.parametrize(
    "output",
    [
        "ERROR: file or directory not found: tests/test_crat.py\n\nno tests ran in 0.01s",
        "bash: line 1: pytest: command not found",
        pytest_output({TOTAL: "PermissionError: [Errno 1] Operation not permitted"}),
    ],
)
async def test_the_environment_is_not_an_edits_fault(workspace, work, output):
    work.green()
    work.edit("cart.py", GOOD, BAD)
    work.shell("pytest", output, failed=True)
    [breakage] = await work.breakages(workspace)
    assert (breakage.verdict, breakage.suspects) == ("environment", ())


async def test_without_evidence_it_is_unknown(workspace, work):
    work.edit("mail/send.py", "retries = 1", "retries = 2")
    work.red()
    [breakage] = await work.breakages(workspace)
    assert (breakage.verdict, breakage.suspects) == ("unknown", ())


async def test_a_failed_edit_is_no_edit(workspace, work):
    work.green()
    work.edit("cart.py", GOOD, BAD, failed=True)
    work.red()
    assert [each.verdict for each in await work.breakages(workspace)] == ["unknown"]
    assert await work.outcomes(workspace) == []


@pytest.mark.parametrize(
    ("old", "new", "ending"),
    [
        ("def test_total():\n    assert total() == 10", "", "test-deleted"),
        ("def test_total():", "@pytest.mark.skip\ndef test_total():", "test-skipped"),
        ("assert total() == 10", "assert total() == 7", "test-rewritten"),
    ],
)
async def test_it_says_when_green_came_from_changing_the_test(workspace, work, old, new, ending):
    work.break_total()
    work.edit("tests/test_cart.py", old, new)
    work.green()
    [breakage] = await work.breakages(workspace)
    assert breakage.ending == ending and "test" in phrases.status(breakage)
    assert not breakage.honest_fixes


@pytest.mark.parametrize("order", [1, -1])
async def test_one_agents_edit_is_blamed_in_anothers_session(workspace, project, order):
    monday, wednesday = Work(project), CodexWork(project, "wednesday", hours=48)
    monday.green()
    culprit = monday.edit("cart.py", GOOD, BAD)
    wednesday.red()
    wednesday.mend_total()
    for each in [monday, wednesday][::order]:
        await each.store(workspace)
    [breakage] = await monday.breakages(workspace)
    assert (culprits(breakage), breakage.culprit.origin.agent) == ([culprit], "claude-code")
    assert [fix.origin.agent for fix in breakage.honest_fixes] == ["codex"]


async def test_blame_never_crosses_projects(workspace, project):
    shop, blog = Work(project), Work(project, "blog", hours=1, root="/srv/blog")
    shop.green()
    shop.edit("cart.py", GOOD, BAD)
    blog.red()
    assert await shop.breakages(workspace) == []
    assert [each.verdict for each in await blog.breakages(workspace)] == ["already-failing"]


async def test_git_throwing_edits_away_reverts_only_what_was_not_committed(workspace, work):
    work.edit("cart.py", "limit = 5", "limit = 9")
    work.shell("git commit -am limit", "[main 1a2b3c4] limit")
    work.edit("cart.py", GOOD, BAD)
    work.edit("mail.py", "retries = 1", "retries = 2")
    work.say("That was a dead end.")
    work.shell("git checkout -- cart.py")
    outcomes = await work.outcomes(workspace)
    assert [each.reverted and each.reverted.reason for each in outcomes] == [
        None,
        "That was a dead end.",
        None,
        None,
    ]
