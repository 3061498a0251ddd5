"""The proxy with many agents at once, and after a long day."""

import asyncio
import http.client
import random
import time
from collections import defaultdict
from statistics import median

import aiohttp

from tests.benchmarks.speed.bench import Row, mb, ms, times
from tests.benchmarks.speed.delay import Race
from tests.benchmarks.speed.material import requests
from tests.benchmarks.speed.processes import resident_bytes, wait_until_quiet
from tests.benchmarks.speed.routes import DIRECT, PATH, headers, routes, turns_recorded
from tests.benchmarks.speed.servers import PAUSE_HEADER

_AGENTS, _TURNS_PER_ROUND, _PAUSE = 32, 10, 0.01
_LONG_DAY, _MOST_BYTES = 1_000, 160e6
_SESSIONS, _MOST_GROWTH = 10_000, 1.05


def streams(bench):
    home, rounds, taken = bench.home(), bench.size(4, 1), defaultdict(list)
    agents = {f"s{number}": requests(f"s{number}") for number in range(_AGENTS)}
    with routes(bench, home, ["mitmproxy"]) as servers:
        for _ in range(rounds):
            bodies = {name: [next(each) for _ in range(_TURNS_PER_ROUND)] for name, each in agents.items()}
            for name in random.sample(list(servers), len(servers)):
                taken[name] += asyncio.run(_all_at_once(servers[name].port, bodies))
                wait_until_quiet(servers[name].pid)
        recorded = turns_recorded(home, servers["anna"], sent := len(taken["anna"]))
    first, whole = ({name: median(t[end] for t in each) for name, each in taken.items()} for end in (0, 1))
    each = ", ".join(f"{name} {ms(whole[name])} ({ms(first[name])})" for name in servers)
    figure = f"{recorded:,} of {sent:,} turns recorded; a stream (its first byte): {each}"
    holds = None if recorded == sent else False
    if "mitmproxy" in servers:
        figure = f"{times(whole['anna'] / whole['mitmproxy'])}; {figure}"
        holds = recorded == sent and whole["anna"] <= whole["mitmproxy"]
    yield Row(f"{_AGENTS} concurrent streams", "no slower than mitmproxy, no turn lost", figure, holds)


async def _all_at_once(port, bodies):
    """For each request, the seconds to its first byte and to its last."""
    taken = []

    async def work(client, session, delay):
        await asyncio.sleep(delay)
        for body in bodies[session]:
            started, sent = time.perf_counter(), headers(session) | {PAUSE_HEADER: str(_PAUSE)}
            async with client.post(PATH, data=body, headers=sent) as response:
                first, first_at = await response.content.readany(), time.perf_counter()
                assert b"message_stop" in first + await response.content.read()
            taken.append((first_at - started, time.perf_counter() - started))

    async with aiohttp.ClientSession(f"http://127.0.0.1:{port}") as client:
        await asyncio.gather(*(work(client, name, n * _PAUSE) for n, name in enumerate(bodies)))
    return taken


def memory(bench):
    home, turns = bench.home(), bench.size(_LONG_DAY, 300)
    with routes(bench, home) as servers:
        before = resident_bytes(servers["anna"].pid)
        Race({name: servers[name] for name in (DIRECT, "anna")}).run("long", requests("long", turns))
        assert turns_recorded(home, servers["anna"], turns) == turns
        after = resident_bytes(servers["anna"].pid)
    figure = f"{mb(after)}, from {mb(before)} at its start"
    yield Row(
        f"Proxy memory after {turns:,} turns", f"at most {mb(_MOST_BYTES)}", figure, after <= _MOST_BYTES
    )


def sessions(bench):
    """The first half fills the caches, so the second should add nothing."""
    home, half, sizes = bench.home(), bench.size(_SESSIONS, _SESSIONS // 10) // 2, []
    with routes(bench, home) as servers:
        connection = http.client.HTTPConnection("127.0.0.1", (anna := servers["anna"]).port)
        for number in range(2 * half):
            connection.request("POST", PATH, next(requests(f"s{number}")), headers(f"s{number}"))
            assert b"message_stop" in connection.getresponse().read()
            if number % 250 == 249:  # so that the queue is not what is measured
                wait_until_quiet(anna.pid)
            if number % half == half - 1:
                sizes.append(resident_bytes(anna.pid))
        assert turns_recorded(home, anna, 2 * half) == 2 * half
    growth = sizes[1] / sizes[0]
    figure = f"{times(growth)}: {mb(sizes[1])}"
    yield Row(
        f"Memory after {2 * half:,} sessions, against {half:,}", "bounded", figure, growth <= _MOST_GROWTH
    )
