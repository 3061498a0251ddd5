import json
import os
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.e2e.faults.processes import Conversation, wait_for_turns
from tests.support.commands import anna, wait_until

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[3]

# Its proxy dies as it starts, and its agent ends once the hundredth has.
CRASH_LOOP = """
import subprocess
from anna_tui.launch import supervisor
supervisor.SECONDS_BETWEEN_STARTS = 0
agent = ["/bin/sh", "-c", "until [ $(wc -l < starts) -ge 100 ]; do sleep 0.05; done; exit 7"]
open("starts", "w").close()
raise SystemExit(supervisor.supervise(agent, {}, lambda: subprocess.Popen("echo >> starts", shell=True)))
"""


def test_two_hundred_kills_lose_nothing_that_was_confirmed_or_sent(children):
    environment = os.environ | {"PYTHONPATH": f"{os.environ['PYTHONPATH']}:{ROOT}"}
    command, checked = (sys.executable, "-m", "tests.e2e.faults.kills"), Counter()
    for killer in [children.start(*command, seed, 100, env=environment) for seed in (1, 2)]:
        output, errors = killer.communicate(timeout=900)
        assert killer.returncode == 0, errors
        checked.update(json.loads(output))
    print(checked)
    assert checked["kills"] == 200
    assert min(checked[kind] for kind in ("directives", "insertions", "rewrites")) > 50


def test_a_request_to_a_dead_proxy_waits_for_the_next_and_keeps_its_pins(children, provider, home):
    (conversation := Conversation(proxy := children.proxy("run", provider, home))).ask("Hello.")
    wait_for_turns(1)
    anna("pin", "--session", conversation.id, "--text", "Never touch vendor/.")
    conversation.ask("Go on.")
    for number in range(2):
        (server := proxy.server()).kill()
        wait_until(lambda server=server: not server.is_running())
        conversation.ask(f"Attempt {number}.")  # once, to the same port
        earlier, latest = provider.received[-2:]
        assert latest.count("Never touch vendor/.") == 1 and latest.extends(earlier)
    assert "died 2 times" in proxy.stop()


def test_a_proxy_is_replaced_however_often_it_dies(children, tmp_path):
    assert children.start(sys.executable, "-c", CRASH_LOOP, cwd=tmp_path).wait(90) == 7
