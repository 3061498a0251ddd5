"""Rules and decisions with the real agents, through the proxy and without it."""

import pytest

from tests.e2e.agents.test_real_agents import Claude, Codex, configure, converse
from tests.support.answers import Say
from tests.support.commands import anna, anna_json

pytestmark = [pytest.mark.agents, pytest.mark.usefixtures("real_agents")]
RULE, NOTE = "Leave the files under vendor/ alone.", "Prices are kept in cents."


@pytest.mark.parametrize("mode", [(), ("--no-proxy",)], ids=["proxy", "no-proxy"])
@pytest.mark.parametrize("agent", [Claude(), Codex()], ids=lambda agent: type(agent).__name__)
def test_a_rule_is_in_every_request_and_a_note_follows_a_compaction(agent, mode, home, provider, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_GATEWAY_HINT_HEADERS", "1")  # by which the provider knows a compaction
    configure(agent, home, provider)
    anna("decide", RULE)
    anna("decide", NOTE, "--priority", "low")
    echo, full = Say(call=agent.shell("echo hi")), Say(call=agent.shell("echo full"), prompt_tokens=990_000)
    command = ["anna", "run", *mode, *agent.start, "Look around. Always ask before a push."]
    turns = converse(provider, command, echo, full, echo)
    assert [turn.count(RULE) for turn in turns] == [1] * 4
    assert [turn.count(NOTE) for turn in turns] == [0, 0, 1, 1]
    [proposal] = anna_json("decisions", "--state", "proposed")
    assert proposal["text"] == "Always ask before a push."
