"""Kills proxies at work, and checks the store after each: `python -m tests.faults.killing SEED ROUNDS`.

Each is forked from this process, which has paid for the imports and the tokenizer once.
"""

import asyncio
import gc
import json
import os
import random
import re
import signal
import sys
import time
import traceback
from collections import Counter

from anna_tui import paths
from anna_tui.context.models import encoding_of
from anna_tui.machine import tokenizer
from anna_tui.service.context.view import view_context
from anna_tui.service.sessions import all_sessions
from anna_tui.service.workspace import open_workspace
from anna_tui.store.data.health import health_of
from tests.e2e.faults.processes import query
from tests.support.clients import ClaudeCode, noise
from tests.support.provider import Provider
from tests.support.proxy import proxy_for

ROUNDS_ON_A_STORE, MOST_EVENTS, MOST_DELAY = 10, 7, 0.012


async def work(tell):
    """Tells of each directive once it is confirmed, and of each request as the provider gets it."""

    class Witness(list):
        def append(self, received):
            tell("sent", client.id, json.loads(received.raw))
            super().append(received)

    with Provider() as provider:
        provider.received = Witness()
        async with open_workspace() as workspace, proxy_for(workspace, provider) as proxy:
            client = ClaudeCode(proxy)
            await client.ask("Read the logs.", "cat 0.log")
            for number in range(1, 100):
                call = client.open_call
                await client.give(noise(f"output{number}"), f"cat {number}.log")
                await client.drop(call)
                tell("drop", client.id, (await client.result_block(call)).id)
                tell("pin", client.id, (await client.pin_text(f"Obey rule-{number}.")).id)


def events_until_killed(chance, is_first):
    """The moment is so many events and then a little time away, so that a slow machine gets as far."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            asyncio.run(work(lambda *event: os.write(writing, json.dumps(event).encode() + b"\n")))
        except BaseException:
            traceback.print_exc()
        os._exit(1)
    os.close(writing)
    with os.fdopen(reading) as pipe:
        lines = [pipe.readline() for _ in range(0 if is_first else chance.randint(1, MOST_EVENTS))]
        time.sleep(chance.uniform(0, MOST_DELAY * (5 if is_first else 1)))  # the first makes the store
        os.kill(child, signal.SIGKILL)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL, "it died by itself"
        return [json.loads(line) for line in (*lines, *pipe) if line.endswith("\n")]


def check(events, checked):
    if paths.store_file().exists():
        assert not (faults := health_of(paths.store_file()).faults), faults
    for kind, session, detail in events:
        if kind != "sent":
            sql = "SELECT 1 FROM directives WHERE session_id = ? AND verb = ? AND block_id = ?"
            assert query(sql, session, kind, detail), f"a confirmed {kind} is lost"
            checked["directives"] += 1
            continue
        inserted = str(query("SELECT text FROM insertions WHERE session_id = ?", session))
        for rule in re.findall(r"Obey rule-\d+\.", json.dumps(detail)):
            assert rule in inserted, "a pin was sent and not stored"
            checked["insertions"] += 1
        stubs = {text for (text,) in query("SELECT text FROM rewrites WHERE session_id = ?", session)}
        for result in results_in(detail):
            if not result.startswith("output"):
                assert result in stubs, "a drop was sent and not stored"
                checked["rewrites"] += 1


def results_in(request):
    contents = (each["content"] for each in request["messages"] if isinstance(each["content"], list))
    return [part["content"] for parts in contents for part in parts if part["type"] == "tool_result"]


async def view_all():
    async with open_workspace() as workspace:
        for session in await all_sessions(workspace):
            assert (await view_context(workspace, session.id)).entries


def main(seed, rounds):
    tokenizer.counter(encoding_of(""))
    gc.freeze()
    chance, checked = random.Random(seed), Counter()
    for number in range(rounds):
        store, round_on_it = divmod(number, ROUNDS_ON_A_STORE)
        os.environ["ANNA_HOME"] = os.path.abspath(f"store-{seed}-{store}")  # noqa: PTH100
        check(events_until_killed(chance, is_first=not round_on_it), checked)
        checked["kills"] += 1
        if round_on_it == ROUNDS_ON_A_STORE - 1:
            asyncio.run(view_all())
    print(json.dumps(checked))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
