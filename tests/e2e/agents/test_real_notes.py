"""A note that a hook has delivered, with the real Claude Code and Codex."""

import pytest

from tests.e2e.agents.test_real_agents import Claude, Codex, configure, converse
from tests.support.answers import Say
from tests.support.commands import anna, anna_json

pytestmark = [pytest.mark.agents, pytest.mark.usefixtures("real_agents")]
NOTE = "Use the staging database."


@pytest.mark.parametrize("agent", [Claude(), Codex()], ids=["claude", "codex"])
def test_it_is_neither_queued_nor_sent_again_by_a_proxy(agent, home, provider):
    configure(agent, home, provider)
    run, echo = ["anna", "run", "--no-proxy"], Say(call=agent.shell("echo hi"))
    converse(provider, [*run, *agent.start, "Hello."])
    anna("note", NOTE)
    assert converse(provider, [*run, *agent.resume, "Go on."], echo)[-1].count(NOTE) == 1
    [note] = (block for block in anna_json("blocks") if block["kind"] == "note")
    assert note["state"] != "queued" and NOTE in anna("show", note["id"])
    assert converse(provider, ["anna", "run", *agent.resume, "And on."])[-1].count(NOTE) == 1
