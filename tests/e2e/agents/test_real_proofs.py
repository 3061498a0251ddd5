"""A proof in the background, while a real agent goes on."""

import pytest

from tests.e2e.agents.cast import BAD, GOOD, Claude, set_stage
from tests.e2e.faults.processes import query
from tests.support.answers import Say
from tests.support.commands import anna, anna_json, wait_until
from tests.support.steps import PYTEST

pytestmark = pytest.mark.agents


def test_a_new_breakage_is_proved_unasked_once_its_command_is_agreed_to(
    agents_folder, home, project, provider, monkeypatch
):
    set_stage(agents_folder, project, monkeypatch)
    (claude := Claude()).configure(home, provider.url)
    test = claude.shell(PYTEST)
    spoil, mend = (claude.shell(f"sed -i 's/{a}/{b}/' calc.py") for a, b in ((GOOD, BAD), (BAD, GOOD)))
    claude.converse(provider, "Subtract.", test, spoil, test)
    anna("prove", "--yes")
    anna("prefs", "set", "prove_in_background", "true")

    def once_proved():
        wait_until(lambda: query("SELECT 1 FROM notices"), seconds=180)
        return Say("Done.")

    claude.converse(provider, "Try again.", mend, test, spoil, test, claude.shell("ls"), once_proved)
    [notice], [breakage] = anna_json("notices"), anna_json("broke", "--open")
    assert breakage["proof"]["step_id"] == anna_json("steps")[-1]["id"]
    assert breakage["id"] in notice["text"] and "Proved" in notice["text"]
