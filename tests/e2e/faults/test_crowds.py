from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from anna_tui import paths
from anna_tui.store.data.health import health_of
from tests.e2e.faults.processes import Conversation, query
from tests.support.clients import noise
from tests.support.commands import anna, terminal, wait_until
from tests.support.transcripts import ClaudeLog

pytestmark = pytest.mark.slow

AGENTS, TURNS, FILES = 8, 10, 30


def test_eight_agents_two_interfaces_and_an_import_share_a_new_store(children, provider, home):
    for number in range(FILES):
        log = ClaudeLog(home / f"old/{number}.jsonl", session=f"01d{number:05}")
        for turn in range(TURNS):
            log.tool("Bash", {"command": f"cat {turn}.log"}, noise(f"{number}-{turn}", 100))

    def converse(number):
        conversation, rule = Conversation(proxies[number], f"a9e{number:05}"), f"Obey rule {number}."
        for turn in range(2, TURNS + 1):
            conversation.ask(f"Turn {turn}.\n{noise(turn)}")
        wait_until(lambda: query("SELECT 1 FROM turns WHERE session_id = ?", conversation.id), seconds=120)
        anna("pin", "--session", conversation.id, "--text", rule)
        conversation.ask("The last.")
        return proxies[number].stop()

    with ExitStack() as stack, ThreadPoolExecutor(AGENTS) as pool:
        proxies = [children.proxy("run", provider, home) for _ in range(AGENTS)]
        windows = [stack.enter_context(terminal("anna")) for _ in range(2)]
        assert all(proxy.url for proxy in proxies)
        importer = children.start("anna", "import", home / "old")
        said = "".join(pool.map(converse, range(AGENTS)))
        output, errors = importer.communicate(timeout=300)
        assert f"Imported {FILES} transcripts" in output, errors
        for window in windows:
            window.shows("Earlier", " file")
            window.press("Enter")
            window.shows("Recency", "turn ")
            window.press("q")
            window.shows("exited with 0")

    assert "not recorded" not in said and "pass through untouched" not in said
    assert query("SELECT count(*) FROM turns GROUP BY session_id") == [(TURNS,)] * (AGENTS + FILES)
    last = [each for each in provider.received if each.count("The last.")]
    assert [sum(each.count(f"Obey rule {n}.") for each in last) for n in range(AGENTS)] == [1] * AGENTS
    assert not provider.refusals and not health_of(paths.store_file()).faults
