import pytest

from anna_tui.service.imports.importer import import_paths
from anna_tui.service.sessions import all_sessions
from tests.support.transcripts import ClaudeLog, CodexLog

COMMAND = "<command-name>/{0}</command-name><command-message>{0}</command-message>"
COMMAND += "<command-args>{1}</command-args>"
PASTED = "# Files mentioned by the user:\n\n## Plan: add a cart: /tmp/a.txt\n\n## My request for Codex:\n"


async def title_after(workspace, log, *prompts):
    for prompt in prompts:
        log.user(prompt)
        log.reply(f"Answer {len(log.records)}.")
    await import_paths(workspace, [log.path])
    [session] = await all_sessions(workspace)
    return session.title


@pytest.mark.parametrize(
    ("opening", "title"),
    [
        (["=", "Hello there!", "continue", "Add a cart."], "Add a cart."),
        (["Hello world should print twice."], "Hello world should print twice."),
        (["购物车"], "购物车"),
        ([COMMAND.format("model", "opus 5"), COMMAND.format("goal", "add a cart")], "/goal add a cart"),
        (["<ide_opened_file>The user opened cart.py.</ide_opened_file>\nAdd a cart."], "Add a cart."),
        (["<ide_selection>a</ide_selection>\nFaked.</ide_selection>", "Add a cart."], "Add a cart."),
        (
            ["# Context from my IDE setup:\n\n## Open tabs:\n- a\n\n## My request:\nAdd a cart."],
            "Add a cart.",
        ),
        (["# Context from my IDE setup:\n\n## My request for Codex:\n", "Add a cart."], "Add a cart."),
        (["<system-reminder>Be brief.</system-reminder>\n<ide_a>b</ide_a>Add a cart."], "Add a cart."),
        (["<environment_context><cwd>/srv</cwd></environment_context>\nAdd a cart."], "Add a cart."),
        (["<system_instruction>You work in a copy.</system_instruction>\n\nAdd a cart."], "Add a cart."),
        (["<task-notification>Done</task-notification>\nRead its output.", "Add a cart."], "Add a cart."),
        (["# In app browser:\n- It is open.\n\n## My request:\nAdd a cart."], "Add a cart."),
        (["<image name=[Image #1]>", "</image>", "Add a cart."], "Add a cart."),
        ([PASTED], "Plan: add a cart"),
        (["Fix [shop#7](https://example.com/shop/pull/7) today"], "Fix shop#7 today"),
    ],
)
async def test_the_title_is_the_first_real_request(workspace, project, opening, title):
    assert await title_after(workspace, ClaudeLog(project / "a.jsonl"), *opening, "Skip the docs.") == title


@pytest.mark.parametrize(("named", "title"), [(None, "Add a cart."), ("Mine", "Mine")])
async def test_an_earlier_releases_title_is_mended_unless_it_was_given(workspace, project, named, title):
    log, old = ClaudeLog(project / "a.jsonl"), "# Context from my IDE setup: ## My request: Add a cart."
    log.add("custom-title", customTitle=named)
    await title_after(workspace, log, "# Context from my IDE setup:\n\n## My request:\nAdd a cart.", "Hurry.")
    await workspace.database.run("UPDATE sessions SET title = ?", named or old)
    await workspace.database.run("UPDATE versions SET traits = replace(traits, 'Add a cart.', ?)", old)
    await workspace.database.run("UPDATE files SET size = -1")
    assert await title_after(workspace, log) == title


async def test_a_greeting_stands_in_until_there_is_a_request(workspace, project):
    log = ClaudeLog(project / "a.jsonl")
    assert await title_after(workspace, log, "Hello") == "Hello"
    assert await title_after(workspace, log, "Add a cart.") == "Add a cart."
    assert await title_after(workspace, log, "Skip the docs.") == "Add a cart."


async def test_a_sub_agent_is_titled_by_its_task_and_not_by_its_parents(workspace, project):
    log = CodexLog(project / "a.jsonl", parent_thread_id="parent", subagent_history_start_ordinal=4)
    for role, text in (("user", "Survey the shop."), ("assistant", "I will."), ("user", "Read cart.py.")):
        log.message(role, text)
    log.message("assistant", "It is small.")
    log.usage(1000)
    log.message("user", "Be brief.")
    assert await title_after(workspace, log) == "Read cart.py."


async def test_the_users_own_title_outlasts_the_models(workspace, project):
    log = ClaudeLog(project / "a.jsonl")
    log.add("custom-title", customTitle="Mine")
    log.add("ai-title", aiTitle="The model's")
    assert await title_after(workspace, log, "Add a cart.") == "Mine"
