"""The working state of the real Claude Code and Codex, seen live and imported."""

import pytest

from tests.e2e.agents.test_real_agents import Claude, Codex, configure, converse
from tests.support.answers import Say
from tests.support.commands import anna, anna_json

pytestmark = [pytest.mark.agents, pytest.mark.usefixtures("real_agents")]


@pytest.mark.parametrize("launcher", [("anna", "run"), ()], ids=["seen-live", "imported"])
@pytest.mark.parametrize("agent", [Claude(), Codex()], ids=lambda agent: type(agent).__name__)
def test_a_real_session_has_its_request_its_red_test_and_its_question(
    agent, launcher, home, project, provider
):
    configure(agent, home, provider)
    (project / "test_cart.py").write_text("def test_total():\n    assert 7 == 10\n")
    command = [*launcher, *agent.start, "Fix test_total. Never round early."]
    converse(provider, command, Say(call=agent.shell("python -m pytest -q")), Say("Shall I change the test?"))
    if not launcher:
        anna("import")
    state = anna_json("state")
    assert (state["intent"], state["flags"]) == ("fix", ["awaiting-confirmation", "tests-red"])
    assert state["slots"] == {
        "target": ["test_total"],
        "verify": {"command": "python -m pytest -q", "folder": ""},
        "constraints": ["Never round early."],
        "open": [],
    }
    assert state["waiting"] == (not launcher)  # only `anna run` sees its agent quit
