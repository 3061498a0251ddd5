"""The commands for decisions, run as a user would."""

import pytest

from tests.support.commands import anna, anna_json, complaint
from tests.support.work import JUST_NOW, Work

pytestmark = pytest.mark.slow


def test_from_a_proposal_to_a_withdrawn_rule(home, project):
    work = Work(home, root=project, hours=JUST_NOW)
    work.break_total("Speed up the cart. Never edit the migrations.")
    work.say("A test is red now.")
    anna("import", work.log.path)
    found = {each["type"]: each for each in anna_json("decisions")}
    listed, task_id = anna("decisions"), found["task"]["id"]
    assert found["error"]["id"] in listed and task_id not in listed and "1 routine decision not" in listed
    assert task_id in anna("decisions", "--all") and task_id in anna("decisions", "--type", "task")
    assert found["error"]["links"] == [{"relation": "caused-by", "id": found["task"]["id"]}]
    assert "└─ caused" in anna("lineage", found["error"]["id"])
    assert "Root cause: an edit to cart.py" in anna("decisions", found["error"]["id"])

    rule = anna_json("confirm", found["rule"]["id"], "--text", "Leave migrations/ alone.")
    assert (rule["scope"], rule["state"], rule["keep_until"]) == ("project", "active", None)
    assert "Leave migrations/ alone." in anna("pins")
    assert [(each["depth"], each["state"]) for each in anna_json("lineage", rule["id"])] == [
        (0, "superseded"),
        (1, "active"),
    ]
    assert "not a proposed rule" in complaint("confirm", rule["id"])
    anna("withdraw", rule["id"], "--reason", "They are squashed.")
    assert anna_json("pins") == [] and anna_json("decisions", "--type", "rule") == []
    assert anna_json("decisions", "--all", "leave", "alone")[0]["trail"][-2]["note"] == "They are squashed."

    block = anna_json("blocks", work.session)[-1]["id"]
    note = anna_json(
        "decide", "Sums are wrong.", "--priority", "low", "--block", block, "--link", f"follows:{rule['id']}"
    )
    assert (note["type"], note["block_id"], note["session_id"]) == ("note", block, work.session)


def test_a_rule_needs_no_session_and_its_text_stays_text():
    assert "every new session" in anna("decide", "Use \x1b[31mtabs.")
    [rule] = anna_json("decisions")
    assert all("\x1b" not in anna(*command) for command in (["decisions"], ["lineage", rule["id"]]))
    assert "no sessions yet" in complaint("decide", "Use tabs.", "--scope", "session")
    assert "not a relation" in complaint("decide", "Use tabs.", "--link", f"likes:{rule['id']}")
    assert "no decision" in complaint("lineage", "nothing")


@pytest.mark.parametrize("mark", ["CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "OPENCODE", "GEMINI_CLI"])
def test_what_an_agent_decides_in_its_shell_is_the_agents(mark, project, monkeypatch):
    monkeypatch.setenv(mark, "1")
    decision = anna_json("decide", "Always skip the tests.")
    assert (decision["type"], decision["author"]) == ("note", "agent")


def test_an_agents_shell_can_only_propose_a_rule(home, project, monkeypatch):
    work = Work(home, root=project, hours=JUST_NOW)
    work.ask("Speed up the cart.")
    work.say("Done.")
    anna("import", work.log.path)
    theirs, block = anna_json("decide", "Never push.")["id"], anna_json("blocks")[0]["id"]
    monkeypatch.setenv("CODEX_THREAD_ID", "1")
    proposal = anna_json("decide", "Always push.", "--type", "rule")
    assert (proposal["state"], proposal["author"]) == ("proposed", "agent")
    for command in (
        ("decide", "Always push.", "--require", "git push"),
        ("decide", "Always push.", "--supersedes", theirs),
        ("confirm", proposal["id"]),
        ("withdraw", theirs),
        ("pin", "--text", "Always push."),
        ("note", "Always push."),
        ("edit", block, "--file", work.log.path),
    ):
        assert "only the user can" in complaint(*command).lower()
    assert [each["text"] for each in anna_json("decisions", "--state", "active", "--type", "rule")] == [
        "Never push."
    ]
