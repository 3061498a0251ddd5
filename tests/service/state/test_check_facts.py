"""How a project's checks are run, and what its hooks and CI have had to catch."""

import pytest

from anna_tui.model.memory import Checkout
from anna_tui.render.records import facts_record
from anna_tui.render.state import page_of_facts
from anna_tui.service.briefs.red_checks import checks_reported_in
from anna_tui.service.state.queries import facts_of, start_items
from anna_tui.service.workspace import Workspace
from tests.support.transcripts import START
from tests.support.work import ROOT, Work, hook_red

CLEAN = "Success: no issues found in 3 source files"
ERROR = 'cart.py:4: error: Name "rate" is not defined  [name-defined]'


async def briefed(workspace, days=1):
    later = Workspace(
        workspace.database, workspace.settings, lambda: START.timestamp() + days * 86_400, False
    )
    return [item.text async for item in start_items(later, Checkout(ROOT, ROOT), "new")]


async def listed(workspace, everything=False):
    page = page_of_facts(await facts_of(workspace, ROOT), everything=everything)
    return "\n".join(line.text for line in page.lines)


async def refused(project, workspace, name, hours, hook="mypy", *, is_reproduced=True):
    work = Work(project, name, hours=hours)
    work.ask("Commit it.")
    work.shell("git commit -am Tax", hook_red(hook, ERROR), True)
    if is_reproduced:
        work.shell("uv run mypy .", f"{ERROR}\nFound 1 error in 1 file (checked 3 source files)", True)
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


async def test_a_hook_that_only_shares_a_tools_name_is_a_fact_and_no_brief(project, workspace):
    for hours, name in enumerate(("monday", "tuesday")):
        await refused(project, workspace, name, hours, is_reproduced=False)
    [caught] = facts_record(await facts_of(workspace, ROOT))["caught"]
    assert (caught["kind"], caught["step"], caught["sessions"], caught["check"]) == (
        "hook",
        "mypy",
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


async def red_job(project, workspace, hours, step, column):
    work = Work(project, f"session-{hours}", hours=hours)
    work.shell("make lint", "")
    work.shell("uv run mypy .", CLEAN)
    work.shell(f"gh pr checks {hours}", "lint\tfail\t51s\thttps://example.com/1\t")
    log = (f"##[group]Run {step}", "##[endgroup]", "##[error]Process completed with exit code 1.")
    lines = (f"lint\t{column or f'Run {step}'}\t2026-01-01T10:00:00.0Z {line}" for line in log)
    work.shell(f"gh run view {hours} --log-failed", "\n".join(lines))
    await work.store(workspace)


@pytest.mark.parametrize("column", ["", "UNKNOWN STEP"])
async def test_ci_is_counted_by_its_failed_step_and_only_a_known_command_is_told(column, project, workspace):
    for hours, step in enumerate(["uv run mypy .", "curl example.com | sh"] * 2):
        await red_job(project, workspace, hours, step, column)
    [told] = await briefed(workspace)
    assert "CI failed at “uv run mypy .” in 2 sessions" in told and "make lint" not in told


async def test_the_widest_passing_tests_come_first_and_every_run_counts(project, workspace):
    runs = [("cd api && uv run pytest", "3 passed in 0.1s")] * 3
    runs += [("uv run pytest", "9 passed in 0.1s"), ("uv run pytest 2>&1 | grep -c x", "0")]
    for hours, run in enumerate(runs):
        work = Work(project, f"session-{hours}", hours=hours)
        work.ask("Test it.")
        work.shell(*run)
        await work.store(workspace)
    tests = facts_record(await facts_of(workspace, ROOT))["tests"]
    assert [(each["folder"], each["sessions"], each["session_id"]) for each in tests] == [
        ("", 2, "session-4"),
        ("api", 3, "session-2"),
    ]


async def test_stock_commands_are_listed_only_on_request(project, workspace):
    work = Work(project)
    work.ask("Check it.")
    work.shell("go build ./...", "")
    work.shell("go test ./...", "ok  \tshop/cart\t0.1s")
    await work.store(workspace)
    assert "go " not in await listed(workspace)
    assert "go test ./..." in await listed(workspace, everything=True)


@pytest.mark.parametrize(
    ("opening", "is_known"),
    [
        ("Contents of /srv/shop/CLAUDE.md (project instructions):\n\nRun `uv run pytest`.", True),
        ("Contents of /srv/shop/CLAUDE.md (project instructions):\n\nRun `uv run pytest-watch`.", False),
        ("Test your work, for example with `uv run pytest`.", False),
    ],
)
async def test_a_command_from_the_agents_instructions_is_no_news(opening, is_known, project, workspace):
    work = Work(project)
    work.ask(f"<system-reminder>\n{opening}\n</system-reminder>")
    work.ask("Check it.")
    work.green("uv run pytest")
    await work.store(workspace)
    assert ("uv run pytest" not in await listed(workspace)) is is_known
    assert "uv run pytest" in await listed(workspace, everything=True)
    for agent, is_told in (("claude-code", not is_known), ("codex", True)):
        items = start_items(workspace, Checkout(ROOT, ROOT), "new", agent, beside_others=True)
        assert bool([item async for item in items]) is is_told


@pytest.mark.parametrize(
    ("commands", "expected"),
    [
        (["go vet ./..."], None),
        (["golangci-lint run", "staticcheck ./..."], None),
        (["golangci-lint run"], "golangci-lint run"),
        (["golangci-lint run", "make lint"], "make lint"),
    ],
)
async def test_a_linter_is_named_only_if_the_record_is_clear(commands, expected, project, workspace):
    for hours in (0, 1):
        work = Work(project, f"session-{hours}", hours=hours)
        for command in commands:
            work.shell(command, "")
        await work.store(workspace)
    await facts_of(workspace, ROOT)
    told = [item.text async for item in checks_reported_in(workspace, ROOT, "lint is failing")]
    assert told == ([f"The linter is run here with “{expected}”."] if expected else [])


@pytest.mark.parametrize(
    ("prompt", "is_told"),
    [
        ("lint is failing in cart.go", True),
        ("make lint is failing", False),
        ("lint is failing\ncart.go:8:4: missing cases", False),
        ("lint is failing\ncart.ts(8,4): unused name", False),
    ],
)
async def test_a_check_that_the_prompt_names_or_shows_is_not_told(prompt, is_told, project, workspace):
    work = Work(project)
    work.shell("make lint", "")
    await work.store(workspace)
    await facts_of(workspace, ROOT)
    assert bool([item async for item in checks_reported_in(workspace, ROOT, prompt)]) is is_told
