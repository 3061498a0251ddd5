"""The proxy of a real agent is killed with a turn that it has yet to record."""

import sqlite3
from contextlib import closing, suppress

import psutil
import pytest

from anna_tui import paths
from tests.e2e.agents.cast import Aider, Claude, Codex, Gemini, OpenCode, set_stage
from tests.e2e.faults.processes import wait_for_turns
from tests.support.answers import Say
from tests.support.commands import anna, anna_json

pytestmark = pytest.mark.agents


@pytest.fixture(autouse=True)
def stage(agents_folder, project, monkeypatch):
    set_stage(agents_folder, project, monkeypatch)


def answers_of(agent):
    if isinstance(agent, Aider):
        return [agent.change(f"    return a {old} b", f"    return a {new} b") for old, new in ("+-", "-*")]
    return [agent.shell("echo one"), agent.shell("echo two")]


@pytest.mark.parametrize("lost", [0, 1])
@pytest.mark.parametrize("agent", [Claude(), Codex(), OpenCode(), Gemini(), Aider()], ids=repr)
def test_a_lost_turn_is_filled_in_and_counted_once(agent, lost, home, provider):
    agent.configure(home, provider.url)
    anna("sessions")
    script = [*answers_of(agent), Say("That is all.")]
    answer = script[lost]
    with closing(sqlite3.connect(paths.store_file(), 60, check_same_thread=False)) as store:

        def lock_the_store():
            wait_for_turns(lost)
            store.execute("BEGIN IMMEDIATE")
            return answer

        def kill_the_proxy():
            for child in psutil.Process().children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    if "anna_tui.cli.workers" in child.cmdline():
                        child.kill()
            store.rollback()
            return Say("The agent never gets this, and asks again.")

        script[lost : lost + 1] = lock_the_store, kill_the_proxy
        requests = agent.converse(provider, "Change the sum.", *script)
    del requests[lost + 1]

    assert "Filled in 1 turn " in agent.said
    for _ in range(2):
        [session] = anna_json("sessions")
        turns = anna_json("turns", session["id"])
        assert [turn["source"] == "transcript" for turn in turns] == [place == lost for place in range(3)]
        # Aider's history has its own estimate, in place of the provider's figure.
        expected = pytest.approx([each.tokens for each in requests], rel=0.15 if agent.name == "aider" else 0)
        assert [turn["prompt_tokens"] for turn in turns] == expected
        anna("import")
