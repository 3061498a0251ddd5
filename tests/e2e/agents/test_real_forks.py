"""The real agents' forks cost what the provider counted, whichever of the two ran through anna."""

import pytest

from tests.e2e.agents.cast import Claude, Codex, OpenCode, set_stage
from tests.support.commands import anna, anna_json

pytestmark = pytest.mark.agents
LAUNCHERS = {"live": ("anna", "run"), "imported": ()}


@pytest.mark.parametrize("ways", ["live live", "live imported", "imported live"])
@pytest.mark.parametrize("agent", [Claude(), Codex(), OpenCode()], ids=repr)
def test_a_fork_is_billed_for_its_own_calls(agent, ways, agents_folder, home, project, provider, monkeypatch):
    set_stage(agents_folder, project, monkeypatch)
    agent.configure(home, provider.url)
    first, second = (LAUNCHERS[way] for way in ways.split())
    made = agent.converse(provider, "List the files.", agent.shell("ls"), launcher=first)
    anna("import")
    [origin] = (session["id"] for session in anna_json("sessions"))
    forking = {
        Claude: (*agent.start, "--continue", "--fork-session"),
        Codex: (*agent.start, "fork", origin),
        OpenCode: (*agent.start, "--continue", "--fork"),
    }
    monkeypatch.setattr(agent, "start", forking[type(agent)])
    own = agent.converse(provider, "Say where you are.", agent.shell("pwd"), launcher=second)
    anna("import")

    [fork] = {session["id"] for session in anna_json("sessions")} - {origin}
    for session, turns, command in ((origin, made, "ls"), (fork, own, "pwd")):
        billed = [call["prompt_tokens"] for call in anna_json("receipt", session)["calls"] if call["turn"]]
        assert billed == [turn.tokens for turn in turns]
        done = anna_json("history", "--session", session)
        assert [action["command"] for action in done if action["type"] != "brief"] == [command]
