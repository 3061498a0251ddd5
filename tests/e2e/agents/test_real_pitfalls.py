"""One real agent meets a pitfall, and another is spared it."""

import pytest

from tests.e2e.agents.test_real_agents import Claude, Codex, configure, converse
from tests.support.answers import Say
from tests.support.commands import anna_json

pytestmark = [pytest.mark.agents, pytest.mark.usefixtures("real_agents")]
WARNING = "`ls --newest` fails: unknown option. Worked: `ls -t`."


def test_claude_code_meets_a_pitfall_twice_and_codex_is_told_before_its_first_call(home, provider):
    claude, codex = Claude(), Codex()
    configure(claude, home, provider)
    script = [Say(call=claude.shell(command)) for command in ("ls --newest", "ls -t")]
    first, second = (
        converse(provider, ["anna", "run", *claude.start, prompt], *script)
        for prompt in ("What is new?", "What has changed?")
    )
    assert not first[-1].count(WARNING)
    assert [turn.count(WARNING) for turn in second[:2]] == [0, 1]  # the remedy follows the failure

    configure(codex, home, provider)
    turns = converse(provider, ["anna", "run", *codex.start, "List the files."], Say(call=codex.shell("ls")))
    assert [turn.count(WARNING) for turn in turns] == [1, 1]
    [pitfall] = anna_json("pitfalls")
    assert (pitfall["sessions"], pitfall["repeats_after"]) == (2, 0)
