import random

import pytest

from anna_tui.model.actions import Action, ActionFilter, ActionOutcome, ActionType
from anna_tui.service.history.queries import agents_in_history, history_page
from anna_tui.store.history import actions, archive, pages

COMMANDS = ("git status", "pytest tests/test_cart.py", 'echo "100%_done"', "ls Größe", "rg NEAR(a*)")
FILTERS = [
    ActionFilter(),
    ActionFilter(type=ActionType.EDIT),
    ActionFilter(outcome=ActionOutcome.FAILURE, agent="codex"),
    ActionFilter(agent="aider", since=20, before=70),
    ActionFilter(session_id="s2", type=ActionType.SHELL),
    *(
        ActionFilter(text)
        for text in ("CART pytest", "ls", "%_", '"100', "Größe", "NEAR(a*)", "denied", "cat")
    ),
    ActionFilter("status", outcome=ActionOutcome.SUCCESS),
]


def matches(action, wanted):
    text = f"{action.name} {action.command} {action.error or ''}".lower()
    return (
        all(
            getattr(wanted, f) in (None, getattr(action, f))
            for f in ("type", "outcome", "agent", "session_id")
        )
        and (wanted.since or 0) <= action.at < (wanted.before or 1e9)
        and all(word in text for word in wanted.text.lower().split())
    )


@pytest.fixture
async def stored(workspace):
    """Many share a time, and some that are current are older than the archive's, as after an import."""
    pick = random.Random(1).choice
    made = [
        Action(
            pick(range(100)), f"s{n % 5}", pick(list(ActionType)), n, pick(["codex", "aider", "claude-code"]),
            "me", "run", pick(COMMANDS), pick(list(ActionOutcome)), error=pick([None, "Permission denied"]),
        )
        for n in range(600)
    ]  # fmt: skip
    await actions.save(workspace.database, made[:500])
    assert await archive.move_old(workspace.database, "action_history", 100) == 400
    await actions.save(workspace.database, made[500:])
    return made


@pytest.mark.parametrize("few_matches", [1, 20_000])
async def test_pages_hold_each_match_once_newest_first(workspace, stored, monkeypatch, few_matches):
    monkeypatch.setattr(pages, "FEW_MATCHES", few_matches)
    for wanted in FILTERS:
        page = await history_page(workspace, wanted, limit=7)
        found = page.actions
        while page.older:
            page = await history_page(workspace, wanted, page.older, limit=7)
            found += page.actions
        assert sorted(a.number for a in found) == [a.number for a in stored if matches(a, wanted)], wanted
        assert [a.at for a in found] == sorted((a.at for a in found), reverse=True)


@pytest.mark.parametrize(
    "text", ['"', "\\", "a\0b", "\ud800", "x" * 100_000, "' OR 1 --", "AND ( NOT"], ids=range(7)
)
async def test_any_text_is_a_valid_filter(workspace, stored, text):
    assert all(
        text in action.command for action in (await history_page(workspace, ActionFilter(text))).actions
    )


async def test_the_agents_include_those_in_the_archive(workspace, stored):
    await archive.move_old(workspace.database, "action_history", 0)
    assert await agents_in_history(workspace) == ["aider", "claude-code", "codex"]
