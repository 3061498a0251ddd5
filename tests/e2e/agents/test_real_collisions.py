"""Two real agents in one file: each is told once, by a hook or by the proxy."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from tests.e2e.agents.cast import Claude, Codex, Gemini, OpenCode, set_stage
from tests.support.commands import anna_json
from tests.support.provider import Provider

pytestmark = pytest.mark.agents
RUN, NO_PROXY = ("anna", "run"), ("anna", "run", "--no-proxy")
TOLD = "has also changed calc.py"


@pytest.mark.parametrize(
    ("first", "second", "launcher"),
    [(Claude(), OpenCode(), RUN), (Gemini(), Codex(), RUN), (Codex(), Claude(), NO_PROXY)],
    ids=lambda each: each[-1] if isinstance(each, tuple) else repr(each),
)
def test_both_are_told_once(first, second, launcher, agents_folder, home, project, monkeypatch):
    set_stage(agents_folder, project, monkeypatch)
    anna_json("sessions")  # makes the store
    both = Barrier(2, timeout=300)

    def in_step(agent, commands):
        """Each command is given only once both agents have finished the one before."""
        script = [lambda each=each: (both.wait(), agent.shell(each))[1] for each in commands]
        with Provider() as provider:
            agent.configure(home, provider.url)
            turns = agent.converse(provider, "Add a constant.", *script, launcher=launcher)
        return [turn.count(TOLD) for turn in turns]

    with ThreadPoolExecutor() as pool:
        early = pool.submit(in_step, first, ["ls", "echo 'A = 1' >> calc.py", "ls", "ls -a", "ls -l", "pwd"])
        late = pool.submit(in_step, second, ["ls", "pwd", "echo 'B = 1' >> calc.py", "ls -a", "ls -l", "pwd"])
    for told in (early.result(), late.result()):  # a hook that is late leaves it to the next
        assert told[:3] == [0, 0, 0] and told[-2:] == [1, 1]
    assert not anna_json("notices")
