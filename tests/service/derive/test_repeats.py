"""Rules that are proposed because the user keeps saying the same."""

import pytest

from anna_tui.memory.decisions.repeats import best_worded, given_in, repeated
from anna_tui.model.decisions import DecisionState, DecisionType
from anna_tui.service.decisions import manual, queries
from anna_tui.service.decisions.repeats import quotes_of
from anna_tui.service.derive.registry import derive, rebuild
from anna_tui.service.imports.importer import import_paths
from tests.support.work import ROOT, Work

COMMITS = (
    "Add coupons, and make small commits.",
    "can you split it into logical commits?",
    "ok, commit atomically",
)


def rules_from(*prompts):
    given = (each for n, prompt in enumerate(prompts) for each in given_in(prompt, f"s{n}", n, f"b{n}"))
    return [best_worded(group).rule for group in repeated(given)]


@pytest.mark.parametrize(
    ("prompts", "rule"),
    [
        ((*COMMITS[:2], "Keep commits small please"), "Keep commits small."),
        (
            ("Always use uv for scripts", "use uv instead of pip", "Run it with uv, not pip"),
            "Use uv instead of pip.",
        ),
        (("use pnpm, not npm", "We use pnpm here.", "Add zod. Please use pnpm"), "Use pnpm."),
        (
            (
                "Lint before committing",
                "make sure you run the linter prior to commit",
                "run lint before you commit",
            ),
            "Make sure you run the linter prior to commit.",
        ),
        (
            ("don't push to main", "Fix it, but never push to master!", "stop pushing to main"),
            "Don't push to main.",
        ),
        (
            ("lint is failing", "can you fix the linting errors?", "clippy is still red"),
            "Run the linter before you finish, and fix what it reports.",
        ),
        (
            ("the pre-commit hook failed", "husky is complaining", "precommit doesn't pass"),
            "Run the git hooks before you finish, and fix what they report.",
        ),
        (
            ("don't commit without asking", "ask me before committing", "never commit unless I say so"),
            "Ask before you commit.",
        ),
        (("commit as you go", "commit after each step", "Commit after every change"), "Commit as you go."),
        (
            ("answer in German", "Fix it. Please reply in German", "answer in German please"),
            "Answer in German.",
        ),
    ],
)
def test_one_instruction_in_three_wordings_is_one_rule(prompts, rule):
    assert rules_from(*prompts) == [rule]
    assert not rules_from(*prompts[:2], "Add coupons.")


@pytest.mark.parametrize(
    "prompt",
    [
        "continue",
        "keep going",
        "can you review the changes",
        "make a pr, reply to the thread",
        "run the tests",
        "don't worry about it",
        "use that one",
        "no thanks",
        "reply in thread",
        "don't commit yet",
        "Write a failing test for it.",
        "why did you make a new branch?",
        "Stop if the tests fail.",
        "What is this?\n```\nAlways use tabs.\n```",
        "Look:\nerror: lockfile is old\nUse the frozen flag.",
        "> never use tabs\nIs that so?",
        "You are a reviewer. Always cite the line.",
    ],
)
def test_tasks_talk_and_pasted_text_are_no_instructions(prompt):
    assert not rules_from(prompt, prompt, prompt)


def test_opposite_or_merely_similar_instructions_are_not_added_up():
    assert not rules_from("use tabs", "don't use tabs", "use spaces, not tabs", "always use tabs")
    assert not rules_from("don't touch the cart", "don't touch the schema", "don't touch it")


async def say(workspace, folder, *prompts, first=0):
    for number, prompt in enumerate(prompts, first):
        work = Work(folder, f"day-{number}", hours=24 * number)
        work.ask(prompt)
        work.say(f"Done, on day {number}.")
        await work.store(workspace)
    await derive(workspace, project=ROOT)
    return await queries.query(workspace, ROOT, type=DecisionType.RULE, states=[DecisionState.PROPOSED])


async def test_the_third_session_brings_a_proposal_with_quotes_that_survives_a_rebuild(workspace, tmp_path):
    assert not await say(workspace, tmp_path, *COMMITS[:2])
    [proposal] = await say(workspace, tmp_path, COMMITS[2], first=2)
    await rebuild(workspace, ROOT)
    assert await say(workspace, tmp_path) == [proposal]
    quotes = (await quotes_of(workspace, [proposal]))[proposal.id]
    assert [each.quote for each in quotes] == list(reversed(COMMITS))


@pytest.mark.parametrize("settle", [manual.confirm, manual.withdraw])
async def test_what_was_confirmed_or_turned_down_is_not_proposed_again(workspace, tmp_path, settle):
    [proposal] = await say(workspace, tmp_path, *COMMITS)
    await settle(workspace, proposal.id)
    assert not await say(workspace, tmp_path, "Use focused commits.", first=3)


async def test_a_forks_copy_is_not_a_repeat(workspace, tmp_path):
    work = Work(tmp_path, "origin")
    work.ask(COMMITS[0])
    work.green()
    work.say("Done.")
    await work.store(workspace)
    for name in ("fork-1", "fork-2"):
        fork = tmp_path / f"{name}.jsonl"
        fork.write_text(work.log.path.read_text().replace('"origin"', f'"{name}"'))
        await import_paths(workspace, [fork])
    assert await workspace.database.value("SELECT count(*) FROM sessions") == 3
    assert not await say(workspace, tmp_path)


@pytest.mark.parametrize(("said", "named"), [("make lint", " with `make lint`"), ("the linter", "")])
async def test_a_red_checks_rule_has_the_command_that_the_user_named(said, named, workspace, tmp_path):
    work = Work(tmp_path)
    work.shell("make lint", "")
    await work.store(workspace)
    [proposal] = await say(workspace, tmp_path, "lint is failing", f"{said} is still failing", "lint is red")
    assert proposal.text == f"Run the linter{named} before you finish, and fix what it reports."
    await rebuild(workspace, ROOT)
    assert await say(workspace, tmp_path, "lint fails", first=3) == [proposal]
    assert len((await quotes_of(workspace, [proposal]))[proposal.id]) == 4
