"""How a project's checks are run, and what its hooks and CI have had to catch."""

from anna_tui.model.memory import Checkout
from anna_tui.render.records import facts_record
from anna_tui.render.state import page_of_facts
from anna_tui.service.state.queries import facts_of, start_items
from anna_tui.service.workspace import Workspace
from tests.support.transcripts import START
from tests.support.work import ROOT, Work, hook_red

CLEAN = "Success: no issues found in 3 source files"


async def briefed(workspace, days=1):
    later = Workspace(
        workspace.database, workspace.settings, lambda: START.timestamp() + days * 86_400, False
    )
    return [item.text async for item in start_items(later, Checkout(ROOT, ROOT), "new")]


async def refused(project, workspace, name, hours, hook="mypy"):
    work = Work(project, name, hours=hours)
    work.ask("Commit it.")
    work.shell("git commit -am Tax", hook_red(hook, 'cart.py:4: error: Name "rate" is not defined'), True)
    work.shell("uv run mypy . 2>&1 | tail -5", CLEAN)
    work.shell("git commit -am Tax", f"{hook.ljust(73, '.')}Passed\n[main 1a2b3c4] Tax")
    work.say("Committed.")
    await work.store(workspace)


async def test_each_tool_has_the_command_that_most_sessions_used(project, workspace):
    for hours, lint in enumerate(("ruff check .", "ruff check .", "ruff check --no-cache")):
        work = Work(project, f"session-{hours}", hours=hours)
        work.shell(f"{lint} && uv run mypy . 2>&1 | tail -5", f"All checks passed!\n{CLEAN}")
        work.shell("uv run mypy cart.py", CLEAN)
        await work.store(workspace)
    facts = await facts_of(workspace, ROOT)
    assert [(each["kind"], each["command"], each["sessions"]) for each in facts_record(facts)["checks"]] == [
        ("types", "uv run mypy .", 3),
        ("lint", "ruff check .", 2),
    ]
    assert any("ruff check .  (lint, 2 sessions" in line.text for line in page_of_facts(facts).lines)


async def test_what_a_hook_caught_twice_is_told_to_new_sessions_for_a_month(project, workspace):
    await refused(project, workspace, "monday", 0)
    assert await briefed(workspace) == []
    await refused(project, workspace, "tuesday", 2)
    [told] = await briefed(workspace)
    assert told.endswith(
        "A git hook failed at “mypy” in 2 sessions. It can be checked first with “uv run mypy .”."
    )
    assert await briefed(workspace, days=40) == []


async def test_a_hook_with_no_known_command_is_a_fact_and_no_brief(project, workspace):
    for hours, name in enumerate(("monday", "tuesday")):
        await refused(project, workspace, name, hours, hook="licence-header")
    [caught] = facts_record(await facts_of(workspace, ROOT))["caught"]
    assert (caught["kind"], caught["step"], caught["sessions"], caught["check"]) == (
        "hook",
        "licence-header",
        2,
        None,
    )
    assert await briefed(workspace) == []


async def test_a_kind_of_check_has_one_command_and_a_step_one_spelling(project, workspace):
    for hours, (job, lint) in enumerate(
        (("lint", "ruff check ."), ("Lint", "pylint src"), ("docs", "ruff check ."))
    ):
        work = Work(project, f"session-{hours}", hours=hours)
        work.shell(lint, "All checks passed!")
        work.shell(f"gh pr checks {hours}", f"{job}\tfail\t51s\thttps://example.com/1\t")
        await work.store(workspace)
    facts = await facts_of(workspace, ROOT)
    assert [(each.step, each.sessions) for each in facts.catches] == [("Lint", 2), ("docs", 1)]
    short, whole = (
        " ".join(line.text for line in page_of_facts(facts, everything=each).lines) for each in (False, True)
    )
    assert (short.count("(lint, "), whole.count("(lint, ")) == (1, 2)
    assert "docs" in whole and "docs" not in short
