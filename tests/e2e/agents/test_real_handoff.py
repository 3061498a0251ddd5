"""Work handed from one real agent to another: by a hook, and through the proxy."""

import pytest

from tests.e2e.agents.cast import Claude, Codex, Gemini, OpenCode, set_stage
from tests.support.answers import Say
from tests.support.commands import anna_json

pytestmark = pytest.mark.agents


@pytest.mark.parametrize(
    ("giver", "taker", "options"),
    [
        (Claude(), Codex(), ()),
        (Codex(), Claude(), ("--no-proxy",)),
        (Gemini(), OpenCode(), ()),
        (OpenCode(), Gemini(), ()),
    ],
    ids=repr,
)
def test_the_next_agent_is_told_once_before_its_first_call(
    giver, taker, options, agents_folder, home, project, provider, monkeypatch
):
    set_stage(agents_folder, project, monkeypatch)
    giver.configure(home, provider.url)
    script = giver.shell("echo 'RATE = 7' > rates.py"), Say("Should the rate be a percentage?")
    giver.converse(provider, "Add a tax rate to the shop.", *script)
    handoff = anna_json("handoff")
    assert 0 < handoff["tokens"] <= 2_000

    taker.configure(home, provider.url)
    launcher = "anna", "run", "--from", handoff["session_id"], *options
    for turn in taker.converse(provider, "Go on.", taker.shell("ls"), launcher=launcher):
        assert turn.count("Add a tax rate") == turn.count("hands over") == 1
        assert turn.count("rates.py (added)") and turn.count("be a percentage?")
